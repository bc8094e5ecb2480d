// Package store opens the database, SQLite or PostgreSQL, migrates it, and
// runs transactions and the job queue on it. It also knows which replicas live,
// and keeps the locks between them.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// A DB is an open database.
type DB struct {
	// Read is for reads outside a transaction.
	Read Querier

	reads, writes *sql.DB
	groups        *grouper      // nil where transactions run side by side
	turns         chan struct{} // at those, in the order of asking
	dialect       dialect
	driver        riverdriver.Driver[*sql.Tx]
	inserter      *river.Client[*sql.Tx]
	closers       []func() error
	reserve       string // its path, beside an SQLite file

	bells bells
	gates gates

	self           string
	life           context.Context // the server's
	joined, fenced atomic.Bool
	heard          atomic.Pointer[time.Time] // when the last heartbeat that arrived was sent
	postgres       *pgx.ConnConfig
	pulse          *sql.DB // for heartbeats and notifications
}

// Open opens the PostgreSQL database with that URL, or else the SQLite file
// with that path, and brings its schema up to date.
func Open(ctx context.Context, location string) (*DB, error) { return OpenAt(ctx, location, Schema()) }

// OpenAt is Open that goes no further than that version of the schema, for a backup's rows.
func OpenAt(ctx context.Context, location string, version int64) (_ *DB, err error) {
	db := &DB{self: NewID("replica"), life: context.Background()}
	db.bells.tell = make(chan struct{}, 1)
	db.gates.shut = map[string]chan struct{}{}
	defer func() {
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	if strings.Contains(location, "://") {
		err = db.openPostgres(ctx, location)
	} else {
		err = db.openSQLite(location)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	if err := db.exclusively(ctx, func() error { return db.migrate(ctx, version) }); err != nil {
		return nil, err
	}
	db.inserter, err = river.NewClient(db.driver, queueConfig())
	return db, err
}

// Close releases the connections.
func (db *DB) Close() error {
	var errs []error
	for _, closer := range slices.Backward(db.closers) {
		errs = append(errs, closer())
	}
	db.closers = nil
	return errors.Join(errs...)
}

// IsPostgres tells the few things that differ between the databases which one this is.
func (db *DB) IsPostgres() bool { return db.dialect != sqliteDialect }

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.reads.PingContext(ctx) }
