package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Clear deletes every row, so that a Dump's can take their place. Even a new database has a few.
func (t *Tx) Clear(ctx context.Context) error {
	names, err := tables(ctx, t, t.db.IsPostgres())
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(names) {
		if _, err := t.ExecContext(ctx, `DELETE FROM `+quoted(name)); err != nil {
			return fmt.Errorf("emptying the table %s: %w", name, err)
		}
	}
	return nil
}

// Load adds a part's rows to its table.
func (t *Tx) Load(ctx context.Context, p Part) error {
	kinds, err := t.columnKinds(ctx, p)
	if err != nil {
		return fmt.Errorf("the table %s does not fit: %w", p.Table, err)
	}
	together := 1
	if t.db.IsPostgres() { // where each statement is a round trip
		together = 200
	}
	insert := "-- name: load\nINSERT INTO " + quoted(p.Table) + " (" + quoted(p.Columns...) + ") VALUES "
	for rows := range slices.Chunk(p.Rows, together) {
		var tuples []string
		var values []any
		for _, row := range rows {
			if len(row) != len(kinds) {
				return fmt.Errorf("a row of %s has %d of %d columns", p.Table, len(row), len(kinds))
			}
			places := make([]string, len(row))
			for i, cell := range row {
				values = append(values, cell.as(kinds[i]))
				places[i] = fmt.Sprint("$", len(values))
			}
			tuples = append(tuples, "("+strings.Join(places, ",")+")")
		}
		if _, err := t.ExecContext(ctx, insert+strings.Join(tuples, ","), values...); err != nil {
			return fmt.Errorf("filling the table %s: %w", p.Table, err)
		}
	}
	return ctx.Err()
}

func quoted(names ...string) string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return strings.Join(names, ",")
}

// columnKinds returns the database's names for the types of a part's columns.
func (t *Tx) columnKinds(ctx context.Context, p Part) ([]string, error) {
	rows, err := t.QueryContext(ctx, "SELECT "+quoted(p.Columns...)+" FROM "+quoted(p.Table)+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	var kinds []string
	for _, c := range types {
		kinds = append(kinds, c.DatabaseTypeName())
	}
	return kinds, rows.Err()
}

// as returns the value for a column of that type.
func (c Cell) as(kind string) any {
	switch {
	case c.Null:
		return nil
	case kind == "TEXT":
		return string(c.Bytes)
	case kind == "BYTEA":
		return append([]byte{}, c.Bytes...)
	case strings.HasPrefix(kind, "BOOL"):
		return c.Number != 0
	}
	return c.Number
}

// LoadJob enqueues a job of another database.
func (t *Tx) LoadJob(ctx context.Context, job PendingJob) error {
	return t.Enqueue(ctx, loadedJob{job.Kind, job.Args}, job.At)
}

type loadedJob struct {
	kind string
	args []byte
}

func (j loadedJob) Kind() string                 { return j.kind }
func (j loadedJob) MarshalJSON() ([]byte, error) { return j.args, nil }
