package undo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func background(command string) modeltest.Call {
	return modeltest.Call{Name: "shell", Args: fmt.Sprintf(`{"command":%q,"background":true}`, command)}
}

// await is a command that waits for a file beside the workspace.
func await(signal string) string { return "until test -e ../" + signal + "; do sleep 0.01; done" }

func (d project) sees(name string) {
	d.Helper()
	servertest.Eventually(d.T, name, func() bool { return d.Content(name) != gone })
}

func (d project) undoWith(req wire.UndoRequest) wire.Undo {
	d.Helper()
	req.Digest = servertest.Call[wire.UndoPreview](d.World, "POST", "/undos/preview", req).Digest
	return servertest.Call[wire.Undo](d.World, "POST", "/undos", req)
}

func (d project) restore(snapshotID string, paths ...string) wire.Restored {
	d.Helper()
	return servertest.Call[wire.Restored](d.World, "POST", "/snapshots/"+snapshotID+"/restore", wire.RestoreFiles{Paths: paths})
}

// latest returns the id of the newest listed snapshot of a kind.
func (d project) latest(kind string) string {
	d.Helper()
	all := d.snapshots()
	i := slices.IndexFunc(all, func(s wire.Snapshot) bool { return s.Kind == kind })
	if i < 0 {
		d.Fatalf("no snapshot of the kind %s is among %+v", kind, all)
	}
	return all[i].ID
}

func TestWhatChangedWhileOnlyAJobRanStaysUnlessItIsTicked(t *testing.T) {
	d := newProject(t, "list", "one\ntwo\nthree\n")
	calls := modeltest.Use(modeltest.Shell("sed -i s/one/ONE/ list"), background(await("go")+"; echo late > made; sleep 300"))
	turn := d.Ends(d.Send("Start it", calls), "", "done", "done").ID
	d.settled(turn)
	d.Write("essay.md", "mine", "list", "ONE\ntwo\nthree\nmine\n", "../go", "")
	servertest.Eventually(t, "the job", func() bool { return d.Content("made") == "late\n" })

	p := d.preview(turn)
	if essay := d.row(p.Paths, "essay.md"); p.Jobs != 1 || !essay.Optional || !essay.Uncertain {
		t.Errorf("the preview is %+v", p)
	}
	d.Says(d.row(p.Paths, "essay.md").Reason, "only a background job ran", "your own work")
	d.undoWith(wire.UndoRequest{Turn: turn, Also: []string{"made"}})
	d.Holds("essay.md", "mine", "list", "one\ntwo\nthree\nmine\n", "made", gone)
	if jobs := servertest.Get[wire.List[wire.Job]](d.World, "/conversations/"+d.Conversation+"/jobs").Items; jobs[0].Running {
		t.Error("the job outlived the undo")
	}
}

func TestWhatAnotherAgentsJobWroteDuringACommandIsMarked(t *testing.T) {
	d := newProject(t)
	d.Ends(d.Send("Start it", modeltest.Use(background(await("started")+"; echo theirs > report"))), "", "done")
	theirs := d.Conversation
	d.NewConversation()
	turn := d.Send("!touch ../started; " + await("go"))
	servertest.Eventually(t, "the job to end", func() bool {
		return !servertest.Get[wire.List[wire.Job]](d.World, "/conversations/"+theirs+"/jobs").Items[0].Running
	})
	d.Write("../go", "")
	d.Ends(turn, "", "done")
	row := d.row(d.preview(turn).Paths, "report")
	if !row.Uncertain {
		t.Errorf("the row is %+v", row)
	}
	d.Says(row.Reason, "job")
}

func TestWhatAnUndoOrARedoTakesAwayCanBeRestored(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w, "plan", "old", "other", "untouched")
		turn := d.Send("!touch ../started; " + await("go"))
		d.sees("../started")
		d.Write("notes/essay.md", "mine", "plan", "my plan", "../go", "")
		d.Ends(turn, "", "done")
		undone := d.undo(turn, "succeeded")
		d.redo()
		byRedo := servertest.Get[wire.SavedFile](w, "/snapshots/"+d.latest("redo")+"/files")
		if len(byRedo.Children) != 1 || d.download(byRedo.Children[0].Content) != "old" || undone.Snapshot != d.latest("undo") {
			w.Errorf("the redo kept %+v, and the undo is %+v", byRedo, undone)
		}

		d.undo(turn, "succeeded")
		d.agent("echo later > plan; echo new > new")
		d.restore(d.latest("undo"), "notes/essay.md")
		d.Holds("notes/essay.md", "mine", "plan", "later\n")
		overwritten := d.restore(d.latest("undo")).Snapshot
		d.Holds("plan", "my plan", "new", "new\n", "other", "untouched")
		d.restore(overwritten)
		d.Holds("plan", "later\n", "notes/essay.md", "mine")
		servertest.Refused(w, "not_found", "POST", "/snapshots/"+overwritten+"/restore", wire.RestoreFiles{Paths: []string{"mistyped"}})
		servertest.Refused(w.Agent(), "person_required", "POST", "/snapshots/"+overwritten+"/restore", wire.RestoreFiles{})
	})
}

func TestWhatAnUndoTookAwayOutlastsTheBudgetButNotItsTime(t *testing.T) {
	d := newProject(t)
	collect := func() { servertest.Must(t, d.Server.Parts.Versions.Collect(t.Context())) }
	servertest.Call[wire.Settings](d.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{BudgetMiB: 6}})
	d.undo(d.agent("echo precious > essay"), "succeeded")
	for range 8 { // more than the budget holds
		d.settled(d.agent("head -c 1048576 /dev/urandom > f"))
		collect()
	}
	d.restore(d.latest("undo"))
	d.Holds("essay", "precious\n")

	storetest.Exec(t, d.Server.DB, "UPDATE snapshots SET created_at = 1")
	collect()
	if left := d.snapshots(); len(left) > 0 {
		t.Errorf("these outlived their time: %+v", left)
	}
}

func TestAPathThatAnUndoLeftCanBeUndoneLater(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w, "a", "1", "b", "2", "c", "3")
		turn := d.agent("echo x > a; echo x > b; echo x > c")
		first := d.undo(turn, "succeeded", "b", "c")
		d.Write("a", "x\n") // which the person wants after all
		later := d.agent("touch later")

		second := d.undoWith(wire.UndoRequest{Turn: turn, Skip: []string{"c"}})
		d.Holds("a", "x\n", "b", "2", "c", "x\n", "later", "")
		if first.Left != 2 || second.Left != 1 || second.Messages != 0 {
			w.Errorf("the undos are %+v and %+v", first, second)
		}
		d.undoWith(wire.UndoRequest{Rest: first.ID})
		d.Holds("a", "x\n", "c", "3", "later", "")
		servertest.Refused(w, "nothing_to_undo", "POST", "/undos", wire.UndoRequest{Turn: turn})
		d.redo()
		d.Holds("c", "x\n")
		d.undoWith(wire.UndoRequest{Turn: turn})
		d.undo(later, "succeeded")
		d.Holds("c", "3", "later", gone)
	})
}

func TestAPathThatWasLeftOnPurposeStartsUntickedInAWiderUndo(t *testing.T) {
	d := newProject(t)
	first, second := d.agent("touch a"), d.agent("touch b wanted")
	d.undoWith(wire.UndoRequest{Turn: second, ChangesOnly: true, Skip: []string{"wanted"}})
	d.Says(d.row(d.preview(first).Paths, "wanted").Reason, "earlier undo")
	d.undo(first, "succeeded")
	d.Holds("a", gone, "wanted", "")
}

func TestManyPathsAreGroupedByFolder(t *testing.T) {
	d := newProject(t, "README", "1")
	d.user("for f in src/a src/b docs; do mkdir -p $f; (cd $f; seq 400 | xargs touch); done")
	turn := d.agent("echo 2 > README; for f in src/*/* docs/[1-3]; do echo x > $f; done")
	p := d.preview(turn)
	if b := d.row(p.Paths, "src/b/"); p.MorePaths > 0 || b.Files != 400 {
		t.Errorf("%d paths are left out, and a folder is %+v", p.MorePaths, b)
	}
	d.undo(turn, "succeeded", d.row(p.Paths, "src/b/").ID, d.row(p.Paths, "docs/2").ID)
	d.Holds("README", "1", "src/a/400", "", "src/b/400", "x\n", "docs/1", "", "docs/2", "x\n")
}

func TestResultsLeaveOutWhatThePersonChangedWhileACardWaited(t *testing.T) {
	d := newProject(t, "f", "one\ntwo\nthree\n", "old", "")
	d.SetLevel("ask")
	turn := d.Send("Go", shell("sed -i s/one/ONE/ f"), shell("rm old; sed -i s/three/THREE/ f"))
	card := d.Card(turn)
	d.Write("f", "ONE\nmine\nthree\n")
	d.Allow(card, wire.Allow{})
	d.Ends(turn, "", "done", "done")
	diff := d.row(servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Paths, "f").Diff
	d.Says(diff, "+ONE", "+THREE")
	if strings.Contains(diff, "+mine") {
		t.Errorf("the turn is said to have made\n%s", diff)
	}
}
