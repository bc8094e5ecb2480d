package snapshot

import (
	"fmt"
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

// busy makes a path one that has changed so often that it must lie still for hours.
func (b *bench) busy(name string) {
	b.tracker.streaks[filepath.Join(b.dir, name)] = streak{cost: 1 << 40, changed: time.Now().Add(time.Hour)}
}

func TestHowLongAFileMustLieStill(t *testing.T) {
	for _, c := range []struct {
		size, saves int64
		still       time.Duration
		want        bool
	}{
		{10 << 10, 0, 0, true}, {10 << 10, 3000, 0, true}, {900 << 10, 250, 0, true}, {5 << 20, 50, 200 * time.Millisecond, true},
		{1 << 30, 0, 10 * time.Second, false}, {1 << 30, 0, 21 * time.Second, true},
		{1 << 20, 600, 3 * time.Second, false}, {1 << 20, 600, 8 * time.Second, true},
	} {
		if got := (streak{c.saves * (c.size + fileCost), time.Now().Add(-c.still)}).hasRested(c.size); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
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
	b := newBench(t, "mkdir -p d/many/deep was-a-folder; cd d; echo 1 | tee log essay many/deep/f; cd many; seq 1000 | xargs touch")
	before := b.saveInterim()
	b.sh("rmdir was-a-folder; echo 2 | tee d/log d/essay d/many/new d/many/deep/f d/download was-a-folder")
	for _, name := range []string{"d/log", "d/many", "d/download", "was-a-folder"} {
		b.busy(name)
	}
	now := b.saveInterim()
	for name, want := range map[string]Entry{
		"d/log": b.at(before, "d/log"), "d/many": b.at(before, "d/many"), "d/download": {}, "was-a-folder": {},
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
	if got := b.tracker.streaks[log].cost / fileCost; got != 3 {
		t.Errorf("%d saves are counted", got)
	}
	b.tracker.streaks[log] = streak{cost: 3 * fileCost, changed: time.Now().Add(-streakGap - time.Second)}
	b.sh("echo later > log")
	if b.saveInterim(); b.tracker.streaks[log].cost/fileCost != 1 {
		t.Errorf("after a pause, the streak is %+v", b.tracker.streaks[log])
	}
}

func TestAnInterimSnapshotLeavesRoomForTheNext(t *testing.T) {
	b := newBench(t, "head -c 900K /dev/urandom > a")
	b.store.SetBudget(1 << 20)
	if e := b.at(b.saveInterim(), "a"); e.Kind != Absent {
		t.Errorf("it holds %+v", e)
	}
	if e := b.at(b.save(false), "a"); e.Kind != File {
		t.Errorf("the next one holds %+v", e)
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
