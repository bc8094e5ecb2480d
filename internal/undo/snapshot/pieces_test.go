package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// startFilm takes interim snapshots until the file "film" has lain still for long enough, and one has read its first piece.
func (b *bench) startFilm() {
	b.Helper()
	b.store.SetBudget(1 << 30)
	for v := b.saveInterim(); !b.tracker.IsReading(); v = b.saveInterim() {
		if e := b.at(v, "film"); e.Kind != Absent {
			b.Fatalf("it is not read in pieces: %+v", e)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (b *bench) readToTheEnd() Version {
	v := b.saveInterim()
	for b.tracker.IsReading() {
		v = b.saveInterim()
	}
	return v
}

func TestASaveIsSeenWhileALongFileIsRead(t *testing.T) {
	for _, size := range []int{3 * piece, largeFile + 1} {
		b := newBench(t, fmt.Sprintf("echo start > film; truncate -s %d film; printf x | dd of=film bs=1 seek=%d conv=notrunc",
			size, size-1))
		b.startFilm()
		b.sh("echo mine > essay")
		if v := b.saveInterim(); b.at(v, "essay").Kind != File || b.at(v, "film").Kind != Absent {
			t.Errorf("the essay is %+v, and the film %+v", b.at(v, "essay"), b.at(v, "film"))
		}
		b.mustHoldFilm(b.readToTheEnd())
		if misses := b.tracker.TakeMisses(); len(misses)+len(b.tracker.readings) > 0 {
			t.Errorf("it has missed %v, and reads %d files", misses, len(b.tracker.readings))
		}
	}
}

func TestALongFileIsReadAfreshAfterAChangeOrACollection(t *testing.T) {
	for name, meanwhile := range map[string]func(*bench){
		"change":     func(b *bench) { b.sh("printf other | dd of=film conv=notrunc") },
		"collection": func(b *bench) { must(b.T, b.store.Keep().Sweep(func() error { return nil })) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "echo start > film; truncate -s 70M film")
			b.startFilm()
			meanwhile(b)
			b.startFilm()
			b.mustHoldFilm(b.readToTheEnd())
		})
	}
}

func TestTheNextSnapshotHoldsALargeFileThatWasHalfRead(t *testing.T) {
	b := newBench(t, fmt.Sprint("truncate -s ", largeFile+1, " film"))
	b.startFilm()
	root, err := b.tracker.Save(t.Context(), Options{MaxFile: 1 << 30})
	must(t, err)
	b.mustHoldFilm(Version{root})
}

func TestALongFileIsReadOnInAMovedFolder(t *testing.T) {
	b := newBench(t, "truncate -s 90M film")
	b.startFilm()
	held, err := os.OpenRoot(b.dir)
	must(t, err)
	defer held.Close()
	must(t, os.Rename(b.dir, filepath.Join(t.TempDir(), "moved")))
	var root Root
	for range 2 { // pieces that are left
		root, err = b.tracker.Save(t.Context(), Options{MaxFile: 1 << 30, Interim: true, Held: held})
		must(t, err)
	}
	if e, misses := b.at(Version{root}, "film"), b.tracker.TakeMisses(); e.Kind != File || len(misses) > 0 {
		t.Errorf("the film is %+v, and the misses are %v", e, misses)
	}
}

func (b *bench) mustHoldFilm(v Version) {
	b.Helper()
	got, want := b.at(v, "film"), ContentAt(b.dir, filepath.Join(b.dir, "film"), 1<<30)
	if got.Hash != want.Hash || got.Size != want.Size || !b.store.holds(got) {
		b.Errorf("the film is %+v, want %+v", got, want)
	}
}
