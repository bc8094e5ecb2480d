package snapshot

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestLargeFilesTakeTheirShareOfTheBudgetSmallestFirst(t *testing.T) {
	b := newBench(t,
		"mkdir -p x/y; echo 1 > small; truncate -s 103M a; truncate -s 101M x/y/b; truncate -s 102M x/c; truncate -s 300M huge")
	b.store.SetBudget(1000 << 20)
	check := func(when string, full bool, unsaved ...string) Version {
		t.Helper()
		root, err := b.tracker.Save(t.Context(), Options{MaxFile: 200 << 20, Full: full})
		must(t, err)
		for i, name := range unsaved {
			unsaved[i] = filepath.Join(b.dir, name)
		}
		if got := b.tracker.Unsaved(); !slices.Equal(got, unsaved) {
			t.Fatalf("%s, %v are not saved, want %v", when, got, unsaved)
		}
		return Version{root}
	}
	check("at first", true, "a", "huge")

	b.sh("echo more >> x/c; mv x z")
	before := check("after a change and a move", false, "a", "huge")
	if e, err := b.store.Reader().At(before, filepath.Join(b.dir, "z/c")); err != nil || e.Size != 102<<20+5 || !b.store.holds(e) {
		t.Errorf("the changed file is %+v, %v", e, err)
	}

	b.sh("rm z/c")
	changes, err := b.store.Reader().Diff(before, check("after a deletion", false, "a", "huge"))
	if err != nil || len(changes) != 1 {
		t.Errorf("the deletion made the changes %+v, %v", changes, err)
	}
	check("at the next look at every file", true, "huge")
}

func TestLargeFilesLeaveRoomForTheOthers(t *testing.T) {
	b := newBench(t, "truncate -s 101M a; echo 1 > small")
	b.store.SetBudget(110 << 20)
	_, err := b.tracker.Save(t.Context(), Options{MaxFile: 200 << 20})
	must(t, err)
	if got := b.tracker.Unsaved(); len(got) != 1 {
		t.Errorf("%v are not saved, want the large one", got)
	}
}
