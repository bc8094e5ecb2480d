package watch

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const watched = unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_DELETE_SELF | unix.IN_MODIFY |
	unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK | unix.IN_ONLYDIR

// A Watcher learns from inotify which folders have changed. The kernel queues
// an event before the change returns, so reading the queue just before a scan
// needs no goroutine and misses nothing. A nil watcher watches nothing.
type Watcher struct {
	fd int

	mu        sync.Mutex
	folders   map[int]Folder
	exhausted bool // the user's limit on watches was reached
}

// New returns a watcher, or nil if the system has none to spare.
func New() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &Watcher{fd: fd, folders: map[int]Folder{}}
}

// Close ends all watches.
func (w *Watcher) Close() {
	if w != nil {
		_ = unix.Close(w.fd)
	}
}

// Add reports whether the folder is watched. Only it may be called from several goroutines at once.
func (w *Watcher) Add(path string, f Folder) bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.exhausted || !reportsChanges(path) {
		return false
	}
	id, err := unix.InotifyAddWatch(w.fd, path, watched)
	if errors.Is(err, unix.ENOSPC) {
		// Watching only some of the folders is of no use, so give the watches back: the user's editor needs them.
		w.exhausted = true
		w.remove(w.folders)
	}
	if err != nil {
		return false
	}
	w.folders[id] = f
	return true
}

// reportsChanges is false for a file system that other machines, or a host, write to as well.
func reportsChanges(path string) bool {
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.NFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC,
		unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC:
		return false
	}
	return true
}

func (w *Watcher) remove(folders map[int]Folder) {
	for id := range folders {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // its folder may have gone, and the watch with it
		delete(folders, id)
	}
}

// Renew is for a full scan. The function that it returns ends the watches that the scan did not add again.
func (w *Watcher) Renew() func() {
	if w == nil {
		return func() {}
	}
	old := w.folders
	w.folders = make(map[int]Folder, len(old))
	return func() {
		for id := range w.folders {
			delete(old, id)
		}
		w.remove(old)
	}
}

// Drain touches the folders that have changed, and reports whether those are all.
func (w *Watcher) Drain() bool {
	if w == nil {
		return false
	}
	buffer := make([]byte, 64<<10)
	lost := false
	// The bound is for a program that writes as fast as this reads.
	for range 256 {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			return errors.Is(err, unix.EAGAIN) && !lost
		}
		if w.dispatch(buffer[:n]) {
			lost = true
		}
	}
	return false
}

// dispatch touches the folder of each event, and reports whether the kernel says that events were lost.
func (w *Watcher) dispatch(events []byte) bool {
	lost := false
	for len(events) >= unix.SizeofInotifyEvent {
		// These are the fields wd, mask and len of struct inotify_event. The name follows it.
		id := int(int32(binary.NativeEndian.Uint32(events)))
		mask := binary.NativeEndian.Uint32(events[4:])
		nameSize := binary.NativeEndian.Uint32(events[12:])
		events = events[unix.SizeofInotifyEvent+nameSize:]

		if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
			lost = true
		}
		if f := w.folders[id]; f != nil {
			f.Touch()
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(w.folders, id)
		}
	}
	return lost
}

// Wait returns once one of the watchers has something to drain, or at the limit. It may run beside their other methods.
func Wait(limit time.Duration, watchers []*Watcher) {
	var queues []unix.PollFd
	for _, w := range watchers {
		if w != nil {
			queues = append(queues, unix.PollFd{Fd: int32(w.fd), Events: unix.POLLIN})
		}
	}
	_, _ = unix.Poll(queues, int(limit.Milliseconds())) // at worst, the caller looks too soon
}
