package record

import (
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
func (rd reader) editRows(ctx context.Context, s state, edits []RowEdit) (change, error) {
	if len(edits) == 0 || len(edits) > shownRows {
		return change{}, fault.Invalid("one step changes 1 to %d rows", shownRows).WithHint("Import a file for more.")
	}
	if err := s.Content.Grid.checkEdits(ctx, rd.q); err != nil {
		return change{}, err
	}

	c := s.change("Edited " + text.Count(len(edits), "row"))
	g := &c.after.Grid
	g.Pending = slices.Clone(g.Pending)
	links := rd.links(s.Environment)
	for i, e := range edits {
		r, err := g.edit(ctx, rd.q, e, links)
		if err != nil {
			return change{}, namingEdit(err, edits, i)
		}
		if r.ID != 0 {
			g.Pending = append(g.Pending, r)
			g.Digest = hash(g.Digest + hash(r))
		}
	}
	if g.Rows > sheet.MaxRows {
		return change{}, sheet.ErrTooLong
	}
	return c, nil
}

// namingEdit says which of the edits a refusal is about. Any other error is returned as it is.
func namingEdit(err error, edits []RowEdit, i int) error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || store.IsDamage(err) {
		return err
	}
	row := "a new row"
	if edits[i].ID != 0 {
		row = fmt.Sprint("row ", edits[i].ID)
	}
	if len(edits) > 1 {
		row = fmt.Sprintf("entry %d of %d, %s", i+1, len(edits), row)
	}
	return fault.Invalid("%s: %s", row, refusal.Message).WithHint("No row was changed.")
}

// edit returns the row as the edit leaves it, or none if it stays the same.
func (g *Grid) edit(ctx context.Context, q store.Querier, e RowEdit, links *links) (Row, error) {
	r, err := g.rowToEdit(ctx, q, e)
	if err != nil {
		return Row{}, err
	}
	if e.Delete {
		g.Rows--
		return Row{ID: e.ID}, nil
	}

	changed := e.ID == 0
	for _, name := range slices.Sorted(maps.Keys(e.Cells)) {
		i, err := g.column(name)
		if err != nil {
			return Row{}, err
		}
		if e.Cells[name] == r.Cells[i] {
			continue
		}
		value, err := cleanCell(ctx, g.Columns[i], e.Cells[name], links)
		if err != nil {
			return Row{}, err
		}
		changed = changed || value != r.Cells[i]
		r.Cells[i] = value
	}
	if !changed {
		return Row{}, nil
	}
	return r, nil
}

// rowToEdit returns the row that an edit names, or adds an empty one.
func (g *Grid) rowToEdit(ctx context.Context, q store.Querier, e RowEdit) (Row, error) {
	if e.ID == 0 && !e.Delete {
		g.LastID++
		g.Rows++
		return Row{ID: g.LastID, Cells: make([]string, len(g.Columns))}, nil
	}
	r, err := g.row(ctx, q, e.ID)
	if err != nil {
		return Row{}, err
	}
	if r.absent() {
		return Row{}, fault.Invalid("there is no row with the id %d", e.ID)
	}
	return r, nil
}

// cleanCell returns a typed value as its column stores it.
func cleanCell(ctx context.Context, c sheet.Column, typed string, links *links) (string, error) {
	value, refusal := c.Parse(typed)
	if refusal != nil {
		return "", fault.Invalid("in %s, %v", quote(c.Name), refusal)
	}
	hasTarget, err := links.has(ctx, c, value)
	if err != nil {
		return "", err
	}
	if !hasTarget {
		return "", errNoTarget(c, value)
	}
	return value, nil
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
	return rs.edit(ctx, who, id, Table, func(rd reader, s state) (change, error) {
		if base != 0 && base != s.Record.Dev && len(edits) <= shownRows {
			seen, err := rd.version(ctx, s.Record, base)
			if err != nil {
				return change{}, err
			}
			edits, err = rd.rebase(ctx, s, seen.Content.Grid, edits)
			if err != nil {
				return change{}, err
			}
		}
		return rd.editRows(ctx, s, edits)
	})
}

// rebase drops the cells that the person left as they saw them, and refuses those that both have changed.
func (rd reader) rebase(ctx context.Context, s state, seen Grid, edits []RowEdit) ([]RowEdit, error) {
	edits = slices.Clone(edits)
	now := s.Content.Grid
	for i, e := range edits {
		if e.ID == 0 {
			continue
		}
		before, after, err := rowInBoth(ctx, rd.q, seen, now, e.ID)
		if err != nil {
			return nil, err
		}
		deletesChanged := e.Delete && !slices.Equal(before.Cells, after.Cells)
		clash := after.absent() || deletesChanged
		what := "the same cells"
		edits[i].Cells = map[string]string{}
		for name, typed := range e.Cells {
			old := cellAt(before, sheet.Index(seen.Columns, name))
			if typed == old {
				continue
			}
			edits[i].Cells[name] = typed
			theirs := cellAt(after, sheet.Index(now.Columns, name))
			if !after.absent() && theirs != old && theirs != typed {
				clash = true
				what = fmt.Sprintf("%s (%s is now %s)", what, quote(name), quote(theirs))
			}
		}
		if clash {
			return nil, rd.conflict(ctx, s.Record, what)
		}
	}
	return edits, nil
}

func (rd reader) newTable(ctx context.Context, name string, edits []ColumnEdit) (change, error) {
	c, err := rd.fresh(ctx, Table, name)
	if err != nil {
		return change{}, err
	}
	columns, err := rd.cleanColumns(ctx, policy.Dev, edits)
	if err != nil {
		return change{}, err
	}
	c.after.Grid.Columns = columns
	c.rows = noRows
	return c, nil
}

func (g Grid) String() string {
	return fmt.Sprintf("%s in %s", text.Count(g.Rows, "row"), text.Count(len(g.Columns), "column"))
}
