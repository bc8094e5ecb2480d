package usage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"remit/internal/account/ledger"
	"remit/internal/lib/money"
)

func TestTheAxisHasRoundNumbersAndHoldsEveryBar(t *testing.T) {
	for _, c := range []struct {
		sum    ledger.Sum
		tokens bool
		want   string
	}{
		{ledger.Sum{}, false, "0"},
		{ledger.Sum{Spent: 3}, false, "0 0.000001 0.000002 0.000003"},
		{ledger.Sum{Spent: 1_250_000}, false, "0 0.50 1 1.50"},
		{ledger.Sum{Spent: 8 * money.Unit, Held: 1}, false, "0 5 10"},
		{ledger.Sum{Spent: 999_999_999 * money.Unit}, false, "0 500M 1000M"},
		{ledger.Sum{Tokens: 1400}, true, "0 500 1k 1.5k"},
	} {
		p := plotDays([]ledger.Sum{c.sum}, measure{Tokens: c.tokens})
		var labels []string
		for _, line := range p.Lines {
			labels = append(labels, line.Label)
		}
		if got := strings.Join(labels, " "); got != c.want || p.Bars[0].Spent+p.Bars[0].Held > 1 {
			t.Errorf("%+v: the axis is %q, want %q, with the bar %+v", c.sum, got, c.want, p.Bars[0])
		}
	}
}

func TestEveryPeriodHasAFewDatesThatEndToday(t *testing.T) {
	var days []ledger.Sum
	for i := range ledger.MaxDays {
		days = append(days, ledger.Sum{Name: time.Unix(0, 0).UTC().AddDate(0, 0, i).Format(time.DateOnly)})
		dates := plotDays(days, measure{}).Dates
		if len(dates) > 4 || len(dates) < min(len(days), 3) || dates[len(dates)-1].Label != dayName(days[i].Name) {
			t.Errorf("%d days have the dates %v", len(days), dates)
		}
	}
}

func TestALongRankingEndsInOneBarForTheRest(t *testing.T) {
	var sums []ledger.Sum
	for i := range 12 {
		sums = append(sums, ledger.Sum{Name: fmt.Sprint(i), Spent: money.Amount(100+i) * money.Unit})
	}
	bars := plotRanks(sums, measure{Currency: "EUR"})
	want := plotBar{Name: "5 others", Words: "510.00 EUR", Spent: 1}
	if len(bars) != mostRanks || bars[0].Name != "11" || bars[mostRanks-1] != want {
		t.Errorf("the bars are %+v", bars)
	}
}
