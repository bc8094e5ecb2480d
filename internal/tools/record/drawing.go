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
func (rd reader) draw(ctx context.Context, s state) (View, Drawing, error) {
	stored := s.Content.View
	table, err := rd.tableOf(ctx, stored, s.Environment)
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
		lanes, err := rd.lanes(ctx, g, v)
		if err != nil {
			return v, Drawing{}, err
		}
		return v, Drawing{Lanes: lanes}, nil
	}
	var drawn Drawing
	for _, c := range v.Charts {
		bars, err := rd.groups(ctx, g, c)
		if err != nil {
			return v, Drawing{}, err
		}
		drawn.Charts = append(drawn.Charts, bars)
	}
	return v, drawn, nil
}

// A grouping sorts a table's rows by one column. Without a column, all rows are one group.
type grouping struct {
	place  int
	column sheet.Column
}

func groupingBy(g Grid, name string) grouping {
	place := sheet.Index(g.Columns, name)
	if place < 0 {
		return grouping{place: place}
	}
	return grouping{place: place, column: g.Columns[place]}
}

// keyOf names a row's group. Dates go by month.
func (by grouping) keyOf(r Row) string {
	key := cellAt(r, by.place)
	if by.column.Type == sheet.Date && key != "" {
		return key[:len("2006-01")]
	}
	return key
}

// order keeps choices and dates in their own order, and else puts the largest first. The empty key comes last.
func (by grouping) order(totals map[string]*decimal.Decimal) func(a, b string) int {
	return func(a, b string) int {
		emptyLast := min(len(b), 1) - min(len(a), 1)
		if by.column.Type == sheet.Date {
			return cmp.Or(emptyLast, strings.Compare(a, b))
		}
		asChosen := slices.Index(by.column.Choices, a) - slices.Index(by.column.Choices, b)
		return cmp.Or(emptyLast, asChosen, totals[b].Cmp(*totals[a]), strings.Compare(a, b))
	}
}

// groups counts or sums a table's rows. What does not fit in maxGroups is one last group.
func (rd reader) groups(ctx context.Context, g Grid, c Chart) ([]Group, error) {
	by := groupingBy(g, c.GroupBy)
	totals, err := by.totals(ctx, g.source(rd.q), sheet.Index(g.Columns, c.Sum))
	if err != nil {
		return nil, err
	}
	keys := slices.SortedFunc(maps.Keys(totals), by.order(totals))
	groups := []Group{}
	for i, key := range keys {
		switch {
		case i < maxGroups:
			groups = append(groups, Group{Name: key})
		case i == maxGroups:
			groups = append(groups, Group{Name: fmt.Sprintf("The other %d", len(keys)-maxGroups)})
		}
		last := &groups[len(groups)-1]
		last.Value = last.Value.Add(*totals[key])
	}
	return groups, nil
}

// totals sums the column at that place for each group, or counts the rows if the place is -1.
func (by grouping) totals(ctx context.Context, rows source, sum int) (map[string]*decimal.Decimal, error) {
	totals := map[string]*decimal.Decimal{}
	for _, choice := range by.column.Choices {
		totals[choice] = new(decimal.Decimal)
	}
	one := decimal.NewFromInt(1)
	err := rows(ctx, func(r Row) error {
		amount := one
		if sum >= 0 {
			parsed, err := sheet.Amount(r.Cells[sum])
			if err != nil {
				return errDamagedRows
			}
			amount = parsed
		}
		key := by.keyOf(r)
		total := totals[key]
		if total == nil {
			total = new(decimal.Decimal)
			totals[strings.Clone(key)] = total
		}
		*total = total.Add(amount)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return totals, nil
}

// lanes returns a board's groups, each with its first cards.
func (rd reader) lanes(ctx context.Context, g Grid, v View) ([]Group, error) {
	lanes, err := rd.groups(ctx, g, Chart{GroupBy: v.GroupBy})
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i, lane := range lanes[:min(len(lanes), maxGroups)] {
		places[lane.Name] = i
	}

	by := groupingBy(g, v.GroupBy)
	err = g.source(rd.q)(ctx, func(r Row) error {
		place, hasOwnLane := places[by.keyOf(r)]
		if !hasOwnLane {
			place = maxGroups
		}
		lane := &lanes[place]
		if len(lane.Cards) == laneCards {
			return nil
		}
		card := Row{ID: r.ID}
		for _, name := range v.Show {
			card.Cells = append(card.Cells, cellAt(r, sheet.Index(g.Columns, name)))
		}
		lane.Cards = append(lane.Cards, card.clone())
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lanes, nil
}
