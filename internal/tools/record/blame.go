package record

import (
	"context"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/work/tool"
)

// A reviewPage is one page of a review's changed rows, and where each of their fields comes from.
type reviewPage struct {
	number int // from 1
	rows   int // that differ, on all pages
	trails []*trail
}

func (l *reviewPage) skips() int { return (l.number - 1) * shownRows }

// A trail follows one changed row back through the draft's versions.
type trail struct {
	row     Row // as the version at hand holds it; one that was removed, as it is published
	removed bool
	ended   bool
	fields  int
	columns map[int]int // by the place of a field in the difference
}

// wholeRow stands in a trail's columns for a field that shows all of an added or a removed row.
const wholeRow = -1

func (rd reader) authorName(ctx context.Context, id string, byAgent bool) (string, error) {
	name, err := org.Name(ctx, rd.q, id)
	if err != nil {
		return "", err
	}
	if byAgent {
		return "the agent of " + name + " (AI)", nil
	}
	return name, nil
}

// blame names, beside each field, who has changed it in the draft since that version. It walks back through the
// draft's versions. If one cannot be read, the fields keep the names that it has found so far.
func (rd reader) blame(ctx context.Context, diff *Difference, r Record, since int64) error {
	fieldsOfLine := map[string][]int{}
	for i, f := range diff.Fields {
		for _, line := range changedLines(f) {
			fieldsOfLine[line] = append(fieldsOfLine[line], i)
		}
	}
	authors := make([][]string, len(diff.Fields)) // the earliest first

	now, err := rd.version(ctx, r, r.Dev)
	if err != nil {
		return err
	}
	for now.Number > since {
		old, err := rd.draftBefore(ctx, r, now)
		if err != nil {
			return err
		}
		name, err := rd.authorName(ctx, now.AuthorID, now.ByAgent())
		if err != nil {
			return err
		}
		credit := func(field int) {
			if !slices.Contains(authors[field], name) {
				authors[field] = slices.Insert(authors[field], 0, name)
				diff.Fields[field].By = strings.Join(authors[field], ", ")
			}
		}

		lines, err := rd.linesChanged(ctx, r, old.Content, now.Content)
		if err != nil {
			return err
		}
		for _, line := range lines {
			for _, field := range fieldsOfLine[line] {
				credit(field)
			}
		}
		if err := rd.stepBack(ctx, old.Content.Grid, now.Content.Grid, credit); err != nil {
			return err
		}
		now = old
	}
	return nil
}

// draftBefore returns the draft that a version replaced. It passes over a stay in the bin.
func (rd reader) draftBefore(ctx context.Context, r Record, v Version) (Version, error) {
	old, err := rd.version(ctx, r, v.Previous)
	if err != nil {
		return Version{}, err
	}
	if old.Number > 0 && old.Content.Absent() {
		return rd.version(ctx, r, old.Previous)
	}
	return old, nil
}

// linesChanged returns the changedLines of all that differs between two drafts, but for a table's rows.
func (rd reader) linesChanged(ctx context.Context, r Record, old, now Content) ([]string, error) {
	step, err := rd.outline(ctx, state{r, policy.Dev, old}, now)
	if err != nil {
		return nil, err
	}
	columnFields(&step, old.Grid.Columns, now.Grid.Columns, old.Grid.mappingTo(now.Grid))
	var lines []string
	for _, f := range step.Fields {
		lines = append(lines, changedLines(f)...)
	}
	return lines, nil
}

// changedLines returns a key for each line that a field takes out or puts in. A passage is known by its lines
// alone, since its place moves.
func changedLines(f tool.Field) []string {
	place := f.Place + "\x00" + f.Name
	if strings.HasPrefix(f.Place, "Line ") {
		place = ""
	}
	var keys []string
	add := func(sign, lines string) {
		for line := range strings.Lines(lines) {
			if line := strings.TrimSpace(line); line != "" {
				keys = append(keys, place+sign+line)
			}
		}
	}
	add("-", f.Old)
	add("+", f.New)
	return keys
}

// stepBack moves the page's trails from one version to the one before it, and credits the fields that differ.
func (rd reader) stepBack(ctx context.Context, old, now Grid, credit func(field int)) error {
	trails := slices.DeleteFunc(slices.Clone(rd.reviewPage.trails), func(t *trail) bool { return t.ended })
	if len(trails) == 0 {
		return nil
	}
	find := rd.editedFrom
	if old.Batch != now.Batch {
		find = rd.replacedFrom
	}
	earlier, err := find(ctx, old, now, trails)
	if err != nil {
		return err
	}

	m := old.mappingTo(now)
	for _, t := range trails {
		before, found := earlier[t]
		t.creditFields(before, found, m, credit)
		// A trail ends at the version that added its row, or that removed it.
		t.ended = found && t.removed != before.absent()
		if t.removed {
			continue
		}
		if found {
			t.row = before
		}
		t.row.Cells = t.row.Cells[:min(len(t.row.Cells), len(old.Columns))]
	}
	return nil
}

// creditFields credits the trail's fields that one version changed, and moves them to the columns of the version
// before. If found is false, that version left the row alone.
func (t *trail) creditFields(before Row, found bool, m mapping, credit func(field int)) {
	for field, column := range t.columns {
		switch {
		case t.removed:
			if !before.absent() {
				credit(field)
			}
		case column == wholeRow:
			if found && (before.absent() || !m.same(before, t.row)) {
				credit(field)
			}
		default:
			if found && cellAt(before, m[column]) != cellAt(t.row, column) {
				credit(field)
			}
			t.columns[field] = m[column]
			if m[column] < 0 {
				delete(t.columns, field)
			}
		}
	}
}

// editedFrom returns what the rows that were edited between two versions of a batch were before.
func (rd reader) editedFrom(ctx context.Context, old, now Grid, trails []*trail) (map[*trail]Row, error) {
	ids, err := editedBetween(ctx, rd.q, old, now)
	if err != nil {
		return nil, err
	}
	earlier := map[*trail]Row{}
	for _, id := range ids {
		before, after, err := rowInBoth(ctx, rd.q, old, now, id)
		if err != nil {
			return nil, err
		}
		for _, t := range trails {
			isItsRow := t.row.ID == id
			if t.removed { // its id is that of the published table, which may have been numbered anew
				isItsRow = after.absent() && (isItsRow || slices.Equal(t.row.Cells, before.Cells))
			}
			if isItsRow {
				earlier[t] = before
			}
		}
	}
	return earlier, nil
}

// replacedFrom returns what rows were before an import or new columns. These may number the rows anew, so a row
// is found by a column that both versions have, and among equals by its id.
func (rd reader) replacedFrom(ctx context.Context, old, now Grid, trails []*trail) (map[*trail]Row, error) {
	m := old.mappingTo(now)
	earlier := map[*trail]Row{}
	wanted := map[string][]*trail{}
	key := m.firstShared()
	for _, t := range trails {
		earlier[t] = Row{}
		if t.removed {
			wanted["-"+t.row.Cells[0]] = append(wanted["-"+t.row.Cells[0]], t)
		} else if key >= 0 {
			wanted["+"+cellAt(t.row, key)] = append(wanted["+"+cellAt(t.row, key)], t)
		}
	}
	err := old.source(rd.q)(ctx, func(r Row) error {
		candidates := wanted["-"+r.Cells[0]]
		if key >= 0 {
			candidates = slices.Concat(candidates, wanted["+"+r.Cells[m[key]]])
		}
		for _, t := range candidates {
			if earlier[t].absent() || t.row.ID == r.ID {
				earlier[t] = r.clone()
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return earlier, nil
}
