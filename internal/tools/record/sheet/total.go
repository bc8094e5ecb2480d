package sheet

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A sum adds up a column in one reading, to find a last number that is the total of those above it.
// It allows for a rounded total and is never shown, so a float serves.
type sum struct {
	total   float64
	count   int
	matched int // the line of the last number, if it is
}

func (s *sum) add(line int, number string) {
	f, _ := strconv.ParseFloat(number, 64) // it is in the stored spelling
	s.matched = 0
	if s.count > 1 && f != 0 && math.Abs(f-s.total) < min(0.011, math.Abs(f)/1000) {
		s.matched = line
	}
	s.total += f
	s.count++
}

var totalWords = strings.Fields(`total totals subtotal sub-total sum summe zwischensumme endsumme gesamtsumme gesamt insgesamt gesamtbetrag
	totale totaal totalt sous-total som somme somma soma suma summa razem celkem итого всего 合計 合计 总计 小計 합계`)

// isTotalLabel reports whether a short text starts or ends with a word for a total.
func isTotalLabel(s string) bool {
	if len(s) > 40 {
		return false
	}
	s = strings.ToLower(strings.Trim(s, ":* "))
	first, _, _ := strings.Cut(s, " ")
	return slices.Contains(totalWords, first) || slices.Contains(totalWords, s[strings.LastIndexByte(s, ' ')+1:])
}

// totals looks for rows that sum up others.
type totals struct {
	labelled sighting // the last
	labels   int
	gappy    int // the last line that has a digit and an empty cell
}

func (t *totals) see(l line, width int) {
	if !slices.ContainsFunc(l.cells, func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }) {
		return
	}
	if filledIn(l.cells) < width {
		t.gappy = l.number
	}
	i := slices.IndexFunc(l.cells, func(cell string) bool { return cell != "" && !digits(cell) })
	if i >= 0 && isTotalLabel(l.cells[i]) {
		t.labelled = sighting{l.number, strings.Clone(l.cells[i])}
		t.labels++
	}
}

func (t *totals) tell(s *Sheet) {
	if t.labels > 1 {
		s.note("%d lines have a label such as %s in line %d. If they are totals, delete those rows.",
			t.labels, quote(t.labelled.value), t.labelled.line)
	} else if t.labels == 1 {
		s.note("Line %d has the label %s. If it is a total, delete that row.", t.labelled.line, quote(t.labelled.value))
	}
	for _, g := range s.guesses {
		sum := g.sums[g.reading]
		isTelling := sum.count > 3 || sum.matched == t.gappy // 1, 2, 3 alone is no sign of a total
		if sum.matched > 0 && sum.matched != t.labelled.line && isTelling {
			s.note("In line %d, %s holds the sum of the numbers above. If it is a total, delete that row.",
				sum.matched, quote(g.column.Name))
			return
		}
	}
}
