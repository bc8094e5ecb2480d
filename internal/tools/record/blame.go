package record

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/work/tool"
)

// A leaf is one page of a review's changed rows, and where each of their fields comes from.
type leaf struct {
	number int // from 1
	rows   int // that differ, on all pages
	trails []*trail
}

func (l *leaf) skips() int { return (l.number - 1) * shownRows }

// A trail follows one changed row back through the draft's versions.
type trail struct {
	row     Row // as the version at hand holds it; one that was removed, as it is published
	removed bool
	ended   bool
	fields  int
	columns map[int]int // by the place of a field in the difference; -1 stands for the whole row
}

func (d desk) authorName(ctx context.Context, id string, byAgent bool) (string, error) {
	name, err := org.Name(ctx, d.q, id)
	if byAgent {
		name = "the agent of " + name + " (AI)"
	}
	return name, err
}

// blame names, beside each field, who has changed it in the draft since that version.
func (d desk) blame(ctx context.Context, diff *Difference, r Record, since int64) error {
	by, marks := make([][]string, len(diff.Fields)), map[string][]int{}
	for i, f := range diff.Fields {
		for _, mark := range fieldMarks(f) {
			marks[mark] = append(marks[mark], i)
		}
	}
	now, err := d.version(ctx, r, r.Dev)
	for err == nil && now.Number > since {
		old, errOld := d.version(ctx, r, now.Previous)
		if errOld == nil && old.Number > 0 && old.Content.Absent() { // it was in the bin
			old, errOld = d.version(ctx, r, old.Previous)
		}
		name, errName := d.authorName(ctx, now.AuthorID, now.ByAgent())
		credit := func(field int) {
			if !slices.Contains(by[field], name) {
				by[field] = slices.Insert(by[field], 0, name)
			}
		}
		step, errStep := d.outline(ctx, state{r, policy.Dev, old.Content}, now.Content)
		a, b := old.Content.Grid, now.Content.Grid
		columnFields(&step, a.Columns, b.Columns, a.mappingTo(b))
		for _, f := range step.Fields {
			for _, mark := range fieldMarks(f) {
				for _, field := range marks[mark] {
					credit(field)
				}
			}
		}
		now = old
		err = cmp.Or(errOld, errName, errStep, d.stepBack(ctx, a, b, credit))
	}
	for i := range by {
		diff.Fields[i].By = strings.Join(by[i], ", ")
	}
	return err
}

// fieldMarks returns the lines that a field takes out and puts in. A passage is known by them, since its place moves.
func fieldMarks(f tool.Field) (marks []string) {
	place := f.Place + "\x00" + f.Name
	if strings.HasPrefix(f.Place, "Line ") {
		place = ""
	}
	for i, side := range []string{f.Old, f.New} {
		for line := range strings.Lines(side) {
			line = strings.TrimSpace(line)
			if line != "" {
				marks = append(marks, place+"-+"[i:i+1]+line)
			}
		}
	}
	return marks
}

// stepBack moves the page's trails from one version to the one before it, and credits the fields that differ.
func (d desk) stepBack(ctx context.Context, old, now Grid, credit func(field int)) error {
	trails := slices.DeleteFunc(slices.Clone(d.leaf.trails), func(t *trail) bool { return t.ended })
	if len(trails) == 0 {
		return nil
	}
	m, find := old.mappingTo(now), d.editedFrom
	if old.Batch != now.Batch {
		find = d.replacedFrom
	}
	earlier, err := find(ctx, old, now, trails)
	for _, t := range trails {
		before, found := earlier[t]
		for field, column := range t.columns {
			switch {
			case t.removed:
				if !before.gone() {
					credit(field)
				}
			case column >= 0:
				t.columns[field] = m[column]
				if found && cellAt(before, m[column]) != cellAt(t.row, column) {
					credit(field)
				}
				if m[column] < 0 {
					delete(t.columns, field)
				}
			case found && (before.gone() || !m.same(before, t.row)):
				credit(field)
			}
		}
		t.ended = found && t.removed != before.gone()
		if found && !t.removed {
			t.row = before
		}
		if !t.removed {
			t.row.Cells = t.row.Cells[:min(len(t.row.Cells), len(old.Columns))]
		}
	}
	return err
}

// editedFrom returns what the rows that were edited between two versions of a batch were before.
func (d desk) editedFrom(ctx context.Context, old, now Grid, trails []*trail) (map[*trail]Row, error) {
	earlier := map[*trail]Row{}
	ids, err := on(d.q).editedRows(ctx, editedRowsParams{now.Batch, min(old.Step, now.Step), max(old.Step, now.Step)})
	for _, id := range ids {
		before, errBefore := old.row(ctx, d.q, id)
		after, errAfter := now.row(ctx, d.q, id)
		err = cmp.Or(err, errBefore, errAfter)
		for _, t := range trails {
			if t.removed && after.gone() && (t.row.ID == id || slices.Equal(t.row.Cells, before.Cells)) || !t.removed && t.row.ID == id {
				earlier[t] = before
			}
		}
	}
	return earlier, err
}

// replacedFrom returns what rows were before an import or new columns. These may renumber them, so they go by a shared column first.
func (d desk) replacedFrom(ctx context.Context, old, now Grid, trails []*trail) (map[*trail]Row, error) {
	m := old.mappingTo(now)
	earlier := map[*trail]Row{}
	wanted := map[string][]*trail{}
	key := slices.IndexFunc(m, func(i int) bool { return i >= 0 })
	for _, t := range trails {
		earlier[t] = (Row{})
		if t.removed {
			wanted["-"+t.row.Cells[0]] = append(wanted["-"+t.row.Cells[0]], t)
		} else if key >= 0 {
			wanted["+"+cellAt(t.row, key)] = append(wanted["+"+cellAt(t.row, key)], t)
		}
	}
	return earlier, old.source(d.q)(ctx, func(r Row) error {
		candidates := wanted["-"+r.Cells[0]]
		if key >= 0 {
			candidates = slices.Concat(candidates, wanted["+"+r.Cells[m[key]]])
		}
		for _, t := range candidates {
			if earlier[t].gone() || t.row.ID == r.ID {
				earlier[t] = r.clone()
			}
		}
		return nil
	})
}
