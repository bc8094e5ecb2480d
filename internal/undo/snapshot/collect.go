package snapshot

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Keep gathers the objects that a collection keeps. Nothing may be put in the store until it has been swept.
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
	if _, done := k.entered[e.Hash]; done || e.Kind != Folder && e.Size <= chunkSize {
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

// Tidy deletes what an interrupted collection or cache has left. It is for the process whose turn it is, before Sweep.
func (s *Store) Tidy() {
	of, latest, err := generations(s.dir)
	left, _ := fs.Glob(os.DirFS(s.dir), unfinished+"*")
	for name, n := range of {
		if n != latest && err == nil {
			left = append(left, name)
		}
	}
	for _, name := range left {
		_ = os.Remove(filepath.Join(s.dir, name)) // it only takes room
	}
}

// Sweep deletes every other object, by copying these to a new pack. Until that is whole, the old one counts.
// Confirm is asked just before, whether the store is still this process's to collect.
func (k *Keep) Sweep(confirm func() error) error {
	s := k.store
	s.mu.Lock()
	defer s.mu.Unlock()
	old, generation := s.pack, s.pack.generation+1
	next, err := openPack(s.dir, generation, ".next")
	if err != nil {
		return err
	}
	if err = k.copy(old, next); err == nil {
		if lost := confirm(); lost != nil {
			return errors.Join(lost, next.close()) // the files may be another's by now
		}
		err = os.Rename(next.index.Name(), packPath(s.dir, generation, ".index"))
	}
	if err != nil {
		return errors.Join(err, next.close(), os.Remove(next.data.Name()), os.Remove(next.index.Name()))
	}
	syncFolder(os.Open(s.dir))
	s.pack, s.losses = next, s.losses+1
	return errors.Join(old.close(), os.Remove(packPath(s.dir, old.generation, ".index")), os.Remove(old.data.Name()))
}

func (k *Keep) copy(from, to *pack) error {
	inOrder := slices.SortedFunc(maps.Keys(k.objects), func(a, b Hash) int { return cmp.Compare(from.places[a].offset, from.places[b].offset) })
	for _, h := range inOrder {
		if _, ok := from.places[h]; !ok {
			continue
		}
		stored, err := from.read(h)
		if err == nil {
			err = to.append(h, stored)
		}
		if err != nil {
			return err
		}
	}
	return to.commit()
}
