//go:build linux

package scan

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/lib/rooted"
	"remit/internal/lib/testenv"
)

// A workspace is a folder that holds one secret and one other file.
type workspace struct {
	*testing.T
	work  string
	scope judge.Scope
}

func newWorkspace(t *testing.T) workspace {
	work := rooted.Resolve(t.TempDir())
	w := workspace{t, work, judge.Scope{Roots: []string{work}, Dir: work, Home: t.TempDir()}}
	w.write(".env", "API_KEY=made-up\n")
	w.write("read.py", "print()\n")
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.work, name) }

func (w workspace) write(name, content string) {
	w.Helper()
	must(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	must(w, os.WriteFile(w.path(name), []byte(content), 0o600))
}

func (w workspace) run(line string) {
	w.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = w.work, []string{"HOME=" + w.scope.Home, "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", line, err, out)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScannerSeesChangesAndRereadsNothingElse(t *testing.T) {
	w := newWorkspace(t)
	w.write("a/b/plain", "")
	w.write("c/plain", "")
	w.write("c/.env/pyvenv.cfg", "")
	old := time.Now().Add(-time.Hour)
	age := func(dirs ...string) {
		for _, dir := range dirs {
			must(t, os.Chtimes(w.path(dir), old, old))
		}
	}
	var s Scanner
	expect := func(want ...string) {
		t.Helper()
		found, err := s.Scan(t.Context(), w.scope, w.work)
		must(t, err)
		for i := range want {
			want[i] = w.path(want[i])
		}
		if !slices.Equal(found.Secrets, want) {
			t.Errorf("found %q, want %q", found.Secrets, want)
		}
	}
	age(".", "a", "a/b", "c")
	expect(".env")
	first := s.tree(w.scope, w.work).top.stamp
	w.write("a/b/.env", "")
	expect(".env", "a/b/.env")
	if again := s.tree(w.scope, w.work).top.stamp; first.info == nil || again != first {
		t.Error("an unchanged folder was read again")
	}
	w.write("a/b/x.key", "") // within the same tick of the clock
	expect(".env", "a/b/.env", "a/b/x.key")
	must(t, os.Rename(w.path("a"), w.path("c/d")))
	expect(".env", "c/d/b/.env", "c/d/b/x.key")
}

func TestEveryIndexFormat(t *testing.T) {
	testenv.Program(t, "git")
	for _, setUp := range []string{
		"git init -q && git add a",
		"git init -q && git add a && git add -N read.py && git update-index --skip-worktree a/0.key",
		"git init -q && git add a && git update-index --index-version 4",
		"git init -q --object-format=sha256 && git add a",
	} {
		w := newWorkspace(t)
		names := []string{"a/0.key", "a/" + strings.Repeat("long", 50) + "/1.key", "a/m.key", "a/mm.key"}
		for _, name := range names {
			w.write(name, name)
		}
		w.run(setUp)
		var s Scanner
		for _, name := range append(names, ".env") {
			if got := s.Committed(w.path(name)); got != (name != ".env") {
				t.Errorf("after %s, %s counts as committed: %v", setUp, name, got)
			}
		}
		data, err := os.ReadFile(w.path(".git/index"))
		must(t, err)
		for i := range data {
			if got := parseIndex(data[:i], 20); len(got) > len(names)+1 {
				t.Errorf("a cut index has %d entries", len(got))
			}
		}
	}
}
