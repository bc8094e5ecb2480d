package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"remit/internal/account/ledger"
	"remit/internal/lib/money"
)

// Plots are SVG in percentages and without a viewBox, so they stretch to any screen while their text keeps its
// size.

// A measure is what the plots show of a sum.
type measure struct {
	Tokens   bool // and not money
	Currency string
}

// of returns a bar's two parts.
func (m measure) of(s ledger.Sum) (spent, held int64) {
	if m.Tokens {
		return s.Tokens, 0
	}
	return int64(s.Spent), int64(s.Held)
}

func (m measure) total(s ledger.Sum) int64 {
	spent, held := m.of(s)
	return spent + held
}

// largest returns the highest total among the sums.
func (m measure) largest(sums []ledger.Sum) int64 {
	var most int64
	for _, s := range sums {
		most = max(most, m.total(s))
	}
	return most
}

func (m measure) unit() string {
	if m.Tokens {
		return "tokens"
	}
	return m.Currency
}

// say gives a sum in words.
func (m measure) say(s ledger.Sum) string {
	if m.Tokens {
		return withThousands(s.Tokens) + " tokens"
	}
	words := priced(s.Spent, m.Currency)
	if s.Spent == 0 && s.Calls > 0 && s.Unpriced == s.Calls {
		words = "no price"
	}
	if s.Held > 0 {
		words += " + " + s.Held.Rounded() + " held"
	}
	return words
}

// tick labels a round number on the axis.
func (m measure) tick(n int64) string {
	if !m.Tokens {
		if amount := money.Amount(n); amount%money.Unit != 0 {
			return amount.String()
		}
		n /= int64(money.Unit)
	}
	switch {
	case n >= 1e6:
		return strconv.FormatFloat(float64(n)/1e6, 'f', -1, 64) + "M"
	case n >= 1e3:
		return strconv.FormatFloat(float64(n)/1e3, 'f', -1, 64) + "k"
	}
	return strconv.FormatInt(n, 10)
}

func priced(a money.Amount, currency string) string { return a.Rounded() + " " + currency }

// withThousands sets a count's thousands apart with narrow spaces, which nobody takes for a decimal mark.
func withThousands(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s\u202f%03d", withThousands(n/1000), n%1000)
}

// A length is a part of a plot's width or height, from 0 to 1.
type length float64

func (l length) String() string { return strconv.FormatFloat(float64(l)*100, 'f', 3, 64) + "%" }

// share gives anything above 0 a length that can be seen.
func share(n, whole int64) length {
	if n <= 0 {
		return 0
	}
	return max(length(n)/length(whole), 0.006)
}

// A plotBar is one sum. At is the middle of a day's column.
type plotBar struct {
	Name, Words     string
	At, Spent, Held length
}

type plotMark struct {
	At    length
	Label string
}

// A dayPlot has a column for each day.
type dayPlot struct {
	Bars         []plotBar
	Slot         length // the width of a day
	Lines, Dates []plotMark
}

func plotDays(days []ledger.Sum, m measure) dayPlot {
	most := m.largest(days)
	step := roundStep(most)
	top := max((most+step-1)/step, 1) * step

	p := dayPlot{Slot: 1 / length(len(days))}
	lastLine := top
	if most == 0 { // an empty plot has only its base line
		lastLine = 0
	}
	for n := int64(0); n <= lastLine; n += step {
		p.Lines = append(p.Lines, plotMark{At: 1 - length(n)/length(top), Label: m.tick(n)})
	}

	const dates = 4 // as many as a phone has room for
	every := max((len(days)+dates-1)/dates, (len(days)-1)/(dates-1))
	for i, s := range days {
		spent, held := m.of(s)
		b := plotBar{
			Name:  dayName(s.Name),
			Words: m.say(s),
			At:    (length(i) + 0.5) * p.Slot,
			Spent: share(spent, top),
			Held:  share(held, top),
		}
		p.Bars = append(p.Bars, b)
		if daysAgo := len(days) - 1 - i; daysAgo%every == 0 {
			p.Dates = append(p.Dates, plotMark{At: b.At, Label: b.Name})
		}
	}
	return p
}

// roundStep returns the least 1, 2 or 5 times a power of ten that reaches the most in four steps.
func roundStep(most int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if step >= (most+3)/4 {
				return step
			}
		}
	}
}

func dayName(date string) string {
	day, _ := time.Parse(time.DateOnly, date) // the ledger wrote it
	return day.Format("2 Jan")
}

// mostRanks is how many bars a ranking has. The last may stand for all the rest.
const mostRanks = 8

// plotRanks returns a bar for each sum, the largest first.
func plotRanks(sums []ledger.Sum, m measure) []plotBar {
	sums = slices.SortedStableFunc(slices.Values(sums), func(a, b ledger.Sum) int {
		return cmp.Compare(m.total(b), m.total(a))
	})
	if len(sums) > mostRanks {
		rest := ledger.Sum{Name: fmt.Sprintf("%d others", len(sums)-mostRanks+1)}
		for _, s := range sums[mostRanks-1:] {
			rest.Add(s)
		}
		sums = append(sums[:mostRanks-1], rest)
	}

	most := m.largest(sums)
	var bars []plotBar
	for _, s := range sums {
		spent, held := m.of(s)
		bars = append(bars, plotBar{Name: s.Name, Words: m.say(s), Spent: share(spent, most), Held: share(held, most)})
	}
	return bars
}
