// Package backup copies an installation to one file and back: its database, its saved
// versions and its key. The file is the same for both databases, so it also moves between them.
//
// It also tells whether a data folder and a database belong together, and whether their data is whole.
//
// A backup is a gzipped tar file, whose checksum covers every byte. It holds the manifest, then
// the data folder's files under files/, then the rows and the pending jobs as gobs.
package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"remit/internal/storage/store"
)

// format names this layout. Every later release reads it.
const format = 1

// The names in the archive.
const (
	manifestEntry = "remit-backup.json"
	filesFolder   = "files/"
	rowsFolder    = "rows/"
	jobsEntry     = "jobs" // the last
)

// The reasons for which a file is refused.
var (
	ErrNotBackup = errors.New("it is not a backup of Remit")
	ErrDamaged   = errors.New("it is damaged or cut short")
)

// A Manifest says what a backup is.
type Manifest struct {
	Format  int       `json:"format"`
	Schema  int64     `json:"schema"`
	Release string    `json:"release"`
	TakenAt time.Time `json:"taken_at"`
	Origin
	// Damaged is set if the data was damaged when it was saved.
	Damaged bool `json:"damaged,omitempty"`
}

type writer struct {
	*tar.Writer
	at time.Time
}

func (w writer) add(name string, size int64, content io.Reader) error {
	if err := w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.at}); err != nil {
		return err
	}
	_, err := io.CopyN(w, content, size)
	return err
}

func addGob[T any](w writer, name string, value T) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return fmt.Errorf("encoding %s: %w", name, err)
	}
	return w.add(name, int64(data.Len()), &data)
}

// A File is a backup that was read to its end, and found whole.
type File struct {
	Manifest
	file *os.File
}

// Open checks a backup, and changes nothing. Close it afterwards.
func Open(ctx context.Context, path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.read(ctx, func(string, io.Reader) error { return nil }); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s cannot be restored: %w", path, err)
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() { _ = f.file.Close() }

// A reader is a backup that has been read up to the end of its manifest.
type reader struct {
	Manifest
	unzipped *gzip.Reader
	entries  *tar.Reader
}

func newReader(file io.Reader) (reader, error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(file, 256<<10))
	if err != nil {
		return reader{}, ErrNotBackup
	}
	r := reader{unzipped: unzipped, entries: tar.NewReader(unzipped)}
	first, err := r.entries.Next()
	if err != nil {
		return reader{}, ErrDamaged
	}
	if first.Name != manifestEntry {
		return reader{}, ErrNotBackup
	}
	err = json.NewDecoder(io.LimitReader(r.entries, 1<<20)).Decode(&r.Manifest)
	if err != nil || r.Schema <= 0 {
		return reader{}, ErrDamaged
	}
	return r, nil
}

// read hands over each entry after the manifest. Only its end shows that they were whole.
func (f *File) read(ctx context.Context, take func(name string, content io.Reader) error) error {
	if _, err := f.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	r, err := newReader(f.file)
	if err != nil {
		return err
	}
	f.Manifest = r.Manifest
	if r.Format > format || r.Schema > store.Schema() {
		return fmt.Errorf("%w (it was taken by %q)", store.ErrNewer, r.Release)
	}
	for last := ""; last != jobsEntry; {
		entry, err := r.entries.Next()
		if err != nil {
			return fmt.Errorf("%w (%w)", ErrDamaged, err)
		}
		if err := take(entry.Name, r.entries); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		last = entry.Name
	}
	if _, err := io.Copy(io.Discard, r.unzipped); err != nil { // the checksum comes last
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return nil
}
