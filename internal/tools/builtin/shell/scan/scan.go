// Package scan finds the secrets below a folder, and tells which of them git has already committed.
//
// Every command waits for a search, so a Scanner remembers what it has read, and watches large trees
// for changes. Start reading at Scanner.Scan. index.go reads git's index without running git.
package scan

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/lib/rooted"
	"remit/internal/lib/watch"
	"remit/internal/tools/builtin/tokens"
)

const (
	// MaxFolders bounds one search, which goes from the top down.
	MaxFolders = 50000
	// maxRemembered bounds the trees and the indexes that are kept between commands.
	maxRemembered = 32
	// manyFolders is the size from which a tree is worth one of the user's few watchers.
	manyFolders = 200
)

// unsearched are folders of other people's code. They are large, and programs
// need the certificates in them.
var unsearched = []string{".git", ".hg", "node_modules", "site-packages", "dist-packages", "__pycache__", "gems"}

// A Scanner finds the secrets below a folder. It reads only the folders that have changed since its
// last look. So a repeated search costs one stat for each folder, or nothing if the folder is watched.
// The zero value is ready for use. It is safe for concurrent use, and must be closed.
type Scanner struct {
	mu      sync.Mutex
	trees   map[string]*tree
	indexes map[string]index
}

// A tree is what a scanner remembers of one folder and all below it.
type tree struct {
	sync.Mutex
	top  folder
	last []string // the secrets that the last search found

	watcher *watch.Watcher // nil until the tree proves large
	closed  bool
}

func (t *tree) close() {
	t.Lock()
	defer t.Unlock()
	t.watcher.Close()
	t.watcher, t.closed = nil, true
}

type folder struct {
	path    string
	stamp   Stamp
	found   Result
	folders []*folder
	quiet   bool // it is watched, and nothing has been reported since it was read
}

// Touch is called by the watcher when the folder has changed.
func (f *folder) Touch() { f.quiet = false }

// A Result holds the real paths that a search has found.
type Result struct {
	Secrets  []string // files and whole folders
	Links    []string // symlinks with a secret's name
	Locked   []string // folders that could not be searched
	Sockets  []string
	GitDirs  []string // folders that may hold a repository's state
	Settings []string // a project's files that may hold a token
	Partial  bool     // the search stopped at MaxFolders
}

func (r *Result) add(other Result) {
	r.Secrets = append(r.Secrets, other.Secrets...)
	r.Links = append(r.Links, other.Links...)
	r.Locked = append(r.Locked, other.Locked...)
	r.Sockets = append(r.Sockets, other.Sockets...)
	r.GitDirs = append(r.GitDirs, other.GitDirs...)
	r.Settings = append(r.Settings, other.Settings...)
}

// A Stamp tells whether a file, or a folder's list of names, is as it was.
type Stamp struct{ info fs.FileInfo }

// NewStamp returns a stamp that matches nothing if the last change is so recent that another
// could follow within the same tick of the file system's clock.
func NewStamp(info fs.FileInfo) Stamp {
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return Stamp{}
	}
	return Stamp{info}
}

// Matches reports whether the file is unchanged since the stamp was made.
func (s Stamp) Matches(now fs.FileInfo) bool {
	return s.info != nil && os.SameFile(s.info, now) && s.info.ModTime().Equal(now.ModTime()) &&
		s.info.Size() == now.Size() && s.info.Mode() == now.Mode()
}

// remember adds to a bounded cache, and drops some other entry if it is full.
func remember[V any](cache map[string]V, key string, value V) map[string]V {
	if cache == nil {
		cache = map[string]V{}
	}
	for other := range cache {
		if len(cache) < maxRemembered {
			break
		}
		delete(cache, other)
	}
	cache[key] = value
	return cache
}

func (s *Scanner) tree(scope judge.Scope, dir string) *tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := scope.Home + "\x00" + dir // what is a secret depends on the home folder
	if s.trees[key] == nil {
		before := maps.Clone(s.trees)
		s.trees = remember(s.trees, key, &tree{top: folder{path: dir}})
		for other, t := range before {
			if s.trees[other] == nil {
				t.close()
			}
		}
	}
	return s.trees[key]
}

// Close ends the watchers.
func (s *Scanner) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.trees {
		t.close()
	}
}

// Scan searches a folder and all below it, from the top down. It fails only if ctx ends.
func (s *Scanner) Scan(ctx context.Context, scope judge.Scope, dir string) (Result, error) {
	t := s.tree(scope, dir)
	t.Lock()
	defer t.Unlock()
	var all Result
	queue := []*folder{&t.top}
	if !t.watcher.Drain() {
		t.top.distrust()
	}
	t.top.quiet = false // a folder above it may have been replaced
	for i := 0; i < len(queue); i++ {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		all.Partial = i == MaxFolders
		if all.Partial {
			break
		}
		f := queue[i]
		if !f.quiet {
			watched := t.watcher.Add(f.path, f) // first, so that nothing falls between reading and watching
			f.refresh(scope)
			f.quiet = watched && len(f.found.Locked) == 0
		}
		all.add(f.found)
		queue = append(queue, f.folders...)
	}
	if all.Partial { // new folders do not push a known secret out of sight
		all.Secrets = append(all.Secrets, slices.DeleteFunc(t.last, isGone)...)
		slices.Sort(all.Secrets)
		all.Secrets = slices.Compact(all.Secrets)
	}
	t.last = slices.Clone(all.Secrets)
	if t.watcher == nil && !t.closed && len(queue) >= manyFolders {
		t.watcher = watch.New()
	}
	return all, nil
}

// distrust makes the next search look again at a folder and all below it.
func (f *folder) distrust() {
	f.quiet = false
	for _, child := range f.folders {
		child.distrust()
	}
}

// refresh reads the folder again, unless its stamp shows that it is unchanged.
func (f *folder) refresh(scope judge.Scope) {
	info, err := os.Lstat(f.path)
	if err == nil && f.stamp.Matches(info) {
		return
	}
	before := map[string]*folder{}
	for _, child := range f.folders {
		before[child.path] = child
		child.quiet = false // another folder may have its name now
	}
	*f = folder{path: f.path}
	isSystem := rooted.Within(f.path, "/proc") || rooted.Within(f.path, "/sys") || rooted.Within(f.path, "/dev")
	if err != nil || !info.IsDir() || isSystem {
		return
	}
	entries, err := os.ReadDir(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil || info.Mode()&0o100 == 0 {
		// A command could make a folder unreadable, for the next one to open it again.
		f.found.Locked = []string{f.path}
		return
	}
	f.stamp = NewStamp(info)
	for _, entry := range entries {
		f.add(scope, entry, before)
	}
}

// add files one entry. A subfolder keeps what was known of it before.
func (f *folder) add(scope judge.Scope, entry fs.DirEntry, before map[string]*folder) {
	path := filepath.Join(f.path, entry.Name())
	switch entry.Name() {
	case ".git":
		f.found.GitDirs = append(f.found.GitDirs, path)
	case "worktrees": // of a bare repository
		f.found.GitDirs = append(f.found.GitDirs, f.path)
	}
	if entry.Type().IsRegular() && tokens.MayHold(path) {
		f.found.Settings = append(f.found.Settings, path)
	}
	switch secret := scope.IsSecret(path); {
	case secret && entry.Type() == fs.ModeSymlink:
		f.found.Links = append(f.found.Links, path)
	case entry.Name() == ".env" && exists(filepath.Join(path, "pyvenv.cfg")): // a Python environment
	case secret:
		f.found.Secrets = append(f.found.Secrets, path)
	case entry.Type() == fs.ModeSocket:
		f.found.Sockets = append(f.found.Sockets, path)
	case !entry.IsDir() || slices.Contains(unsearched, entry.Name()):
	case before[path] != nil:
		f.folders = append(f.folders, before[path])
	default:
		f.folders = append(f.folders, &folder{path: path})
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isGone does not hold for what may lie in a locked folder, which its owner can unlock.
func isGone(path string) bool {
	_, err := os.Stat(path)
	return err != nil && !os.IsPermission(err)
}
