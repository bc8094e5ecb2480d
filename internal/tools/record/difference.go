package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/tools/record/sheet"
	"remit/internal/work/tool"
)

// shownRows is how many changed rows a difference spells out. One call edits no more.
const shownRows = 200

// glanceRows is up to how many rows a glance compares two tables that share no storage.
const glanceRows = 5000

// A Difference shows what a change does to one record.
type Difference = tool.Change

// show returns a change's plan, or works out its difference. The change is made together with those others.
func (rd reader) show(ctx context.Context, c change, together []change) (Difference, error) {
	if c.plan != nil {
		return *c.plan, nil
	}
	diff, err := rd.difference(ctx, c.state, c.after, false)
	if err != nil {
		return Difference{}, err
	}
	if err := rd.warnOfBreakage(ctx, &diff, c, together...); err != nil {
		return Difference{}, err
	}
	return diff, nil
}

// outline compares all but a table's columns and rows.
func (rd reader) outline(ctx context.Context, from state, after Content) (Difference, error) {
	before := from.Content
	diff := from.heading(after)
	if !before.Absent() {
		field(&diff, "Name", "", before.Name, after.Name)
	}
	field(&diff, "Language", "", before.Language, after.Language)
	diff.Fields = append(diff.Fields, passages(before.Text, after.Text)...)
	if err := rd.viewFields(ctx, &diff, before.View, after.View); err != nil {
		return Difference{}, err
	}
	return diff, nil
}

// difference compares field by field. At a glance it only counts the rows of large tables.
func (rd reader) difference(ctx context.Context, from state, after Content, glance bool) (Difference, error) {
	if after.Absent() {
		return from.removalDifference(), nil
	}
	diff, err := rd.outline(ctx, from, after)
	if err != nil {
		return Difference{}, err
	}
	if from.Record.Kind == Table {
		if err := rd.tableFields(ctx, &diff, from.Content, after, glance); err != nil {
			return Difference{}, err
		}
	}
	return diff, nil
}

func (s state) removalDifference() Difference {
	diff := s.heading(Content{})
	switch {
	case s.Content.Absent():
	case s.Environment == policy.Dev:
		diff.Facts = []string{"It goes to the bin."}
	default:
		diff.Facts = []string{"Its link stops working, and guests no longer see it."}
	}
	return diff
}

// tableFields adds how a table's columns and rows differ.
func (rd reader) tableFields(ctx context.Context, diff *Difference, before, after Content, glance bool) error {
	old, now := before.Grid, after.Grid
	if !before.Absent() && old.Batch == now.Batch {
		return rd.editedRows(ctx, diff, old, now)
	}
	columnFields(diff, old.Columns, now.Columns, byKey(old.Columns, now.Columns))
	if glance && old.Rows+now.Rows > glanceRows {
		field(diff, "Rows", "", fmt.Sprint(old.Rows), fmt.Sprint(now.Rows))
		return nil
	}
	return comparePage(ctx, diff, side{old, old.source(rd.q)}, side{now, now.source(rd.q)}, rd.reviewPage)
}

// heading returns a difference that only names the record.
func (s state) heading(after Content) Difference {
	name := cmp.Or(after.Name, s.Content.Name, s.Record.Name)
	return Difference{Record: name, Kind: string(s.Record.Kind), Environment: s.Environment}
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
			edits[last].End = e.End
			edits[last].New += e.New
		} else {
			edits = append(edits, e)
		}
	}
	line, at := 1, 0
	for _, e := range edits {
		line += strings.Count(before[at:e.Start], "\n")
		at = e.Start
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
			continue
		}
		was := old[m[i]]
		field(diff, "Columns", "", describe(was), describe(c))
		if was.Type == c.Type && was.Table != c.Table {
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
	reviewPage              *reviewPage
}

// spell adds the fields in which two rows differ. Either may be absent.
func (t *tally) spell(before, after Row) {
	t.shown++
	path := &trail{row: after, columns: map[int]int{}}
	if after.absent() {
		path.row = before
		path.removed = true
	}
	if t.reviewPage != nil {
		t.reviewPage.trails = append(t.reviewPage.trails, path)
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
	case before.absent():
		add(wholeRow, "Added", "", "", whole(t.now, after))
	case after.absent():
		add(wholeRow, "Removed", "", whole(t.old, before), "")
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
	if t.reviewPage != nil {
		t.reviewPage.rows = t.added + t.changed + t.removed
	}
}

// editedRows compares two versions of one batch by their edits alone. Their columns keep their places.
func (rd reader) editedRows(ctx context.Context, diff *Difference, old, now Grid) error {
	t := tally{diff: diff, old: old.Columns, now: now.Columns, mapping: old.mappingTo(now), reviewPage: rd.reviewPage}
	skips := 0
	if rd.reviewPage != nil {
		skips = rd.reviewPage.skips()
	}
	for _, g := range []Grid{old, now} {
		if err := g.checkEdits(ctx, rd.q); err != nil {
			return err
		}
	}
	columnFields(diff, old.Columns, now.Columns, t.mapping)
	ids, err := editedBetween(ctx, rd.q, old, now)
	if err != nil {
		return err
	}
	for _, r := range slices.Concat(old.Pending, now.Pending) {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		before, after, err := rowInBoth(ctx, rd.q, old, now, id)
		if err != nil {
			return err
		}
		switch {
		case before.absent() == after.absent() && (after.absent() || t.mapping.same(before, after)):
			continue
		case before.absent():
			t.added++
		case after.absent():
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

// editedBetween returns the ids of the rows with a stored edit between two versions of one batch.
func editedBetween(ctx context.Context, q store.Querier, a, b Grid) ([]int64, error) {
	ids, err := on(q).editedRows(ctx, editedRowsParams{b.Batch, min(a.Step, b.Step), max(a.Step, b.Step)})
	if err != nil {
		return nil, fmt.Errorf("listing the edited rows: %w", err)
	}
	return ids, nil
}

// rowInBoth returns a row as each of two versions holds it.
func rowInBoth(ctx context.Context, q store.Querier, old, now Grid, id int64) (before, after Row, err error) {
	before, err = old.row(ctx, q, id)
	if err != nil {
		return Row{}, Row{}, err
	}
	after, err = now.row(ctx, q, id)
	if err != nil {
		return Row{}, Row{}, err
	}
	return before, after, nil
}

// same reports whether each new cell holds what its old one did.
func (m mapping) same(before, after Row) bool {
	for i, cell := range after.Cells {
		if cell != cellAt(before, m[i]) {
			return false
		}
	}
	return true
}
