package sheet

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/lib/text"
)

// A guess gathers what a column's values say about its type.
type guess struct {
	place     int
	column    Column
	fixed     bool // its type is given
	reading   reading
	values    int
	trials    []*trial // the types that it may have, the likeliest first
	shortYear sighting
	first     sighting
	dayCounts int // values that may be a date which a spreadsheet has written as a number
	codes     codes
	sums      [readings]sum
}

// A trial reads a column as one type, in every way.
type trial struct {
	column    Column
	failed    [readings]sighting           // the first value that each reading refuses
	differs   [readings][readings]sighting // the first that two readings take differently
	padded    bool                         // one of those ends in a zero, as thousands often do
	fits      int                          // values that some reading takes
	misses    int
	lastMiss  int // its line
	fitsSince int
}

// A sighting is a value and its line, for a message. The zero value is none.
type sighting struct {
	line  int
	value string
}

// first notes a value unless one has been noted.
func (s *sighting) first(line int, value string) {
	if s.line == 0 {
		*s = sighting{line, strings.Clone(value)}
	}
}

func newGuess(place int, name string, known []Column, asText []string) *guess {
	g := &guess{place: place, column: Column{Name: text.Shorten(name, 100), Type: Text}}
	if slices.ContainsFunc(asText, func(other string) bool { return strings.EqualFold(other, g.column.Name) }) {
		g.fixed = true
	} else if i := Index(known, g.column.Name); i >= 0 {
		g.column = known[i]
		g.fixed = true
		g.trials = []*trial{{column: known[i]}}
	} else {
		for _, t := range guessed {
			g.trials = append(g.trials, &trial{column: Column{Type: t}})
		}
	}
	return g
}

// patience is how many values a type may refuse before it is no longer tried.
const patience = 20

// see takes a value, with its type if the file states that.
func (g *guess) see(line int, value string, typed Type) {
	if value == "" {
		return
	}
	g.values++
	g.first.first(line, value)
	if len(value) == 5 && value >= "36526" && value < "54789" && digits(value) { // the years 2000 to 2049
		g.dayCounts++
	}
	if typed == Text && !g.fixed {
		g.trials = nil
	}
	for _, t := range g.trials {
		if t.misses <= patience {
			g.try(t, line, value, typed)
		}
	}
}

// try reads a value as one type, and notes what it shows if it fits.
func (g *guess) try(t *trial, line int, value string, typed Type) {
	values := t.column.readAll(value)
	switch {
	case t.column.Type == YesNo && !g.fixed && len(value) == 1: // y or 1 may mean anything
		values = [readings]string{}
	case t.column.Type == Number && typed == Number:
		values[commaOrMonth] = values[pointOrDay]
	}
	if !t.see(line, value, values) {
		return
	}

	switch t.column.Type {
	case Date:
		year := cmp.Or(values[:]...)[:len("2006")]
		if !strings.Contains(value, year) {
			g.shortYear.first(line, value)
		}
	case Number:
		for r, number := range values {
			if number != "" {
				g.sums[r].add(line, number)
			}
		}
		if typed == Number {
			g.codes.hasAmount = g.codes.hasAmount || len(value) <= shortCode
		} else {
			g.codes.see(line, value)
		}
	}
}

// see takes a value in each reading, and reports whether any fits.
func (t *trial) see(line int, value string, values [readings]string) bool {
	for r, read := range values {
		if read == "" {
			t.failed[r].first(line, value)
			continue
		}
		for other, otherwise := range values[:r] {
			if otherwise != "" && otherwise != read {
				t.differs[other][r].first(line, value)
				t.padded = t.padded || strings.HasSuffix(value, "0")
			}
		}
	}
	if cmp.Or(values[:]...) == "" {
		t.misses++
		t.lastMiss = line
		t.fitsSince = 0
		return false
	}
	t.fits++
	t.fitsSince++
	return true
}

func (t *trial) takes(r reading) bool { return t.failed[r].line == 0 }

// open returns the readings that take every value.
func (t *trial) open() (open []reading) {
	for r := range readings {
		if t.takes(r) {
			open = append(open, r)
		}
	}
	return open
}

// doubt returns a value on which those readings disagree.
func (t *trial) doubt(among []reading) (s sighting) {
	for i, r := range among {
		for _, other := range among[:i] {
			s = cmp.Or(s, t.differs[other][r])
		}
	}
	return s
}

// winner returns the first type that takes every value, or nil.
func (g *guess) winner() *trial {
	for _, t := range g.trials {
		if (g.values > 0 || g.fixed) && slices.Contains(t.failed[:], sighting{}) {
			return t
		}
	}
	return nil
}
