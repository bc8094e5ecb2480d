package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"remit/internal/lib/rooted"
)

// Content up to chunkSize is one object. Longer content is cut into chunks of
// that size, and named by the object that lists their hashes. So memory does not
// grow with a file, and a log that grows costs only its new end.
const chunkSize = 1 << 20

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A readError is the source's, and not the store's.
type readError struct{ error }

func cut(source io.Reader, put func([]byte) (Hash, error)) (e Entry, err error) {
	buffer := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)
	var list []byte
	for n := chunkSize; n == chunkSize; {
		n, err = io.ReadFull(source, buffer[:])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return e, readError{err}
		}
		if n == 0 && len(list) > 0 {
			break
		}
		e.Hash, err = put(buffer[:n])
		if err != nil {
			return e, err
		}
		e.Size, list = e.Size+int64(n), append(list, e.Hash[:]...)
	}
	e.Kind, err = File, nil
	if e.Size > chunkSize {
		e.Hash, err = put(list)
	}
	return e, err
}

func hashOnly(data []byte) (Hash, error) { return sha256.Sum256(data), nil }

// Put stores content, and returns it as a file without a mode. Commit keeps it.
func (s *Store) Put(content []byte) (Entry, error) { return cut(bytes.NewReader(content), s.put) }

// objectsOf returns the objects that hold a file's or a link's content, in order.
func (s *Store) objectsOf(e Entry) (hashes []Hash, err error) {
	if e.Size <= chunkSize {
		return []Hash{e.Hash}, nil
	}
	list, err := s.get(e.Hash)
	if len(list)%len(Hash{}) != 0 {
		return nil, ErrDamaged
	}
	for h := range slices.Chunk(list, len(Hash{})) {
		hashes = append(hashes, Hash(h))
	}
	return hashes, err
}

// holds reports whether the store has all of an entry's own objects. For a long file that takes a read.
func (s *Store) holds(e Entry) bool {
	if !e.Saved() {
		return true
	}
	hashes, err := s.objectsOf(e)
	return err == nil && !slices.ContainsFunc(hashes, func(h Hash) bool { return !s.has(h) })
}

// Copy writes a file's content or a link's target. Each chunk is checked first.
func (s *Store) Copy(w io.Writer, e Entry) error {
	if e.Kind != File && e.Kind != Link {
		return nil
	}
	hashes, err := s.objectsOf(e)
	for _, h := range hashes {
		chunk, err := s.get(h)
		if err == nil {
			_, err = w.Write(chunk)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Content returns what Copy writes.
func (s *Store) Content(e Entry) ([]byte, error) {
	var content bytes.Buffer
	err := s.Copy(&content, e)
	return content.Bytes(), err
}

// PutChanges stores a list of changes, as a file.
func (s *Store) PutChanges(changes []Change) (Entry, error) {
	var data []byte
	for _, c := range changes {
		data = appendChild(appendChild(data, Child{c.Path, c.From}), Child{c.Unit, c.To})
	}
	return s.Put(data)
}

// Changes returns what PutChanges stored.
func (s *Store) Changes(e Entry) (changes []Change, err error) {
	d := decoder{}
	for d.data, err = s.Content(e); err == nil && d.more(); {
		from, to := d.child(), d.child()
		changes = append(changes, Change{from.Name, from.Entry, to.Entry, to.Name})
	}
	if d.broken {
		return nil, ErrDamaged
	}
	return changes, err
}

// ContentAt returns what the file at a path within a folder would be saved as, without its mode. It is Absent for anything else, and for a file over that size.
func ContentAt(top, path string, maxFile int64) Entry {
	if path == top {
		return Entry{}
	}
	dir, err := rooted.Enter(top, filepath.Dir(path), false)
	if err != nil {
		return Entry{}
	}
	defer dir.Close()
	info, err := dir.Lstat(filepath.Base(path))
	if err != nil {
		return Entry{}
	}
	e, err := describe(dir, filepath.Base(path), info, maxFile, hashOnly)
	if err != nil || e.Kind != File {
		return Entry{}
	}
	e.Mode = 0
	return e
}
