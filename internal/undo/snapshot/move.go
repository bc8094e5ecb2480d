package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
)

// move does one half of a move. A file that is too large to be saved can still be moved: one change takes it
// away, and another puts the same entry somewhere else under that root. In
// between it waits at the root, under a name by which a restore after a crash finds it.
func (r *restoring) move(c Change, rename func(root *os.Root, path, waiting string) error) error {
	top, _ := r.version.RootOf(c.Path)
	root, err := os.OpenRoot(top.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	defer func() { syncFolder(root.Open(".")) }()
	path, err := filepath.Rel(top.Path, c.Path)
	if err != nil {
		return err
	}
	file := c.From
	if c.To.Kind == TooLarge {
		file = c.To
	}
	r.written = true
	return rename(root, path, fmt.Sprintf("remit-moving-%x-%d", file.Hash[:8], file.Size))
}

func takeAway(root *os.Root, path, waiting string) error { return root.Rename(path, waiting) }
func putDown(root *os.Root, path, waiting string) error  { return root.Rename(waiting, path) }
