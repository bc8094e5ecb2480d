package sheet

import (
	"cmp"
	"strings"

	"github.com/shopspring/decimal"
)

// maxPlaces is how many digits a number may have after its point, which leaves room for the smallest that a spreadsheet
// can hold. Exact arithmetic takes time and memory by the digit, so 1e-999999999 must never be written out.
const maxPlaces = 400

// Plain writes a number such as 2.5e-7 without its exponent. It refuses one that would be too long.
func Plain(number string) (string, bool) {
	if len(number) > 2*maxPlaces {
		return "", false
	}
	d, err := decimal.NewFromString(number)
	if err != nil || d.Exponent() < -maxPlaces || d.Exponent() > maxPlaces {
		return "", false
	}
	return d.String(), true
}

// Amount returns the value of a cell of a number column. An empty one counts as 0.
func Amount(cell string) (decimal.Decimal, error) {
	if cell == "" {
		return decimal.Zero, nil
	}
	return decimal.NewFromString(cell)
}

// Compare orders two cells of this type. Numbers have one stored spelling, without spare zeros,
// so their digits order them exactly, and sorting a million rows parses none.
func (t Type) Compare(a, b string) int {
	if t != Number {
		return strings.Compare(strings.ToLower(a), strings.ToLower(b))
	}
	a, aIsNegative := strings.CutPrefix(a, "-")
	b, bIsNegative := strings.CutPrefix(b, "-")
	switch {
	case aIsNegative && bIsNegative:
		a, b = b, a
	case aIsNegative:
		return -1
	case bIsNegative:
		return 1
	}
	wholeA, _, _ := strings.Cut(a, ".")
	wholeB, _, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), strings.Compare(a, b))
}
