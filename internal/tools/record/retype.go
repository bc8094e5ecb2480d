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
		ways[way], ways[1-way] = parse(p[1]+"."+p[3]+"0"+p[4]), parse(p[1]+p[3]+p[4])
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

// wayOf returns the one way in which a column's values are read as a new type. It refuses a column that needs both, or leaves it open.
func wayOf(ctx context.Context, rows source, place int, c sheet.Column) (int, error) {
	var needs [2]string
	var open error
	short, yearLast := "", false // a date whose year may come first, and whether another rules that out
	err := rows(ctx, func(r Row) error {
		if p := dayAndMonth.FindStringSubmatch(strings.TrimSpace(r.Cells[place])); c.Type == sheet.Date && p != nil {
			_, refusal := time.Parse("06 01 02", p[1]+" "+p[3]+" "+p[4])
			short, yearLast = p[0], yearLast || refusal != nil
		}
		switch ways := spellings(c, r.Cells[place]); {
		case ways[0] == ways[1]:
		case ways[1] == "":
			needs[0] = r.Cells[place]
		case ways[0] == "":
			needs[1] = r.Cells[place]
		case open == nil:
			open = fault.Invalid("in %s, %s could be %s or %s, and no other value decides", quote(c.Name), quote(r.Cells[place]), ways[0], ways[1]).
				WithHint("%s", map[sheet.Type]string{
					sheet.Number: "Write one value so that it shows the decimal mark, such as 1.2000 or 1.200,00. The column is then read that way.",
					sheet.Date:   "Export the table, and import it with the option “dates”.",
				}[c.Type])
		}
		return nil
	})
	switch {
	case err != nil:
		return 0, err
	case short != "" && !yearLast:
		return 0, fault.Invalid("in %s, the year of %s could come first or last", quote(c.Name), quote(short)).WithHint("Write the years with four digits, or export the table and import it with the option “dates”.")
	case needs[0] != "" && needs[1] != "":
		return 0, fault.Invalid("in %s, %s and %s are written in different ways", quote(c.Name), quote(needs[0]), quote(needs[1])).WithHint("Write them in one way first.")
	case needs[0] != "":
		return 0, nil
	case needs[1] != "":
		return 1, nil
	}
	return 0, open
}
