package record

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/tools/record/sheet"
)

var (
	thousandOrFraction = regexp.MustCompile(`^([^\d.,]*[1-9]\d{0,2})([.,])(\d{3})([^\d.,]*)$`)
	dayAndMonth        = regexp.MustCompile(`^(\d\d?)([/.-]) ?(\d\d?)[/.-] ?(\d{4}|\d\d)\b(.*)$`)
)

// spellings returns a value as each of the two ways reads it, or "" where it cannot:
// with a decimal point or the day first, and with a decimal comma or the month first.
func spellings(c sheet.Column, typed string) (ways [2]string) {
	parse := func(s string) string {
		value, _ := c.Parse(s) // one that is refused is empty
		return value
	}
	typed = strings.TrimSpace(typed)
	if p := dayAndMonth.FindStringSubmatch(typed); c.Type == sheet.Date && p != nil {
		for way, parts := range [2][2]string{{p[1], p[3]}, {p[3], p[1]}} {
			if month, _ := strconv.Atoi(parts[1]); month >= 1 && month <= 12 {
				ways[way] = parse(fmt.Sprintf("%s %.3s %s%s", parts[0], time.Month(month), p[4], p[5]))
			}
		}
		return ways
	}
	if p := thousandOrFraction.FindStringSubmatch(typed); c.Type == sheet.Number && p != nil {
		way := strings.Index(".,", p[2])
		ways[way] = parse(p[1] + "." + p[3] + "0" + p[4]) // as a fraction
		ways[1-way] = parse(p[1] + p[3] + p[4])           // as thousands
		return ways
	}
	value := parse(typed)
	last := strings.LastIndexAny(typed, ".,")
	if c.Type != sheet.Number || last < 0 {
		return [2]string{value, value}
	}
	way := strings.IndexByte(".,", typed[last])
	if strings.Count(typed, typed[last:last+1]) > 1 { // it groups thousands
		way = 1 - way
	}
	ways[way] = value
	return ways
}

// wayOf returns the one way in which a column's values are read as a new type. It refuses a column that needs
// both ways, or leaves it open.
func wayOf(ctx context.Context, rows source, place int, c sheet.Column) (int, error) {
	e := evidence{column: c}
	err := rows(ctx, func(r Row) error {
		e.see(r.Cells[place])
		return nil
	})
	if err != nil {
		return 0, err
	}
	switch {
	case e.date != "" && !e.yearIsLast:
		return 0, fault.Invalid("in %s, the year of %s could come first or last", quote(c.Name), quote(e.date)).
			WithHint("Write the years with four digits, or export the table and import it with the option “dates”.")
	case e.needs[0] != "" && e.needs[1] != "":
		return 0, fault.Invalid("in %s, %s and %s are written in different ways", quote(c.Name), quote(e.needs[0]), quote(e.needs[1])).
			WithHint("Write them in one way first.")
	case e.needs[0] != "":
		return 0, nil
	case e.needs[1] != "":
		return 1, nil
	}
	return 0, e.undecided
}

// evidence is what a column's values show of how they are written.
type evidence struct {
	column     sheet.Column
	needs      [2]string // a value that only this way can read
	undecided  error     // for the first value that the two ways read differently
	date       string    // one that is written in numbers only
	yearIsLast bool      // some date cannot start with its year
}

func (e *evidence) see(cell string) {
	if p := dayAndMonth.FindStringSubmatch(strings.TrimSpace(cell)); e.column.Type == sheet.Date && p != nil {
		e.date = p[0]
		if _, err := time.Parse("06 01 02", p[1]+" "+p[3]+" "+p[4]); err != nil {
			e.yearIsLast = true
		}
	}
	switch ways := spellings(e.column, cell); {
	case ways[0] == ways[1]:
	case ways[1] == "":
		e.needs[0] = cell
	case ways[0] == "":
		e.needs[1] = cell
	case e.undecided == nil:
		e.undecided = errUndecided(e.column, cell, ways)
	}
}

func errUndecided(c sheet.Column, cell string, ways [2]string) error {
	err := fault.Invalid("in %s, %s could be %s or %s, and no other value decides", quote(c.Name), quote(cell), ways[0], ways[1])
	if c.Type == sheet.Date {
		return err.WithHint("Export the table, and import it with the option “dates”.")
	}
	return err.WithHint("Write one value so that it shows the decimal mark, such as 1.2000 or 1.200,00. " +
		"The column is then read that way.")
}
