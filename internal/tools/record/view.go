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

func (v View) check(kind Kind, g Grid) (err error) {
	columns := slices.Clone(v.Show)
	switch {
	case kind == Board && (v.GroupBy == "" || len(v.Show) == 0 || len(v.Show) > sheet.MaxColumns || len(v.Charts) > 0):
		return fault.Invalid("a board needs a column to group by and at least one to show, and has no charts")
	case kind == Board:
		columns = append(columns, v.GroupBy)
	case len(v.Charts) == 0 || len(v.Charts) > maxCharts || v.GroupBy != "" || len(v.Show) > 0:
		return fault.Invalid("a dashboard has 1 to %d charts, and nothing else", maxCharts)
	}
	for _, c := range v.Charts {
		if i := sheet.Index(g.Columns, c.Sum); i >= 0 && g.Columns[i].Type != sheet.Number {
			return fault.Invalid("%s is not a column of numbers, so it has no sum", quote(c.Sum))
		}
		columns = append(columns, slices.DeleteFunc([]string{c.GroupBy, c.Sum}, func(name string) bool { return name == "" })...)
	}
	for _, name := range columns {
		if _, err := g.column(name); err != nil {
			return err
		}
	}
	return nil
}

// setView checks a view against its table.
func (d desk) setView(ctx context.Context, c change, v View) (change, error) {
	if !c.Record.Kind.isView() {
		return c, fault.Invalid("%s is a %s, and not a board or a dashboard", quote(c.Record.Name), c.Record.Kind)
	}
	table, err := d.open(ctx, v.Table, c.Environment, Table)
	if err != nil {
		return c, err
	}
	if err := v.check(c.Record.Kind, table.Content.Grid); err != nil {
		return c, err
	}
	v.Table = table.Record.ID
	c.after.View = v.keyed(table.Content.Grid)
	return c, nil
}

// SetView changes what the draft of a board or a dashboard shows.
func (rs *Records) SetView(ctx context.Context, who org.Actor, id string, v View) (Record, error) {
	return rs.edit(ctx, who, id, "", func(d desk, s state) (change, error) { return d.setView(ctx, s.change("Changed the view"), v) })
}

func (d desk) viewFields(ctx context.Context, diff *Difference, old, now View) error {
	var tables, charts [2]string
	env := diff.Environment
	if d.leaf != nil { // a publication is of drafts, so it uses their names
		env = policy.Dev
	}
	for i, v := range []*View{&old, &now} {
		if v.Table != "" {
			table, err := d.findIn(ctx, v.Table, diff.Environment)
			if err != nil && !fault.Is(err, "not_found") {
				return err
			}
			tables[i] = cmp.Or(table.Name, "a table that is gone")
			held, err := d.tableOf(ctx, *v, env)
			if err != nil {
				return err
			}
			*v = v.named(held.Content.Grid)
		}
		for _, c := range v.Charts {
			charts[i] += c.Title() + "\n"
		}
	}
	field(diff, "Table", "", tables[0], tables[1])
	field(diff, "Grouped by", "", old.GroupBy, now.GroupBy)
	field(diff, "Shows", "", strings.Join(old.Show, ", "), strings.Join(now.Show, ", "))
	field(diff, "Charts", "", strings.TrimSpace(charts[0]), strings.TrimSpace(charts[1]))
	return nil
}
