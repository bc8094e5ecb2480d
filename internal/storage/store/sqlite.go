package store

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

var sqliteDialect = dialect{
	goose:      goose.DialectSQLite3,
	hasVersion: `SELECT count(*) FROM sqlite_master WHERE name = 'goose_db_version'`,
	jobCutoff:  "datetime('now', 'subsec', '-5 seconds')",
	jobPoll:    2 * time.Second,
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

	// Savepoints keep their journal in memory.
	const durable = "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=temp_store(MEMORY)"
	db.writes = db.keep(openSQLitePool(path, durable), 1)
	db.reads = db.keep(openSQLitePool(path, "_pragma=query_only(1)"), 4)
	db.dialect = sqliteDialect
	db.driver = localDriver{riversqlite.New(db.writes), db.jobAdded}
	db.Read = quickReads{db.reads}
	db.groups = newGrouper(db.writes)
	return nil
}

func openSQLitePool(path, options string) *sql.DB {
	name := url.URL{Path: filepath.ToSlash(path)}
	return sql.OpenDB(sqliteFile("file:" + name.EscapedPath() + "?_pragma=busy_timeout(10000)&" + options))
}
