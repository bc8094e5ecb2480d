package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"remit/internal/lib/disk"
)

// The reserve is a file beside SQLite's that only takes room. Once something else has filled the
// disk, deleting it lets a person stop the turn that did so, and lets the server start.
const (
	reserveEnding = ".reserve"
	reserveSize   = 2 << 20
)

// KeepReserve makes the reserve, unless it is there or the disk is short of room.
func (db *DB) KeepReserve() error {
	if db.reserve == "" {
		return nil
	}
	_, err := os.Stat(db.reserve)
	if err == nil {
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("looking for the reserve: %w", err)
	}
	spare, err := disk.Spare(filepath.Dir(db.reserve))
	if err != nil {
		return err
	}
	if spare < reserveSize {
		return nil
	}
	file, err := os.OpenFile(db.reserve, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("making the reserve: %w", err)
	}
	_, err = io.CopyN(file, rand.Reader, reserveSize) // zeros would take no room where files are compressed
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(fmt.Errorf("filling the reserve: %w", err), os.Remove(db.reserve))
	}
	return nil
}

// FreeReserve deletes the reserve of the SQLite file at that location, if its disk is short of room.
func FreeReserve(location string) {
	if spare, err := disk.Spare(filepath.Dir(location)); err == nil && spare == 0 {
		_ = os.Remove(location + reserveEnding) // there may be none
	}
}

// WriteUrgently is Write for what must work on a full disk too.
func (db *DB) WriteUrgently(ctx context.Context, f func(*Tx) error) error {
	err := db.Write(ctx, f)
	if !Full(err) || db.reserve == "" {
		return err
	}
	if os.Remove(db.reserve) != nil { // it has been spent already
		return err
	}
	return db.Write(ctx, f)
}
