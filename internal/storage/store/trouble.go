package store

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"remit/internal/lib/fault"
	"remit/internal/lib/pause"
)

const retryEvery = 250 * time.Millisecond

// IsOutage reports whether an error is one of PostgreSQL that may be gone at the next try: it cannot
// be reached, is restarting, or has chosen this transaction to end a deadlock. A commit may still have happened.
func IsOutage(err error) bool {
	_, marked := errors.AsType[outage](err)
	return marked || errors.Is(err, ErrFenced)
}

// Full reports whether an error comes from a disk without room, the database's or any other.
func Full(err error) bool {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code == "53100"
	}
	if answer, ok := errors.AsType[*sqlite.Error](err); ok {
		// Past a quota, SQLite reports only that it could not write.
		return slices.Contains([]int{sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}, answer.Code())
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// Explain returns what people are told of a full disk, of damage or of an outage. For any other error it is nil.
func Explain(err error) *fault.Error {
	switch {
	case Full(err):
		return fault.New(http.StatusInsufficientStorage, "disk_full", "the disk that holds Remit's data is full, or takes no writes").
			WithHint("Make room on it, and try again. What was saved before is whole.")
	case IsDamage(err):
		return Damaged("a part of Remit's database is damaged, and cannot be read")
	case IsOutage(err):
		const unavailable = "the database is unavailable just now, so this may or may not have been done"
		return fault.New(http.StatusServiceUnavailable, "unavailable", unavailable).
			WithHint("Look again in a moment. If it lasts, check that the database is running.")
	}
	return nil
}

// WriteUntilDone is Write for what has happened and must be recorded. It tries again while the database is away
// or its disk is full, until ctx or the server ends. So f may run again, also after it was committed.
func (db *DB) WriteUntilDone(ctx context.Context, f func(*Tx) error) error {
	return db.retry(ctx, func() error { return db.Write(ctx, f) })
}

// retry calls try until its error is none that may pass, or until ctx or the server ends. It returns the last error.
func (db *DB) retry(ctx context.Context, try func() error) error {
	for {
		err := try()
		mayPass := Full(err) || IsOutage(err) && !errors.Is(err, ErrFenced)
		if !mayPass || db.life.Err() != nil {
			return err
		}
		if !pause.For(ctx, retryEvery) {
			return err
		}
	}
}
