package undo_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

const gone = servertest.Gone

type none = servertest.None

// A project is a world at the level full, where an agent and its user work on the same files.
type project struct{ *servertest.World }

func newProject(t *testing.T, namesAndContents ...string) project {
	t.Parallel()
	return projectIn(servertest.New(t), namesAndContents...)
}

func projectIn(w *servertest.World, namesAndContents ...string) project {
	w.SetLevel("full")
	w.Write(namesAndContents...)
	return project{w}
}

// agent runs a command as a turn, which must succeed.
func (d project) agent(command string) (turnID string) {
	d.Helper()
	return d.Ends(d.Send("!"+command), "", "done").ID
}

// user runs a command as the person would, and returns its output.
func (d project) user(command string) string {
	d.Helper()
	cmd := exec.CommandContext(d.Context(), "sh", "-ec", command)
	cmd.Dir, cmd.Env = d.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.Config.UserHome}
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (d project) tree() testenv.Tree { return testenv.ReadTree(d.T, d.Dir) }

func (d project) preview(turnID string) wire.UndoPreview {
	d.Helper()
	return servertest.Call[wire.UndoPreview](d.World, "POST", "/undos/preview", wire.UndoRequest{Turn: turnID})
}

// undo takes a turn back as it was previewed, and checks how that went.
func (d project) undo(turnID, state string, skip ...string) wire.Undo {
	d.Helper()
	u := servertest.Call[wire.Undo](d.World, "POST", "/undos", wire.UndoRequest{Turn: turnID, Digest: d.preview(turnID).Digest, Skip: skip})
	if u.State != state && state != "" {
		d.Fatalf("the undo is %s, want %s: %+v", u.State, state, u)
	}
	return u
}

func (d project) redo() {
	d.Helper()
	servertest.Call[wire.Undo, none](d.World, "POST", "/workspaces/"+d.Workspace+"/redo", nil)
}

// roundTrip checks that undo and redo each return exactly.
func (d project) roundTrip(command string) {
	d.Helper()
	before := d.tree()
	turn := d.agent(command)
	after := d.tree()
	if len(before.Differences(after)) == 0 {
		d.Fatal("the command changed nothing")
	}
	d.undo(turn, "succeeded")
	before.MustBe(d.T, d.Dir, "after the undo")
	d.redo()
	after.MustBe(d.T, d.Dir, "after the redo")
	d.undo(turn, "succeeded")
}

func (d project) row(paths wire.Paths, name string) wire.Path {
	d.Helper()
	i := slices.IndexFunc(paths.Paths, func(p wire.Path) bool { return p.Name == name })
	if i < 0 {
		d.Fatalf("%s is not among %+v", name, paths)
	}
	return paths.Paths[i]
}

func (d project) download(contentID string) string {
	d.Helper()
	req, err := http.NewRequestWithContext(d.Context(), http.MethodGet,
		d.Server.URL+"/api/v1/workspaces/"+d.Workspace+"/contents/"+contentID, nil)
	servertest.Must(d.T, err)
	req.Header.Set("Authorization", "Bearer "+d.Token)
	resp, err := http.DefaultClient.Do(req)
	servertest.Must(d.T, err)
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	servertest.Must(d.T, err)
	return string(content)
}

// restart lets a test at the store while no server has it open.
func (d project) restart(meanwhile func(store string)) {
	d.Helper()
	servertest.Must(d.T, d.Server.Close())
	meanwhile(filepath.Join(d.Config.Home.Snapshots(), d.Workspace))
	d.Start()
}

// settled waits for the snapshot after a turn.
func (d project) settled(turnID string) {
	servertest.Eventually(d.T, "the snapshot after the turn", func() bool {
		return slices.ContainsFunc(d.snapshots(), func(s wire.Snapshot) bool { return s.Turn == turnID && s.Kind == "after" })
	})
}

func (d project) storedMiB() (size int64) {
	packs, _ := filepath.Glob(filepath.Join(d.Config.Home.Snapshots(), d.Workspace, "*.pack"))
	for _, pack := range packs {
		if info, err := os.Stat(pack); err == nil {
			size += info.Size()
		}
	}
	return size >> 20
}

func (d project) snapshots() []wire.Snapshot {
	return servertest.Get[wire.List[wire.Snapshot]](d.World, "/workspaces/"+d.Workspace+"/snapshots").Items
}
