package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func (b *bench) saveInterim() Version {
	b.Helper()
	root, err := b.tracker.Save(b.Context(), Options{MaxFile: 1 << 30, Interim: true})
	must(b.T, err)
	return Version{root}
}

func (b *bench) at(v Version, name string) Entry {
	b.Helper()
	e, err := b.store.Reader().At(v, filepath.Join(b.dir, name))
	must(b.T, err)
	return e
}

// busy makes a path one whose streak is past what is free.
func (b *bench) busy(name string) {
	later := time.Now().Add(time.Hour)
	b.tracker.streaks[filepath.Join(b.dir, name)] = streak{cost: 2 * freeStreak, changed: later, saved: later}
}

func TestWhenAFileIsDue(t *testing.T) {
	const s, ms = time.Second, time.Millisecond
	for _, c := range []struct {
		size, saves     int64
		still, lastSave time.Duration
		want            bool
	}{
		{10 << 10, 0, 0, 0, true}, {10 << 10, 4000, 0, 0, true}, {900 << 10, 1000, 0, 0, true}, {5 << 20, 200, 200 * ms, 0, true},
		{1 << 30, 0, 100 * ms, 0, false}, {1 << 30, 0, 2 * s, 0, true},
		{10 << 10, 5000, 0, s, false}, {10 << 10, 5000, 3 * s, 4 * s, true}, {10 << 10, 5000, 0, 11 * s, true},
	} {
		run := streak{cost: c.saves * max(c.size, leastCost), changed: time.Now().Add(-c.still), saved: time.Now().Add(-c.lastSave)}
		if got := run.isDue(c.size); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAFileThatChangesWhileItIsReadIsLeft(t *testing.T) {
	b := newBench(t, "echo old | tee a b c")
	dir, err := os.OpenRoot(b.dir)
	must(t, err)
	defer dir.Close()
	s := &scan{Tracker: b.tracker, Options: Options{MaxFile: 1 << 20, Interim: true}, interim: interimScan{room: 1 << 20}}
	for name, command := range map[string]string{"a": "head -c 900K /dev/urandom >> a", "b": "echo x > b", "c": "true"} {
		listed, err := dir.Lstat(name)
		must(t, err)
		b.sh(command)
		n := &node{Child: Child{Name: name}}
		must(t, s.save(dir, b.dir, n, new(folder), listed))
		if isLeft := n.Kind == Absent; isLeft != (name != "c") {
			t.Errorf("after %q, %s is %+v", command, name, n.Entry)
		}
	}
	if size := b.store.Size(); size > 1<<10 {
		t.Errorf("the store took %d bytes of a file that was growing", size)
	}
}

func TestEveryAutosaveIsKept(t *testing.T) {
	b := newBench(t, "true")
	var last Entry
	for i := range 60 {
		b.sh(fmt.Sprintf("(echo %d; head -c 900K /dev/zero) > new; mv new essay", i))
		now := b.at(b.saveInterim(), "essay")
		if now == last {
			t.Fatalf("save %d was left for later", i)
		}
		last = now
	}
}

func TestAnInterimSnapshotLeavesWhatIsBusyForTheNext(t *testing.T) {
	b := newBench(t, "mkdir -p d/many/deep was-a-folder; cd d; echo 1 | tee log essay emptied many/deep/f; cd many; seq 1000 | split -l 1")
	before := b.saveInterim()
	b.sh("rmdir was-a-folder; : > d/emptied; echo 2 | tee d/log d/essay d/many/new d/many/deep/f d/download was-a-folder")
	for _, name := range []string{"d/log", "d/many", "d/download", "was-a-folder"} {
		b.busy(name)
	}
	now := b.saveInterim()
	for name, want := range map[string]Entry{
		"d/log": b.at(before, "d/log"), "d/many": b.at(before, "d/many"), "d/download": {}, "was-a-folder": {},
		"d/emptied": b.at(before, "d/emptied"),
	} {
		if got := b.at(now, name); got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
	if content, err := b.store.Content(b.at(now, "d/essay")); err != nil || string(content) != "2\n" {
		t.Errorf("the essay is %q: %v", content, err)
	}
	root, err := b.tracker.Save(t.Context(), Options{MaxFile: 1 << 30})
	if err != nil || root != b.fresh()[0] {
		t.Errorf("the next snapshot misses what was left: %v", err)
	}
}

func TestChangesInARowAreCounted(t *testing.T) {
	b := newBench(t, "true")
	for i := range 3 {
		b.sh(fmt.Sprint("echo ", i, " > log"))
		b.saveInterim()
	}
	log := filepath.Join(b.dir, "log")
	if got := b.tracker.streaks[log].cost / leastCost; got != 3 {
		t.Errorf("%d saves are counted", got)
	}
	b.tracker.streaks[log] = streak{cost: 3 * leastCost, changed: time.Now().Add(-streakGap - time.Second)}
	b.sh("echo later > log")
	b.saveInterim()
	if b.tracker.streaks[log].cost/leastCost != 1 {
		t.Errorf("after a pause, the streak is %+v", b.tracker.streaks[log])
	}
}

func TestAnInterimSnapshotLeavesRoomForTheNext(t *testing.T) {
	b := newBench(t, "for f in a b c d e f g h i; do head -c 100K /dev/urandom > $f; done")
	b.store.SetBudget(1 << 20)
	b.saveInterim()
	b.sh("rm *; echo mine > essay")
	if e := b.at(b.saveInterim(), "essay"); e.Kind != File {
		t.Errorf("a small file is %+v", e)
	}
	b.sh("head -c 190K /dev/urandom > result")
	if e := b.at(b.save(false), "result"); e.Kind != File {
		t.Errorf("the next snapshot holds %+v", e)
	}
}

func TestAnInterimSnapshotNamesNothingThatWasCollected(t *testing.T) {
	b := newBench(t, "echo 1 > log")
	b.saveInterim()
	must(t, b.store.Keep().Sweep(func() error { return nil }))
	b.sh("echo 2 > log")
	b.busy("log")
	if e := b.at(b.saveInterim(), "log"); e.Kind != Absent {
		t.Errorf("it holds %+v", e)
	}
}
