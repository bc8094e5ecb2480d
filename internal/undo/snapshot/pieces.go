package snapshot

import (
	"crypto/sha256"
	"io/fs"
	"os"

	"remit/internal/lib/rooted"
)

// piece is how much an interim snapshot reads of the files that are longer than that. The next one reads on.
// If it read a gibibyte at once, it would see no other save for seconds.
const piece = 32 * chunkSize

// A reading is as much of a long file as interim snapshots have stored.
type reading struct {
	stamp stamp
	size  int64
	list  []byte // the hashes of its chunks so far
}

func (r *reading) offset() int64 { return int64(len(r.list)/sha256.Size) * chunkSize }

// IsReading reports whether the latest snapshot stopped in the middle of a long file.
func (t *Tracker) IsReading() bool { return t.isReading.Load() }

// describeInterim is describe for an interim snapshot. It returns an absent entry for a file that it has not read to its end.
func (s *scan) describeInterim(dir *os.Root, path, name string, info fs.FileInfo) (Entry, error) {
	// Without the second limit it would follow a download to its end, and store what no version holds.
	limit := min(s.limitFor(path), info.Size())
	if !info.Mode().IsRegular() || info.Size() <= piece || info.Size() > limit {
		return describe(dir, name, info, limit, s.store.put)
	}
	return s.readOn(dir, path, name, info)
}

// readOn stores the next chunks of a file, and returns its entry once it has all.
func (s *scan) readOn(dir *os.Root, path, name string, info fs.FileInfo) (Entry, error) {
	now, _ := stampOf(info)
	if young(now, s.started) { // its stamp would not show a change between two pieces
		return Entry{}, nil
	}
	file, err := rooted.Open(dir, name, info)
	if err != nil {
		return Entry{}, readError{err}
	}
	defer file.Close()
	buffer := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)

	r := s.readingOf(path, now, info.Size())
	for r.offset() < r.size {
		if s.interim.read.Add(chunkSize) > piece {
			s.isReading.Store(true)
			return Entry{}, nil
		}
		chunk := buffer[:min(chunkSize, r.size-r.offset())]
		if _, err := file.ReadAt(chunk, r.offset()); err != nil {
			return Entry{}, readError{err}
		}
		h, err := s.store.put(chunk)
		if err != nil {
			return Entry{}, err
		}
		r.list = append(r.list, h[:]...)
	}
	h, err := s.store.put(r.list)
	if err != nil {
		return Entry{}, err
	}
	return Entry{Kind: File, Mode: modeOf(info), Size: r.size, Hash: h}, nil
}

// readingOf starts afresh if the file has changed.
func (s *scan) readingOf(path string, now stamp, size int64) *reading {
	s.interim.mu.Lock()
	defer s.interim.mu.Unlock()
	r := s.readings[path]
	if r == nil || r.stamp != now || r.size != size {
		r = &reading{stamp: now, size: size}
		s.readings[path] = r
	}
	return r
}
