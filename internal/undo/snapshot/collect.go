package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Keep is the set of objects that survive a garbage collection. Add the versions that are still needed, and
// then Sweep. Nothing may be put in the store in between.
type Keep struct {
	// Bytes is how much of the pack they take.
	Bytes int64

	store   *Store
	objects map[Hash]struct{}
	entered map[Hash]struct{} // listings and lists of chunks, which a small file's content could equal
}

// Keep returns an empty set.
func (s *Store) Keep() *Keep {
	return &Keep{store: s, objects: map[Hash]struct{}{}, entered: map[Hash]struct{}{}}
}

// Add keeps an entry with all that lies in it. What is damaged has nothing left to keep.
func (k *Keep) Add(e Entry) {
	if e.Kind == Absent || !e.Saved() {
		return
	}
	k.object(e.Hash)
	refersToOthers := e.Kind == Folder || e.Size > chunkSize
	if _, done := k.entered[e.Hash]; done || !refersToOthers {
		return
	}
	k.entered[e.Hash] = struct{}{}
	if e.Kind == Folder {
		children, _ := k.store.listing(e.Hash)
		for _, c := range children {
			k.Add(c.Entry)
		}
		return
	}
	hashes, _ := k.store.objectsOf(e)
	for _, h := range hashes {
		k.object(h)
	}
}

func (k *Keep) object(h Hash) {
	k.store.mu.RLock()
	defer k.store.mu.RUnlock()
	if _, kept := k.objects[h]; !kept {
		k.objects[h] = struct{}{}
		k.Bytes += int64(k.store.pack.places[h].length)
	}
}

// Tidy deletes what an interrupted collection or cache has left. Call it before Sweep, and only while no other
// process writes to the store.
func (s *Store) Tidy() {
	left, _ := fs.Glob(os.DirFS(s.dir), unfinished+"*") // the pattern is sound
	if of, latest, err := generations(s.dir); err == nil {
		for name, n := range of {
			if n != latest {
				left = append(left, name)
			}
		}
	}
	for _, name := range left {
		_ = os.Remove(filepath.Join(s.dir, name)) // it only takes room
	}
}

// Sweep deletes every other object, by copying the kept ones to a new pack. The old pack counts until the new one
// is whole. Just before the switch, confirm is asked whether the store is still this process's to collect.
func (k *Keep) Sweep(confirm func() error) error {
	s := k.store
	s.mu.Lock()
	defer s.mu.Unlock()
	old, generation := s.pack, s.pack.generation+1
	next, err := openPack(s.dir, generation, ".next")
	if err != nil {
		return err
	}
	abandon := func(cause error) error {
		return errors.Join(cause, next.close(), os.Remove(next.data.Name()), os.Remove(next.index.Name()))
	}
	if err := k.copy(old, next); err != nil {
		return abandon(fmt.Errorf("copying what is kept: %w", err))
	}
	if err := confirm(); err != nil {
		return errors.Join(err, next.close()) // the files may be another's by now
	}
	if err := os.Rename(next.index.Name(), packPath(s.dir, generation, ".index")); err != nil {
		return abandon(fmt.Errorf("switching to the new pack: %w", err))
	}
	syncFolder(os.Open(s.dir))
	s.pack = next
	s.losses++
	return errors.Join(old.close(), os.Remove(packPath(s.dir, old.generation, ".index")), os.Remove(old.data.Name()))
}

func (k *Keep) copy(from, to *pack) error {
	byOffset := func(a, b Hash) int { return cmp.Compare(from.places[a].offset, from.places[b].offset) }
	for _, h := range slices.SortedFunc(maps.Keys(k.objects), byOffset) {
		if _, ok := from.places[h]; !ok {
			continue
		}
		stored, err := from.read(h)
		if err != nil {
			return err
		}
		if err := to.append(h, stored); err != nil {
			return err
		}
	}
	return to.commit()
}
