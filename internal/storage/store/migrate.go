package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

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
	// jobPoll is how often the queue looks for the jobs of which nothing tells it: those that have fallen due since they were added.
	jobPoll time.Duration
}

// firstWithReplicas is the version of the schema that has their table.
const firstWithReplicas = 12

// Schema returns the version of this release's schema.
func Schema() int64 {
	files, _ := migrations.ReadDir("migrations") // they are embedded
	var version int64
	_, _ = fmt.Sscanf(files[len(files)-1].Name(), "%d", &version)
	return version
}

// migrate brings Remit's tables up to that version, and the job queue's up to date.
func (db *DB) migrate(ctx context.Context, version int64) error {
	if err := db.mayMigrate(ctx, version); err != nil {
		return err
	}
	if err := db.migrateTables(ctx, version); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	if err := db.migrateQueue(ctx); err != nil {
		return fmt.Errorf("migrating the job queue: %w", err)
	}
	return nil
}

// mayMigrate refuses the data of a newer release, and a change under the feet of running servers.
func (db *DB) mayMigrate(ctx context.Context, version int64) error {
	stored, err := storedVersion(ctx, db.reads, db.dialect)
	if err != nil {
		return fmt.Errorf("reading the database: %w", err)
	}
	if known := Schema(); stored > known {
		return fmt.Errorf("%w (its format is %d, and this release knows %d)", ErrNewer, stored, known)
	}
	if stored >= version || stored < firstWithReplicas {
		return nil
	}
	older, err := db.Replicas(ctx)
	if err != nil {
		return err
	}
	if len(older) > 0 {
		return errors.New("this release changes the database's format, and servers of an older one are using it: stop them all first")
	}
	return nil
}

func (db *DB) migrateTables(ctx context.Context, version int64) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	if !db.IsPostgres() {
		files = keyedByRowid{files}
	}
	provider, err := goose.NewProvider(db.dialect.goose, db.writes, files)
	if err != nil {
		return err
	}
	_, err = provider.UpTo(ctx, version)
	return err
}

func (db *DB) migrateQueue(ctx context.Context) error {
	migrator, err := rivermigrate.New(db.driver, &rivermigrate.Config{Logger: queueLogger()})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// keyedByRowid gives the migrations the one spelling by which SQLite keeps rows under their number. With any
// other it writes an index beside them at each commit. In PostgreSQL that spelling would mean 32 bits.
type keyedByRowid struct{ fs.FS }

func (files keyedByRowid) Open(name string) (fs.File, error) {
	file, err := files.FS.Open(name)
	if err != nil {
		return nil, err
	}
	if name == "." {
		return file, nil
	}
	source, err := io.ReadAll(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return respelt{file, strings.NewReader(strings.ReplaceAll(string(source), "BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY"))}, nil
}

type respelt struct {
	fs.File
	source io.Reader
}

func (f respelt) Read(into []byte) (int, error) { return f.source.Read(into) }

// storedVersion returns the version of a database's schema, or 0. It only reads, which goose's own function does not promise.
func storedVersion(ctx context.Context, q Querier, d dialect) (int64, error) {
	var tables int
	if err := q.QueryRowContext(ctx, d.hasVersion).Scan(&tables); err != nil {
		return 0, err
	}
	if tables == 0 {
		return 0, nil
	}
	var version int64
	if err := q.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&version); err != nil {
		return 0, err
	}
	return version, nil
}
