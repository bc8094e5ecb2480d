package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"remit/internal/lib/disk"
	"remit/internal/lib/watch"
)

// An interim snapshot is taken while programs write. So that their downloads and logs do not fill the store,
// it leaves some files as they were last saved.
const (
	// restPerMiB is how long a file must have lain still, for each whole MiB of it, up to longestRest.
	restPerMiB  = 20 * time.Millisecond
	longestRest = time.Second
	// crowded is from how many children a folder's listing counts as a file.
	crowded = 1000
	// diskReserve stays free for the snapshot after the programs, as do three sixteenths of the budget.
	diskReserve = 64 << 20
	// roomShare is the part of the room that one file may take, so that large ones leave some for the small.
	roomShare = 4
)

// A streak is a file's changes without a pause of streakGap. Once it has cost freeStreak, which is more than
// an editor saves while a person types, the file is saved only every streakGap, or after it has lain still for streakRest.
type streak struct {
	cost           int64 // in bytes, each save counting as at least leastCost
	changed, saved time.Time
}

const (
	streakGap  = 10 * time.Second
	streakRest = 2 * time.Second
	freeStreak = 1 << 30
	leastCost  = 256 << 10
)

func (s streak) isDue(size int64) bool {
	rest := min(time.Duration(size>>20)*restPerMiB, longestRest)
	if s.cost > freeStreak && time.Since(s.saved) < streakGap {
		rest = max(rest, streakRest)
	}
	return rest == 0 || time.Since(s.changed) >= rest
}

// AwaitChange returns once the system reports a change in one of the trackers' folders, or at the limit.
// It does not wait while one of them has more to read. Any goroutine may call it.
func AwaitChange(limit time.Duration, trackers []*Tracker) {
	var watchers []*watch.Watcher
	for _, t := range trackers {
		if t.IsReading() {
			return
		}
		watchers = append(watchers, t.watcher)
	}
	watch.Wait(limit, watchers)
}

// An interimScan is what an interim snapshot keeps track of. Several goroutines use it.
type interimScan struct {
	mu      sync.Mutex
	room    int64
	pending []*folder    // that hold something which was left for later
	read    atomic.Int64 // of long files
}

func (s *scan) startInterim() error {
	maps.DeleteFunc(s.streaks, func(_ string, run streak) bool { return time.Since(run.changed) > streakGap })
	s.isReading.Store(false)
	if s.verify { // their chunks may have been collected
		clear(s.readings)
	}
	if !s.Interim {
		return nil
	}
	spare, err := disk.Spare(s.store.dir)
	if err != nil {
		return fmt.Errorf("measuring the disk: %w", err)
	}
	budget, used := s.store.usage()
	s.interim.room = min(budget/16*13-used, spare-diskReserve)
	return nil
}

// postpone reports whether a changed file or folder is left for a later snapshot.
func (s *scan) postpone(path string, n *node, parent *folder, info fs.FileInfo) bool {
	if !s.Interim {
		return false
	}
	size, mayWait := s.sizeToSave(path, n, info)
	if !mayWait {
		return false
	}
	isEmptied := info.Size() == 0 && n.Kind == File && n.Size > 0 // as a file is just before it is written anew
	if !isEmptied {
		hindrance := s.takeRoom(path, size, info)
		if hindrance == "" {
			return false
		}
		s.passOver(path, info, hindrance)
	}
	s.leave(path, n, parent, info)
	return true
}

// takeRoom takes room for a path that fits and is due. Otherwise it returns why not.
func (s *scan) takeRoom(path string, size int64, info fs.FileInfo) (hindrance Cause) {
	s.interim.mu.Lock()
	defer s.interim.mu.Unlock()
	now, _ := stampOf(info)
	run := s.streaks[path]
	run.changed = time.Unix(0, now.changed)
	switch {
	case size > s.interim.room/roomShare:
		hindrance = NoRoom
	case !run.isDue(size) && size > piece:
		hindrance = Long
	case !run.isDue(size):
		hindrance = Busy
	default:
		s.interim.room -= size
		run.cost += max(size, leastCost)
		run.saved = time.Now()
	}
	s.streaks[path] = run
	return hindrance
}

// interimEntry returns what an interim snapshot saves of anything but a folder. It is absent if that is left for later.
func (s *scan) interimEntry(dir *os.Root, path, name string, info fs.FileInfo) (Entry, error) {
	e, err := s.describeInterim(dir, path, name, info)
	if err != nil {
		return e, err
	}
	hasGrown := e.Kind == TooLarge && info.Size() <= s.limitFor(path)
	switch {
	case hasGrown || isTorn(dir, name, info):
		return Entry{}, nil
	case e.Kind == Absent:
		s.passOver(path, info, Long)
	case e.Kind == TooLarge && e.Size > s.MaxFile:
		s.passOver(path, info, OverLimit)
	case e.Kind == TooLarge:
		s.passOver(path, info, NoRoom)
	default:
		s.takeUp(path, info)
	}
	return e, nil
}

// isTorn reports whether a file was written while it was read, so that it may never have had that content.
func isTorn(dir *os.Root, name string, read fs.FileInfo) bool {
	now, err := dir.Lstat(name)
	return err == nil && os.SameFile(now, read) && (now.Size() != read.Size() || !now.ModTime().Equal(read.ModTime()))
}

// leave keeps a node as it is, and has the next snapshot look at it again.
func (s *scan) leave(path string, n *node, parent *folder, info fs.FileInfo) {
	s.interim.mu.Lock()
	defer s.interim.mu.Unlock()
	s.interim.pending = append(s.interim.pending, parent)
	// What it was may no longer stand for it. An admitted file is listed as too large, and must be weighed again.
	mayBeCollected := s.verify && !s.store.holds(n.Entry)
	if !info.IsDir() && (n.Kind == Folder || s.admitted[path] || mayBeCollected) {
		*n = node{Child: Child{Name: n.Name}}
	}
}

// sizeToSave returns what saving a path would take, if that may wait. A crowded folder's listing is as costly as a file.
func (s *scan) sizeToSave(path string, n *node, info fs.FileInfo) (size int64, mayWait bool) {
	if !info.IsDir() && info.Size() > s.MaxFile { // it is only listed
		return 0, true
	}
	if !info.IsDir() {
		return info.Size(), info.Mode().IsRegular() && !s.admitted[path]
	}
	mustReachAll := s.verify || s.Full && s.watcher != nil
	if n.Kind != Folder || mustReachAll {
		return 0, false
	}
	now, _ := stampOf(info)
	count := len(n.folder.children)
	return int64(count) * childSize, count >= crowded && now != n.stamp
}

// endInterim has the next snapshot look at what this one has left, and notes what it is too late for.
func (s *scan) endInterim() {
	for _, f := range s.interim.pending {
		f.Touch()
	}
	s.findMisses()
	maps.DeleteFunc(s.readings, func(path string, _ *reading) bool { return s.passed[path].cause != Long })
}
