package undo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
	"remit/internal/work/run"
)

func shell(command string) modeltest.Reply { return modeltest.Use(modeltest.Shell(command)) }

func TestUndoToHereTakesTheMessagesToo(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w)
		first := d.Ends(d.Send("The first task", shell("echo 1 > a"), shell("echo 2 > b")), "", "done", "done")
		second := d.Ends(d.Send("The second task", shell("echo 3 > c; echo 4 > ../outside")), "", "done")
		req := wire.UndoRequest{After: first.Messages[1].ID}
		p := servertest.Call[wire.UndoPreview](w, "POST", "/undos/preview", req)
		if p.Messages != 5 || len(p.Turns) != 2 || p.Turns[1].Goal != "The second task" || p.Turns[1].Result != "Done." ||
			len(p.Paths.Paths) != 2 || len(p.Lasting) != 1 {
			w.Errorf("the preview is %+v", p)
		}
		w.Says(d.row(p.Paths, "b").Diff, "-2")

		d.Write("c", "mine")
		req.Digest = p.Digest
		servertest.Refused(w, "preview_stale", "POST", "/undos", req)
		servertest.Refused(w, "invalid", "POST", "/undos", wire.UndoRequest{After: req.After, Skip: []string{"mistyped"}})
		d.Holds("b", "2\n")
		d.Write("c", "3\n")
		servertest.Call[wire.Undo](w, "POST", "/undos", req)
		d.Holds("a", "1\n", "b", gone, "c", gone, "../outside", "4\n")
		servertest.Refused(w, "nothing_to_undo", "POST", "/undos", wire.UndoRequest{Turn: second.ID})

		d.Ends(d.Send("The third task"), "")
		if heard := d.Model.Last(); strings.Contains(heard.Body, "second task") || len(heard.Results) != 1 {
			w.Errorf("the model read %q and %q", heard.Said, heard.Results)
		}
		servertest.Refused(w, "nothing_to_redo", "POST", "/conversations/"+d.Conversation+"/redo", none(nil))
		if v := servertest.Get[wire.Verification](w, "/audit/verify"); !v.Intact ||
			len(servertest.Get[wire.List[wire.AuditEntry]](w, "/audit?action=call.done").Items) != 3 {
			w.Error("the undo touched the audit log")
		}
	})
}

func TestUndoOfChangesOnlyTellsTheModel(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w)
		turn := d.Ends(d.Send("The task", shell("touch a b")), "", "done").ID
		servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: turn, ChangesOnly: true, Skip: []string{"b"}})
		d.Holds("a", gone, "b", "")
		d.Write("c", "mine")
		d.redo()
		d.Holds("a", "", "c", "mine")
		servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: turn, ChangesOnly: true})
		d.Ends(d.Send("Next"), "")
		w.Says(strings.Join(d.Model.Last().Said, "\n"), "The task", "as they were before: a.", "brought back", "as they were before: a, b.")
		if history := servertest.Get[wire.List[wire.Undo]](w, "/conversations/"+d.Conversation+"/undos").Items; len(history) != 3 ||
			history[1].Kind != "redo" {
			w.Errorf("the history is %+v", history)
		}
	})
}

func TestSeveralUndosAreRedoneInTurn(t *testing.T) {
	d := newProject(t)
	first, second := d.agent("echo 1 > f"), d.agent("echo 2 >> f")
	d.undo(second, "succeeded")
	d.undo(first, "succeeded")
	d.restart(func(string) {})
	d.redo()
	d.Holds("f", "1\n")
	d.redo()
	d.Holds("f", "1\n2\n")
	if len(servertest.Get[wire.List[wire.Message]](d.World, "/conversations/"+d.Conversation+"/messages").Items) != 2 {
		t.Error("the messages did not come back")
	}
}

func TestWritingCallsTakeTurnsAndOthersDoNotWait(t *testing.T) {
	d := newProject(t, "old", "1")
	d.SetLevel("ask")
	d.Card(d.Send("!rm old")) // a waiting card holds no lease
	d.NewConversation()
	slow := d.Send("!touch started; until test -e go; do sleep 0.02; done; touch slow")
	servertest.Eventually(t, "the command", func() bool { return d.Content("started") != gone })
	d.NewConversation()
	d.agent("cat old")
	quick := d.Send("!test -e slow && touch quick")
	d.Write("go", "")
	d.Ends(quick, "", "done")
	d.Ends(slow, "", "done")
	d.undo(slow, "succeeded")
	d.Holds("slow", gone, "quick", "")
}

func TestTurnsThatWaitForTheLeaseHoldNoSlot(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w)
		turns := []string{d.Send("!touch ../started; " + await("go"))}
		d.sees("../started")
		for range 6 {
			d.NewConversation()
			turns = append(turns, d.Send("Count", shell("echo ran >> log")))
			servertest.Eventually(w.T, "the model to be asked", func() bool { return len(d.Model.Requests()) == len(turns)-1 })
		}
		stopped := turns[3]
		servertest.Call[none, none](w, "POST", "/turns/"+stopped+"/stop", nil)
		elsewhere := *w
		project{elsewhere.NewWorkspace("Other")}.agent("touch made")

		d.Write("../go", "")
		for _, turn := range slices.Delete(turns, 3, 4) {
			d.Ends(turn, "", "done")
		}
		d.Holds("log", strings.Repeat("ran\n", 5))
	}, func(c *server.Config) { c.MaxRuns = 2 })
}

func TestStopEndsATurnsJobs(t *testing.T) {
	d := newProject(t)
	running := func() bool {
		return servertest.Get[wire.List[wire.Job]](d.World, "/conversations/"+d.Conversation+"/jobs").Items[0].Running
	}
	turn := d.Send("Start it", modeltest.Use(background("sleep 300")), shell("touch waiting; sleep 300"))
	servertest.Eventually(t, "the command", func() bool { return d.Content("waiting") != gone })
	servertest.Call[none, none](d.World, "POST", "/turns/"+turn+"/stop", nil)
	servertest.Eventually(t, "Stop to end the turn's job", func() bool { return !running() })
}

func TestAnAgentMayDeleteItsOwnScratchFiles(t *testing.T) {
	d := newProject(t, "users", "1", "precious", "2")
	d.SetLevel("ask")
	asks := func(command string) {
		t.Helper()
		turn := d.Send("!" + command)
		d.Reject(d.Card(turn), wire.Reject{})
		d.Rest(turn)
	}
	d.agent("mkdir own shared; touch own/a shared/a tmp changed target")
	asks("rm tmp")
	servertest.Call[wire.Workspace](d.World, "PATCH", "/workspaces/"+d.Workspace, wire.WorkspaceChange{DeleteScratch: new(true)})
	d.Write("changed", "mine", "shared/b", "mine")
	d.agent("mv precious moved && touch precious")
	for _, command := range []string{"rm changed", "rm -r shared", "rm tmp users", "rm moved", "mv users target && rm target"} {
		asks(command)
	}
	d.agent("rm -r tmp own")
	d.NewConversation()
	asks("rm target")
}

func TestSnapshotsAreBrowsedByThePersonAlone(t *testing.T) {
	d := newProject(t, "src/a", "old")
	taken := servertest.Call[wire.Snapshot, none](d.World, "POST", "/conversations/"+d.Conversation+"/snapshots", nil)
	turn := d.agent("cat src/a")
	d.settled(turn)
	d.Write("src/a", "new")
	files := "/snapshots/" + taken.ID + "/files?path="
	if src := servertest.Get[wire.SavedFile](d.World, files+"src"); len(src.Children) != 1 || d.download(src.Children[0].Content) != "old" {
		t.Errorf("the folder is %+v", src)
	}
	servertest.Eventually(t, "a version before and after the turn", func() bool { return len(d.snapshots()) == 3 })
	servertest.Refused(d.World, "not_found", "GET", files+"../.remit/token", none(nil))
	d.Token = servertest.Call[wire.Credential](d.World, "POST", "/credentials", wire.NewToken{Name: "bot", Kind: "agent"}).Secret
	servertest.Refused(d.World, "person_required", "GET", files+"src", none(nil))
	servertest.Refused(d.World, "person_required", "POST", "/undos", wire.UndoRequest{Turn: turn})
}

func TestOldVersionsAreCollected(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w, "f", noise(1<<20))
		stored := func() int64 {
			servertest.Must(w.T, d.Server.Parts.Versions.Collect(w.Context()))
			return d.storedMiB()
		}
		rewrite := func() string {
			turn := d.agent("head -c 1048576 /dev/urandom > ../next; mv ../next f") // so that no half of it is saved
			d.settled(turn)
			return turn
		}
		old := rewrite()
		if stored() != 2 {
			w.Fatalf("the store holds %d MiB", stored())
		}
		storetest.Exec(w.T, d.Server.DB, "UPDATE steps SET created_at = 1; UPDATE snapshots SET created_at = 1")
		servertest.Eventually(w.T, "the old version to go", func() bool { return stored() == 1 })
		if p := d.preview(old); len(p.Paths.Paths) > 0 || !strings.Contains(strings.Join(p.Lasting, " "), "no longer kept") {
			w.Errorf("the preview is %+v", p)
		}

		servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{BudgetMiB: 6}})
		for range 8 { // more than the budget holds
			rewrite()
			stored()
		}
		before := d.tree()
		last := rewrite()
		if size := stored(); size > 5 {
			w.Errorf("the store holds %d MiB", size)
		}
		d.restart(func(string) {})
		d.undo(last, "succeeded")
		before.MustBe(w.T, d.Dir, "after collections")
	})
}

func TestALateSnapshotBeforeATurnSavesNothingOfItsCall(t *testing.T) {
	d := newProject(t)
	turn := d.Send("!head -c 96M /dev/urandom > ../half; mv ../half .; touch started; until test -e go; do sleep 0.02; done; rm half")
	servertest.Eventually(t, "the call", func() bool { return d.Content("started") != gone })
	r, err := run.Get(t.Context(), d.Server.DB.Read, turn)
	servertest.Must(t, err)
	d.Server.Parts.Versions.StartTurn(r)
	time.Sleep(300 * time.Millisecond) // nothing tells that it has done nothing
	d.Write("go", "")
	d.settled(turn)
	var listed int64 // by the lookout
	for _, v := range d.FileVersions("half") {
		listed += v.Size
	}
	if d.storedMiB() > listed>>20 {
		t.Error("the store holds a file that no version has")
	}
}
