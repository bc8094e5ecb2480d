// Package rooted works inside an os.Root without following any link, not even
// one that stays inside it. So a path keeps the meaning that it had when it was checked.
// Start at [Enter]. It also reads the files that a command may have made (read.go).
package rooted

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// ErrMoved is returned for a link where none is expected, and for what was replaced while it was being opened.
var ErrMoved = errors.New("it was replaced after it was checked, so nothing was done")

// Within reports whether path is the folder or lies under it.
func Within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// Enter opens a folder that lies within top, a step at a time, and makes the steps if asked to.
func Enter(top, folder string, create bool) (*os.Root, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	if folder == top {
		return root, nil
	}
	const separator = string(filepath.Separator)
	for step := range strings.SplitSeq(strings.TrimLeft(folder[len(top):], separator), separator) {
		parent := root
		if create {
			_ = parent.Mkdir(step, 0o777) // it exists, or the next line says what is wrong
		}
		root, err = Folder(parent, step)
		parent.Close()
		if err != nil {
			return nil, err
		}
	}
	return root, nil
}

// Folder opens a folder in parent. It returns ErrMoved for a link, and if what it opens is not what it looked at.
func Folder(parent *os.Root, name string) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if seen.Mode()&fs.ModeSymlink != 0 {
		return nil, ErrMoved
	}
	if !seen.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", name)
	}

	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(ErrMoved, child.Close())
	}
	return child, nil
}

// Open opens for reading the file that Lstat has described. It does not wait on a pipe that took its place.
func Open(parent *os.Root, name string, seen fs.FileInfo) (*os.File, error) {
	file, err := parent.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(seen, opened) || !opened.Mode().IsRegular() {
		return nil, errors.Join(ErrMoved, file.Close())
	}
	return file, nil
}

// maxCensus bounds the names that a census looks at.
const maxCensus = 50_000

// DescribeFolder describes what a folder holds, as "12 files", with a digest of their names. For anything else both are empty.
func DescribeFolder(path string) (words, digest string) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return "", ""
	}
	names, count := sha256.New(), 0
	_ = filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error { // what cannot be listed is not counted
		if err == nil && !d.IsDir() {
			count++
			fmt.Fprintf(names, "%q", path)
		}
		if count >= maxCensus {
			return fs.SkipAll
		}
		return nil
	})
	words = strconv.Itoa(count) + " files"
	switch count {
	case 1:
		words = "1 file"
	case maxCensus:
		words = "at least " + words
	}
	return words, fmt.Sprintf("%x", names.Sum(nil))
}
