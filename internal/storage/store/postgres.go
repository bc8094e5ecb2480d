package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

var postgresDialect = dialect{
	goose:      goose.DialectPostgres,
	hasVersion: `SELECT count(to_regclass('goose_db_version'))`,
	snapshot:   sql.LevelRepeatableRead,
	forUpdate:  " FOR UPDATE",
	jobCutoff:  "now() - interval '5 seconds'",
	jobPoll:    250 * time.Millisecond,
}

// outageWait is how long a request waits for a connection while the database restarts.
const outageWait = 5 * time.Second

const (
	// Of the writing connections, Write uses only writeTurns. The others are for the job queue, the locks and WriteFirst.
	writers    = 10
	writeTurns = 6
	readers    = 10
	// pulseConnections serve heartbeats and notifications alone, so that no load can make a replica look dead.
	pulseConnections = 3
)

func postgresConfig(url string) (*pgxpool.Config, error) {
	scheme, _, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, fmt.Errorf("%s:// is not supported: give a postgres:// URL or the path of an SQLite file", scheme)
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, outageWait)
	return config, nil
}

func (db *DB) openPostgres(ctx context.Context, url string) error {
	config, err := postgresConfig(url)
	if err != nil {
		return err
	}
	db.postgres = config.ConnConfig
	config.MaxConns = 1
	listener, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	db.atClose(func() error {
		listener.Close()
		return nil
	})

	// Writing connections carry the replica's id, by which the others can end them.
	writer := db.postgres.Copy()
	writer.RuntimeParams["application_name"] = db.self
	writing := marking{stdlib.GetConnector(*writer, stdlib.OptionAfterConnect(db.admit))}
	reading := marking{stdlib.GetConnector(*db.postgres)}

	// Reads have a pool of their own, so that they cannot starve transactions.
	db.writes = db.keep(sql.OpenDB(patient{writing, db}), writers)
	db.reads = db.keep(sql.OpenDB(patient{reading, db}), readers)
	db.pulse = db.keep(sql.OpenDB(reading), pulseConnections)
	db.turns = make(chan struct{}, writeTurns)
	db.dialect = postgresDialect
	db.Read = db.reads
	db.driver = riverdatabasesql.NewWithPgxListener(db.writes, listener)
	return db.pulse.PingContext(ctx)
}

// admit refuses a writing connection to a replica that has been given up.
func (db *DB) admit(ctx context.Context, conn *pgx.Conn) error {
	if !db.joined.Load() {
		return nil
	}
	var lives bool
	err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM replicas WHERE id = $1 AND seen_at > 0)`, db.self).Scan(&lives)
	if err != nil {
		_ = conn.Close(ctx) // it may have broken
		return err
	}
	if !lives {
		_ = conn.Close(ctx)
		return ErrFenced
	}
	return nil
}

// A patient connector lets a running server's work wait through a short outage.
type patient struct {
	driver.Connector
	db *DB
}

func (p patient) Connect(ctx context.Context) (driver.Conn, error) {
	if !p.db.joined.Load() {
		return p.Connector.Connect(ctx)
	}
	waiting, cancel := context.WithTimeout(ctx, outageWait)
	defer cancel()
	var conn driver.Conn
	err := p.db.retry(waiting, func() (err error) {
		conn, err = p.Connector.Connect(ctx)
		return err
	})
	return conn, err
}

// exclusively runs f while no other server migrates the database or joins it.
func (db *DB) exclusively(ctx context.Context, f func() error) error {
	if !db.IsPostgres() {
		return f()
	}
	conn, err := pgx.ConnectConfig(ctx, db.postgres)
	if err != nil {
		return fmt.Errorf("connecting to take the lock on the schema: %w", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `SET lock_timeout = '10min'; SELECT pg_advisory_lock(hashtext('remit'))`); err != nil {
		return errors.Join(errors.New("another Remit server is still starting on this database"), err)
	}
	return f()
}

// NeedsNoPassword reports whether PostgreSQL lets this role in over the network without a password or a certificate.
func (db *DB) NeedsNoPassword(ctx context.Context) bool {
	if !db.IsPostgres() || strings.HasPrefix(db.postgres.Host, "/") {
		return false
	}
	bare := db.postgres.Copy()
	bare.Password = ""
	if bare.TLSConfig != nil {
		bare.TLSConfig.Certificates = nil
	}
	conn, err := pgx.ConnectConfig(ctx, bare)
	return err == nil && conn.Close(ctx) == nil
}
