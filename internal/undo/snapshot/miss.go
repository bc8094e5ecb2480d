package snapshot

import (
	"io/fs"
	"os"
	"strings"
	"time"
)

// A Miss is a version of a file that an interim snapshot passed over, and that went before another could save it.
type Miss struct {
	Path  string
	Cause Cause
}

// A Cause is why a version was passed over.
type Cause string

// The causes.
const (
	Busy      Cause = "busy" // the file had not lain still for long enough
	Long      Cause = "long" // likewise for one that is read in pieces, or it had not been read to its end
	NoRoom    Cause = "no_room"
	OverLimit Cause = "over_limit" // on a file's size
)

// A passedFile is a version that an interim snapshot has seen and not saved.
type passedFile struct {
	info  fs.FileInfo
	cause Cause
}

// TakeMisses returns the misses that snapshots have come upon since it was last called.
func (t *Tracker) TakeMisses() []Miss {
	misses := t.misses
	t.misses = nil
	return misses
}

// passOver notes a version that this snapshot does not save.
func (s *scan) passOver(path string, info fs.FileInfo, cause Cause) {
	s.takeUp(path, info)
	s.interim.mu.Lock()
	defer s.interim.mu.Unlock()
	s.passed[path] = passedFile{info: info, cause: cause}
}

// takeUp ends the wait for a path that was passed over, and now has this version.
func (s *scan) takeUp(path string, now fs.FileInfo) {
	s.interim.mu.Lock()
	defer s.interim.mu.Unlock()
	if file, ok := s.passed[path]; ok && !file.livesOnIn(now) {
		s.misses = append(s.misses, Miss{Path: path, Cause: file.cause})
	}
	delete(s.passed, path)
}

// findMisses follows a scan, and looks at the files that are still passed over.
func (s *scan) findMisses() {
	for path, file := range s.passed {
		now, err := s.lstat(path)
		if err != nil || !file.livesOnIn(now) {
			s.misses = append(s.misses, Miss{Path: path, Cause: file.cause})
			delete(s.passed, path)
		}
	}
	if !s.Interim { // it has listed the others as not covered
		clear(s.passed)
	}
}

// lstat also finds a file in a folder that has been moved.
func (s *scan) lstat(path string) (fs.FileInfo, error) {
	if !s.isMoved {
		return os.Lstat(path)
	}
	return s.Held.Lstat("." + strings.TrimPrefix(path, s.path))
}

// writeGap is the most time between two writes that belong to one version of a large file.
const writeGap = 50 * time.Millisecond

// livesOnIn is true if the file is unchanged, or is large and was still being written, as a download is.
// It is false for a folder, since nothing in it was looked at.
func (f passedFile) livesOnIn(now fs.FileInfo) bool {
	if f.info.IsDir() || !os.SameFile(now, f.info) {
		return false
	}
	growth := now.Size() - f.info.Size()
	later := now.ModTime().Sub(f.info.ModTime()).Abs()
	if f.info.Size() >= chunkSize {
		return growth > 0 || (growth == 0 && later < writeGap)
	}
	return growth == 0 && later == 0
}
