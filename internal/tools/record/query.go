package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Query asks for one page of a table's rows.
type Query struct {
	Search     string // in any cell
	Where      []Condition
	Sort       string // a column; without one, rows come in the order in which they were added
	Descending bool
	store.Page
}

// A Condition compares one column with a value.
type Condition struct {
	Column string `json:"column"`
	Is     string `json:"is,omitempty" jsonschema:"one of =, !=, <, <=, >, >= and contains; = if left out"`
	Value  string `json:"value"`
}

// maxSorted is how far a sorted listing can be paged.
const maxSorted = 10_000

// order returns how a column's cells are sorted. Empty ones come last.
func (g Grid) order(column int, descending bool) func(a, b string) int {
	return func(a, b string) int {
		if a == "" || b == "" {
			return cmp.Compare(len(b), len(a))
		}
		if descending {
			a, b = b, a
		}
		return g.Columns[column].Type.Compare(a, b)
	}
}

// comparisons gives the results of Compare that satisfy each operator.
var comparisons = map[string][]int{"": {0}, "=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

func (g Grid) test(c Condition) (func(Row) bool, error) {
	i, err := g.column(c.Column)
	if err != nil {
		return nil, err
	}
	if c.Is == "contains" {
		part := strings.ToLower(c.Value)
		return func(r Row) bool { return strings.Contains(strings.ToLower(r.Cells[i]), part) }, nil
	}
	outcomes, known := comparisons[c.Is]
	if !known {
		return nil, fault.Invalid("%q is not a comparison: use =, !=, <, <=, >, >= or contains", c.Is)
	}
	value, refusal := g.Columns[i].Parse(c.Value)
	if refusal != nil {
		return nil, fault.Invalid("for %s, %v", quote(c.Column), refusal)
	}
	return func(r Row) bool {
		if (r.Cells[i] == "") != (value == "") {
			return c.Is == "!="
		}
		return slices.Contains(outcomes, g.Columns[i].Type.Compare(r.Cells[i], value))
	}, nil
}

func (g Grid) filter(q Query) (func(Row) bool, error) {
	var tests []func(Row) bool
	for _, c := range q.Where {
		test, err := g.test(c)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	if part := strings.ToLower(strings.TrimSpace(q.Search)); part != "" {
		tests = append(tests, func(r Row) bool {
			return slices.ContainsFunc(r.Cells, func(cell string) bool { return strings.Contains(strings.ToLower(cell), part) })
		})
	}
	return func(r Row) bool {
		return !slices.ContainsFunc(tests, func(test func(Row) bool) bool { return !test(r) })
	}, nil
}

// query reads only as far as its page, unless it sorts. Its cursor is a row's id, or else how many rows to skip.
func (g Grid) query(ctx context.Context, db store.Querier, q Query) (store.List[Row], error) {
	var page store.List[Row]
	matches, err := g.filter(q)
	if err != nil {
		return page, err
	}
	from, err := strconv.ParseInt(cmp.Or(q.Cursor, "0"), 10, 64)
	isTooFar := q.Sort != "" && from > maxSorted
	if err != nil || from < 0 || isTooFar {
		return page, fault.Invalid("%q is not a cursor; a sorted listing ends after %d rows", q.Cursor, maxSorted).
			WithHint("Search, or sort the other way.")
	}
	if q.Sort != "" {
		return g.sorted(ctx, db, q, matches, int(from))
	}
	err = g.from(ctx, db, from, func(r Row) error {
		if !matches(r) {
			return nil
		}
		if len(page.Items) == q.Size() {
			page.Next = fmt.Sprint(page.Items[q.Size()-1].ID)
			return errEnough
		}
		page.Items = append(page.Items, r.clone())
		return nil
	})
	if err != nil {
		return store.List[Row]{}, err
	}
	return page, nil
}

// sorted keeps only the rows that could still be on the page. Empty cells come last.
func (g Grid) sorted(ctx context.Context, db store.Querier, q Query, matches func(Row) bool, skip int) (store.List[Row], error) {
	var page store.List[Row]
	i, err := g.column(q.Sort)
	if err != nil {
		return page, err
	}
	order := g.order(i, q.Descending)
	before := func(a, b Row) int { return cmp.Or(order(a.Cells[i], b.Cells[i]), cmp.Compare(a.ID, b.ID)) }
	var best []Row
	wanted := skip + q.Size() + 1 // one more shows that there is a next page
	full := false
	trim := func() {
		slices.SortFunc(best, before)
		full = len(best) >= wanted
		best = best[:min(len(best), wanted)]
	}
	err = g.source(db)(ctx, func(r Row) error {
		if matches(r) && (!full || before(r, best[wanted-1]) < 0) {
			best = append(best, r.clone())
			if len(best) == 2*wanted {
				trim()
			}
		}
		return nil
	})
	if err != nil {
		return page, err
	}
	trim()
	if full {
		best = best[:wanted-1]
		page.Next = fmt.Sprint(wanted - 1)
	}
	page.Items = best[min(skip, len(best)):]
	return page, nil
}
