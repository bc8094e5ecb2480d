package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/internal/home"
	"remit/internal/snapshot"
	"remit/internal/store"
)

// The data folder's parts that a backup holds.
const (
	keyFile         = "key"
	snapshotsFolder = "snapshots"
)

// transient are the tables that describe running servers, and so mean nothing later.
var transient = []string{"replicas", "claims", "requests", "jobs", "workspace_memories"}

// An Installation is a data folder and its database.
type Installation struct {
	Home     home.Home
	Database string // empty for SQLite in Home
}

// Write saves the installation as it is now, while its servers go on working. The
// file appears only when it is whole, and takes the place of nothing but an older backup.
func (from Installation) Write(ctx context.Context, path, release string) error {
	if err := mayReplace(path); err != nil {
		return err
	}
	m, err := from.freeze(ctx)
	if err != nil {
		return err
	}
	defer m.close()
	switch {
	case m.dump.Version == 0:
		return fmt.Errorf("there is nothing to back up: no server has run with this database and the data folder %s", from.Home.Dir)
	case m.dump.Version > store.Schema():
		return store.ErrNewer
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(m.write(ctx, file, release), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return rename(file.Name(), path)
}

func mayReplace(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.Mode().IsRegular() {
		var file *os.File
		if file, err = os.Open(path); err == nil {
			defer file.Close()
			if _, _, _, err := begin(file); err == nil || info.Size() == 0 {
				return nil
			}
		}
	}
	return cmp.Or(err, fmt.Errorf("%s exists, and is not a backup; name a new file", path))
}

// rename makes the new name durable, on the systems that let it.
func rename(from, to string) error {
	err := os.Rename(from, to)
	if folder, missing := os.Open(filepath.Dir(to)); missing == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return err
}

// A moment is the database at one time, and open files that hold every version which it names.
type moment struct {
	dump  *store.Dump
	names []string
	files []*os.File
}

// freeze opens the files first, so that a later collection cannot take them away.
// It starts again if one has replaced them before the database was read.
func (from Installation) freeze(ctx context.Context) (*moment, error) {
	for range 10 {
		before, err := from.files()
		if err != nil {
			return nil, err
		}
		m := &moment{names: before}
		if m.dump, err = from.openAll(ctx, m); err != nil && !errors.Is(err, fs.ErrNotExist) {
			m.close()
			return nil, err
		}
		if after, _ := from.files(); slices.Equal(before, after) {
			if err != nil {
				m.close()
			}
			return m, err
		}
		m.close()
	}
	return nil, errors.New("the saved versions are being rearranged; try again")
}

func (from Installation) openAll(ctx context.Context, m *moment) (*store.Dump, error) {
	for _, name := range m.names {
		file, err := os.Open(filepath.Join(from.Home.Dir, name))
		if err != nil {
			return nil, err
		}
		m.files = append(m.files, file)
	}
	return store.OpenDump(ctx, cmp.Or(from.Database, from.Home.Database()))
}

// files lists what a backup holds of the data folder.
func (from Installation) files() (names []string, err error) {
	if _, err := os.Stat(filepath.Join(from.Home.Dir, keyFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is nothing to back up in %s, which has no key; set REMIT_HOME to the server's data folder", from.Home.Dir)
	}
	stores, err := os.ReadDir(from.Home.Snapshots())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, s := range stores {
		if !s.IsDir() {
			continue
		}
		files, err := snapshot.Files(filepath.Join(from.Home.Snapshots(), s.Name()))
		if err != nil {
			return nil, err
		}
		for _, name := range files {
			names = append(names, snapshotsFolder+"/"+s.Name()+"/"+name)
		}
	}
	return append(names, keyFile), nil
}

func (m *moment) close() {
	for _, file := range m.files {
		_ = file.Close() // it was only read
	}
	if m.dump != nil {
		m.dump.Close()
	}
}

func (m *moment) write(ctx context.Context, to io.Writer, release string) error {
	buffered := bufio.NewWriterSize(to, 256<<10)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level exists
	w := writer{tar.NewWriter(zipped), time.Now().UTC().Truncate(time.Second)}
	manifest, err := json.Marshal(Manifest{format, m.dump.Version, release, w.at})
	if err != nil {
		return err
	}
	if err := w.add(manifestEntry, int64(len(manifest)), bytes.NewReader(manifest)); err != nil {
		return err
	}
	for i, file := range m.files {
		info, err := file.Stat()
		if err == nil {
			err = cmp.Or(w.add(filesFolder+m.names[i], info.Size(), file), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	if err := m.writeDatabase(ctx, w); err != nil {
		return err
	}
	return cmp.Or(w.Close(), zipped.Close(), buffered.Flush())
}

func (m *moment) writeDatabase(ctx context.Context, w writer) error {
	tables, err := m.dump.Tables(ctx)
	if err != nil {
		return err
	}
	for _, table := range slices.DeleteFunc(tables, func(t string) bool { return slices.Contains(transient, t) }) {
		parts := 0
		err := m.dump.Rows(ctx, table, func(p store.Part) error {
			parts++
			return addGob(w, fmt.Sprint(rowsFolder, table, ".", parts), p)
		})
		if err != nil {
			return fmt.Errorf("the table %s: %w", table, err)
		}
	}
	jobs, err := m.dump.Jobs(ctx)
	if err != nil {
		return err
	}
	return addGob(w, jobsEntry, jobs)
}
