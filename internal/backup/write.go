package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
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

	"remit/internal/storage/store"
)

// The data folder's parts that a backup holds.
const (
	keyFile         = "key"
	snapshotsFolder = "snapshots"
)

// transient are the tables that describe running servers, and so mean nothing later.
var transient = []string{"replicas", "claims", "requests", "jobs", "workspace_memories"}

// Write saves the installation as it is now, while its servers go on working. The file appears only when it is whole,
// and takes the place of nothing but an older backup of this installation. Damaged data is an error, and takes no
// good backup's place.
func (in Installation) Write(ctx context.Context, path, release string) error {
	if err := in.CheckStart(ctx); err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	m, err := in.freeze(ctx)
	if errors.Is(err, ErrUnused) || errors.Is(err, errNoKey) {
		return fmt.Errorf("there is nothing to back up: %w; set REMIT_HOME to the server's data folder", err)
	}
	if err != nil {
		return err
	}
	defer m.close()
	origin, err := m.origin(ctx)
	if err != nil {
		return err
	}
	damage, err := m.examine(ctx)
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Second)
	manifest := Manifest{Format: format, Schema: m.dump.Version, Release: release, TakenAt: now, Origin: origin}
	if len(damage) > 0 {
		return m.salvage(ctx, path, manifest, damage)
	}
	return m.save(ctx, path, manifest)
}

func (m *moment) save(ctx context.Context, path string, manifest Manifest) error {
	if err := mayReplace(ctx, path, manifest.Origin); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if refused, ok := errors.AsType[*fs.PathError](err); ok {
		err = refused.Err // without the temporary name
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	if err := errors.Join(m.write(ctx, file, manifest), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err := mayReplace(ctx, path, manifest.Origin); err != nil { // writing may have taken long
		return err
	}
	return rename(file.Name(), path)
}

// rename makes the new name durable, on the systems that let it.
func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(to)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

func (m *moment) write(ctx context.Context, to io.Writer, about Manifest) error {
	buffered := bufio.NewWriterSize(to, 256<<10)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level exists
	w := writer{tar.NewWriter(zipped), about.TakenAt}
	manifest, err := json.Marshal(about)
	if err != nil {
		return fmt.Errorf("encoding the manifest: %w", err)
	}
	if err := w.add(manifestEntry, int64(len(manifest)), bytes.NewReader(manifest)); err != nil {
		return err
	}
	for i, file := range m.files {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if err := w.add(filesFolder+m.names[i], info.Size(), file); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := m.writeDatabase(ctx, w); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	if err := zipped.Close(); err != nil {
		return err
	}
	return buffered.Flush()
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
