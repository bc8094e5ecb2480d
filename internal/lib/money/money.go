// Package money counts in whole millionths of a currency, so that sums are exact.
package money

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An Amount is a number of millionths. JSON carries it as a decimal string: "1.50".
type Amount int64

// Unit is one of the currency.
const Unit Amount = 1_000_000

var (
	decimal = regexp.MustCompile(`^(\d{0,9})(?:[.,](\d{0,6}))?$`)
	// grouped is a thousand to some people, and one to others.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
)

// Parse reads an amount as people type it, with a decimal point or comma, and maybe a currency's sign.
func Parse(typed string) (Amount, error) {
	s := strings.Trim(typed, " \u00a0\t\r\n$€£¥")
	parts := decimal.FindStringSubmatch(s)
	if parts == nil || parts[1]+parts[2] == "" {
		return 0, fmt.Errorf("%q is not an amount: write it as 5 or 0.25, below a billion and with at most six decimals", typed)
	}
	if grouped.MatchString(s) {
		return 0, fmt.Errorf("%q can be read in two ways: write %s or %s", typed, parts[1]+parts[2], parts[1]+"."+parts[2])
	}
	whole, millionths := parts[1], (parts[2] + "000000")[:6]
	n, err := strconv.ParseInt(whole+millionths, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("reading the amount %q: %w", typed, err)
	}
	return Amount(n), nil
}

// String is exact, and has at least two decimals.
func (a Amount) String() string {
	if a < 0 {
		return "-" + (-a).String()
	}
	millionths := fmt.Sprintf("%06d", a%Unit)
	return fmt.Sprintf("%d.%s%s", a/Unit, millionths[:2], strings.TrimRight(millionths[2:], "0"))
}

// Rounded is for people: two decimals from 1 on, and four below, unless that would show nothing.
func (a Amount) Rounded() string {
	if a < 0 {
		return "-" + (-a).Rounded()
	}
	step := Unit / 100
	switch {
	case a < 100:
		step = 1
	case a < Unit:
		step = 100
	}
	return ((a + step/2) / step * step).String()
}

// MarshalText implements encoding.TextMarshaler.
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (a *Amount) UnmarshalText(text []byte) error {
	digits, negative := strings.CutPrefix(string(text), "-")
	amount, err := Parse(digits)
	if err != nil {
		return err
	}
	if negative {
		amount = -amount
	}
	*a = amount
	return nil
}
