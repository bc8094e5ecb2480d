package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remit/internal/lib/fault"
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

type sighting struct {
	line  int
	value string
}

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
		if t.misses > patience {
			continue
		}
		values := t.column.readAll(value)
		switch {
		case t.column.Type == YesNo && !g.fixed && len(value) == 1: // y or 1 may mean anything
			values = [readings]string{}
		case t.column.Type == Number && typed == Number:
			values[commaOrMonth] = values[pointOrDay]
		}
		if !t.see(line, value, values) {
			continue
		}
		if t.column.Type == Date && !strings.Contains(value, cmp.Or(values[:]...)[:4]) {
			g.shortYear.first(line, value)
		}
		if t.column.Type != Number {
			continue
		}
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
		t.misses, t.lastMiss, t.fitsSince = t.misses+1, line, 0
		return false
	}
	t.fits, t.fitsSince = t.fits+1, t.fitsSince+1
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

// settle names the columns, and gives each its type and reading.
func (s *Sheet) settle(o Options) error {
	s.guesses = slices.DeleteFunc(s.guesses, func(g *guess) bool { return g.column.Name == "" && g.values == 0 })
	if len(s.guesses) > MaxColumns {
		return fault.TooLarge("a table holds at most %d columns", MaxColumns)
	}
	if o.Header == "" {
		if err := s.checkHeader(); err != nil {
			return err
		}
	}
	for _, g := range s.guesses {
		if code, why := g.codes.doubt(); code.line > 0 && !g.fixed && g.winner() != nil && g.winner().column.Type == Number {
			g.trials, g.fixed = nil, true
			s.note("%s is kept as text, since %s in line %d %s. If it is a number, change the column's type afterwards.", quote(g.column.Name), quote(code.value), code.line, why)
		}
	}
	for _, g := range s.guesses {
		base := cmp.Or(g.column.Name, fmt.Sprint("Column ", len(s.Columns)+1))
		g.column.Name = base
		for n := 2; Index(s.Columns, g.column.Name) >= 0; n++ {
			g.column.Name = fmt.Sprintf("%s (%d)", base, n)
		}
		if g.column.Name != base {
			s.note("Two columns are named %s. The later one becomes %s.", quote(base), quote(g.column.Name))
		}
		if err := s.decide(g, o); err != nil {
			return err
		}
		s.Columns = append(s.Columns, g.column)
	}
	for _, name := range o.Text {
		if Index(s.Columns, name) < 0 {
			return fault.Invalid("the option “text” names %s, and the file has no such column", quote(name))
		}
	}
	return nil
}

func (s *Sheet) decide(g *guess, o Options) error {
	t, name := g.winner(), quote(g.column.Name)
	if t == nil {
		return s.untyped(g)
	}
	g.column.Type = t.column.Type
	if t.column.Type == Date && g.shortYear.line > 0 {
		s.note("%s has years of two digits, such as in %s. They are read as 1969 to 2068.", name, quote(g.shortYear.value))
	}
	if !g.fixed && g.dayCounts == g.values {
		s.note("%s is read as numbers. If %s stands for a date, format the column as dates and save the file again.", name, quote(g.first.value))
	}
	option := "decimal"
	given := o.Decimal
	words := []string{"point", "comma"}
	if t.column.Type == Date {
		option, given, words = "dates", o.Dates, []string{"dmy", "mdy", "ymd"}
	}
	chosen := slices.Index(words, strings.ToLower(given))
	switch {
	case given != "" && chosen < 0:
		return fault.Invalid("the option “%s” is %s", option, strings.Join(words, " or "))
	case chosen >= 0 && !t.takes(reading(chosen)):
		bad := t.failed[chosen]
		return fault.Invalid("line %d, column %s: %s does not fit the option “%s”, which is %s", bad.line, name, quote(bad.value), option, given)
	case chosen >= 0:
		g.reading = reading(chosen)
	default:
		return s.infer(g, t, option, words)
	}
	return nil
}

// infer takes the one reading that a column's values leave, or else the one that the rest of the file does.
func (s *Sheet) infer(g *guess, t *trial, option string, words []string) error {
	open, name := t.open(), quote(g.column.Name)
	doubt := t.doubt(open)
	if open[0] == yearFirst { // more likely a slip or a code than a date
		doubt = t.failed[pointOrDay]
		return ambiguous(option, "to ymd, or keep the column as text", "line %d, column %s: %s is a date only if its year comes first", doubt.line, name, quote(doubt.value))
	}
	g.reading = open[0]
	if doubt.line == 0 {
		return nil
	}
	if agreed := s.agreed(t); len(agreed) > 0 && t.doubt(agreed).line == 0 {
		g.reading = agreed[0]
		return nil
	}
	if d, ok := s.format.(*delimited); ok && d.separator == ',' && t.column.Type == Number && !t.padded && !strings.Contains(doubt.value, ",") {
		s.note("In %s, the point in %s is read as a decimal point, as is usual between commas.", name, quote(doubt.value))
		return nil
	}
	var values, choices []string
	for _, r := range open {
		value, _ := t.column.read(doubt.value, r)
		values = append(values, value)
		choices = append(choices, "to "+words[r]+" for "+value)
	}
	return ambiguous(option, strings.Join(choices, ", or "), "line %d, column %s: %s could be %s", doubt.line, name, quote(doubt.value), strings.Join(distinct(values), " or "))
}

// agreed returns the readings that all the file's columns of that type take.
func (s *Sheet) agreed(with *trial) []reading {
	open := with.open()
	for _, g := range s.guesses {
		if t := g.winner(); t != nil && t.column.Type == with.column.Type {
			open = slices.DeleteFunc(open, func(r reading) bool { return !t.takes(r) })
		}
	}
	return open
}

// untyped refuses a column that does not fit its given type. Any other is text, with a note if that may surprise.
func (s *Sheet) untyped(g *guess) error {
	for _, t := range g.trials {
		bad := slices.MaxFunc(t.failed[:yearFirst], func(a, b sighting) int { return a.line - b.line })
		why := t.column.refuse(bad.value).Error()
		if t.misses == 0 {
			why = quote(bad.value) + " is written in another way than the " + string(t.column.Type) + "s above it"
		}
		switch {
		case g.fixed:
			return fault.Invalid("line %d, column %s: %s", bad.line, quote(g.column.Name), why)
		case t.fits > 0 && t.fits >= t.misses:
			s.note("%s is kept as text, since in line %d %s.", quote(g.column.Name), bad.line, why)
			return nil
		}
	}
	if !g.fixed && shortened.MatchString(g.first.value) {
		s.note("%s is kept as text, since a spreadsheet may have cut digits off %s. Save the file as XLSX to keep them.", quote(g.column.Name), quote(g.first.value))
	}
	if !g.fixed && measure.MatchString(g.first.value) {
		s.note("%s is kept as text, since a number cannot hold the sign or unit in %s.", quote(g.column.Name), quote(g.first.value))
	}
	return nil
}

var shortened = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d\d$`)

var measure = regexp.MustCompile(`^(-?(\p{Sc}|[A-Z]{3}\pZ)\pZ?-?\d[\d.,\pZ]*|-?\d[\d.,\pZ]*(\p{Sc}|%|°?\pL{1,3}))$`)
