package undo_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestAWorkspaceFollowsItsFolder(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w, "a", "1", "private", "2")
		d.SetLevel("ask")
		rejected := d.Send("!rm private")
		d.Reject(d.Card(rejected), wire.Reject{Decision: wire.Decision{Remember: "workspace"}})
		d.Rest(rejected)
		d.SetLevel("full")
		first := d.agent("echo changed > a; touch left")
		turn := d.Send("!touch made ../started; " + await("go"))
		d.sees("../started")
		old, moved := d.Dir, d.Dir+"2"
		servertest.Must(w.T, os.Rename(old, moved))
		d.Write("../go", "")
		d.Rest(turn)

		problem := servertest.Refused(w, "folder_gone", "POST", "/undos", wire.UndoRequest{Turn: turn})
		d.Says(problem.Detail+problem.Hint, old+" has gone", "remit workspace move", "remit workspace remove")
		d.Says(servertest.Calls(d.Rest(d.Send("!mkdir -p " + old)))[0].Result, "has gone")
		if _, err := os.Lstat(old); err == nil {
			w.Fatal("the folder was made again")
		}

		d.Dir = moved
		d.Write("essay", "mine")
		servertest.Call[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: moved}) // as any command there does
		servertest.Call[wire.Workspace](w, "POST", "/workspaces/"+d.Workspace+"/move", wire.Move{To: moved})
		if found := servertest.Call[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: moved}); found.ID != d.Workspace {
			w.Errorf("the new place belongs to %+v", found)
		}
		d.Ends(d.Send("!rm private"), "denied", "denied")
		d.undoWith(wire.UndoRequest{Turn: first, Skip: []string{"left"}, Also: []string{"made"}})
		d.Holds("a", "1", "made", gone, "left", "", "essay", "mine")

		d.Dir = old + "3"
		servertest.Must(w.T, os.Rename(moved, d.Dir))
		servertest.Call[wire.Workspace](w, "POST", "/workspaces/"+d.Workspace+"/move", wire.Move{To: d.Dir})
		d.undoWith(wire.UndoRequest{Turn: first})
		d.Holds("left", gone, "essay", "mine")
		d.redo()
		d.redo()
		d.Holds("a", "changed\n", "made", "", "left", "")
	})
}

func TestASaveBeforeAMoveIsNamedAndKept(t *testing.T) {
	d := newProject(t, "essay", "old")
	turn := d.Send("!touch ../started; " + await("go") + "; echo agent > essay")
	d.sees("../started")
	mine := d.Saves("essay", "mine")
	servertest.Must(t, os.Rename(d.Dir, d.Dir+"2"))
	d.Dir += "2"
	d.Write("../go", "")
	d.Rest(turn)
	servertest.Call[wire.Workspace](d.World, "POST", "/workspaces/"+d.Workspace+"/move", wire.Move{To: d.Dir})
	if got := d.preview(turn).Replaced; !slices.Equal(got, []string{"essay"}) {
		t.Errorf("the preview names %q as replaced", got)
	}
	d.restore(mine.Snapshot.ID, "essay")
	d.Holds("essay", "mine")
}

func TestASaveAfterAMoveIsKept(t *testing.T) {
	d := newProject(t, "essay", "old")
	turn := d.Send("!touch ../started; " + await("go") + "; echo agent > essay")
	d.sees("../started")
	d.Saves("essay", "first")
	servertest.Must(t, os.Rename(d.Dir, d.Dir+"2"))
	old := d.Dir
	d.Dir += "2"
	d.Saves("essay", "second")
	servertest.Must(t, os.Mkdir(old, 0o700)) // as a new clone does
	mine := d.Saves("essay", "mine")
	servertest.Must(t, os.Remove(old))
	d.Write("../go", "")
	d.Rest(turn)
	d.Holds("essay", "agent\n")
	d.Says(servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Unknown, "not known yet", "remit workspace move")
	servertest.Call[wire.Workspace](d.World, "POST", "/workspaces/"+d.Workspace+"/move", wire.Move{To: d.Dir})
	d.restore(mine.Snapshot.ID, "essay")
	d.Holds("essay", "mine")
}

func TestAFolderThatWasDeletedComesBackOnceItIsMadeAgain(t *testing.T) {
	d := newProject(t, "src/a", "1")
	turn := d.Send("!touch ../started; " + await("go"))
	d.sees("../started")
	servertest.Must(t, os.RemoveAll(d.Dir))
	d.Write("../go", "")
	servertest.Call[none, none](d.World, "POST", "/turns/"+turn+"/stop", nil)
	servertest.Refused(d.World, "folder_gone", "POST", "/undos", wire.UndoRequest{Turn: turn})
	servertest.Must(t, os.Mkdir(d.Dir, 0o755))
	d.undo(turn, "succeeded")
	d.Holds("src/a", "1")
}

func TestAWorkspaceWhoseFolderHasGoneCanBeRemoved(t *testing.T) {
	d := newProject(t)
	path := "/workspaces/" + d.Workspace
	turn := d.agent("touch a")
	notes := d.Document("Notes", "text")
	servertest.Refused(d.World, "folder_in_place", "DELETE", path, none(nil))
	servertest.Refused(d.World, "folder_in_place", "POST", path+"/move", wire.Move{To: filepath.Dir(d.Dir)})
	servertest.Must(t, os.RemoveAll(d.Dir))
	servertest.Refused(d.World, "holds_records", "DELETE", path, none(nil))
	servertest.Call[wire.JSON, none](d.World, "DELETE", "/records/"+notes.ID, nil)
	servertest.Call[none, none](d.World, "DELETE", path, nil)
	if left := servertest.Get[wire.List[wire.Workspace]](d.World, "/workspaces").Items; len(left) > 0 {
		t.Errorf("the workspaces are %+v", left)
	}
	d.Ends(turn, "", "done")

	servertest.Must(t, os.Mkdir(d.Dir, 0o755))
	if made := servertest.Call[wire.Workspace](d.World, "POST", "/workspaces", wire.OpenWorkspace{Folder: d.Dir}); made.ID == d.Workspace {
		t.Error("a new folder of that name has inherited the workspace")
	}
}
