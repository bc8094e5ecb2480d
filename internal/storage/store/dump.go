package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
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
func OpenDump(ctx context.Context, location string) (*Dump, error) {
	d := &Dump{postgres: isURL(location)}
	dialect := sqliteDialect
	if d.postgres {
		config, err := postgresConfig(location)
		if err != nil {
			return nil, fmt.Errorf("opening the database: %w", err)
		}
		d.pool, dialect = stdlib.OpenDB(*config.ConnConfig), postgresDialect
	} else {
		found, err := hasPages(location)
		if err != nil {
			return nil, err
		}
		if !found {
			return d, nil
		}
		d.pool = openSQLitePool(location, "mode=rw&_pragma=query_only(1)")
	}
	if err := d.begin(ctx, dialect); err != nil {
		d.Close()
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	return d, nil
}

// begin starts the transaction. Its first read, that of the version, fixes the moment.
func (d *Dump) begin(ctx context.Context, dialect dialect) error {
	tx, err := d.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: dialect.snapshot})
	if err != nil {
		return err
	}
	d.tx = tx
	d.Version, err = storedVersion(ctx, tx, dialect)
	return err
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

// Tables returns those that the migrations made, each after the ones that it refers to.
func (d *Dump) Tables(ctx context.Context) ([]string, error) { return tables(ctx, d.tx, d.postgres) }

// Empty reports whether one of the migrations' tables has no row.
func (d *Dump) Empty(ctx context.Context, table string) (bool, error) {
	var empty bool
	if err := d.tx.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM `+quoted(table)+`)`).Scan(&empty); err != nil {
		return false, fmt.Errorf("reading the table %s: %w", table, err)
	}
	return empty, nil
}

// Rows hands over one of the Tables, in parts.
func (d *Dump) Rows(ctx context.Context, table string, take func(Part) error) error {
	part := Part{Table: table}
	size := 0
	err := each(ctx, d.tx, `SELECT * FROM `+quoted(table), func(rows *sql.Rows) error {
		if part.Columns == nil {
			columns, err := rows.Columns()
			if err != nil {
				return err
			}
			part.Columns = columns
		}
		row, err := scanCells(rows, len(part.Columns))
		if err != nil {
			return err
		}
		part.Rows = append(part.Rows, row)
		for _, cell := range row {
			size += cellSize + len(cell.Bytes)
		}
		if size < partSize {
			return nil
		}
		full := part
		part.Rows, size = nil, 0
		return take(full)
	})
	if err != nil {
		return err
	}
	if len(part.Rows) == 0 {
		return nil
	}
	return take(part)
}

// cellSize is the memory of a Cell without its bytes.
const cellSize = 40

func scanCells(rows *sql.Rows, columns int) ([]Cell, error) {
	row := make([]Cell, columns)
	into := make([]any, columns)
	for i := range row {
		into[i] = &row[i]
	}
	if err := rows.Scan(into...); err != nil {
		return nil, err
	}
	return row, nil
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
func (d *Dump) Jobs(ctx context.Context) ([]PendingJob, error) {
	args := "json(args)"
	if d.postgres {
		args = "args::text"
	}
	query := `SELECT kind, ` + args + `, scheduled_at FROM river_job WHERE finalized_at IS NULL ORDER BY id`
	var jobs []PendingJob
	err := each(ctx, d.tx, query, func(rows *sql.Rows) error {
		var job PendingJob
		if err := rows.Scan(&job.Kind, &job.Args, &job.At); err != nil {
			return err
		}
		jobs = append(jobs, job)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the pending jobs: %w", err)
	}
	return jobs, nil
}
