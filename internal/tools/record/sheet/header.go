package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/lib/fault"
)

// A sampled line is one of the first that are not empty.
type sampled struct {
	number, filled int
	cells          []string
}

// findHeader takes the first line that is about as full as those below it. What stands above is a title.
func (s *Sheet) findHeader(option string) error {
	given := 0
	if option != "" && option != "none" {
		number, err := strconv.Atoi(option)
		if err != nil || number < 1 {
			return fault.Invalid("the option “header” is the number of a line, or none")
		}
		given = number
	}
	sample, err := s.sampleFrom(given)
	if err != nil {
		return err
	}
	switch {
	case given > 0 && (len(sample) == 0 || sample[0].number != given):
		return fault.Invalid("line %d is empty, so it cannot name the columns", given)
	case len(sample) == 0:
		return errEmpty
	case option == "none":
		widest := slices.MaxFunc(sample, func(a, b sampled) int { return len(a.cells) - len(b.cells) })
		s.heading = make([]string, len(widest.cells))
		return nil
	}

	header := sample[0]
	if given == 0 {
		header = s.skipTitle(sample)
	}
	s.header = header.number
	s.heading = header.cells
	for i, name := range s.heading {
		s.heading[i], _ = unguard(tidy(name))
	}
	return nil
}

func (s *Sheet) sampleFrom(firstLine int) ([]sampled, error) {
	var sample []sampled
	err := s.lines(func(l line) error {
		if n := filledIn(l.cells); n > 0 && l.number >= firstLine {
			sample = append(sample, sampled{number: l.number, filled: n, cells: slices.Clone(l.cells)})
		}
		return stopIf(len(sample) == sampleLines)
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return sample, nil
}

// notedTitles is for how many lines of a title there is a note.
const notedTitles = 5

// skipTitle returns the first line that is no title.
func (s *Sheet) skipTitle(sample []sampled) sampled {
	usual := usualFill(sample)
	at := 0
	for ; isTitle(sample[at:], usual); at++ {
		if at < notedTitles {
			title := sample[at]
			s.note("Line %d is taken for a title, and left out: %s.", title.number, quote(strings.Join(title.cells, " ")))
		}
	}
	hasSeveralCells := func(l sampled) bool { return len(l.cells) > 1 }
	if at > 0 && sample[at-1].number+1 == sample[at].number && !slices.ContainsFunc(sample[:at], hasSeveralCells) {
		s.title = sample[at-1].number
	}
	return sample[at]
}

// usualFill returns how many cells a line fills, among those that fill several.
func usualFill(sample []sampled) int {
	var counts []int
	for _, l := range sample {
		if l.filled > 1 {
			counts = append(counts, l.filled)
		}
	}
	slices.Sort(counts)
	isMostlyOneCell := 4*len(counts) < len(sample) && sample[0].filled == 1
	if len(counts) == 0 || isMostlyOneCell {
		return 1
	}
	return counts[len(counts)/2]
}

func isTitle(from []sampled, usual int) bool {
	if len(from) < 2 || usual == 1 {
		return false
	}
	l, next := from[0], from[1]
	standsApart := next.number > l.number+1 && len(from) > 2 && from[2].number == next.number+1
	cornerIsEmpty := l.filled == usual-1 && len(l.cells) == usual && strings.TrimSpace(l.cells[0]) == ""
	isHalfEmpty := 2*l.filled <= usual && !cornerIsEmpty
	return isHalfEmpty || (l.filled < usual && standsApart)
}

// checkHeader holds the header that was guessed against what the values below it turned out to be.
func (s *Sheet) checkHeader() error {
	d, isText := s.format.(*delimited)
	mayBeOneColumn := s.title > 0 && isText && d.guessed
	hasTypes := slices.ContainsFunc(s.guesses, func(g *guess) bool { return g.fixed || g.winner() != nil })
	isData := s.headerIsData()
	switch later, columns := s.laterHeader(); {
	case mayBeOneColumn && (isData || !hasTypes):
		return ambiguous("separator", fmt.Sprintf("to none for one column, or else set the header to %d", s.header),
			"line %d could name the only column, or be a title above cells that are separated by %q", s.title, d.separator)
	case isData:
		return ambiguous("header", "to the number of the line that names the columns, or to none",
			"line %d looks like a row, and not like the names of columns", s.header)
	case hasTypes:
	case columns > 1:
		return ambiguous("header", fmt.Sprintf("to %d or to %d", s.header, later),
			"line %d or line %d could name the columns", s.header, later)
	case columns == 1:
		s.note("Line %d is taken to name the columns. If line %d does, set the option “header” to %d.", s.header, later, later)
	}
	return nil
}

// longestTitle is how many lines below a guessed header the real one is looked for.
const longestTitle = 20

// laterHeader returns a line near the top below which columns have a type, and how many do.
func (s *Sheet) laterHeader() (line, columns int) {
	for _, g := range s.guesses {
		for _, t := range g.trials {
			if t.misses == 0 || t.lastMiss > s.header+longestTitle || t.fitsSince <= t.fits-t.fitsSince {
				continue
			}
			if t.lastMiss > line {
				line = t.lastMiss
				columns = 0
			}
			if t.lastMiss == line {
				columns++
			}
		}
	}
	return line, columns
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// headerIsData reports whether each typed column is headed by a value of its type. Years are names too.
func (s *Sheet) headerIsData() (is bool) {
	for _, g := range s.guesses {
		if t := g.winner(); t != nil && !g.fixed && g.column.Name != "" {
			if t.column.readAll(g.column.Name) == [readings]string{} {
				return false
			}
			is = is || !year.MatchString(g.column.Name)
		}
	}
	return is
}
