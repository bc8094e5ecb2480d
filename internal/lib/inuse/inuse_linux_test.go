package inuse

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/lib/testenv"
)

const holdsFiles = `
import fcntl, sys
files = open("a log", "a"), open("read"), open("app.db-shm", "r+")
fcntl.lockf(files[2], fcntl.LOCK_SH, 1, 128)
print(flush=True)
sys.stdin.read()
`

// startHolder returns the folder in which another process has the files open.
func startHolder(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"read", "app.db-shm", "idle.db-shm"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	holder := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-c", holdsFiles)
	holder.Dir = dir
	if _, err := holder.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	ready, err := holder.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Wait() }) // the test's end kills it
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestOnlyAWriterIsFound(t *testing.T) {
	testenv.Program(t, "lsof")
	dir := startHolder(t)
	for name, find := range map[string]func() (Writers, error){
		"proc": fromProc, "lsof": func() (Writers, error) { return fromLsof(t.Context()) },
	} {
		w, err := find()
		if err != nil {
			t.Fatal(err)
		}
		if program := w.Of(filepath.Join(dir, "a log")); !strings.HasPrefix(program, "python") {
			t.Errorf("by %s, the writer is %q", name, program)
		}
		for _, path := range []string{filepath.Join(dir, "read"), filepath.Join(t.TempDir(), "a log")} {
			if program := w.Of(path); program != "" {
				t.Errorf("by %s, %s writes %s", name, program, path)
			}
		}
	}
}

func TestALockShowsAProcessThatCannotBeLookedInto(t *testing.T) {
	dir, blind := startHolder(t), Writers{byName: map[string][]writer{}}
	held, idle := blind.Of(filepath.Join(dir, "app.db-shm")), blind.Of(filepath.Join(dir, "idle.db-shm"))
	if held == "" || idle != "" {
		t.Errorf("the writers are %q and %q", held, idle)
	}
}
