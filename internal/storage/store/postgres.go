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
}

// outageWait is how long a request waits for a connection while the database restarts.
const outageWait = 5 * time.Second

// Of the writing connections, Write uses only some. The others are for the job queue, the locks and WriteFirst.
const writers, writeTurns = 10, 6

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
	db.closers = append(db.closers, func() error { listener.Close(); return nil })
	pool := func(size int, c driver.Connector) *sql.DB {
		pool := sql.OpenDB(c)
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		db.closers = append(db.closers, pool.Close)
		return pool
	}
	// Writing connections carry the replica's id, by which the others can end them.
	writer := db.postgres.Copy()
	writer.RuntimeParams["application_name"] = db.self
	// Reads have a pool of their own, so that they cannot starve transactions, and neither can starve the heartbeat.
	db.writes = pool(writers, patient{marking{stdlib.GetConnector(*writer, stdlib.OptionAfterConnect(db.admit))}, db})
	db.turns = make(chan struct{}, writeTurns)
	db.reads = pool(10, patient{marking{stdlib.GetConnector(*db.postgres)}, db})
	db.pulse = pool(3, marking{stdlib.GetConnector(*db.postgres)})
	db.dialect, db.Read, db.driver = postgresDialect, db.reads, riverdatabasesql.NewWithPgxListener(db.writes, listener)
	return db.pulse.PingContext(ctx)
}

// admit refuses a writing connection to a replica that has been given up.
func (db *DB) admit(ctx context.Context, conn *pgx.Conn) error {
	if !db.joined.Load() {
		return nil
	}
	var lives bool
	err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM replicas WHERE id = $1 AND seen_at > 0)`, db.self).Scan(&lives)
	if err == nil && !lives {
		err = ErrFenced
	}
	if err != nil {
		_ = conn.Close(ctx) // it may have broken
	}
	return err
}

// A patient connector lets a running server's work wait through a short outage.
type patient struct {
	driver.Connector
	db *DB
}

func (p patient) Connect(ctx context.Context) (conn driver.Conn, err error) {
	if !p.db.joined.Load() {
		return p.Connector.Connect(ctx)
	}
	waiting, cancel := context.WithTimeout(ctx, outageWait)
	defer cancel()
	err = p.db.persist(waiting, func() (err error) { conn, err = p.Connector.Connect(ctx); return err })
	return conn, err
}

// exclusively runs f while no other server migrates the database or joins it.
func (db *DB) exclusively(ctx context.Context, f func() error) error {
	if !db.IsPostgres() {
		return f()
	}
	conn, err := pgx.ConnectConfig(ctx, db.postgres)
	if err != nil {
		return err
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
