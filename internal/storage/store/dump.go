package store

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
)

// A Part is some rows of one table, in a form that both databases take. Backups hold it.
type Part struct {
	Table   string
	Columns []string
	Rows    [][]Cell
}

// A Cell is a column's value. Text keeps its exact bytes, and a boolean is 0 or 1.
type Cell struct {
	Null   bool
	Number int64
	Bytes  []byte
}

// A PendingJob is one that the queue has not finished.
type PendingJob struct {
	Kind string
	Args []byte // JSON
	At   time.Time
}

// partSize bounds a part's memory, give or take a row.
const partSize = 2 << 20

// A Dump reads a database as it was at one moment. It changes nothing, migrates
// nothing and takes no lock, so servers may be working on the database meanwhile.
type Dump struct {
	Version int64 // of its schema; 0 for a database that Remit has not used

	pool     *sql.DB
	tx       *sql.Tx
	postgres bool
}

// OpenDump starts reading a database. Close it afterwards.
func OpenDump(ctx context.Context, location string) (_ *Dump, err error) {
	d, dialect := &Dump{postgres: strings.Contains(location, "://")}, sqliteDialect
	if d.postgres {
		config, err := postgresConfig(location)
		if err != nil {
			return nil, fmt.Errorf("opening the database: %w", err)
		}
		d.pool, dialect = stdlib.OpenDB(*config.ConnConfig), postgresDialect
	} else {
		found, err := hasPages(location)
		if err != nil || !found {
			return d, err
		}
		name := url.URL{Path: filepath.ToSlash(location)}
		d.pool = sql.OpenDB(sqliteFile("file:" + name.EscapedPath() + "?mode=rw&_pragma=busy_timeout(10000)&_pragma=query_only(1)"))
	}
	// The first read fixes the moment.
	var tables int
	d.tx, err = d.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: dialect.snapshot})
	if err == nil {
		err = d.tx.QueryRowContext(ctx, dialect.hasVersion).Scan(&tables)
	}
	if err == nil && tables > 0 {
		err = d.tx.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&d.Version)
	}
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	return d, nil
}

// Read is for queries of that moment, on a database that Remit has used.
func (d *Dump) Read() Querier { return d.tx }

// Close ends the reading.
func (d *Dump) Close() {
	if d.tx != nil {
		_ = d.tx.Rollback() // nothing was written
	}
	if d.pool != nil {
		_ = d.pool.Close()
	}
}

var makesTable = regexp.MustCompile(`(?:CREATE TABLE|RENAME TO) (\w+)`)

// Schema returns the version of this release's schema.
func Schema() int64 {
	files, _ := migrations.ReadDir("migrations") // they are embedded
	var version int64
	_, _ = fmt.Sscanf(files[len(files)-1].Name(), "%d", &version)
	return version
}

// Tables returns those that the migrations made, each after the ones that it refers to.
func (d *Dump) Tables(ctx context.Context) ([]string, error) { return tables(ctx, d.tx, d.postgres) }

func tables(ctx context.Context, q Querier, postgres bool) (sorted []string, err error) {
	ours := map[string]bool{}
	files, _ := fs.Glob(migrations, "migrations/*") // they are embedded
	for _, name := range files {
		statements, _ := migrations.ReadFile(name)
		for _, match := range makesTable.FindAllSubmatch(statements, -1) {
			ours[string(match[1])] = true
		}
	}
	query := `SELECT t.name, coalesce(k."table", '') FROM sqlite_master t LEFT JOIN pragma_foreign_key_list(t.name) k WHERE t.type = 'table' ORDER BY 1, 2`
	if postgres {
		query = `SELECT t.relname, coalesce(p.relname, '') FROM pg_class t
			LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'f' LEFT JOIN pg_class p ON p.oid = k.confrelid
			WHERE t.relkind = 'r' AND pg_table_is_visible(t.oid) ORDER BY 1, 2`
	}
	var names []string
	parents := map[string][]string{}
	err = each(ctx, q, query, func(rows *sql.Rows) error {
		var name, parent string
		err := rows.Scan(&name, &parent)
		names = append(names, name)
		parents[name] = append(parents[name], parent)
		return err
	})
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if ours[name] {
				delete(ours, name)
				visit(parents[name])
				sorted = append(sorted, name)
			}
		}
	}
	visit(names)
	return sorted, err
}

func each(ctx context.Context, q Querier, query string, scan func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Empty reports whether one of the migrations' tables has no row.
func (d *Dump) Empty(ctx context.Context, table string) (empty bool, err error) {
	err = d.tx.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM "`+table+`")`).Scan(&empty)
	return empty, err
}

// Rows hands over one of the Tables, in parts.
func (d *Dump) Rows(ctx context.Context, table string, take func(Part) error) error {
	part, size := Part{Table: table}, 0
	err := each(ctx, d.tx, `SELECT * FROM "`+table+`"`, func(rows *sql.Rows) (err error) {
		if part.Columns == nil {
			part.Columns, err = rows.Columns()
			if err != nil {
				return err
			}
		}
		row := make([]Cell, len(part.Columns))
		into := make([]any, len(part.Columns))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for _, cell := range row {
			size += 40 + len(cell.Bytes)
		}
		part.Rows = append(part.Rows, row)
		if size >= partSize {
			err = take(part)
			part.Rows, size = nil, 0
		}
		return err
	})
	if err == nil && len(part.Rows) > 0 {
		err = take(part)
	}
	return err
}

// Scan implements sql.Scanner.
func (c *Cell) Scan(column any) error {
	switch v := column.(type) {
	case nil:
		c.Null = true
	case int64:
		c.Number = v
	case bool:
		if v {
			c.Number = 1
		}
	case string:
		c.Bytes = []byte(v)
	case []byte:
		c.Bytes = slices.Clone(v)
	default:
		return fmt.Errorf("a backup cannot hold a %T", column)
	}
	return nil
}

// Jobs returns the pending jobs. The queue's own tables differ between the databases, so they are not among the Tables.
func (d *Dump) Jobs(ctx context.Context) (jobs []PendingJob, err error) {
	args := "json(args)"
	if d.postgres {
		args = "args::text"
	}
	err = each(ctx, d.tx, `SELECT kind, `+args+`, scheduled_at FROM river_job WHERE finalized_at IS NULL ORDER BY id`, func(rows *sql.Rows) error {
		var job PendingJob
		err := rows.Scan(&job.Kind, &job.Args, &job.At)
		jobs = append(jobs, job)
		return err
	})
	return jobs, err
}
