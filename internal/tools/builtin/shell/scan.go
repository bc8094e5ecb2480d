package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/lib/watch"
	"remit/internal/tools/builtin/tokens"
)

const (
	// maxFolders bounds one search, which goes from the top down.
	maxFolders = 50000
	// maxRemembered bounds the trees and the indexes that are kept between commands.
	maxRemembered = 32
	// manyFolders is from how many a tree is worth one of the user's few watchers.
	manyFolders = 200
)

// unsearched are folders of other people's code. They are large, and programs
// need the certificates in them.
var unsearched = []string{".git", ".hg", "node_modules", "site-packages", "dist-packages", "__pycache__", "gems"}

// A scanner finds the secrets below a folder. It reads only the folders that have
// changed since its last look, so a repeated search costs one stat for each
// folder, or nothing if it is watched, and nothing for a file. It is safe for concurrent use.
type scanner struct {
	mu      sync.Mutex
	trees   map[string]*tree
	indexes map[string]index
}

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
	stamp   stamp
	found   findings
	folders []*folder
	quiet   bool // it is watched, and nothing has been reported since it was read
}

func (f *folder) Touch() { f.quiet = false }

// findings are real paths.
type findings struct {
	secrets  []string // files and whole folders
	links    []string // symlinks with a secret's name
	locked   []string // folders that could not be searched
	sockets  []string
	gitDirs  []string // folders that may hold a repository's state
	settings []string // a project's files that may hold a token
	partial  bool     // the search stopped at maxFolders
}

// A stamp tells whether a file or a folder's list of names is as it was.
type stamp struct{ info fs.FileInfo }

// newStamp holds for nothing if the last change is so recent that another could
// follow within the same tick of the file system's clock.
func newStamp(info fs.FileInfo) stamp {
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return stamp{}
	}
	return stamp{info}
}

func (s stamp) holds(now fs.FileInfo) bool {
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

func (s *scanner) tree(scope judge.Scope, dir string) *tree {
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

func (s *scanner) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.trees {
		t.close()
	}
}

func (s *scanner) scan(ctx context.Context, scope judge.Scope, dir string) (findings, error) {
	t := s.tree(scope, dir)
	t.Lock()
	defer t.Unlock()
	var all findings
	queue := []*folder{&t.top}
	if !t.watcher.Drain() {
		t.top.distrust()
	}
	t.top.quiet = false // a folder above it may have been replaced
	for i := 0; i < len(queue); i++ {
		if err := ctx.Err(); err != nil {
			return findings{}, err
		}
		all.partial = i == maxFolders
		if all.partial {
			break
		}
		f := queue[i]
		if !f.quiet {
			watched := t.watcher.Add(f.path, f) // first, so that nothing falls between reading and watching
			f.refresh(scope)
			f.quiet = watched && len(f.found.locked) == 0
		}
		all.secrets = append(all.secrets, f.found.secrets...)
		all.locked = append(all.locked, f.found.locked...)
		all.links = append(all.links, f.found.links...)
		all.sockets = append(all.sockets, f.found.sockets...)
		all.gitDirs = append(all.gitDirs, f.found.gitDirs...)
		all.settings = append(all.settings, f.found.settings...)
		queue = append(queue, f.folders...)
	}
	if all.partial { // new folders do not push a known secret out of sight
		all.secrets = slices.Compact(slices.Sorted(slices.Values(append(all.secrets, slices.DeleteFunc(t.last, isGone)...))))
	}
	t.last = slices.Clone(all.secrets)
	if t.watcher == nil && !t.closed && len(queue) >= manyFolders {
		t.watcher = watch.New()
	}
	return all, nil
}

// distrust has a folder and all below it looked at again.
func (f *folder) distrust() {
	f.quiet = false
	for _, child := range f.folders {
		child.distrust()
	}
}

func (f *folder) refresh(scope judge.Scope) {
	info, err := os.Lstat(f.path)
	if err == nil && f.stamp.holds(info) {
		return
	}
	before := map[string]*folder{}
	for _, child := range f.folders {
		before[child.path], child.quiet = child, false // another folder may have its name now
	}
	*f = folder{path: f.path}
	if err != nil || !info.IsDir() || withinAny(f.path, []string{"/proc", "/sys", "/dev"}) {
		return
	}
	entries, err := os.ReadDir(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil || info.Mode()&0o100 == 0 {
		// A command could make a folder unreadable, for the next one to open it again.
		f.found.locked = []string{f.path}
		return
	}
	f.stamp = newStamp(info)
	for _, entry := range entries {
		f.add(scope, entry, before)
	}
}

func (f *folder) add(scope judge.Scope, entry fs.DirEntry, before map[string]*folder) {
	path := filepath.Join(f.path, entry.Name())
	switch entry.Name() {
	case ".git":
		f.found.gitDirs = append(f.found.gitDirs, path)
	case "worktrees": // of a bare repository
		f.found.gitDirs = append(f.found.gitDirs, f.path)
	}
	if entry.Type().IsRegular() && tokens.MayHold(path) {
		f.found.settings = append(f.found.settings, path)
	}
	switch secret := scope.IsSecret(path); {
	case secret && entry.Type() == fs.ModeSymlink:
		f.found.links = append(f.found.links, path)
	case entry.Name() == ".env" && exists(filepath.Join(path, "pyvenv.cfg")): // a Python environment
	case secret:
		f.found.secrets = append(f.found.secrets, path)
	case entry.Type() == fs.ModeSocket:
		f.found.sockets = append(f.found.sockets, path)
	case !entry.IsDir() || slices.Contains(unsearched, entry.Name()):
	case before[path] != nil:
		f.folders = append(f.folders, before[path])
	default:
		f.folders = append(f.folders, &folder{path: path})
	}
}

// scanWorkspace looks through each of the workspace's folders.
func (s *Shell) scanWorkspace(ctx context.Context, c *call) ([]findings, error) {
	var all []findings
	for _, root := range c.realRoots() {
		found, err := s.scanner.scan(ctx, c.env.Scope, root)
		if err != nil {
			return nil, fmt.Errorf("looking for secrets in %s: %w", root, err)
		}
		found.secrets = slices.DeleteFunc(found.secrets, holdsNoToken)
		if c.runsGit() { // which would otherwise commit their deletion alone
			found.secrets = s.scanner.withoutMoved(found.secrets)
		}
		all = append(all, found)
	}
	return all, nil
}

func secretsIn(all []findings) []string {
	var secrets []string
	for _, found := range all {
		secrets = append(secrets, found.secrets...)
	}
	return secrets
}
