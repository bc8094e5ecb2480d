package undo_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

// By default undo covers a large file while there is room, and no huge one.
const (
	large = 101 << 20
	huge  = 5 << 30
)

// grow pads files with a hole.
func (d project) grow(size int64, names ...string) {
	d.Helper()
	for _, name := range names {
		servertest.Must(d.T, os.Truncate(filepath.Join(d.Dir, name), size))
	}
}

// asks runs a call up to its card, and rejects it.
func (d project) asks(call modeltest.Call) wire.Card {
	d.Helper()
	turn := d.Send("Go", modeltest.Use(call))
	card := d.Card(turn)
	d.Reject(card, wire.Reject{})
	d.Rest(turn)
	return card
}

func TestALargeFileComesBackHoweverItWasOverwritten(t *testing.T) {
	d := newProject(t, "live.db", "the only copy", "seed/live.db", "seed", "reset.sh", "cp seed/live.db live.db")
	d.grow(large, "live.db")
	d.user("tar cf seed.tar -C seed live.db")
	d.SetLevel("auto")
	for _, command := range []string{"cp seed/live.db live.db", "sh reset.sh", "tar xf seed.tar"} {
		turn := d.agent(command)
		d.Holds("live.db", "seed")
		d.undo(turn, "succeeded")
		if content := d.Content("live.db"); len(content) != large || !strings.HasPrefix(content, "the only copy") {
			t.Fatalf("after %s and its undo, the file has %d bytes", command, len(content))
		}
	}
}

func TestWhatCouldChangeAnUncoveredFileAsks(t *testing.T) {
	d := newProject(t, "data/live.db", "", "seeds/live.db", "seed", "reset.sh", "cp seeds/live.db data", "Makefile", "")
	d.user("tar cf seed.tar -C seeds live.db")
	d.grow(huge, "data/live.db")
	d.SetLevel("auto")
	for _, command := range []string{
		"sh reset.sh", "make", "python3 -c 'print(1)' > out", "tar xf seed.tar -C data",
		"cd data && unzip -o ../seed.zip", "cp -r seeds/. data",
		"sqlite3 data/live.db '.restore seeds/live.db'", "sqlite3 data/live.db 'update t set a = 1 where b = 2'",
		"echo x > \"$(cat name)\"", "find . -name '*.db' -exec sed -i s/a/b/ {} +", "docker compose up", "git checkout main",
		"tar xf seed.tar", "cd data; tar x < ../seed.tar", "git restore data", "git restore .", "cp -rT seeds data",
		"ln data/live.db same; echo x > same",
	} {
		card := d.asks(modeltest.Shell(command))
		if !strings.Contains(card.Undo, "data/live.db") {
			t.Errorf("the card for %s says %q and %q", command, card.Reason, card.Undo)
		}
	}
	if info, err := os.Stat(filepath.Join(d.Dir, "data/live.db")); err != nil || info.Size() != huge {
		t.Errorf("the file is %v, %v", info, err)
	}
	d.agent("mkdir other; cd other; head -c 9 ../data/live.db > sample; cp sample ../data; " +
		"touch ../data/live.db; git init -q; git add sample")
}

func TestRunningBesideAnUncoveredFileCanBeRemembered(t *testing.T) {
	d := newProject(t, "model.bin", "", "test.sh", "date >> report")
	d.grow(huge, "model.bin")
	d.SetLevel("auto")
	turn := d.Send("!sh test.sh")
	card := d.Card(turn)
	d.Says(card.Reason, "Could change model.bin, which undo does not cover.")
	servertest.Refused(d.World, "invalid", "POST", "/approvals/"+card.ID+"/reject", wire.Decision{Remember: "workspace"})
	d.Allow(card, wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
	d.Ends(turn, "", "done")
	d.agent("sh test.sh --again")

	if card := d.asks(modeltest.Shell("echo x > model.bin")); card.Class != "irreversible" {
		t.Errorf("overwriting it is %s: %s", card.Class, card.Reason)
	}
	d.Write("customers.db", "")
	d.grow(huge, "customers.db")
	d.Says(d.asks(modeltest.Shell("sh test.sh")).Reason, "customers.db")
}

func TestAnApprovalGoesStaleWhenAnUncoveredFileComes(t *testing.T) {
	d := newProject(t, "data/a", "1", "test.sh", "date > report")
	d.SetLevel("auto")
	turn := d.Send("!rm data/a; sh test.sh")
	first := d.Card(turn)
	d.Write("new.db", "")
	d.grow(huge, "new.db")
	d.Allow(first, wire.Allow{})
	second := d.Card(turn)
	d.Says(second.Undo, "new.db")
	d.Holds("data/a", "1", "report", gone)
	d.Allow(second, wire.Allow{})
	d.Ends(turn, "", "done")
}

func TestALargeFileWithoutRoomIsTreatedAsAHugeOne(t *testing.T) {
	d := newProject(t, "live.db", "", "notes", "1")
	servertest.Call[wire.Settings](d.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{BudgetMiB: 100}})
	d.grow(large, "live.db")
	d.SetLevel("auto")
	if card := d.asks(modeltest.Shell("echo x > live.db")); card.Class != "irreversible" {
		t.Errorf("overwriting it is %s: %s", card.Class, card.Reason)
	}
	d.undo(d.agent("echo 2 > notes"), "succeeded")
}

func TestAFileThatOutgrowsUndoCanStillBeRestored(t *testing.T) {
	d := newProject(t, "f", "small")
	turn := d.agent("truncate -s 5G f")
	d.Says(strings.Join(servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Lasting, ""), "now too large", ": f.")
	d.Says(d.row(d.undo(turn, "partial").Paths, "f").Problem, "move it away")
	d.user("mv f aside")
	d.restore(d.holder(savedFile{"f", "small"}), "f")
	d.Holds("f", "small")
}

func TestAHugeFileIsListedAsNotCovered(t *testing.T) {
	d := newProject(t, "data/small", "1", "data/huge", "", "keep/huge", "")
	d.grow(huge, "data/huge", "keep/huge")
	d.SetLevel("ask")
	turn := d.Send("!rm -r data")
	card := d.Card(turn)
	d.Says(card.Undo, "does not cover", "data/huge")
	if strings.Contains(card.Undo, "keep/") {
		t.Errorf("the card says %q", card.Undo)
	}
	d.Allow(card, wire.Allow{})
	d.Allow(card, wire.Allow{Confirm: true})
	d.Ends(turn, "", "done")
	d.Says(d.row(servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Paths, "data/huge").Problem, "not covered")
	d.Says(d.row(d.undo(turn, "partial").Paths, "data/huge").Problem, "not covered")
	pack, err := os.Stat(filepath.Join(d.Config.Home.Snapshots(), d.Workspace, "1.pack"))
	d.Holds("data/small", "1")
	if err != nil || pack.Size() > 1<<20 {
		t.Errorf("the store is %v, %v", pack, err)
	}
}

func TestOverwritingWhatUndoDoesNotCoverAsksTwice(t *testing.T) {
	d := newProject(t, "seed.db", "seed", "live.db", "", "data/live.db", "", "seeds/live.db", "seed", "docs/a", "1", "../outside", "theirs")
	d.grow(huge, "live.db", "data/live.db")
	d.user("ln -s live.db link")
	d.SetLevel("auto")
	for _, call := range []modeltest.Call{
		modeltest.Shell("cp seed.db live.db"), modeltest.Shell("echo x > live.db"), modeltest.Shell("echo x > link"),
		modeltest.Shell("mv seed.db live.db"), modeltest.Shell("cp seeds/live.db data"),
		modeltest.Shell("truncate -s 0 live.db"), modeltest.Shell("echo x | tee live.db"), modeltest.Shell("dd if=seed.db of=live.db"),
		modeltest.Shell("mv live.db old && echo x > old"), modeltest.Shell("rm -r data"), modeltest.Tool("delete_file", "path", "live.db"),
		modeltest.Shell("echo x > ../outside"), modeltest.Shell("cp seed.db ../outside"), modeltest.Shell("git clean -fd"),
		modeltest.Shell("truncate -s 0 ../outside"), modeltest.Shell("tar cf ../outside docs"),
	} {
		if card := d.asks(call); card.Class != "irreversible" {
			t.Errorf("%s is %s: %s", call.Args, card.Class, card.Reason)
		}
	}
	d.agent("echo x >> live.db; echo x | tee -a live.db ../outside; chmod 600 live.db; cp " +
		"-r docs data; mv live.db moved.db; echo x > ../new")
}

func TestWhatIsLeftOfAHugeFileStays(t *testing.T) {
	d := newProject(t, "log", "")
	servertest.Call[wire.Settings](d.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{MaxFileMiB: 1}})
	d.grow(2<<20, "log")
	turn := d.agent("gzip log")
	d.agent("touch other")
	d.Says(d.row(d.undo(turn, "partial").Paths, "log").Problem, "no version holds")
	d.Says(strings.Join(servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Lasting, ""), "too large to be saved: log.")
	d.user("gunzip log.gz; test ! -e other")

	const git = "git -c user.name=A -c user.email=a@example.test "
	d.user("git init -q; " + git + "commit -q --allow-empty -m one")
	d.undo(d.agent(git+"stash -qu"), "partial")
	d.user("git stash pop -q; test -s log")
}
