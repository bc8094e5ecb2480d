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

// A readError is a failure to read the file that is being saved, as opposed to a failure of the store.
type readError struct{ error }

// cut hands a file's chunks to put, and returns the file's entry without a mode.
func cut(source io.Reader, put func([]byte) (Hash, error)) (Entry, error) {
	buffer := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)

	file := Entry{Kind: File}
	var list []byte
	for {
		n, err := io.ReadFull(source, buffer[:])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return Entry{}, readError{err}
		}
		if n == 0 && len(list) > 0 { // an empty file has one empty chunk
			break
		}
		file.Hash, err = put(buffer[:n])
		if err != nil {
			return Entry{}, err
		}
		file.Size += int64(n)
		list = append(list, file.Hash[:]...)
		if n < chunkSize {
			break
		}
	}
	if file.Size <= chunkSize {
		return file, nil
	}

	h, err := put(list)
	if err != nil {
		return Entry{}, err
	}
	file.Hash = h
	return file, nil
}

func hashOnly(data []byte) (Hash, error) { return sha256.Sum256(data), nil }

// Put stores content, and returns it as a file without a mode. Commit keeps it.
func (s *Store) Put(content []byte) (Entry, error) { return cut(bytes.NewReader(content), s.put) }

// objectsOf returns the objects that hold a file's or a link's content, in order.
func (s *Store) objectsOf(e Entry) ([]Hash, error) {
	if e.Size <= chunkSize {
		return []Hash{e.Hash}, nil
	}
	list, err := s.get(e.Hash)
	if err != nil {
		return nil, err
	}
	if len(list)%len(Hash{}) != 0 {
		return nil, ErrDamaged
	}
	var hashes []Hash
	for h := range slices.Chunk(list, len(Hash{})) {
		hashes = append(hashes, Hash(h))
	}
	return hashes, nil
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
	if err != nil {
		return err
	}
	for _, h := range hashes {
		chunk, err := s.get(h)
		if err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Content returns what Copy writes.
func (s *Store) Content(e Entry) ([]byte, error) {
	var content bytes.Buffer
	if err := s.Copy(&content, e); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// PutChanges stores a list of changes, as a file.
func (s *Store) PutChanges(changes []Change) (Entry, error) {
	var data []byte
	for _, c := range changes {
		data = appendChild(data, Child{Name: c.Path, Entry: c.From})
		data = appendChild(data, Child{Name: c.Unit, Entry: c.To})
	}
	return s.Put(data)
}

// Changes returns what PutChanges stored.
func (s *Store) Changes(e Entry) ([]Change, error) {
	data, err := s.Content(e)
	if err != nil {
		return nil, err
	}
	var changes []Change
	d := decoder{data: data}
	for d.more() {
		from := d.child()
		to := d.child()
		changes = append(changes, Change{Path: from.Name, From: from.Entry, To: to.Entry, Unit: to.Name})
	}
	if d.broken {
		return nil, ErrDamaged
	}
	return changes, nil
}

// ContentAt returns what the file at a path within a folder would be saved as, without its mode. It is Absent
// for anything but a file, and for a file over that size.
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
