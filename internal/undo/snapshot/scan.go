package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/internal/lib/rooted"
)

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// A scan is one pass over a tracker's folder. Each goroutine changes only the nodes under the folder that it was given.
type scan struct {
	*Tracker
	Options
	ctx     context.Context
	started time.Time
	isMoved bool          // it reads the held folder, which has left its path
	verify  bool          // a cached entry may no longer be in the store
	slots   chan struct{} // for more goroutines

	reweigh  bool            // large files that were passed over get another chance
	admitted map[string]bool // the large files that have been weighed, and whether there is room for each
	interim  interimScan

	read      atomic.Int64 // the cost of what it has read, in bytes
	linked    atomic.Bool  // a changed file has a second name
	unwatched atomic.Bool  // a folder could not be watched
	metLarge  atomic.Bool  // there is a candidate for admitLarge
}

// folder brings the node of an open folder up to date.
func (s *scan) folder(dir *os.Root, path string, n *node, parent *folder, info fs.FileInfo) error {
	if n.folder == nil {
		n.folder = &folder{parent: parent}
	}
	f := n.folder
	var infos []fs.FileInfo
	now, _ := stampOf(info)
	if s.Full || f.dirty || n.Kind != Folder || now != n.stamp {
		// Watched first, so that nothing falls between the listing and the watch.
		if !s.watcher.Add(path, f) {
			s.unwatched.Store(true)
		}
		var err error
		infos, err = s.list(dir, path, f)
		if err != nil {
			return unreadable(n, info, err)
		}
		n.stamp = now
	}
	if err := s.visit(dir, path, f, infos); err != nil {
		return err
	}
	f.children = slices.DeleteFunc(f.children, func(c node) bool { return c.Kind == Absent })
	listing := make([]byte, 0, childSize*len(f.children))
	for i := range f.children {
		listing = appendChild(listing, f.children[i].Child)
	}
	// The node is brought up to date even if the listing cannot be stored. The next snapshot then trusts nothing.
	h, err := s.store.put(listing)
	n.Entry = Entry{Kind: Folder, Mode: info.Mode() & modeBits, Hash: h}
	f.dirty = false
	f.below = false
	return err
}

// list gives the folder a node for each name in it, and returns what Lstat says of each.
func (s *scan) list(dir *os.Root, path string, f *folder) ([]fs.FileInfo, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	infos, err := file.Readdir(-1)
	if err != nil {
		return nil, err
	}
	for _, excluded := range s.Exclude {
		if filepath.Dir(excluded) == path {
			infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool { return info.Name() == filepath.Base(excluded) })
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	// A name that is renamed during the listing can be in it twice.
	infos = slices.CompactFunc(infos, func(a, b fs.FileInfo) bool { return a.Name() == b.Name() })
	if slices.EqualFunc(f.children, infos, func(n node, info fs.FileInfo) bool { return n.Name == info.Name() }) {
		return infos, nil
	}
	old := f.children
	f.children = make([]node, len(infos))
	for i, info := range infos {
		for len(old) > 0 && old[0].Name < info.Name() {
			old = old[1:]
		}
		f.children[i].Name = strings.Clone(info.Name())
		if len(old) > 0 && old[0].Name == info.Name() {
			f.children[i] = old[0]
		}
	}
	return infos, nil
}

// visit brings a folder's children up to date. Without infos, only those with a change below them are looked at.
func (s *scan) visit(dir *os.Root, path string, f *folder, infos []fs.FileInfo) error {
	defer s.Seen.Add(int64(len(infos)))
	var others errgroup.Group
	for i := range f.children {
		n := &f.children[i]
		var info fs.FileInfo
		if len(infos) > 0 {
			info = infos[i]
		}
		if s.isCurrent(n, info) {
			continue
		}
		select {
		case s.slots <- struct{}{}:
			others.Go(func() error {
				defer func() { <-s.slots }()
				return s.update(dir, path, n, f, info)
			})
		default:
			if err := s.update(dir, path, n, f, info); err != nil {
				_ = others.Wait() // one failure is enough to report
				return err
			}
		}
	}
	return others.Wait()
}

// isCurrent reports whether a node still describes its file, so that the file need not be read.
func (s *scan) isCurrent(n *node, info fs.FileInfo) bool {
	if n.Kind == Folder && (s.Full || n.folder.below) {
		return false
	}
	if info == nil {
		return true
	}
	now, _ := stampOf(info)
	switch {
	case now != n.stamp || n.Kind == Absent || n.Kind == Unreadable || n.Mode != modeOf(info):
		return false
	case n.Kind == TooLarge:
		return n.Size == info.Size() && (n.Size > s.MaxFile || !s.reweigh)
	case n.Kind == File && (n.Size != info.Size() || n.Size > s.MaxFile):
		return false
	}
	return !s.verify || s.store.holds(n.Entry)
}

func modeOf(info fs.FileInfo) fs.FileMode {
	if info.Mode()&fs.ModeSymlink != 0 {
		return 0
	}
	return info.Mode() & modeBits
}

// readAttempts is how often a file that is replaced while it is being read is read again.
const readAttempts = 3

// update reads one child afresh. Info may be nil.
func (s *scan) update(dir *os.Root, path string, n *node, parent *folder, info fs.FileInfo) error {
	for attempt := 1; s.ctx.Err() == nil; attempt++ {
		var err error
		if info == nil || attempt > 1 {
			info, err = dir.Lstat(n.Name)
		}
		if err != nil {
			err = readError{err}
		} else {
			err = s.save(dir, path, n, parent, info)
		}
		source, isOfSource := errors.AsType[readError](err)
		if !isOfSource {
			return err
		}

		if errors.Is(source.error, fs.ErrNotExist) {
			*n = node{Child: Child{Name: n.Name}}
			return nil
		}
		isDenied := errors.Is(source.error, fs.ErrPermission)
		if !isDenied && attempt < readAttempts {
			continue
		}
		if info != nil && (isDenied || errors.Is(source.error, rooted.ErrMoved)) {
			return unreadable(n, info, fs.ErrPermission)
		}
		return fmt.Errorf("reading %s: %w", filepath.Join(path, n.Name), source.error)
	}
	return s.ctx.Err()
}

func (s *scan) save(dir *os.Root, path string, n *node, parent *folder, info fs.FileInfo) error {
	path = filepath.Join(path, n.Name)
	if s.postpone(path, n, parent, info) {
		return nil
	}
	if info.IsDir() {
		child, err := rooted.Folder(dir, n.Name)
		if err != nil {
			return readError{err}
		}
		defer child.Close()
		return s.folder(child, path, n, parent, info)
	}
	e, err := s.entry(dir, path, n.Name, info)
	if err != nil {
		return err
	}
	if e.Kind == Absent {
		s.leave(path, n, parent, info)
		return nil
	}
	now, links := stampOf(info)
	if links > 1 && e != n.Entry {
		s.linked.Store(true)
	}
	if young(now, s.started) {
		now = stamp{}
	}
	if s.wantsRoom(path, n.Entry, e) {
		n.isCandidate = true
		s.metLarge.Store(true)
	}
	n.Entry = e
	n.stamp = now
	n.folder = nil
	s.read.Add(fileCost)
	if e.Saved() {
		s.read.Add(e.Size)
	}
	return nil
}

// entry saves anything but a folder. Only in an interim snapshot can the result be absent.
func (s *scan) entry(dir *os.Root, path, name string, info fs.FileInfo) (Entry, error) {
	if s.Interim {
		return s.interimEntry(dir, path, name, info)
	}
	s.takeUp(path, info)
	return describe(dir, name, info, s.limitFor(path), s.store.put)
}

// young reports whether a file could change again within the same tick of its file system's clock.
func young(st stamp, scanned time.Time) bool {
	tick := 20 * time.Millisecond
	if st.changed%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return st.changed >= scanned.Add(-tick).UnixNano()
}

// describe returns the entry of anything but a folder, and hands its objects to put.
func describe(dir *os.Root, name string, info fs.FileInfo, maxFile int64, put func([]byte) (Hash, error)) (Entry, error) {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return describeLink(dir, name, put)
	case !info.Mode().IsRegular():
		return Entry{Kind: Special, Mode: modeOf(info)}, nil
	case info.Size() > maxFile:
		return unsaved(TooLarge, info), nil
	}
	file, err := rooted.Open(dir, name, info)
	if err != nil {
		return Entry{}, readError{err}
	}
	defer file.Close()
	e, err := cut(io.LimitReader(file, maxFile+1), put)
	if err != nil {
		return Entry{}, err
	}
	if e.Size > maxFile { // it grew meanwhile
		return unsaved(TooLarge, info), nil
	}
	e.Mode = modeOf(info)
	return e, nil
}

func describeLink(dir *os.Root, name string, put func([]byte) (Hash, error)) (Entry, error) {
	target, err := dir.Readlink(name)
	if err != nil {
		return Entry{}, readError{err}
	}
	h, err := put([]byte(target))
	if err != nil {
		return Entry{}, err
	}
	return Entry{Kind: Link, Size: int64(len(target)), Hash: h}, nil
}

// unsaved returns the entry of something whose content is not stored. Its hash is of the time of the last write.
func unsaved(kind Kind, info fs.FileInfo) Entry {
	e := Entry{Kind: kind, Mode: info.Mode() & (modeBits | fs.ModeDir)}
	if !info.IsDir() {
		e.Size = info.Size()
		e.Hash = sha256.Sum256(fmt.Append(nil, info.ModTime().UnixNano()))
	}
	return e
}

// unreadable lists what this user may not read. Any other failure is the source's.
func unreadable(n *node, info fs.FileInfo, err error) error {
	if !errors.Is(err, fs.ErrPermission) {
		return readError{err}
	}
	n.Entry = unsaved(Unreadable, info)
	n.stamp = stamp{}
	n.folder = nil
	return nil
}
