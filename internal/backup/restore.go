package backup

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/storage/store"
	"remit/internal/tools/knowledge"
)

// The reasons for which an installation takes no backup.
var (
	ErrHasData         = errors.New("the data folder holds data already")
	ErrDatabaseHasData = errors.New("that database holds Remit's data already; restore into a new, empty one")
)

// Check says whether the backup could be restored here. An installation that gives ErrHasData can still be replaced.
func (in Installation) Check(ctx context.Context, f *File) error {
	if in.Database != "" {
		if err := in.mustBeEmpty(ctx, f); err != nil {
			return err
		}
	}
	if len(in.present()) > 0 {
		return ErrHasData
	}
	return nil
}

// mustBeEmpty refuses a database of the installation's own that holds Remit's data.
func (in Installation) mustBeEmpty(ctx context.Context, f *File) error {
	dump, err := store.OpenDump(ctx, in.Database)
	if store.IsDamage(err) {
		return fmt.Errorf("that database is damaged (%w); move it away, with its -wal file, or restore into a new one", err)
	}
	if err != nil {
		return err
	}
	defer dump.Close()
	if dump.Version == 0 {
		return nil
	}
	if dump.Version != f.Schema {
		return ErrDatabaseHasData
	}
	empty, err := dump.Empty(ctx, "people") // as a restore that failed has left it
	if err != nil {
		return err
	}
	if !empty {
		return ErrDatabaseHasData
	}
	return nil
}

// installationFile names the database that the folder belongs to. It goes aside with that one, which could not start without it.
const installationFile = "installation"

// present lists what a restore would take the place of.
func (in Installation) present() []string {
	database := filepath.Base(in.Home.Database())
	names := []string{database, database + "-wal", database + "-shm", snapshotsFolder, keyFile, installationFile}
	return slices.DeleteFunc(names, func(name string) bool {
		path := filepath.Join(in.Home.Dir, name)
		_, err := os.Lstat(path)
		isTarget := in.Database != "" && strings.HasPrefix(path, in.Database)
		return err != nil || isTarget
	})
}

// Restore makes the installation what the backup holds. It deletes nothing: with replace, what the
// data folder held goes to a folder in it, which it returns. No server may be running.
func (in Installation) Restore(ctx context.Context, f *File, replace bool) (aside string, err error) {
	hold, err := in.Home.Hold(ctx)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, hold.Release()) }()
	err = in.Check(ctx, f)
	if replaces := replace && errors.Is(err, ErrHasData); err != nil && !replaces {
		return "", err
	}
	stage, err := os.MkdirTemp(in.Home.Dir, "restoring-")
	if err != nil {
		return "", fmt.Errorf("making a folder to restore into: %w", err)
	}
	defer os.RemoveAll(stage)
	database := filepath.Base(in.Home.Database())
	id, err := f.unpack(ctx, stage, cmp.Or(in.Database, filepath.Join(stage, database)))
	if err != nil {
		return "", fmt.Errorf("nothing was restored: %w", err)
	}
	if old := in.present(); len(old) > 0 {
		aside, err = os.MkdirTemp(in.Home.Dir, time.Now().Format("replaced-2006-01-02-"))
		if err != nil {
			return "", fmt.Errorf("making a folder for the earlier data: %w", err)
		}
		if err := move(old, in.Home.Dir, aside); err != nil {
			return aside, err
		}
	}
	// The database comes last, so that no server finds it without the rest.
	if err := move([]string{keyFile, snapshotsFolder, database}, stage, in.Home.Dir); err != nil {
		return aside, err
	}
	if err := in.Home.BelongTo(id); err != nil {
		return aside, err
	}
	return aside, hold.Expect(in.Database != "")
}

func move(names []string, from, to string) error {
	for _, name := range names {
		if err := rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// unpack fills a folder and a database, the latter in one transaction, and returns the installation's id.
// The schema is the backup's own, which the next start migrates.
func (f *File) unpack(ctx context.Context, dir, location string) (id string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	db, err := store.OpenAt(ctx, location, f.Schema)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := knowledge.Open(ctx, db); err != nil { // its index fills as the passages come
		return "", err
	}
	err = db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Clear(ctx); err != nil {
			return err
		}
		return f.read(ctx, func(name string, content io.Reader) error {
			if name, ok := strings.CutPrefix(name, filesFolder); ok {
				return unpackFile(root, name, content)
			}
			if name == jobsEntry {
				return loadJobs(ctx, tx, content)
			}
			var part store.Part
			if err := gob.NewDecoder(content).Decode(&part); err != nil {
				return fmt.Errorf("%w (%w)", ErrDamaged, err)
			}
			return tx.Load(ctx, part)
		})
	})
	if err != nil {
		return "", err
	}
	return idOf(ctx, db.Read)
}

func unpackFile(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return fmt.Errorf("unpacking %s: %w", name, err)
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Close()
}

func loadJobs(ctx context.Context, tx *store.Tx, content io.Reader) error {
	var jobs []store.PendingJob
	if err := gob.NewDecoder(content).Decode(&jobs); err != nil {
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	for _, job := range jobs {
		if err := tx.LoadJob(ctx, job); err != nil {
			return err
		}
	}
	return nil
}
