package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/lib/sandbox"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isGone does not hold for what may lie in a locked folder, which its owner can unlock.
func isGone(path string) bool {
	_, err := os.Stat(path)
	return err != nil && !os.IsPermission(err)
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return sandbox.Within(path, dir) })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// short spells a path as the model would: from the working folder, or from ~.
func (c *call) short(path string) string {
	for _, base := range []struct{ dir, name string }{{c.env.Scope.Dir, ""}, {c.env.Scope.Home, "~"}} {
		if rel, err := filepath.Rel(base.dir, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(base.name, rel)
		}
	}
	return path
}

func isSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

// socketsIn returns the sockets that lie directly in a folder.
func socketsIn(dir string) []string {
	var sockets []string
	if isDir(dir) {
		entries, _ := os.ReadDir(dir) // what we cannot list stays closed
		for _, entry := range entries {
			if entry.Type() == os.ModeSocket {
				sockets = append(sockets, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return sockets
}
