package snapshot

import (
	"io/fs"
	"maps"
	"sync"
	"time"

	"remit/internal/disk"
	"remit/internal/watch"
)

// An interim snapshot is taken while programs write. So that their downloads and logs do not fill the store,
// it leaves a file as it was last saved until that has lain still for long enough.
const (
	// restPerMiB is how long, for each whole MiB of the file, and each that its streak has cost beyond freeStreak.
	restPerMiB = 20 * time.Millisecond
	// freeStreak is more than an editor saves while a person types without a pause. A busy log uses it up, and is then saved ever more rarely.
	freeStreak = 256 << 20
	// streakGap is the pause that ends a streak.
	streakGap = 10 * time.Second
	// crowded is from how many children a folder is treated so too.
	crowded = 1000
	// diskReserve stays free for the snapshot after the programs, as do three sixteenths of the budget.
	diskReserve = 64 << 20
)

// AwaitChange returns once the system reports a change in one of the trackers' folders, or at the limit. Any goroutine may call it.
func AwaitChange(limit time.Duration, trackers []*Tracker) {
	var watchers []*watch.Watcher
	for _, t := range trackers {
		watchers = append(watchers, t.watcher)
	}
	watch.Wait(limit, watchers)
}

// A streak is a file's changes in a row.
type streak struct {
	cost    int64     // of saving them, in bytes
	changed time.Time // the latest
}

func (s streak) hasRested(size int64) bool {
	mibs := (size + max(s.cost-freeStreak, 0)) >> 20
	return mibs == 0 || time.Since(s.changed) >= time.Duration(mibs)*restPerMiB
}

// An interimScan is what an interim snapshot keeps track of. Several goroutines use it.
type interimScan struct {
	mu      sync.Mutex
	room    int64
	pending []*folder // that hold something which was left for later
}

func (s *scan) startInterim() error {
	maps.DeleteFunc(s.streaks, func(_ string, run streak) bool { return time.Since(run.changed) > streakGap })
	if !s.Interim {
		return nil
	}
	spare, err := disk.Spare(s.store.dir)
	if err != nil {
		return err
	}
	budget, used := s.store.usage()
	s.interim.room = min(budget/16*13-used, spare-diskReserve)
	return nil
}

// postpone reports whether a changed file or folder is left for a later snapshot.
func (s *scan) postpone(path string, n *node, parent *folder, info fs.FileInfo) bool {
	size, mayWait := s.sizeToSave(path, n, info)
	if !mayWait {
		return false
	}
	s.interim.mu.Lock()
	defer s.interim.mu.Unlock()
	now, _ := stampOf(info)
	run := streak{cost: s.streaks[path].cost, changed: time.Unix(0, now.changed)}
	if run.hasRested(size) && size <= s.interim.room {
		s.interim.room -= size
		run.cost += size + fileCost
		s.streaks[path] = run
		return false
	}
	s.streaks[path] = run
	s.interim.pending = append(s.interim.pending, parent)
	if !info.IsDir() && (n.Kind == Folder || s.verify && !s.store.holds(n.Entry)) { // what it was can no longer stand for it
		*n = node{Child: Child{Name: n.Name}}
	}
	return true
}

// sizeToSave returns what saving a path would take, if that may wait. A crowded folder's listing is as costly as a file.
func (s *scan) sizeToSave(path string, n *node, info fs.FileInfo) (size int64, mayWait bool) {
	if !s.Interim {
		return 0, false
	}
	if !info.IsDir() && info.Size() > s.MaxFile { // it is only listed
		return 0, true
	}
	if !info.IsDir() {
		return info.Size(), info.Mode().IsRegular() && !s.admitted[path]
	}
	if n.Kind != Folder || s.verify || s.Full && s.watcher != nil { // such a pass must reach every folder
		return 0, false
	}
	now, _ := stampOf(info)
	count := len(n.folder.children)
	return int64(count) * childSize, count >= crowded && now != n.stamp
}

// endInterim has the next snapshot look at what this one has left.
func (s *scan) endInterim() {
	for _, f := range s.interim.pending {
		f.Touch()
	}
}
