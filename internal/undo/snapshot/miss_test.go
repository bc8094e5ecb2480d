package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWhatWasPassedOverIsMissedOnlyIfItGoes(t *testing.T) {
	const small, large = "echo mine > f", "head -c 2M /dev/zero > f"
	for _, c := range []struct {
		save, then string
		isMissed   bool
	}{
		{small, "true", false}, {large, "true", false}, {large, "echo more >> f", false},
		{large + "; touch -d '10:00:00.00' f", "touch -d '10:00:00.01' f", false}, {large, "touch -d tomorrow f", true},
		{small, "echo a longer text > f", true}, {small, "rm f", true}, {small, "echo same > g; touch -r f g; mv g f", true},
		{large, "echo less > f", true},
	} {
		b := newBench(t, "true")
		b.sh(c.save)
		b.busy("f")
		b.saveInterim()
		b.sh(c.then)
		b.save(false)
		b.sh("rm -f f") // which the last snapshot holds
		b.save(false)
		var want []Miss
		if c.isMissed {
			want = []Miss{{Path: filepath.Join(b.dir, "f"), Cause: Busy}}
		}
		if got := b.tracker.TakeMisses(); !slices.Equal(got, want) {
			t.Errorf("%q, then %q: the misses are %v", c.save, c.then, got)
		}
	}
}

func TestWhatWasSavedLaterIsNotMissed(t *testing.T) {
	b := newBench(t, "echo mine > f")
	b.busy("f")
	b.saveInterim()
	clear(b.tracker.streaks)
	b.saveInterim()
	b.sh("rm f")
	b.saveInterim()
	if got := b.tracker.TakeMisses(); len(got) > 0 {
		t.Errorf("the misses are %v", got)
	}
}

func TestAHeldFolderIsFollowedUntilItIsDeleted(t *testing.T) {
	b := newBench(t, "echo old > f")
	b.saveInterim()
	held, err := os.OpenRoot(b.dir)
	must(t, err)
	defer held.Close()
	how := Options{MaxFile: 1 << 30, Interim: true, Held: held}
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(b.dir, moved))
	must(t, os.WriteFile(filepath.Join(moved, "f"), []byte("mine"), 0o600))
	must(t, os.Mkdir(b.dir, 0o700)) // as a new clone does
	root, err := b.tracker.Save(t.Context(), how)
	must(t, err)
	if content, err := b.store.Content(b.at(Version{root}, "f")); err != nil || string(content) != "mine" {
		t.Errorf("it holds %q: %v", content, err)
	}
	must(t, os.RemoveAll(moved))
	b.sh("touch new")
	root, err = b.tracker.Save(t.Context(), how)
	must(t, err)
	if e := b.at(Version{root}, "new"); e.Kind != File {
		t.Errorf("once the folder is deleted, a file at its path is %+v", e)
	}
}

func TestAFolderThatWasPassedOverIsMissed(t *testing.T) {
	b := newBench(t, "mkdir many; seq 1000 | split -l 1 - many/")
	b.saveInterim()
	b.sh("echo mine > many/new")
	b.busy("many")
	b.saveInterim()
	if got, want := b.tracker.TakeMisses(), []Miss{{Path: filepath.Join(b.dir, "many"), Cause: Busy}}; !slices.Equal(got, want) {
		t.Errorf("the misses are %v", got)
	}
}
