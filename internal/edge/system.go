package edge

import (
	"remit/internal/account/org"
	"remit/internal/lib/sandbox"
)

// A System describes the running server.
type System struct {
	Version string
	URL     string // as people reach it
	Sandbox sandbox.Report
	// Stop begins to shut the server down.
	Stop func(org.Actor) error
}
