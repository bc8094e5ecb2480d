package cli

import (
	"io"
	"os"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestRemovingAWorkspaceMakesNone(t *testing.T) {
	w := servertest.New(t)
	t.Setenv("REMIT_URL", w.Server.URL)
	t.Setenv("REMIT_TOKEN", w.Token)
	remove := func(name string) error {
		cmd := removeWorkspace()
		cmd.SetArgs([]string{name, "--yes"})
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		return cmd.ExecuteContext(t.Context())
	}
	listed := func() []wire.Workspace { return servertest.Get[wire.List[wire.Workspace]](w, "/workspaces").Items }

	if err := remove(t.TempDir()); err == nil || len(listed()) != 1 {
		t.Fatalf("a folder that is no workspace gave the error %v, and left %+v", err, listed())
	}
	servertest.Must(t, os.RemoveAll(w.Dir))
	if err := remove(listed()[0].Gone[0]); err != nil || len(listed()) != 0 {
		t.Errorf("the folder that has gone gave the error %v, and left %+v", err, listed())
	}
}
