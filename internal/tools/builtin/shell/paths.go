package shell

import (
	"io/fs"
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

func isRegularFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return sandbox.Within(path, dir) })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// sortedSet returns a sorted copy of a list, without repeats.
func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// joinEach returns the paths of some names in a folder.
func joinEach(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// shortPath spells a path as the model would: from the working folder, or from ~.
func (c *call) shortPath(path string) string {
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

// symlinksIn returns the symlinks that lie directly in a folder.
func symlinksIn(dir string) []string {
	var links []string
	entries, _ := os.ReadDir(dir) // what we cannot list stays closed
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return links
}

// firstEntries returns at most that many of a folder's entries, or all for a negative number.
// It returns none for a folder that cannot be read, as the command could not read it either.
func firstEntries(dir string, most int) []fs.DirEntry {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(most)
	return entries
}
