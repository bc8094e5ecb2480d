package record

import (
	"context"
	"slices"

	"remit/internal/tools/record/sheet"
)

// A converter puts a table's rows into new columns. A value that its new type refuses is left out.
type converter struct {
	columns []sheet.Column
	mapping mapping
	links   *links
	retyped []bool
	ways    map[int]int // for a column that becomes numbers or dates: which of the spellings it is read in
	cells   []string    // is reused for each row
}

func (rd reader) newConverter(ctx context.Context, s state, columns []sheet.Column, m mapping) (*converter, error) {
	old := s.Content.Grid
	cv := &converter{
		columns: columns,
		mapping: m,
		links:   rd.links(s.Environment),
		retyped: make([]bool, len(columns)),
		ways:    map[int]int{},
		cells:   make([]string, len(columns)),
	}
	for i, c := range columns {
		if m[i] < 0 {
			continue
		}
		was := old.Columns[m[i]]
		cv.retyped[i] = was.Type != c.Type || was.Table != c.Table || !slices.Equal(was.Choices, c.Choices)
		if cv.retyped[i] && (c.Type == sheet.Number || c.Type == sheet.Date) {
			way, err := wayOf(ctx, old.source(rd.q), m[i], c)
			if err != nil {
				return nil, err
			}
			cv.ways[i] = way
		}
	}
	return cv, nil
}

// row returns a row in the new columns. Its cells are only lent.
func (cv *converter) row(ctx context.Context, r Row) (Row, error) {
	for i := range cv.columns {
		value, err := cv.cell(ctx, i, cellAt(r, cv.mapping[i]))
		if err != nil {
			return Row{}, err
		}
		cv.cells[i] = value
	}
	return Row{ID: r.ID, Cells: cv.cells}, nil
}

func (cv *converter) cell(ctx context.Context, column int, old string) (string, error) {
	c := cv.columns[column]
	if way, ok := cv.ways[column]; ok {
		return spellings(c, old)[way], nil
	}
	if !cv.retyped[column] {
		return old, nil
	}
	value, _ := c.Parse(old) // one that is refused is empty
	hasTarget, err := cv.links.has(ctx, c, value)
	if err != nil {
		return "", err
	}
	if !hasTarget {
		return "", nil
	}
	return value, nil
}

// all returns the converted rows of a source.
func (cv *converter) all(rows source) source {
	return func(ctx context.Context, yield func(Row) error) error {
		return rows(ctx, func(before Row) error {
			after, err := cv.row(ctx, before)
			if err != nil {
				return err
			}
			return yield(after)
		})
	}
}

// rehearse converts every row and stores nothing. It adds to the plan a sample of the rows that change and the
// values that would be lost, and returns how many rows change.
func (cv *converter) rehearse(ctx context.Context, old Grid, rows source, plan *Difference) (int, error) {
	t := tally{diff: plan, old: old.Columns, now: cv.columns, mapping: cv.mapping}
	lost := newLosses(len(old.Columns))
	err := rows(ctx, func(before Row) error {
		after, err := cv.row(ctx, before)
		if err != nil {
			return err
		}
		for i, cell := range before.Cells {
			if to := slices.Index(cv.mapping, i); to < 0 || after.Cells[to] == "" {
				lost.add(i, cell)
			}
		}
		if cv.mapping.same(before, after) {
			return nil
		}
		t.changed++
		if t.changed <= sampleRows {
			t.spell(before.clone(), after.clone())
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	t.close()
	lost.warn(plan, old)
	return t.changed, nil
}
