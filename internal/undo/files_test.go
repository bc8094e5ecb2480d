package undo_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

func TestAFolderWithoutGit(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w, "a", "1", "sub/b", "2", "big", strings.Repeat("0123456789abcdef", 3<<16), "../beside", "3")
		d.user("mkdir empty; chmod 750 sub; ln -s ../beside link; ln -s nowhere dangling")
		d.roundTrip(`rm -r sub link; rmdir empty; echo x >> big; chmod 600 a; ln -sfn a dangling; ` +
			`mkdir -p new/deep; touch "new/$(printf 'o\377d\nname')"`)
		d.roundTrip("rm -r a sub; mkdir a; echo x > a/f; echo y > sub; mkdir locked; touch locked/f; chmod 555 locked; rm link; mkdir link")
		d.Holds("../beside", "3")
	})
}

func TestChangesOfACommandThatFailedOrWasStoppedCount(t *testing.T) {
	d := newProject(t, "a", "1", "b", "2")
	first := d.Ends(d.Send("!rm a; false"), "command_failed", "failed").ID
	turn := d.Send("!rm b; sleep 300")
	servertest.Eventually(t, "the command", func() bool { return d.Content("b") == gone })
	servertest.Refused(d.World, "turn_running", "POST", "/undos", wire.UndoRequest{Turn: first})
	servertest.Call[none, none](d.World, "POST", "/turns/"+turn+"/stop", nil)
	d.undo(first, "succeeded")
	d.Holds("a", "1", "b", "2")
}

func TestUserAndAgentEditOneFile(t *testing.T) {
	const base = "one\ntwo\nthree\nfour\n"
	for name, c := range map[string]struct{ agent, user, want string }{
		"different lines":     {"sed -i s/one/ONE/ f", "sed -i s/four/mine/ f", "one\ntwo\nthree\nmine\n"},
		"neighbouring lines":  {"sed -i s/one/ONE/ f", "sed -i s/two/mine/ f", "one\nmine\nthree\nfour\n"},
		"content and mode":    {"chmod +x f", "echo mine >> f", base + "mine\n"},
		"the same line":       {"sed -i s/one/ONE/ f", "sed -i s/ONE/mine/ f", ""},
		"the same point":      {"sed -i /two/d f", "sed -i '1a mine' f", ""},
		"binary":              {"sed -i s/one/ONE/ f", `printf '\0' >> f`, ""},
		"deleted by the user": {"sed -i s/one/ONE/ f", "rm f", ""},
		"made again":          {"rm f", "echo mine > f", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newProject(t, "f", base)
			turn := d.agent(c.agent)
			d.user(c.user)
			users := d.tree()
			if c.want != "" {
				d.undo(turn, "succeeded")
				if d.tree()["f"] != "-rw-r--r-- "+c.want {
					t.Errorf("the file is %q", d.tree()["f"])
				}
				d.redo()
			} else if row := d.row(d.undo(turn, "partial").Paths, "f"); row.Problem == "" || d.download(row.Old) != base {
				t.Errorf("the conflict is %+v", row)
			}
			users.MustBe(t, d.Dir, "in the end")
		})
	}
}

func TestAFolderSwappedForALinkLeadsNowhere(t *testing.T) {
	d := newProject(t, "docs/a", "1", "docs/b", "2", "../elsewhere/b", "changed", "../elsewhere/new", "")
	turn := d.agent("rm docs/a; printf changed > docs/b; touch docs/new")
	d.user("rm -r docs; ln -s ../elsewhere docs")
	elsewhere, here := testenv.ReadTree(t, d.Dir+"/../elsewhere"), d.tree()
	if row := d.row(d.undo(turn, "partial").Paths, "docs/a"); d.download(row.Old) != "1" {
		t.Errorf("the row is %+v", row)
	}
	elsewhere.MustBe(t, d.Dir+"/../elsewhere", "behind the link")
	here.MustBe(t, d.Dir, "after the undo")
}

func TestWithoutAStoreEveryWritingCallAsks(t *testing.T) {
	for name, spoil := range map[string]func(store string) error{
		"unwritable": func(store string) error { return os.WriteFile(store, nil, 0o400) },
		"full": func(store string) error {
			_ = os.Mkdir(store, 0o700)
			return os.Symlink("/dev/full", filepath.Join(store, "1.pack"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/dev/full"); err != nil {
				testenv.Missing(t, "there is no /dev/full")
			}
			d := newProject(t, "a", "1", "b", "2")
			var spoiled string
			d.restart(func(store string) {
				spoiled = store
				servertest.Must(t, os.RemoveAll(store))
				servertest.Must(t, os.MkdirAll(filepath.Dir(store), 0o700))
				servertest.Must(t, spoil(store))
			})
			turn := d.Send("Go", modeltest.Use(modeltest.Shell("cat a"), modeltest.Shell("rm a")))
			card := d.Card(turn)
			d.Says(card.Reason, "cannot be undone", "disk has room")
			d.Holds("a", "1")
			d.Allow(card, wire.Allow{})
			d.Ends(turn, "", "done", "done")
			d.Says(strings.Join(servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Lasting, ""),
				"1 call, whose versions were not saved")
			servertest.Refused(d.World, "snapshot_failed", "POST", "/undos", wire.UndoRequest{Turn: turn})

			servertest.Must(t, os.RemoveAll(spoiled))
			d.roundTrip("rm b")
		})
	}
}

func TestAnApprovalThatPromisedUndoGoesStaleWithoutIt(t *testing.T) {
	d := newProject(t, "a", "1")
	d.SetLevel("ask")
	turn := d.Send("!rm a")
	promised := d.Card(turn)
	d.Says(promised.Undo, "Undo covers")
	servertest.Call[wire.Settings](d.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{BudgetMiB: 1}})
	d.Write("noise", noise(2<<20))
	d.Allow(promised, wire.Allow{})
	renewed := d.Card(turn)
	d.Says(renewed.Undo, "cannot be undone", "size budget")
	d.Holds("a", "1")
	d.Allow(renewed, wire.Allow{})
	d.Ends(turn, "", "done")
}

// noise cannot be compressed, so it lies in a pack as it is.
func noise(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return string(data)
}

func TestADamagedVersionLeavesItsFileAsItIs(t *testing.T) {
	lost := noise(4000)
	d := newProject(t, "lost", lost, "fine", "1")
	turn := d.agent("echo new > lost; rm fine")
	second := d.agent("echo newer > lost")
	d.restart(func(store string) {
		pack, err := os.ReadFile(filepath.Join(store, "1.pack"))
		servertest.Must(t, err)
		pack[bytes.Index(pack, []byte(lost[:100]))+50]++
		servertest.Must(t, os.WriteFile(filepath.Join(store, "1.pack"), pack, 0o600))
	})
	d.undo(second, "succeeded")
	if row := d.row(d.undo(turn, "partial").Paths, "lost"); !row.Failed || !strings.Contains(row.Problem, "missing or damaged") {
		t.Errorf("the row is %+v", row)
	}
	d.Holds("lost", "new\n", "fine", "1")

	// The same content is saved again when it comes back.
	d.Write("lost", lost)
	d.roundTrip("rm lost")

	turn = d.agent("rm fine")
	d.restart(func(store string) { servertest.Must(t, os.Truncate(filepath.Join(store, "1.pack"), 0)) })
	servertest.Refused(d.World, "snapshot_failed", "POST", "/undos", wire.UndoRequest{Turn: turn})
	d.roundTrip("rm lost")
}

func TestAWriteThatTheWatcherMissesIsFoundAtTheTurnsEnd(t *testing.T) {
	d := newProject(t, "deep/a", "1", "other/keep", "")
	d.user("ln deep/a other/a; ln deep/a ../outside; sleep 0.05")
	for _, command := range []string{"echo x >> other/a", "echo y >> ../outside; sleep 0.05"} {
		turn := d.agent(command)
		d.settled(turn)
		d.row(d.preview(turn).Paths, "deep/a")
	}
}

func TestAMovedFileStaysIfItCannotGoBack(t *testing.T) {
	d := newProject(t, "docs/a", "1", "b", "2", "c", "3")
	turn := d.agent("mv docs/a a; mv b b2; mv c c2")
	d.user("rmdir docs; echo mine > b")
	d.undo(turn, "partial", "c")
	d.Holds("a", "1", "b2", "2", "c2", "3", "b", "mine\n", "c", gone)
}

func TestTheOnlyGoodCopyMendsItsDamagedVersion(t *testing.T) {
	content := noise(3 << 20)
	d := newProject(t, "a", content)
	turn := d.agent("sleep 0.05; mv a b; sleep 0.05")
	d.settled(turn)
	pack, err := os.OpenFile(filepath.Join(d.Config.Home.Snapshots(), d.Workspace, "1.pack"), os.O_WRONLY, 0)
	servertest.Must(t, err)
	defer pack.Close()
	for _, at := range []int64{1 << 19, 5 << 19} {
		_, err := pack.WriteAt([]byte("damage"), at)
		servertest.Must(t, err)
	}
	d.undo(turn, "succeeded")
	if d.Content("a") != content || d.Content("b") != gone {
		t.Error("the file did not go back whole")
	}
}
