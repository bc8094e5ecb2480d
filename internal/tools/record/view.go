package record

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/record/sheet"
)

// A View shows its table as the same environment holds it, and only the columns that it names.
type View struct {
	Table string `json:"table" jsonschema:"the table's name or id"`
	// A board has a lane for each value of GroupBy, and shows some columns on each card.
	GroupBy string   `json:"group_by,omitempty" jsonschema:"for a board: the column whose values are the lanes"`
	Show    []string `json:"show,omitempty" jsonschema:"for a board: the columns on a card, its title first"`
	Charts  []Chart  `json:"charts,omitempty" jsonschema:"for a dashboard"`
}

// A Chart counts rows or sums a column, in all or for each value of another.
type Chart struct {
	GroupBy string `json:"group_by,omitempty" jsonschema:"a bar for each of this column's values; dates go by month"`
	Sum     string `json:"sum,omitempty" jsonschema:"a number column; without it, rows are counted"`
}

// Title says what the chart shows.
func (c Chart) Title() string {
	if c.GroupBy == "" {
		return cmp.Or(c.Sum, "Rows") + " in all"
	}
	return cmp.Or(c.Sum, "Rows") + " by " + c.GroupBy
}

const maxCharts = 12

// check refuses a view that does not fit its kind, or its table's columns.
func (v View) check(kind Kind, g Grid) error {
	columns := slices.Clone(v.Show)
	if kind == Board {
		if v.GroupBy == "" || len(v.Show) == 0 || len(v.Show) > sheet.MaxColumns || len(v.Charts) > 0 {
			return fault.Invalid("a board needs a column to group by and at least one to show, and has no charts")
		}
		columns = append(columns, v.GroupBy)
	} else if len(v.Charts) == 0 || len(v.Charts) > maxCharts || v.GroupBy != "" || len(v.Show) > 0 {
		return fault.Invalid("a dashboard has 1 to %d charts, and nothing else", maxCharts)
	}

	for _, c := range v.Charts {
		if i := sheet.Index(g.Columns, c.Sum); i >= 0 && g.Columns[i].Type != sheet.Number {
			return fault.Invalid("%s is not a column of numbers, so it has no sum", quote(c.Sum))
		}
		for _, name := range []string{c.GroupBy, c.Sum} {
			if name != "" {
				columns = append(columns, name)
			}
		}
	}
	for _, name := range columns {
		if _, err := g.column(name); err != nil {
			return err
		}
	}
	return nil
}

// setView checks a view against its table.
func (rd reader) setView(ctx context.Context, c change, v View) (change, error) {
	if !c.Record.Kind.isView() {
		return change{}, fault.Invalid("%s is a %s, and not a board or a dashboard", quote(c.Record.Name), c.Record.Kind)
	}
	table, err := rd.open(ctx, v.Table, c.Environment, Table)
	if err != nil {
		return change{}, err
	}
	if err := v.check(c.Record.Kind, table.Content.Grid); err != nil {
		return change{}, err
	}
	v.Table = table.Record.ID
	c.after.View = v.keyed(table.Content.Grid)
	return c, nil
}

// SetView changes what the draft of a board or a dashboard shows.
func (rs *Records) SetView(ctx context.Context, who org.Actor, id string, v View) (Record, error) {
	return rs.edit(ctx, who, id, "", func(rd reader, s state) (change, error) {
		return rd.setView(ctx, s.change("Changed the view"), v)
	})
}

// viewFields adds how two stored views differ.
func (rd reader) viewFields(ctx context.Context, diff *Difference, storedOld, storedNow View) error {
	old, err := rd.forPeople(ctx, storedOld, diff.Environment)
	if err != nil {
		return err
	}
	now, err := rd.forPeople(ctx, storedNow, diff.Environment)
	if err != nil {
		return err
	}
	field(diff, "Table", "", old.Table, now.Table)
	field(diff, "Grouped by", "", old.GroupBy, now.GroupBy)
	field(diff, "Shows", "", strings.Join(old.Show, ", "), strings.Join(now.Show, ", "))
	field(diff, "Charts", "", old.chartTitles(), now.chartTitles())
	return nil
}

// forPeople returns a stored view with the names of its table and its columns in place of their ids and keys.
func (rd reader) forPeople(ctx context.Context, v View, env policy.Environment) (View, error) {
	if v.Table == "" {
		return v, nil
	}
	table, err := rd.findIn(ctx, v.Table, env)
	if err != nil && !fault.Is(err, "not_found") {
		return View{}, err
	}
	if rd.reviewPage != nil { // a publication is of drafts, so it uses their columns' names
		env = policy.Dev
	}
	held, err := rd.tableOf(ctx, v, env)
	if err != nil {
		return View{}, err
	}
	named := v.named(held.Content.Grid)
	named.Table = cmp.Or(table.Name, "a table that is gone")
	return named, nil
}

func (v View) chartTitles() string {
	var titles []string
	for _, c := range v.Charts {
		titles = append(titles, c.Title())
	}
	return strings.Join(titles, "\n")
}
