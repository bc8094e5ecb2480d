package server_test

import (
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

// withOwnMounts runs the test again in a process whose mounts nobody else sees, and reports whether this is that process.
func withOwnMounts(t *testing.T) bool {
	if os.Getenv("REMIT_TEST_OWN_MOUNTS") != "" {
		return true
	}
	t.Parallel()
	again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "REMIT_TEST_OWN_MOUNTS=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if out, err := again.CombinedOutput(); again.Process == nil {
		testenv.Missing(t, "no user namespace can be made: "+err.Error())
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// A disk is a small file system on a folder of the test's.
type disk struct {
	*testing.T
	dir string
}

func mountDisk(t *testing.T, dir string) disk {
	servertest.Must(t, os.MkdirAll(dir, 0o700))
	servertest.Must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m,mode=0700"))
	t.Cleanup(func() { servertest.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return disk{t, dir}
}

func (d disk) fill() {
	if err := os.WriteFile(filepath.Join(d.dir, "filler"), make([]byte, 16<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.Fatal("the disk is not full:", err)
	}
}

func (d disk) clear() { servertest.Must(d.T, os.Remove(filepath.Join(d.dir, "filler"))) }

func TestAFullDiskRefusesClearlyAndLosesNothing(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	var data disk
	w := servertest.New(t, func(c *server.Config) { data, c.Tier = mountDisk(t, c.Home.Dir), sandbox.None })
	w.Write("scratch/a", "a")
	carded := w.Card(w.Send("!rm -r scratch"))
	w.NewConversation()
	hold := make(chan struct{})
	thinking := w.Send("Think", modeltest.Reply{Text: "So", Hold: hold,
		Calls: []modeltest.Call{modeltest.Tool("write_file", "path", "never", "content", strings.Repeat("x", 512<<10))}})
	w.NewConversation()
	calling := w.Send("!touch started; until test -e go; do sleep 0.02; done; echo ran >> log; echo printed")
	awaitFile(w, "started")

	data.fill()
	var problem wire.Problem
	for problem.Status == 0 { // the log may have room that it has taken before
		_, problem = servertest.Try[wire.Conversation](w, "POST", "/conversations", wire.NewConversation{Workspace: w.Workspace})
	}
	w.Says(problem.Detail+problem.Hint, "is full", "Make room")
	if problem.Status != 507 || problem.Code != "disk_full" {
		t.Errorf("a write gave %+v", problem)
	}
	servertest.Refused(w, "disk_full", "POST", "/approvals/"+carded.ID+"/allow", wire.Allow{})
	close(hold)
	w.Write("go", "")
	awaitFile(w, "log")
	time.Sleep(time.Second)
	if cards := servertest.Get[wire.List[wire.Card]](w, "/approvals").Items; len(cards) != 1 || len(w.Model.Requests()) != 1 {
		t.Errorf("while the disk is full, the cards are %+v, and the model has %d requests", cards, len(w.Model.Requests()))
	}
	w.Holds("scratch/a", "a", "never", gone)

	// With room, all goes on without a restart, and the command's result has been kept.
	data.clear()
	w.Says(servertest.Calls(w.Ends(calling, "", "done"))[0].Result, "printed")
	if turn := w.Rest(thinking); turn.State == "failed" {
		w.Says(turn.Detail, "is full")
	}
	w.Allow(carded, wire.Allow{})
	w.Ends(carded.Turn, "", "done")
	w.Holds("log", "ran\n", "scratch/a", gone)
	if v := servertest.Get[wire.Verification](w, "/audit/verify"); !v.Intact || count(w, "charges WHERE held") > 0 {
		t.Errorf("the chain is %+v, and %d charges are held", v, count(w, "charges WHERE held"))
	}
}

func TestWithoutRoomForSnapshotsACallAsks(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	var snapshots disk
	w := servertest.New(t, func(c *server.Config) { snapshots, c.Tier = mountDisk(t, c.Home.Snapshots()), sandbox.None })
	w.SetLevel("full")
	w.Write("kept", "old")
	earlier := w.Ends(w.Send("!echo new > kept"), "", "done").ID
	snapshots.fill()
	noise := make([]byte, 3<<20)
	rand.Read(noise)
	w.Write("big", string(noise))

	card := w.Card(w.Send("!rm big"))
	w.Says(card.Reason+card.Undo, "no space left", "disk has room")
	w.Reject(card, wire.Reject{})
	w.Rest(card.Turn)
	w.Says(servertest.Refused(w, "snapshot_failed", "POST", "/undos", wire.UndoRequest{Turn: earlier}).Hint, "disk has room")

	snapshots.clear()
	w.Ends(w.Send("!rm big"), "", "done")
	preview := servertest.Call[wire.UndoPreview](w, "POST", "/undos/preview", wire.UndoRequest{Turn: earlier})
	servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: earlier, Digest: preview.Digest})
	w.Holds("kept", "old")
	if w.Content("big") != string(noise) {
		t.Error("the file has not come back whole")
	}
}

func (d disk) room() uint64 {
	var stat syscall.Statfs_t
	servertest.Must(d.T, syscall.Statfs(d.dir, &stat))
	return stat.Bavail * uint64(stat.Bsize)
}

func TestASnapshotThatDoesNotFitGivesItsSpaceBack(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	var data disk
	w := servertest.New(t, func(c *server.Config) { data, c.Tier = mountDisk(t, c.Home.Dir), sandbox.None })
	w.Write("kept", "old")
	earlier := w.Ends(w.Send("!echo new > kept"), "", "done").ID
	before := data.room()
	noise := make([]byte, 20<<20)
	rand.Read(noise)
	w.Write("big", string(noise))

	turn := w.Send("!touch made")
	w.Says(w.Card(turn).Reason, "cannot be undone", "disk has room")
	servertest.Call[servertest.None, servertest.None](w, "POST", "/turns/"+turn+"/stop", nil)
	servertest.Must(t, w.Server.Close())
	if after := data.room(); after+2<<20 < before {
		t.Errorf("%d bytes were free, and now %d are", before, after)
	}
	servertest.Must(t, os.Remove(filepath.Join(w.Dir, "big")))
	w.Start()
	servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: earlier})
	w.Holds("kept", "old")
}

func TestOnAFullDiskATurnStopsAndTheServerStarts(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	var data disk
	w := servertest.New(t, func(c *server.Config) { data, c.Tier = mountDisk(t, c.Home.Dir), sandbox.None })
	turn := w.Send("!touch started; sleep 300")
	awaitFile(w, "started")
	data.fill()
	for problem := (wire.Problem{}); problem.Status == 0; {
		_, problem = servertest.Try[wire.Conversation](w, "POST", "/conversations", wire.NewConversation{Workspace: w.Workspace})
	}
	if status, words := sendFormTo(w, "/turns/"+turn+"/stop", "a key", ""); status != http.StatusSeeOther {
		t.Fatalf("Stop gave %d: %s", status, words)
	}
	w.Ends(turn, "stopped", "failed")

	data.clear()
	servertest.Must(t, w.Server.Close())
	w.Start() // which sets the reserve aside again
	servertest.Must(t, w.Server.Close())
	data.fill()
	w.Start()
	w.Ends(turn, "stopped", "failed")
}

func TestADatabaseThatCannotBeWrittenBackStaysWhole(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	w := servertest.New(t, func(c *server.Config) { c.Tier = sandbox.None })
	project := mountDisk(t, w.Dir)
	w.SetLevel("full")
	w.Write("app.db", strings.Repeat("x", 1<<20))
	turn := w.Ends(w.Send("!echo pages > app.db; echo rows > app.db-wal"), "", "done").ID
	project.fill()
	if u := servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: turn}); u.State != "failed" {
		t.Errorf("the undo is %+v", u)
	}
	w.Holds("app.db", "pages\n", "app.db-wal", "rows\n")
}
