package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/lib/rooted"
)

// bulkyFolders are entered only when a call names them.
var bulkyFolders = []string{".git", "node_modules", ".venv", "__pycache__"}

// An entry is one thing that a walk meets.
type entry struct {
	fs.DirEntry
	dir    *os.Root
	rel    string // from the walk's start, with slashes
	secret bool   // the call was not allowed to see inside it
}

// walk visits what a folder holds, in order, and what lies deeper if deep is set.
// It follows no link, and enters no secret unless the folder itself is one.
func (t target) walk(ctx context.Context, deep bool, visit func(entry) error) error {
	root, err := t.enter(t.Path(), false)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := t.walkIn(ctx, root, "", deep, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func (t target) walkIn(ctx context.Context, dir *os.Root, rel string, deep bool, visit func(entry) error) error {
	found, err := fs.ReadDir(dir.FS(), ".")
	if err != nil && rel == "" { // a deeper folder that cannot be read is passed over
		return err
	}
	for _, d := range found {
		e := entry{DirEntry: d, dir: dir, rel: path.Join(rel, d.Name())}
		e.secret = t.isClosed(filepath.Join(t.Path(), e.rel))
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
		if !deep || !d.IsDir() || e.secret || slices.Contains(bulkyFolders, d.Name()) {
			continue
		}
		child, err := rooted.Folder(dir, d.Name())
		if err != nil {
			continue
		}
		err = t.walkIn(ctx, child, e.rel, deep, visit)
		child.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// isClosed reports whether leave to read the target does not extend to a path below it.
func (t target) isClosed(path string) bool {
	if path == t.scope.Data || path == "/proc" || t.scope.Hides(path) {
		return true
	}
	return t.scope.IsSecret(path) && !t.scope.IsSecret(t.Path())
}

// matcher returns a test for a glob. One without a slash matches names at any depth.
func matcher(glob string) (func(entry) bool, error) {
	glob = strings.TrimPrefix(glob, "./")
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is not a glob, such as *.go or src/**/*_test.go", glob)
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	return func(e entry) bool { return glob == "**/" || doublestar.MatchUnvalidated(glob, e.rel) }, nil
}

// A listing gathers lines up to the size of a result.
type listing struct {
	strings.Builder
	full bool
}

// add ends the walk when there is no more room.
func (l *listing) add(line string) error {
	l.full = l.Len()+len(line) >= room
	if l.full {
		return fs.SkipAll
	}
	l.WriteString(line + "\n")
	return nil
}

func (l *listing) result(empty string) string {
	switch {
	case l.full:
		return l.String() + "[There is more. Narrow the call to see it.]"
	case l.Len() == 0:
		return empty
	}
	return l.String()
}
