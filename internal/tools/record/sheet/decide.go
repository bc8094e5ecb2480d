package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remit/internal/lib/fault"
)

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
		s.keepCodesAsText(g)
	}
	for _, g := range s.guesses {
		g.column.Name = s.freeName(g.column.Name)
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

// keepCodesAsText makes text of a column whose values read as numbers, but whose spelling may matter.
func (s *Sheet) keepCodesAsText(g *guess) {
	t := g.winner()
	code, why := g.codes.doubt()
	if g.fixed || t == nil || t.column.Type != Number || code.line == 0 {
		return
	}
	g.trials = nil
	g.fixed = true
	s.note("%s is kept as text, since %s in line %d %s. If it is a number, change the column's type afterwards.",
		quote(g.column.Name), quote(code.value), code.line, why)
}

// freeName returns the name of the next column: its own, or with a number if an earlier column has that.
func (s *Sheet) freeName(own string) string {
	wanted := cmp.Or(own, fmt.Sprint("Column ", len(s.Columns)+1))
	name := wanted
	for n := 2; Index(s.Columns, name) >= 0; n++ {
		name = fmt.Sprintf("%s (%d)", wanted, n)
	}
	if name != wanted {
		s.note("Two columns are named %s. The later one becomes %s.", quote(wanted), quote(name))
	}
	return name
}

// A readingOption is the option that chooses among a type's readings.
type readingOption struct {
	name  string
	words []string // one for each reading
	given string
}

func (o Options) readingOf(t Type) readingOption {
	if t == Date {
		return readingOption{name: "dates", words: []string{"dmy", "mdy", "ymd"}, given: o.Dates}
	}
	return readingOption{name: "decimal", words: []string{"point", "comma"}, given: o.Decimal}
}

// decide gives one column its type and its reading.
func (s *Sheet) decide(g *guess, o Options) error {
	t := g.winner()
	if t == nil {
		return s.untyped(g)
	}
	g.column.Type = t.column.Type
	name := quote(g.column.Name)
	if t.column.Type == Date && g.shortYear.line > 0 {
		s.note("%s has years of two digits, such as in %s. They are read as 1969 to 2068.", name, quote(g.shortYear.value))
	}
	if !g.fixed && g.dayCounts == g.values {
		s.note("%s is read as numbers. If %s stands for a date, format the column as dates and save the file again.",
			name, quote(g.first.value))
	}

	option := o.readingOf(t.column.Type)
	if option.given == "" {
		return s.infer(g, t, option)
	}
	chosen := slices.Index(option.words, strings.ToLower(option.given))
	if chosen < 0 {
		return fault.Invalid("the option “%s” is %s", option.name, strings.Join(option.words, " or "))
	}
	if !t.takes(reading(chosen)) {
		bad := t.failed[chosen]
		return fault.Invalid("line %d, column %s: %s does not fit the option “%s”, which is %s",
			bad.line, name, quote(bad.value), option.name, option.given)
	}
	g.reading = reading(chosen)
	return nil
}

// infer takes the one reading that a column's values leave, or else the one that the rest of the file does.
func (s *Sheet) infer(g *guess, t *trial, option readingOption) error {
	name := quote(g.column.Name)
	open := t.open()
	if open[0] == yearFirst { // more likely a slip or a code than a date
		odd := t.failed[pointOrDay]
		return ambiguous(option.name, "to ymd, or keep the column as text",
			"line %d, column %s: %s is a date only if its year comes first", odd.line, name, quote(odd.value))
	}
	g.reading = open[0]
	doubt := t.doubt(open)
	if doubt.line == 0 {
		return nil
	}
	if agreed := s.agreed(t); len(agreed) > 0 && t.doubt(agreed).line == 0 {
		g.reading = agreed[0]
		return nil
	}
	if s.isCommaSeparated() && t.column.Type == Number && !t.padded && !strings.Contains(doubt.value, ",") {
		s.note("In %s, the point in %s is read as a decimal point, as is usual between commas.", name, quote(doubt.value))
		return nil
	}

	var values, choices []string
	for _, r := range open {
		value, _ := t.column.read(doubt.value, r)
		values = append(values, value)
		choices = append(choices, "to "+option.words[r]+" for "+value)
	}
	return ambiguous(option.name, strings.Join(choices, ", or "),
		"line %d, column %s: %s could be %s", doubt.line, name, quote(doubt.value), strings.Join(distinct(values), " or "))
}

func (s *Sheet) isCommaSeparated() bool {
	d, ok := s.format.(*delimited)
	return ok && d.separator == ','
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
	name := quote(g.column.Name)
	for _, t := range g.trials {
		bad := slices.MaxFunc(t.failed[:yearFirst], func(a, b sighting) int { return a.line - b.line })
		why := t.column.refuse(bad.value).Error()
		if t.misses == 0 {
			why = quote(bad.value) + " is written in another way than the " + string(t.column.Type) + "s above it"
		}
		if g.fixed {
			return fault.Invalid("line %d, column %s: %s", bad.line, name, why)
		}
		if t.fits > 0 && t.fits >= t.misses {
			s.note("%s is kept as text, since in line %d %s.", name, bad.line, why)
			return nil
		}
	}
	if g.fixed {
		return nil
	}
	if shortened.MatchString(g.first.value) {
		s.note("%s is kept as text, since a spreadsheet may have cut digits off %s. Save the file as XLSX to keep them.",
			name, quote(g.first.value))
	}
	if withUnit.MatchString(g.first.value) {
		s.note("%s is kept as text, since a number cannot hold the sign or unit in %s.", name, quote(g.first.value))
	}
	return nil
}

var (
	shortened = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d\d$`)
	withUnit  = regexp.MustCompile(`^(-?(\p{Sc}|[A-Z]{3}\pZ)\pZ?-?\d[\d.,\pZ]*|-?\d[\d.,\pZ]*(\p{Sc}|%|°?\pL{1,3}))$`)
)
