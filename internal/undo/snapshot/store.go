// Package snapshot saves folders in a content-addressed store, compares
// versions of them, and puts files back. It knows nothing of Remit.
//
// A store is a folder with a format file, one append-only pack of compressed
// objects, and an index of that pack. An object is in the index only once it is
// on disk, so a crash loses at most what was not yet committed.
package snapshot

import (
	"cmp"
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
	stored, err := os.ReadFile(filepath.Join(dir, "format"))
	if errors.Is(err, fs.ErrNotExist) {
		stored = []byte(format)
		err = replaceFile(filepath.Join(dir, "format"), func(f *os.File) error {
			_, err := f.WriteString(format + "\n")
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if found := strings.TrimSpace(string(stored)); found != format {
		return nil, fmt.Errorf("%w (their format is %q)", ErrNewer, found)
	}
	_, latest, err := generations(dir)
	if err != nil {
		return nil, err
	}
	p, err := openPack(dir, latest, ".index")
	return &Store{dir: dir, pack: p, budget: math.MaxInt64}, err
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

// Refresh learns what other processes have committed. It reports false if one has collected the store, which must then be opened again.
func (s *Store) Refresh() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, latest, err := generations(s.dir)
	return err == nil && latest == s.pack.generation && s.pack.load(packPath(s.dir, latest, ".index")) == nil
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
	stored := s2.Encode(*buffer, data) //nolint:staticcheck // its successor takes no block over 8 MiB, which a folder's listing can be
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
	if size, bad := s2.DecodedLen(stored); cmp.Or(err, bad) == nil && size <= maxObject {
		if data, err := s2.Decode(nil, stored); err == nil && sha256.Sum256(data) == h {
			return data, nil
		}
	}
	if errors.Is(err, fs.ErrClosed) {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pack.places, h)
	s.losses++
	return nil, ErrDamaged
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
	if err := cmp.Or(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	defer syncFolder(os.Open(filepath.Dir(path)))
	return os.Rename(f.Name(), path)
}

// syncFolder makes a folder's renames durable, on the systems that let it.
func syncFolder(folder *os.File, err error) {
	if err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}
