package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"remit/internal/fault"
	"remit/internal/org"
	"remit/internal/policy"
	"remit/internal/record/sheet"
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

const (
	maxCharts = 12
	maxGroups = 24 // lanes, or bars
	laneCards = 100
)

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
	if kind := c.Record.Kind; kind != Board && kind != Dashboard {
		return c, fault.Invalid("%s is a %s, and not a board or a dashboard", quote(c.Record.Name), kind)
	}
	table, err := d.open(ctx, v.Table, c.Environment, Table)
	if err != nil {
		return c, err
	}
	v.Table = table.Record.ID
	c.after.View = v
	return c, v.check(c.Record.Kind, table.Content.Grid)
}

// SetView changes what the draft of a board or a dashboard shows.
func (rs *Records) SetView(ctx context.Context, who org.Actor, id string, v View) (Record, error) {
	return rs.edit(ctx, who, id, "", func(d desk, s state) (change, error) { return d.setView(ctx, s.change("Changed the view"), v) })
}

func (d desk) viewFields(ctx context.Context, diff *Difference, old, now View) error {
	var tables, charts [2]string
	for i, v := range []View{old, now} {
		if v.Table != "" {
			table, err := d.findIn(ctx, v.Table, diff.Environment)
			if err != nil && !fault.Is(err, "not_found") {
				return err
			}
			tables[i] = cmp.Or(table.Name, "a table that is gone")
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

// A Group is a lane of a board, or a bar of a chart.
type Group struct {
	Name  string
	Value float64 // how many rows it has, or their sum
	Cards []Row   // the first of a lane's rows, with the cells that the board shows
}

// Figure returns the value without the noise of floating point.
func (g Group) Figure() string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(g.Value, 'g', 14, 64), 64) // it was just formatted
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// A Drawing is what a view shows at this moment.
type Drawing struct {
	Lanes  []Group
	Charts [][]Group // in the order of the view's
	// Problem says why there is nothing to show.
	Problem string
}

func (d desk) draw(ctx context.Context, kind Kind, env policy.Environment, v View) (drawn Drawing, err error) {
	table, err := d.open(ctx, v.Table, env, Table)
	g := table.Content.Grid
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return Drawing{Problem: fmt.Sprintf("Its table is not in %s.", Place(env))}, nil
	} else if err != nil {
		return drawn, err
	}
	if v.check(kind, g) != nil { // the reason would name columns that a visitor may not see
		return Drawing{Problem: "A column that it shows has been renamed, removed or given another type."}, nil //nolint:nilerr // it is shown
	}
	if kind == Board {
		drawn.Lanes, err = d.groups(ctx, g, Chart{GroupBy: v.GroupBy}, v.Show)
	}
	for _, c := range v.Charts {
		bars, err := d.groups(ctx, g, c, nil)
		if err != nil {
			return drawn, err
		}
		drawn.Charts = append(drawn.Charts, bars)
	}
	return drawn, err
}

// groups sums up a table. Choices keep their order and dates theirs; else the largest comes first. What does not fit is one last group.
func (d desk) groups(ctx context.Context, g Grid, c Chart, show []string) ([]Group, error) {
	by, sum, column := sheet.Index(g.Columns, c.GroupBy), sheet.Index(g.Columns, c.Sum), sheet.Column{}
	if by >= 0 {
		column = g.Columns[by]
	}
	keyOf := func(r Row) string {
		key := cellAt(r, by)
		if column.Type == sheet.Date && key != "" {
			return key[:len("2006-01")]
		}
		return key
	}
	values := map[string]*float64{}
	for _, choice := range column.Choices {
		values[choice] = new(float64)
	}
	err := g.source(d.q)(ctx, func(r Row) error {
		value := values[keyOf(r)]
		if value == nil {
			value = new(float64)
			values[strings.Clone(keyOf(r))] = value
		}
		if sum < 0 {
			*value++
		} else {
			*value += amount(r.Cells[sum])
		}
		return nil
	})
	keys := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		emptyLast := min(len(b), 1) - min(len(a), 1)
		if column.Type == sheet.Date {
			return cmp.Or(emptyLast, strings.Compare(a, b))
		}
		return cmp.Or(emptyLast, slices.Index(column.Choices, a)-slices.Index(column.Choices, b), cmp.Compare(*values[b], *values[a]), strings.Compare(a, b))
	})
	groups, places := []Group{}, map[string]int{}
	for i, key := range keys {
		if i < maxGroups {
			groups, places[key] = append(groups, Group{Name: key}), i
		} else if i == maxGroups {
			groups = append(groups, Group{Name: fmt.Sprintf("The other %d", len(keys)-maxGroups)})
		}
		groups[len(groups)-1].Value += *values[key]
	}
	if err != nil || show == nil {
		return groups, err
	}
	return groups, g.source(d.q)(ctx, func(r Row) error {
		place, own := places[keyOf(r)]
		if !own {
			place = maxGroups
		}
		if lane := &groups[place]; len(lane.Cards) < laneCards {
			card := Row{ID: r.ID}
			for _, name := range show {
				card.Cells = append(card.Cells, cellAt(r, sheet.Index(g.Columns, name)))
			}
			lane.Cards = append(lane.Cards, card.clone())
		}
		return nil
	})
}
