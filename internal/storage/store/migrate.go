package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewer is returned for a database that a later release has written. It is left untouched.
var ErrNewer = errors.New("this data was written by a newer release of Remit: upgrade Remit to open it")

// A dialect holds what differs between the databases.
type dialect struct {
	goose      goose.Dialect
	hasVersion string // counts the tables that record the schema's version
	snapshot   sql.IsolationLevel
	forUpdate  string // ends a query that locks its rows
	jobCutoff  string // the time before which a running job is offered again
}

// firstWithReplicas is the version of the schema that has their table.
const firstWithReplicas = 12

func (db *DB) migrate(ctx context.Context, version int64) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	if !db.IsPostgres() {
		files = keyedByRowid{files}
	}
	ours, err := goose.NewProvider(db.dialect.goose, db.writes, files)
	if err != nil {
		return err
	}
	stored, err := db.storedVersion(ctx)
	if err != nil {
		return fmt.Errorf("reading the database: %w", err)
	}
	sources := ours.ListSources()
	known := sources[len(sources)-1].Version
	if stored > known {
		return fmt.Errorf("%w (its format is %d, and this release knows %d)", ErrNewer, stored, known)
	}
	if stored < version && stored >= firstWithReplicas {
		if older, err := db.Replicas(ctx); err != nil || len(older) > 0 {
			return cmp.Or(err, errors.New("this release changes the database's format, and servers of an older one are using it: stop them all first"))
		}
	}
	if _, err := ours.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	queue, err := rivermigrate.New(db.driver, &rivermigrate.Config{Logger: queueLogger()})
	if err == nil {
		_, err = queue.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("migrating the job queue: %w", err)
	}
	return nil
}

// keyedByRowid gives the migrations the one spelling by which SQLite keeps rows under their number. With any
// other it writes an index beside them at each commit. In PostgreSQL that spelling would mean 32 bits.
type keyedByRowid struct{ fs.FS }

func (files keyedByRowid) Open(name string) (fs.File, error) {
	file, err := files.FS.Open(name)
	if err != nil || name == "." {
		return file, err
	}
	source, err := io.ReadAll(file)
	return respelt{file, strings.NewReader(strings.ReplaceAll(string(source), "BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY"))}, err
}

type respelt struct {
	fs.File
	source io.Reader
}

func (f respelt) Read(into []byte) (int, error) { return f.source.Read(into) }

// storedVersion only reads, which goose's own function does not promise.
func (db *DB) storedVersion(ctx context.Context) (version int64, err error) {
	var tables int
	if err := db.reads.QueryRowContext(ctx, db.dialect.hasVersion).Scan(&tables); err != nil || tables == 0 {
		return 0, err
	}
	err = db.reads.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&version)
	return version, err
}
