package server

import (
	"cmp"
	"time"

	"remit/internal/account/provider"
	"remit/internal/lib/home"
	"remit/internal/lib/sandbox"
)

// A Config says how to run a server.
type Config struct {
	Home       home.Home
	Addr       string // empty for the last address on loopback, DefaultAddr, or any free port
	Database   string // empty for SQLite in Home
	PublicURL  string
	Workspaces string // holds the managed workspaces' folders; empty for a folder beside Home
	Version    string
	Providers  provider.Config
	Tier       sandbox.Tier // empty for the strongest that works

	Clock      func() time.Time // of schedules; nil for the real one
	UserHome   string           // empty for the user's own
	CardLife   time.Duration    // 0 for the gate's own
	Backoff    time.Duration    // before a failed request to a model is tried again; 0 for a second
	StallLimit time.Duration    // for a client that does not read; 0 for half a minute
	MaxRuns    int              // that work at once; 0 for 256
}

func (c Config) now() time.Time {
	if c.Clock != nil {
		return c.Clock()
	}
	return time.Now()
}

// database is the URL or the file of the database.
func (c Config) database() string { return cmp.Or(c.Database, c.Home.Database()) }
