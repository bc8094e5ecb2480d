package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"remit/internal/decide/policy"
	"remit/internal/tools/record/sheet"
	"remit/internal/work/tool"
)

// shownRows is how many changed rows a difference spells out. One call edits no more.
const shownRows = 200

// glanceRows is up to how many rows a glance compares two tables that share no storage.
const glanceRows = 5000

// A Difference shows what a change does to one record.
type Difference = tool.Change

func (d desk) show(ctx context.Context, c change, together []change) (Difference, error) {
	if c.plan != nil {
		return *c.plan, nil
	}
	diff, err := d.difference(ctx, c.state, c.after, false)
	if err != nil {
		return diff, err
	}
	err = d.warnOfBreakage(ctx, &diff, c, together...)
	return diff, err
}

// outline compares all but a table's columns and rows.
func (d desk) outline(ctx context.Context, from state, after Content) (Difference, error) {
	before, diff := from.Content, from.heading(after)
	if !before.Absent() {
		field(&diff, "Name", "", before.Name, after.Name)
	}
	field(&diff, "Language", "", before.Language, after.Language)
	diff.Fields = append(diff.Fields, passages(before.Text, after.Text)...)
	err := d.viewFields(ctx, &diff, before.View, after.View)
	return diff, err
}

// difference compares field by field. At a glance it only counts the rows of large tables.
func (d desk) difference(ctx context.Context, from state, after Content, glance bool) (Difference, error) {
	before := from.Content
	if diff := from.heading(after); after.Absent() {
		switch {
		case before.Absent():
		case from.Environment == policy.Dev:
			diff.Facts = []string{"It goes to the bin."}
		default:
			diff.Facts = []string{"Its link stops working, and guests no longer see it."}
		}
		return diff, nil
	}
	diff, err := d.outline(ctx, from, after)
	if err != nil || from.Record.Kind != Table {
		return diff, err
	}
	old, now := before.Grid, after.Grid
	if !before.Absent() && old.Batch == now.Batch {
		return diff, d.editedRows(ctx, &diff, old, now)
	}
	columnFields(&diff, old.Columns, now.Columns, byKey(old.Columns, now.Columns))
	if glance && old.Rows+now.Rows > glanceRows {
		field(&diff, "Rows", "", fmt.Sprint(old.Rows), fmt.Sprint(now.Rows))
		return diff, nil
	}
	return diff, d.leaf.compare(ctx, &diff, side{old, old.source(d.q)}, side{now, now.source(d.q)})
}

func (s state) heading(after Content) Difference {
	return Difference{Record: cmp.Or(after.Name, s.Content.Name, s.Record.Name), Kind: string(s.Record.Kind), Environment: s.Environment}
}

func field(diff *Difference, place, name, old, now string) {
	if old != now {
		diff.Fields = append(diff.Fields, tool.Field{Place: place, Name: name, Old: old, New: now})
	}
}

// passages returns the runs of lines that differ.
func passages(before, after string) (fields []tool.Field) {
	var edits []udiff.Edit
	for _, e := range udiff.Lines(before, after) {
		if last := len(edits) - 1; last >= 0 && edits[last].End == e.Start {
			edits[last].End, edits[last].New = e.End, edits[last].New+e.New
		} else {
			edits = append(edits, e)
		}
	}
	line, at := 1, 0
	for _, e := range edits {
		line, at = line+strings.Count(before[at:e.Start], "\n"), e.Start
		old := strings.TrimSuffix(before[e.Start:e.End], "\n")
		now := strings.TrimSuffix(e.New, "\n")
		fields = append(fields, tool.Field{Place: fmt.Sprint("Line ", line), Old: old, New: now})
	}
	return fields
}

// A mapping gives each new column's place among the old ones, or -1.
type mapping []int

func byName(old, now []sheet.Column) (m mapping) {
	for _, c := range now {
		m = append(m, sheet.Index(old, c.Name))
	}
	return m
}

func byKey(old, now []sheet.Column) (m mapping) {
	for _, c := range now {
		m = append(m, sheet.IndexOfKey(old, c.Key()))
	}
	return m
}

// mappingTo pairs columns by their places within a batch, and else by their keys.
func (g Grid) mappingTo(now Grid) (m mapping) {
	if g.Batch != now.Batch {
		return byKey(g.Columns, now.Columns)
	}
	for i := range now.Columns {
		m = append(m, i)
		if i >= len(g.Columns) {
			m[i] = -1
		}
	}
	return m
}

func describe(c sheet.Column) string {
	if c.Type == sheet.Choice {
		return c.Name + " (choice: " + strings.Join(c.Choices, ", ") + ")"
	}
	return c.Name + " (" + c.Type.Label() + ")"
}

func columnFields(diff *Difference, old, now []sheet.Column, m mapping) {
	for i, c := range now {
		if m[i] < 0 {
			field(diff, "Columns", "", "", describe(c))
		} else if field(diff, "Columns", "", describe(old[m[i]]), describe(c)); old[m[i]].Type == c.Type && old[m[i]].Table != c.Table {
			field(diff, "Columns", c.Name, "links to one table", "links to another")
		}
	}
	for i, c := range old {
		if !slices.Contains(m, i) {
			field(diff, "Columns", "", describe(c), "")
		}
	}
	if kept := slices.DeleteFunc(slices.Clone(m), func(i int) bool { return i < 0 }); !slices.IsSorted(kept) {
		field(diff, "Columns", "Order", names(old), names(now))
	}
}

func names(columns []sheet.Column) string {
	all := make([]string, len(columns))
	for i, c := range columns {
		all[i] = c.Name
	}
	return strings.Join(all, ", ")
}

// A tally counts rows that differ, and spells out the first of them.
type tally struct {
	diff                    *Difference
	old, now                []sheet.Column
	mapping                 mapping
	added, changed, removed int
	shown                   int // with those of earlier pages
	leaf                    *leaf
}

func (t *tally) spell(before, after Row) {
	t.shown++
	path := &trail{row: after, columns: map[int]int{}}
	if after.gone() {
		path.row, path.removed = before, true
	}
	if t.leaf != nil {
		t.leaf.trails = append(t.leaf.trails, path)
	}
	add := func(column int, place, name, old, now string) {
		if old != now {
			path.columns[len(t.diff.Fields)] = column
			path.fields++
		}
		field(t.diff, place, name, old, now)
	}
	whole := func(columns []sheet.Column, r Row) string {
		var parts []string
		for i, cell := range r.Cells {
			if cell != "" {
				parts = append(parts, columns[i].Name+": "+cell)
			}
		}
		return cmp.Or(strings.Join(parts, " · "), "(an empty row)")
	}
	switch {
	case before.gone():
		add(-1, "Added", "", "", whole(t.now, after))
	case after.gone():
		add(-1, "Removed", "", whole(t.old, before), "")
	default:
		place := cmp.Or(before.Cells[0], fmt.Sprint("Row ", before.ID))
		for i, cell := range after.Cells {
			add(i, place, t.now[i].Name, cellAt(before, t.mapping[i]), cell)
		}
	}
}

func cellAt(r Row, i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return r.Cells[i]
}

func (t *tally) close() {
	t.diff.Facts = append(t.diff.Facts, fmt.Sprintf("Rows: %d added, %d changed, %d removed.", t.added, t.changed, t.removed))
	t.diff.More = t.added + t.changed + t.removed - t.shown
	if t.leaf != nil {
		t.leaf.rows = t.added + t.changed + t.removed
	}
}

// editedRows compares two versions of one batch by their edits alone. Their columns keep their places.
func (d desk) editedRows(ctx context.Context, diff *Difference, old, now Grid) error {
	t := tally{diff: diff, old: old.Columns, now: now.Columns, mapping: old.mappingTo(now), leaf: d.leaf}
	skips := 0
	if d.leaf != nil {
		skips = d.leaf.skips()
	}
	for _, g := range []Grid{old, now} {
		if err := g.checkEdits(ctx, d.q); err != nil {
			return err
		}
	}
	columnFields(diff, old.Columns, now.Columns, t.mapping)
	ids, err := on(d.q).editedRows(ctx, editedRowsParams{now.Batch, min(old.Step, now.Step), max(old.Step, now.Step)})
	if err != nil {
		return err
	}
	for _, r := range slices.Concat(old.Pending, now.Pending) {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		before, errBefore := old.row(ctx, d.q, id)
		after, errAfter := now.row(ctx, d.q, id)
		switch {
		case errBefore != nil || errAfter != nil:
			return cmp.Or(errBefore, errAfter)
		case before.gone() == after.gone() && (after.gone() || t.mapping.same(before, after)):
			continue
		case before.gone():
			t.added++
		case after.gone():
			t.removed++
		default:
			t.changed++
		}
		if t.shown < skips {
			t.shown++
		} else if t.shown < skips+shownRows {
			t.spell(before, after)
		}
	}
	t.close()
	return nil
}

func (m mapping) same(before, after Row) bool {
	for i, cell := range after.Cells {
		if cell != cellAt(before, m[i]) {
			return false
		}
	}
	return true
}
