// Package snapshot saves folders in a content-addressed store, compares
// versions of them, and puts files back. It knows nothing of Remit.
//
// A [Tracker] saves a folder, a [Reader] looks into the saved versions, and [Store.Restore] writes files back.
//
// A store is a folder with a format file, one append-only pack of compressed
// objects, and an index of that pack. An object is in the index only once it is
// on disk, so a crash loses at most what was not yet committed.
package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/compress/s2"
)

const format = "1"

// The errors that callers tell apart.
var (
	ErrNewer   = errors.New("these snapshots were written by a newer release")
	ErrFull    = errors.New("the saved versions have reached their size budget")
	ErrDamaged = errors.New("its saved version is missing or damaged")
)

// errNoRoom comes before the disk is full, since others need it too.
var errNoRoom = errors.New("the disk would have no space left")

func isNoRoom(err error) bool {
	return errors.Is(err, errNoRoom) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// A Store holds objects by the SHA-256 of their content. Several processes may have it open,
// if they put objects in turn, commit before the next does, and Refresh.
type Store struct {
	dir string

	mu     sync.RWMutex
	pack   *pack
	budget int64
	losses int // counts the times that objects have gone, after which trackers trust nothing
}

// Open opens the store in that folder, or makes it.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := checkFormat(filepath.Join(dir, "format")); err != nil {
		return nil, err
	}
	_, latest, err := generations(dir)
	if err != nil {
		return nil, err
	}
	p, err := openPack(dir, latest, ".index")
	if err != nil {
		return nil, err
	}
	return &Store{dir: dir, pack: p, budget: math.MaxInt64}, nil
}

// checkFormat refuses a store of another format, and marks a new store with this one.
func checkFormat(path string) error {
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return replaceFile(path, func(f *os.File) error {
			_, err := f.WriteString(format + "\n")
			return err
		})
	}
	if err != nil {
		return err
	}
	if found := strings.TrimSpace(string(stored)); found != format {
		return fmt.Errorf("%w (their format is %q)", ErrNewer, found)
	}
	return nil
}

// Close releases the files. What was not committed is not kept.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pack.close()
}

// SetBudget bounds the pack's size in bytes.
func (s *Store) SetBudget(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget = bytes
}

// Size returns the pack's size in bytes.
func (s *Store) Size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.pack.end
}

func (s *Store) usage() (budget, used int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.budget, s.pack.end
}

// Commit makes everything that has been put survive a crash. If it fails, none of that is kept.
func (s *Store) Commit() error {
	s.mu.Lock()
	err := s.pack.commit()
	s.mu.Unlock()
	if err != nil {
		return errors.Join(err, s.discard())
	}
	return nil
}

// discard drops what has been put since the last commit.
func (s *Store) discard() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.losses++
	if err := s.pack.discard(); err != nil {
		return fmt.Errorf("giving the space back: %w", err)
	}
	return nil
}

// Intact reports whether the store's files are still the ones that it opened. If not, open it again.
func (s *Store) Intact() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.pack.intact()
}

// Refresh learns what other processes have committed. It reports false if one of them has collected the store,
// which must then be opened again.
func (s *Store) Refresh() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, latest, err := generations(s.dir)
	if err != nil || latest != s.pack.generation {
		return false
	}
	return s.pack.load(packPath(s.dir, latest, ".index")) == nil
}

func (s *Store) has(h Hash) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, ok := s.pack.places[h]
	return ok
}

func (s *Store) lossCount() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.losses
}

var compressed = sync.Pool{New: func() any { return new(make([]byte, s2.MaxEncodedLen(chunkSize))) }}

func (s *Store) put(data []byte) (Hash, error) {
	h := Hash(sha256.Sum256(data))
	if s.has(h) {
		return h, nil
	}
	buffer := compressed.Get().(*[]byte)
	defer compressed.Put(buffer)
	//nolint:staticcheck // its successor takes no block over 8 MiB, which a folder's listing can be
	stored := s2.Encode(*buffer, data)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pack.end+int64(len(stored)) > s.budget {
		return h, ErrFull
	}
	return h, s.pack.append(h, stored)
}

// maxObject is far above a chunk and any real folder's listing. It keeps a damaged length from asking for all memory.
const maxObject = 1 << 30

// get returns an object that it has checked. It forgets a damaged one, so that the next snapshot saves it again.
func (s *Store) get(h Hash) ([]byte, error) {
	s.mu.RLock()
	stored, err := s.pack.read(h)
	s.mu.RUnlock()
	if errors.Is(err, fs.ErrClosed) {
		return nil, err
	}
	if data, ok := decode(stored, h); ok { // what could not be read does not decode
		return data, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pack.places, h)
	s.losses++
	return nil, ErrDamaged
}

// decode decompresses an object, and reports whether it has that hash.
func decode(stored []byte, h Hash) ([]byte, bool) {
	size, err := s2.DecodedLen(stored)
	if err != nil || size > maxObject {
		return nil, false
	}
	data, err := s2.Decode(nil, stored)
	if err != nil {
		return nil, false
	}
	return data, sha256.Sum256(data) == h
}

// unfinished starts the name of a file that is being written.
const unfinished = "new-"

// replaceFile writes a file in one step, and durably.
func replaceFile(path string, write func(*os.File) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), unfinished+"*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if err := write(f); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	syncFolder(os.Open(filepath.Dir(path)))
	return nil
}

// syncFolder makes a folder's renames durable, on the systems that let it.
func syncFolder(folder *os.File, err error) {
	if err != nil {
		return
	}
	_ = folder.Sync()
	_ = folder.Close()
}
