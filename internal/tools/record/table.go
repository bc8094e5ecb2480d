package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/tools/record/sheet"
)

// A RowEdit adds a row, or changes or deletes the one with that id.
type RowEdit struct {
	ID     int64
	Cells  map[string]string // by the name of the column; the others stay
	Delete bool
}

// editRows checks every edit, so that one invalid row blocks them all.
func (d desk) editRows(ctx context.Context, s state, edits []RowEdit) (c change, err error) {
	if len(edits) == 0 || len(edits) > shownRows {
		return c, fault.Invalid("one step changes 1 to %d rows", shownRows).WithHint("Import a file for more.")
	}
	if err := s.Content.Grid.checkEdits(ctx, d.q); err != nil {
		return c, err
	}
	c = s.change("Edited " + text.Count(len(edits), "row"))
	g, links := &c.after.Grid, d.links(s.Environment)
	g.Pending = slices.Clone(g.Pending)
	for i, e := range edits {
		r, err := g.edit(ctx, d, e, links)
		if f, ok := errors.AsType[*fault.Error](err); ok && !store.IsDamage(err) {
			row := "a new row"
			if e.ID != 0 {
				row = fmt.Sprint("row ", e.ID)
			}
			if len(edits) > 1 {
				row = fmt.Sprintf("entry %d of %d, %s", i+1, len(edits), row)
			}
			return c, fault.Invalid("%s: %s", row, f.Message).WithHint("No row was changed.")
		} else if err != nil {
			return c, err
		}
		if r.ID != 0 {
			g.Pending, g.Digest = append(g.Pending, r), hash(g.Digest+hash(r))
		}
	}
	if g.Rows > sheet.MaxRows {
		return c, sheet.ErrTooLong
	}
	return c, nil
}

// edit returns the row as the edit leaves it, or none if it stays the same.
func (g *Grid) edit(ctx context.Context, d desk, e RowEdit, links *links) (r Row, err error) {
	if e.ID == 0 && !e.Delete {
		g.LastID, g.Rows = g.LastID+1, g.Rows+1
		r = Row{g.LastID, make([]string, len(g.Columns))}
	} else if r, err = g.row(ctx, d.q, e.ID); err != nil || r.gone() {
		return r, cmp.Or[error](err, fault.Invalid("there is no row with the id %d", e.ID))
	}
	if e.Delete {
		g.Rows--
		return Row{ID: e.ID}, nil
	}
	changed := e.ID == 0
	for _, name := range slices.Sorted(maps.Keys(e.Cells)) {
		i, err := g.column(name)
		if err != nil {
			return r, err
		}
		if e.Cells[name] == r.Cells[i] {
			continue
		}
		value, refusal := g.Columns[i].Parse(e.Cells[name])
		if refusal != nil {
			return r, fault.Invalid("in %s, %v", quote(g.Columns[i].Name), refusal)
		}
		if ok, err := links.has(ctx, g.Columns[i], value); !ok {
			return r, cmp.Or(err, errNoTarget(g.Columns[i], value))
		}
		changed, r.Cells[i] = changed || value != r.Cells[i], value
	}
	if !changed {
		return Row{}, nil
	}
	return r, nil
}

func (g Grid) column(name string) (int, error) {
	i := sheet.Index(g.Columns, name)
	if i < 0 {
		return i, fault.Invalid("there is no column %s; the columns are %s", quote(name), text.Shorten(names(g.Columns), 1000))
	}
	return i, nil
}

// EditRows changes rows of a table's draft. If base is not 0 it is the version that the person saw,
// and a cell that someone else has changed since is a conflict.
func (rs *Records) EditRows(ctx context.Context, who org.Actor, id string, base int64, edits []RowEdit) (Record, error) {
	return rs.edit(ctx, who, id, Table, func(d desk, s state) (change, error) {
		if base != 0 && base != s.Record.Dev && len(edits) <= shownRows {
			seen, err := d.version(ctx, s.Record, base)
			if err != nil {
				return change{}, err
			}
			edits, err = d.rebase(ctx, s, seen.Content.Grid, edits)
			if err != nil {
				return change{}, err
			}
		}
		return d.editRows(ctx, s, edits)
	})
}

// rebase drops the cells that the person left as they saw them, and refuses those that both have changed.
func (d desk) rebase(ctx context.Context, s state, seen Grid, edits []RowEdit) ([]RowEdit, error) {
	edits, now := slices.Clone(edits), s.Content.Grid
	for i, e := range edits {
		if e.ID == 0 {
			continue
		}
		before, errBefore := seen.row(ctx, d.q, e.ID)
		after, errAfter := now.row(ctx, d.q, e.ID)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, err
		}
		clash := after.gone() || e.Delete && !slices.Equal(before.Cells, after.Cells)
		what := "the same cells"
		edits[i].Cells = map[string]string{}
		for name, typed := range e.Cells {
			if old, theirs := cellAt(before, sheet.Index(seen.Columns, name)), cellAt(after, sheet.Index(now.Columns, name)); typed != old {
				edits[i].Cells[name] = typed
				if !after.gone() && theirs != old && theirs != typed {
					clash = true
					what = fmt.Sprintf("%s (%s is now %s)", what, quote(name), quote(theirs))
				}
			}
		}
		if clash {
			return nil, d.conflict(ctx, s.Record, what)
		}
	}
	return edits, nil
}

func (d desk) newTable(ctx context.Context, name string, edits []ColumnEdit) (change, error) {
	c, err := d.fresh(ctx, Table, name)
	if err != nil {
		return c, err
	}
	c.rows = noRows
	c.after.Grid.Columns, err = d.cleanColumns(ctx, policy.Dev, edits)
	return c, err
}

func (g Grid) String() string {
	return fmt.Sprintf("%s in %s", text.Count(g.Rows, "row"), text.Count(len(g.Columns), "column"))
}
