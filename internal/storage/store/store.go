// Package store opens the database, SQLite or PostgreSQL, migrates it, and runs transactions and the job queue on it.
// It also knows which replicas live, and keeps the locks between them. It knows no table's meaning.
//
// Most callers need only tx.go: DB.Read for a read, and DB.Write for a transaction. trouble.go tells an outage
// or a full disk from other errors. replica.go, heartbeat.go, lock.go and bell.go are for several servers on one
// database, and dump.go and load.go for backups.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	dialect       dialect
	closers       []func() error // run in reverse

	driver      riverdriver.Driver[*sql.Tx]
	inserter    *river.Client[*sql.Tx]
	jobAdded    signal // wakes River
	queueWanted signal // starts River, if the queue sleeps

	bells      bells
	localLocks localLocks

	self string          // this replica's id
	life context.Context // the server's

	// Only SQLite has these.
	groups  *grouper
	reserve string // the path of the file that holds room for a full disk

	// Only PostgreSQL has these.
	postgres       *pgx.ConnConfig
	pulse          *sql.DB       // for heartbeats and notifications
	turns          chan struct{} // at the writing connections, in the order of asking
	joined, fenced atomic.Bool
	heard          atomic.Pointer[time.Time] // when the last heartbeat that arrived was sent
}

// Open opens the PostgreSQL database with that URL, or else the SQLite file
// with that path, and brings its schema up to date.
func Open(ctx context.Context, location string) (*DB, error) { return OpenAt(ctx, location, Schema()) }

// OpenAt is Open that goes no further than that version of the schema, for a backup's rows.
func OpenAt(ctx context.Context, location string, version int64) (*DB, error) {
	db := &DB{
		self:        NewID("replica"),
		life:        context.Background(),
		jobAdded:    make(signal, 1),
		queueWanted: make(signal, 1),
		bells:       bells{tell: make(signal, 1)},
		localLocks:  localLocks{held: map[string]chan struct{}{}},
	}
	if err := db.open(ctx, location, version); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) open(ctx context.Context, location string, version int64) error {
	var err error
	if isURL(location) {
		err = db.openPostgres(ctx, location)
	} else {
		err = db.openSQLite(location)
	}
	if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	if err := db.exclusively(ctx, func() error { return db.migrate(ctx, version) }); err != nil {
		return err
	}
	db.inserter, err = river.NewClient(db.driver, db.queueConfig())
	if err != nil {
		return fmt.Errorf("opening the job queue: %w", err)
	}
	return nil
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// keep has a pool hold that many connections, until Close.
func (db *DB) keep(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	db.atClose(pool.Close)
	return pool
}

// background runs f until Close, which waits for it.
func (db *DB) background(f func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var work sync.WaitGroup
	work.Go(func() { f(ctx) })
	db.atClose(func() error {
		cancel()
		work.Wait()
		return nil
	})
}

func (db *DB) atClose(f func() error) { db.closers = append(db.closers, f) }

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
