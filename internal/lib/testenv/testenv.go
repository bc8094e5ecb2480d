// Package testenv finds what some tests need besides Go. Without it a test
// skips, except in CI, where nothing may skip.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Missing ends a test that cannot run on this machine.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal("CI may not skip a test: " + reason)
	}
	t.Skip(reason)
}

// Program returns the path of the first of the programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not installed")
	return ""
}

// Root returns the project's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Shared returns a path in the folder of outside test data, which lies beside the project.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the test data ../shared/"+name+" is not there")
	}
	return path
}

// Repository copies a real project, with its tests, from the Go module cache into a folder.
// Remit depends on it, so it is there wherever Remit has been built.
func Repository(t testing.TB, dir string) {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/google/uuid")
	list.Dir = Root()
	source, err := list.Output()
	if err != nil {
		t.Fatalf("finding github.com/google/uuid in the module cache: %v", err)
	}
	if err := os.CopyFS(dir, os.DirFS(strings.TrimSpace(string(source)))); err != nil {
		t.Fatalf("copying github.com/google/uuid: %v", err)
	}
}

// Packages returns the folder in which an npm project of the tests, testdata/npm/NAME, has been installed.
// scripts/install-npm does that, and prints what to set REMIT_TEST_NPM to.
func Packages(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(os.Getenv("REMIT_TEST_NPM"), name)
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil || !filepath.IsAbs(dir) {
		Missing(t, "the npm packages of testdata/npm/"+name+" are not installed: see scripts/install-npm")
	}
	return dir
}
