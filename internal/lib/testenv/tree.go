package testenv

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A Tree is everything under a folder: of each path, its mode and then its content or target.
type Tree map[string]string

// ReadTree reads a folder in the plainest way, as a check on cleverer ones.
func ReadTree(t testing.TB, dir string) Tree {
	t.Helper()
	dir = filepath.Clean(dir)
	tree := Tree{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if path == dir {
			return nil
		}
		content, err := contentOf(path, info)
		if err != nil {
			return err
		}
		tree[path[len(dir)+1:]] = fmt.Sprintf("%v %s", info.Mode(), content)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// contentOf returns a file's content or a link's target. Anything else has none.
func contentOf(path string, info fs.FileInfo) (string, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		return os.Readlink(path)
	}
	if !info.Mode().IsRegular() {
		return "", nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return string(content), nil
}

// Differences returns the paths at which two trees differ.
func (a Tree) Differences(b Tree) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return a[path] == b[path] })
}

// MustBe ends the test unless the folder is exactly this tree.
func (a Tree) MustBe(t testing.TB, dir, when string) {
	t.Helper()
	now := ReadTree(t, dir)
	for _, path := range a.Differences(now) {
		t.Errorf("%s, %q is %.200q, want %.200q", when, path, now[path], a[path])
	}
	if t.Failed() {
		t.FailNow()
	}
}
