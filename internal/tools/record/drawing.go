package record

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"remit/internal/tools/record/sheet"
)

const (
	maxGroups = 24 // lanes, or bars
	laneCards = 100
)

// A Group is a lane of a board, or a bar of a chart.
type Group struct {
	Name  string
	Value decimal.Decimal // how many rows it has, or their exact sum
	Cards []Row           // the first of a lane's rows, with the cells that the board shows
}

// Figure returns the value as a cell would hold it.
func (g Group) Figure() string { return g.Value.String() }

// A Drawing is what a view shows at this moment.
type Drawing struct {
	Lanes  []Group
	Charts [][]Group // in the order of the view's
	// Problem says why there is nothing to show.
	Problem string
}

// draw returns a stored view with its columns' present names, and what it shows.
func (d desk) draw(ctx context.Context, s state) (View, Drawing, error) {
	stored := s.Content.View
	table, err := d.tableOf(ctx, stored, s.Environment)
	if err != nil {
		return stored, Drawing{}, err
	}
	g := table.Content.Grid
	v := stored.named(g)
	switch {
	case table.Content.Absent():
		return v, Drawing{Problem: fmt.Sprintf("Its table is not in %s.", Place(s.Environment))}, nil
	case !stored.fits(table.Content):
		return v, Drawing{Problem: "A column that it shows has been removed, or given another type."}, nil
	case s.Record.Kind == Board:
		lanes, err := d.groups(ctx, g, Chart{GroupBy: v.GroupBy}, v.Show)
		return v, Drawing{Lanes: lanes}, err
	}
	var drawn Drawing
	for _, c := range v.Charts {
		bars, err := d.groups(ctx, g, c, nil)
		if err != nil {
			return v, Drawing{}, err
		}
		drawn.Charts = append(drawn.Charts, bars)
	}
	return v, drawn, nil
}

// groups sums up a table. Choices keep their order and dates theirs; else the largest comes first. What does not fit is one last group.
func (d desk) groups(ctx context.Context, g Grid, c Chart, show []string) ([]Group, error) {
	by := sheet.Index(g.Columns, c.GroupBy)
	sum := sheet.Index(g.Columns, c.Sum)
	column := sheet.Column{}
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
	values := map[string]*decimal.Decimal{}
	for _, choice := range column.Choices {
		values[choice] = new(decimal.Decimal)
	}
	one := decimal.NewFromInt(1)
	err := g.source(d.q)(ctx, func(r Row) (err error) {
		amount := one
		if sum >= 0 {
			amount, err = sheet.Amount(r.Cells[sum])
			if err != nil {
				return errDamagedRows
			}
		}
		value := values[keyOf(r)]
		if value == nil {
			value = new(decimal.Decimal)
			values[strings.Clone(keyOf(r))] = value
		}
		*value = value.Add(amount)
		return nil
	})
	if err != nil {
		return nil, err
	}
	keys := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		emptyLast := min(len(b), 1) - min(len(a), 1)
		if column.Type == sheet.Date {
			return cmp.Or(emptyLast, strings.Compare(a, b))
		}
		asChosen := slices.Index(column.Choices, a) - slices.Index(column.Choices, b)
		return cmp.Or(emptyLast, asChosen, values[b].Cmp(*values[a]), strings.Compare(a, b))
	})
	groups, places := []Group{}, map[string]int{}
	for i, key := range keys {
		if i < maxGroups {
			groups, places[key] = append(groups, Group{Name: key}), i
		} else if i == maxGroups {
			groups = append(groups, Group{Name: fmt.Sprintf("The other %d", len(keys)-maxGroups)})
		}
		last := &groups[len(groups)-1]
		last.Value = last.Value.Add(*values[key])
	}
	if show == nil {
		return groups, nil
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
