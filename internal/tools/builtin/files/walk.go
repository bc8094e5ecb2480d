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

// bulky folders are entered only when a call names them.
var bulky = []string{".git", "node_modules", ".venv", "__pycache__"}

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
	if err != nil && rel == "" {
		return err
	}
	for _, d := range found {
		e := entry{DirEntry: d, dir: dir, rel: path.Join(rel, d.Name())}
		full := filepath.Join(t.Path(), e.rel)
		e.secret = full == t.scope.Data || full == "/proc" || t.scope.Hides(full) || t.scope.IsSecret(full) && !t.scope.IsSecret(t.Path())
		if err := errors.Join(ctx.Err(), visit(e)); err != nil {
			return err
		}
		if !deep || !d.IsDir() || e.secret || slices.Contains(bulky, d.Name()) {
			continue
		}
		if child, closed := rooted.Folder(dir, d.Name()); closed == nil {
			if err := errors.Join(t.walkIn(ctx, child, e.rel, deep, visit), child.Close()); err != nil {
				return err
			}
		}
	}
	return nil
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
