// Package inuse finds the files that other processes are writing, so that a caller can leave them alone.
// Start at [Find], which asks /proc on Linux and lsof on macOS.
package inuse

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Writers are the files that other processes had open for writing at one moment. The zero value knows of none.
type Writers struct {
	// byName is indexed by a file's base name, since a process in a container sees the file in another folder.
	byName map[string][]writer
}

type writer struct {
	path    string // leads to the file
	program string
}

func (w Writers) add(name, path, program, pid string) {
	name = filepath.Base(name)
	w.byName[name] = append(w.byName[name], writer{path: path, program: fmt.Sprintf("%s (process %s)", program, pid)})
}

// Find looks at the processes that this user may look into.
func Find(ctx context.Context) (Writers, error) {
	switch runtime.GOOS {
	case "linux":
		return fromProc()
	case "windows": // which itself refuses to replace such a file
		return Writers{}, nil
	}
	return fromLsof(ctx)
}

// Of names a program that is writing the file, or returns "".
func (w Writers) Of(path string) string {
	for _, candidate := range w.byName[filepath.Base(path)] {
		if sameFile(candidate.path, path) {
			return candidate.program
		}
	}
	// Another user's process, as in a container, cannot be looked into. But each connection to an SQLite database
	// locks the database's -shm file.
	if w.byName != nil && strings.HasSuffix(path, "-shm") && isLocked(path) {
		return "another program"
	}
	return ""
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Lstat(b)
	return err == nil && os.SameFile(first, second)
}
