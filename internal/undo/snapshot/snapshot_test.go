package snapshot

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"remit/internal/lib/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type bench struct {
	*testing.T
	dir     string
	store   *Store
	tracker *Tracker
}

func newBench(t *testing.T, setUp string) *bench {
	b := &bench{T: t, dir: t.TempDir()}
	b.open(t.TempDir())
	t.Cleanup(b.close)
	b.sh(setUp)
	return b
}

func (b *bench) open(dir string) {
	var err error
	b.store, err = Open(dir)
	must(b.T, err)
	b.tracker = b.store.Track(b.dir)
}

func (b *bench) close() { must(b.T, errors.Join(b.tracker.Close(), b.store.Close())) }

func (b *bench) sh(command string) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), testenv.Program(b.T, "sh"), "-ec", command)
	cmd.Dir = b.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func (b *bench) save(full bool) Version {
	b.Helper()
	root, err := b.tracker.Save(b.Context(), Options{MaxFile: 100 << 20, Full: full})
	must(b.T, err)
	return Version{root}
}

// fresh is the folder as a store that has never seen it saves it.
func (b *bench) fresh() Version {
	other := &bench{T: b.T, dir: b.dir}
	other.open(b.TempDir())
	defer other.close()
	return other.save(true)
}

func TestWatchingSeesWhatReadingEverythingSees(t *testing.T) {
	b := newBench(t, "mkdir -p a/b/c d/b/c; echo 1 > a/b/c/f; echo 2 > d/b/c/f")
	b.save(true)
	for _, command := range []string{
		"echo 3 > a/b/c/f", "echo 4 > a/b/c/f", // the same size, within one tick
		"touch -r a/b/c/f t; echo 5 > a/b/c/f; touch -r t a/b/c/f",
		"mv a x; mv d a; mv x d", "echo 6 > a/b/c/f",
		"rm -r a; mkdir -p a/b/c", "echo 7 > a/b/c/g",
		"mv d/b a/b/c/moved", "echo 8 > a/b/c/moved/c/f", "chmod 700 a/b",
		"ln a/b/c/g d/g", "echo 9 >> d/g",
		"rm -r a/b; ln -s ../d a/b", "mkfifo a/pipe",
		"mkdir many; cd many; seq 20000 | xargs touch; echo 10 > ../d/late", // more events than the queue holds
	} {
		b.sh(command)
		if b.save(false)[0] != b.fresh()[0] {
			t.Fatalf("after %q, a change was missed", command)
		}
	}
}

func TestARestartReadsOnlyWhatHasChanged(t *testing.T) {
	b := newBench(t, "mkdir d; for i in $(seq 200); do echo $i > d/$i; done")
	for wait := time.Duration(0); b.tracker.unsaved > 0 || wait == 0; wait += 30 * time.Millisecond { // until no file is young
		time.Sleep(wait)
		b.tracker.unsaved = 0
		b.save(true)
	}
	must(t, b.tracker.saveCache())
	b.close()
	b.sh("echo changed > d/7")
	b.open(b.store.dir)
	if b.save(true)[0] != b.fresh()[0] || b.tracker.unsaved/fileCost != 1 {
		t.Errorf("%d files were read", b.tracker.unsaved/fileCost)
	}
}

func TestAStoreCutOffAnywhereSavesWholeVersionsAgain(t *testing.T) {
	for i, name := range []string{"1.pack", "1.index", "1.pack", "1.index"} {
		b := newBench(t, "mkdir d; for i in $(seq 20); do seq $i > d/$i; done; head -c 2500000 /dev/urandom > big")
		want := testenv.ReadTree(t, b.dir)
		time.Sleep(30 * time.Millisecond)
		b.save(true)
		b.close()
		info, err := os.Stat(filepath.Join(b.store.dir, name))
		must(t, err)
		must(t, os.Truncate(filepath.Join(b.store.dir, name), info.Size()*int64(i+1)/5-1))
		for range 2 { // what was cut off must not seem to be there once the pack has grown
			b.open(b.store.dir)
			b.sh("head -c 3000000 /dev/urandom > filler")
			b.save(true)
			b.close()
		}
		b.open(b.store.dir)
		b.sh("rm filler")
		saved := b.save(true)
		b.sh("rm -r d big")
		changes, err := b.store.Reader().Diff(b.save(false), saved)
		if failed := b.store.Restore(saved, changes); err != nil || len(failed) > 0 {
			t.Fatal(err, failed)
		}
		want.MustBe(t, b.dir, "after cutting "+name+" at "+strconv.Itoa(i))
	}
}

func TestRestoringAgainFromAnyPointFinishes(t *testing.T) {
	b := newBench(t, "mkdir -p d/e gone; echo 1 > d/e/f; echo 2 > file; ln -s file link; chmod 750 d")
	want, goal := testenv.ReadTree(t, b.dir), b.save(true)
	const change = "rm -r d gone file link; echo 3 > d; mkdir -p file/in link; echo 4 > file/in/f; echo 5 > new"
	for _, reached := range []string{
		"true", "rm new; rm -r file/in", "rm -r new d file link", "rm -r new d file link; mkdir -p d/e; echo half > d/e/" + tempName,
	} {
		b.sh(change)
		changes, err := b.store.Reader().Diff(b.save(false), goal)
		must(t, err)
		b.sh(reached)
		for range 2 {
			if failed := b.store.Restore(goal, changes); len(failed) > 0 {
				t.Fatalf("from %q: %v", reached, failed)
			}
			want.MustBe(t, b.dir, "from "+reached)
		}
	}
}

func TestRestoreLeavesWhatChangedAfterThePlan(t *testing.T) {
	b := newBench(t, "mkdir d other; echo 1 > d/f; echo 1 > edited; echo 1 > one; echo 1 > two")
	goal := b.save(true)
	b.sh("rm d/f; echo 2 | tee edited one two made")
	changes, err := b.store.Reader().Diff(b.save(false), goal)
	must(t, err)
	for i, c := range changes {
		if name := filepath.Base(c.Path); name == "one" || name == "two" {
			changes[i].Unit = "both"
		}
	}
	b.sh("rmdir d; ln -s other d; echo mine | tee edited two made")
	want := testenv.ReadTree(t, b.dir)
	if failed := b.store.Restore(goal, changes); len(failed) != len(changes) {
		t.Errorf("only these failed: %v", failed)
	}
	want.MustBe(t, b.dir, "after the restore")
}

func TestANewerStoreIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "format"), []byte("2\n"), 0o600))
	if _, err := Open(dir); !errors.Is(err, ErrNewer) || len(testenv.ReadTree(t, dir)) != 1 {
		t.Errorf("got %v", err)
	}
}
