//go:build linux

package shell

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
)

func TestScannerSeesChangesAndRereadsNothingElse(t *testing.T) {
	w := newWorld(t, sandbox.None)
	w.write("a/b/plain", "")
	w.write("c/plain", "")
	w.write("c/.env/pyvenv.cfg", "")
	old := time.Now().Add(-time.Hour)
	age := func(dirs ...string) {
		for _, dir := range dirs {
			must(t, os.Chtimes(w.path(dir), old, old))
		}
	}
	var s scanner
	expect := func(want ...string) {
		t.Helper()
		found, err := s.scan(t.Context(), w.env.Scope, w.work)
		must(t, err)
		for i := range want {
			want[i] = w.path(want[i])
		}
		if !slices.Equal(found.secrets, want) {
			t.Errorf("found %q, want %q", found.secrets, want)
		}
	}
	age(".", "a", "a/b", "c")
	expect(".env")
	first := s.tree(w.env.Scope, w.work).top.stamp
	w.write("a/b/.env", "")
	expect(".env", "a/b/.env")
	if again := s.tree(w.env.Scope, w.work).top.stamp; first.info == nil || again != first {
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
		w := newWorld(t, sandbox.None)
		names := []string{"a/0.key", "a/" + strings.Repeat("long", 50) + "/1.key", "a/m.key", "a/mm.key"}
		for _, name := range names {
			w.write(name, name)
		}
		w.host(setUp)
		var s scanner
		for _, name := range append(names, ".env") {
			if got := s.committed(w.path(name)); got != (name != ".env") {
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
