package server_test

import (
	"testing"

	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func TestMain(m *testing.M) {
	connectortest.Main()
	sandbox.Main()
	m.Run()
}

type (
	world = servertest.World
	none  = servertest.None
)

const gone = servertest.Gone

// shell is a reply that runs each command.
func shell(commands ...string) (r modeltest.Reply) {
	for _, command := range commands {
		r.Calls = append(r.Calls, modeltest.Shell(command))
	}
	return r
}

// use is a reply with one call.
func use(tool string, pairs ...string) modeltest.Reply {
	return modeltest.Use(modeltest.Tool(tool, pairs...))
}

// newWorld is for a test whose subject does not depend on the database.
func newWorld(t *testing.T) *world {
	t.Parallel()
	return servertest.New(t)
}
