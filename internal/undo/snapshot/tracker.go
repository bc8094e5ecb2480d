package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"remit/internal/lib/watch"
)

// Options say what a snapshot leaves out.
type Options struct {
	MaxFile int64    // a larger file is listed, and not saved, like a large one for which there is no room
	Exclude []string // absolute paths
	// Full looks at every file. Otherwise, where the system reports changes, only
	// the folders that it names are looked at, which misses writes through a
	// memory map that is still open, and through a hard link from outside.
	Full bool
	// Interim leaves out what is still being written.
	Interim bool
	// Held is the folder as the caller has opened it earlier, or nil. It is read also if it has been moved.
	Held *os.Root
}

// A Tracker saves one folder again and again, and reads only what has changed. It is not safe for concurrent use.
type Tracker struct {
	// Seen counts the files of the snapshot under way. Any goroutine may read it.
	Seen atomic.Int64

	store   *Store
	path    string
	root    node
	watcher *watch.Watcher // nil where there is none
	trusted bool           // the last snapshot was whole, and every folder of it is watched
	losses  int            // the store's, when every cached entry was last known to be in it
	maxFile int64
	unsaved int64             // the cost of what has been read since the cache was written
	streaks map[string]streak // by path

	// What interim snapshots have yet to save, by path, and what they were too late for.
	passed    map[string]passedFile
	readings  map[string]*reading
	isReading atomic.Bool
	misses    []Miss
}

// A node is the cached state of a file or a folder.
type node struct {
	Child
	stamp       stamp
	folder      *folder
	isCandidate bool // see admitLarge
}

// A stamp shows that a file has changed without reading it. The zero stamp matches nothing.
type stamp struct {
	modified, changed int64
	inode             uint64
}

type folder struct {
	parent   *folder
	children []node // in the order of their names
	dirty    bool   // something in it has changed
	below    bool   // or deeper down
}

// Touch marks the folder for the next snapshot, and those above it as leading to it.
func (f *folder) Touch() {
	f.dirty = true
	for ; f != nil && !f.below; f = f.parent {
		f.below = true
	}
}

// Track returns the tracker of a folder, with what the last one has cached.
func (s *Store) Track(path string) *Tracker {
	t := &Tracker{
		store:    s,
		path:     path,
		watcher:  watch.New(),
		losses:   -1, // nothing in the cache is known to be in the store
		streaks:  map[string]streak{},
		passed:   map[string]passedFile{},
		readings: map[string]*reading{},
	}
	t.loadCache()
	return t
}

// Unwatch has every snapshot look at every file.
func (t *Tracker) Unwatch() {
	t.watcher.Close()
	t.watcher = nil
}

// Close writes the cache, so that the next tracker need not read every file.
func (t *Tracker) Close() error {
	t.watcher.Close()
	if t.unsaved == 0 {
		return nil
	}
	return t.saveCache()
}

// Writing the cache takes time too. It waits until that would spare a restart this many bytes, each file counting as fileCost.
const (
	cacheEvery = 64 << 20
	fileCost   = 64 << 10
)

// Save stores the folder as it is now, and commits. It writes nothing in the folder.
// If the disk has too little room, it gives back what it has taken.
func (t *Tracker) Save(ctx context.Context, o Options) (Root, error) {
	losses := t.store.lossCount()
	s := &scan{
		Tracker:  t,
		Options:  o,
		ctx:      ctx,
		started:  time.Now(),
		verify:   losses != t.losses,
		slots:    make(chan struct{}, runtime.GOMAXPROCS(0)),
		reweigh:  o.Full || o.MaxFile != t.maxFile,
		admitted: map[string]bool{},
	}
	if err := s.startInterim(); err != nil {
		return Root{}, err
	}
	defer s.endInterim()
	knowsAllChanges := t.watcher.Drain() && t.trusted
	s.Full = !knowsAllChanges || s.reweigh || s.verify
	t.Seen.Store(0)

	err := s.runPasses()
	if isNoRoom(err) {
		err = errors.Join(err, t.store.discard())
	} else { // what an interrupted snapshot has saved spares the next one the work
		err = errors.Join(err, t.store.Commit())
	}
	t.trusted = err == nil && !s.unwatched.Load()
	t.maxFile = o.MaxFile
	t.unsaved += s.read.Load()
	if err != nil {
		return Root{}, err
	}

	t.losses = losses
	if t.unsaved >= cacheEvery {
		_ = t.saveCache() // without it, a restart is only slower
	}
	return Root{Path: t.path, Entry: t.root.Entry}, nil
}

// runPasses saves the changed files, and then the large ones.
func (s *scan) runPasses() error {
	if err := s.run(); err != nil {
		return err
	}
	// A changed file with a hard link has also changed in a folder that reported nothing.
	if !s.Full && s.linked.Load() {
		s.Full = true
		if err := s.run(); err != nil {
			return err
		}
	}
	return s.saveLarge()
}

// run is one pass over the folder.
func (s *scan) run() error {
	if s.Full {
		dropUnrenewed := s.watcher.Renew()
		defer dropUnrenewed()
	}
	held, isMoved := s.moved()
	s.isMoved = isMoved
	if isMoved {
		s.unwatched.Store(true)
		return s.folder(s.Held, s.path, &s.root, nil, held)
	}
	info, err := os.Lstat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		s.root = node{}
		s.unwatched.Store(true)
		return nil
	}
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return errors.New(s.path + " is no longer a folder")
	}
	dir, err := os.OpenRoot(s.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return s.folder(dir, s.path, &s.root, nil, info)
}

// moved reports whether the held folder is at another path now, and has not been deleted.
func (s *scan) moved() (held fs.FileInfo, isMoved bool) {
	if s.Held == nil {
		return nil, false
	}
	held, err := s.Held.Stat(".")
	if err != nil {
		return nil, false
	}
	_, links := stampOf(held)
	atPath, err := os.Lstat(s.path)
	return held, links > 0 && (err != nil || !os.SameFile(held, atPath))
}

// Unsaved returns the files of the last snapshot that are too large or unreadable.
func (t *Tracker) Unsaved() (paths []string) {
	t.walk(func(dir string, _ *folder, n *node) {
		if n.Kind == TooLarge || n.Kind == Unreadable {
			paths = append(paths, filepath.Join(dir, n.Name))
		}
	})
	return paths
}

// walk visits every node but the folders, with the folder that it lies in.
func (t *Tracker) walk(visit func(dir string, parent *folder, n *node)) {
	var enter func(dir string, f *folder)
	enter = func(dir string, f *folder) {
		for i := range f.children {
			if n := &f.children[i]; n.Kind == Folder {
				enter(filepath.Join(dir, n.Name), n.folder)
			} else {
				visit(dir, f, n)
			}
		}
	}
	if t.root.Kind == Folder {
		enter(t.path, t.root.folder)
	}
}

// Path returns the path of its folder.
func (t *Tracker) Path() string { return t.path }

// Store returns the store that it saves in.
func (t *Tracker) Store() *Store { return t.store }

// Last returns the folder as it was last saved.
func (t *Tracker) Last() Entry { return t.root.Entry }
