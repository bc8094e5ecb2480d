package deliver_test

import (
	"os"
	"testing"

	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

type (
	world = servertest.World
	none  = servertest.None
)
