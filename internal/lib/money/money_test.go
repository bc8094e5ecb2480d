package money_test

import (
	"testing"

	"remit/internal/lib/money"
)

func TestAmountsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"5": "5.00", " $0.30 ": "0.30", "0,25": "0.25", ".5": "0.50", "12,5 €": "12.50", "0.000001": "0.000001", "0,125": "0.125",
		"1,000": "", "1.000,50": "", "-1": "", "1e3": "", "": "", ".": "", "0.0000001": "", "1000000000": "", "five": "",
	} {
		got, err := money.Parse(typed)
		if (err != nil) != (want == "") || (err == nil && got.String() != want) {
			t.Errorf("%q: got %s (%v), want %q", typed, got, err, want)
		}
	}
}

func TestRoundingNeverHidesAnAmount(t *testing.T) {
	for amount, want := range map[money.Amount]string{
		0:          "0.00",
		7:          "0.000007",
		12_345:     "0.0123",
		999_999:    "1.00",
		1_235_000:  "1.24",
		-1_500_000: "-1.50",
	} {
		if got := amount.Rounded(); got != want {
			t.Errorf("%d: got %s, want %s", amount, got, want)
		}
	}
}
