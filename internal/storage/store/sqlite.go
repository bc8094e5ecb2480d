package store

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

var sqliteDialect = dialect{
	goose:      goose.DialectSQLite3,
	hasVersion: `SELECT count(*) FROM sqlite_master WHERE name = 'goose_db_version'`,
	jobCutoff:  "datetime('now', 'subsec', '-5 seconds')",
}

// openSQLite opens one writing connection, which the queue shares, and a pool for reads.
func (db *DB) openSQLite(path string) error {
	db.reserve = path + reserveEnding
	// SQLite would make the file readable by everyone.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	_, _ = sqlite.Fdatasync(true) // as durable as fsync, which stays where there is no such call
	open := func(options string, connections int) *sql.DB {
		name := url.URL{Path: filepath.ToSlash(path)}
		pool := sql.OpenDB(sqliteFile("file:" + name.EscapedPath() + "?_pragma=busy_timeout(10000)&" + options))
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		db.closers = append(db.closers, pool.Close)
		return pool
	}
	// Savepoints keep their journal in memory.
	db.writes = open("_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=temp_store(MEMORY)", 1)
	db.reads = open("_pragma=query_only(1)", 4)
	db.dialect, db.driver, db.Read, db.groups = sqliteDialect, riversqlite.New(db.writes), quickReads{db.reads}, newGrouper(db.writes)
	return nil
}
