package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/tools/record"
)

// sortArrow marks the column that a table is sorted by.
func sortArrow(descending bool) string {
	if descending {
		return "↓"
	}
	return "↑"
}

// rowNoun follows the number of a table's rows.
func rowNoun(rows int) string {
	if rows == 1 {
		return "row"
	}
	return "rows"
}

// withThousands writes a number with thin spaces between its thousands, if it has more than four digits.
func withThousands(number string) string {
	whole, fraction, hasFraction := strings.Cut(number, ".")
	if digits := strings.TrimPrefix(whole, "-"); len(digits) > 4 {
		for i := len(whole) - 3; i > 0 && whole[i-1] != '-'; i -= 3 {
			whole = whole[:i] + "\u202f" + whole[i:]
		}
	}
	if hasFraction {
		return whole + "." + fraction
	}
	return whole
}

// barLength returns a bar's length, in per cent of the longest.
func barLength(g record.Group, all []record.Group) string {
	size := func(g record.Group) float64 { return g.Value.Abs().InexactFloat64() }
	longest := size(slices.MaxFunc(all, func(a, b record.Group) int { return cmp.Compare(size(a), size(b)) }))
	return fmt.Sprintf("%.1f%%", 100*size(g)/cmp.Or(longest, 1))
}
