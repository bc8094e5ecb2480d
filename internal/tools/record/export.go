package record

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/tools/record/sheet"
)

// A File is a record as a download. All of it has been read once, and found whole.
type File struct {
	Name, MediaType string
	// Size is how many bytes Write gives, by which its receiver can tell that it broke off.
	Size  int64
	Write func(io.Writer) error
}

// A counter is a writer that only counts.
type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

// file returns a document as Markdown, or the rows that a query finds as CSV, in which nothing runs as a formula.
func (rd reader) file(ctx context.Context, kind Kind, c Content, q Query) (File, error) {
	if kind == Document {
		write := func(w io.Writer) error {
			_, err := io.WriteString(w, c.Text)
			return err
		}
		return File{Name: c.Name + ".md", MediaType: "text/markdown; charset=utf-8", Size: int64(len(c.Text)), Write: write}, nil
	}
	if kind != Table {
		return File{}, fault.Invalid("a view cannot be exported").WithHint("Export its table.")
	}
	rows, err := c.Grid.found(ctx, rd.q, q)
	if err != nil {
		return File{}, err
	}
	write := func(w io.Writer) error {
		return sheet.Write(w, c.Grid.Columns, func(yield func([]string) error) error {
			return rows(ctx, func(r Row) error { return yield(r.Cells) })
		})
	}
	var size counter
	if err := write(&size); err != nil {
		return File{}, err
	}
	return File{Name: c.Name + ".csv", MediaType: "text/csv; charset=utf-8", Size: int64(size), Write: write}, nil
}

// found returns the rows on all the pages of a query, in its order.
func (g Grid) found(ctx context.Context, db store.Querier, q Query) (source, error) {
	matches, err := g.filter(q)
	if err != nil {
		return nil, err
	}
	rows := func(ctx context.Context, yield func(Row) error) error {
		return g.source(db)(ctx, func(r Row) error {
			if !matches(r) {
				return nil
			}
			return yield(r)
		})
	}
	if q.Sort == "" {
		return rows, nil
	}
	column, err := g.column(q.Sort)
	if err != nil {
		return nil, err
	}
	return sortedBy(ctx, rows, column, g.order(column, q.Descending))
}

// sortedBy holds the rows in memory, encoded, which takes far less than a string for each cell.
func sortedBy(ctx context.Context, rows source, column int, order func(a, b string) int) (source, error) {
	type held struct {
		key string
		row []byte
	}
	var all []held
	var encoded []byte
	err := rows(ctx, func(r Row) error {
		encoded = appendRow(encoded[:0], r)
		all = append(all, held{strings.Clone(r.Cells[column]), slices.Clone(encoded)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(a, b held) int { return order(a.key, b.key) })
	return func(_ context.Context, yield func(Row) error) error {
		for _, h := range all {
			if err := decodeRows(h.row, yield); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// Export returns what an environment holds of a document, or of a table the rows on all the pages of a query.
func (rs *Records) Export(ctx context.Context, who org.Actor, id string, env policy.Environment, q Query) (File, error) {
	rd, _, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return File{}, err
	}
	env, err = environment(env)
	if err != nil {
		return File{}, err
	}
	s, err := rd.open(ctx, id, env, "")
	if err != nil {
		return File{}, err
	}
	return rd.file(ctx, s.Record.Kind, s.Content, q)
}

// Exported returns what an agent has exported for this person, until that expires.
func (rs *Records) Exported(ctx context.Context, who org.Actor, id string) (File, error) {
	e, err := on(rs.db.Read).getExport(ctx, getExportParams{text.Storable(id), who.ID, store.Now()})
	if store.Missing(err) {
		return File{}, fault.NotFound("export", id).WithHint("An export is for one person, and lasts an hour.")
	}
	if err != nil {
		return File{}, fmt.Errorf("reading the export: %w", err)
	}
	rd, r, err := rs.readerOf(ctx, who, e.RecordID)
	if err != nil {
		return File{}, err
	}
	v, err := rd.version(ctx, r, e.Number)
	if err != nil {
		return File{}, err
	}
	return rd.file(ctx, r.Kind, v.Content, Query{})
}
