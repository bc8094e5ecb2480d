package sheet

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
)

// looksLikeFormula reports whether a spreadsheet would run the text, once any leading apostrophes are gone.
func looksLikeFormula(s string) bool {
	s = strings.TrimLeft(s, "'")
	return s != "" && strings.IndexByte("=+-@\t\r", s[0]) >= 0
}

// looksTyped reports whether an import could take the text for another type, once any leading apostrophes are gone,
// and whether it could then spell it otherwise.
func looksTyped(s string) (typed, respelt bool) {
	s = strings.TrimLeft(s, "'")
	for _, t := range guessed {
		for _, value := range (Column{Type: t}).readAll(s) {
			if value != "" && (t != YesNo || len(s) > 1) { // a lone y is not taken for yes
				typed, respelt = true, respelt || value != s
			}
		}
	}
	return typed, respelt
}

// A caution says which of a column's texts need an apostrophe, besides formulas, to be read back as they are.
type caution int

const (
	noneNeeded caution = iota
	ifRespelt          // the column would be taken for another type
	ifTyped            // one of the first rows would be taken for the header
)

func (c caution) guard(s string) string {
	needed := looksLikeFormula(s)
	if hasOne := strings.HasPrefix(s, "'"); !needed && (c != noneNeeded || hasOne) {
		typed, respelt := looksTyped(s)
		needed = respelt || typed && (c == ifTyped || hasOne)
	}
	if needed {
		return "'" + s
	}
	return s
}

// unguard takes off what marks a cell as text: an export's apostrophe, or the ="007" of other programs.
func unguard(s string) (_ string, marked bool) {
	if strings.HasPrefix(s, "'") && noneNeeded.guard(s) != s {
		return s[1:], true
	}
	if strings.HasPrefix(s, `="`) && strings.Count(s, `"`) == 2 && strings.HasSuffix(s, `"`) {
		return s[2 : len(s)-1], len(s) > 3
	}
	return s, false
}

// Write writes a table as CSV in which nothing runs as a formula, and which Open reads back to the same cells.
// It asks for the rows twice.
func Write(w io.Writer, columns []Column, rows func(yield func(cells []string) error) error) error {
	cautions, err := cautionsFor(columns, rows)
	if err != nil {
		return err
	}
	out, names := bufio.NewWriter(w), make([]string, len(columns))
	write := func(cells []string, isRow bool) error {
		var text []byte
		for i, cell := range cells {
			if !isRow {
				cell = noneNeeded.guard(cell)
			} else if columns[i].Type != Number {
				cell = cautions[i].guard(cell)
			}
			if strings.ContainsAny(cell, ",;|\t\"\r\n") { // any separator, so that only the comma fits
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			if i > 0 {
				text = append(text, ',')
			}
			text = append(text, cell...)
		}
		_, err := out.Write(append(text, '\n'))
		return err
	}
	for i, c := range columns {
		names[i] = c.Name
	}
	if err := write(names, false); err != nil {
		return err
	}
	if err := rows(func(cells []string) error { return write(cells[:len(columns)], true) }); err != nil {
		return err
	}
	return out.Flush()
}

// cautionsFor guesses types as an import would, for as many rows as it takes to see that text stays text.
func cautionsFor(columns []Column, rows func(yield func(cells []string) error) error) ([]caution, error) {
	s, open, line := Sheet{header: 1}, make([]bool, len(columns)), 1
	isText := func(i int) bool { return !slices.Contains(guessed, columns[i].Type) }
	for i := range columns {
		s.guesses, open[i] = append(s.guesses, newGuess(i, "", nil, nil)), isText(i)
	}
	err := rows(func(cells []string) error {
		line++
		for i, g := range s.guesses {
			if cells[i] != "" && (open[i] || line < sampleLines) {
				g.see(line, cells[i], "")
				open[i] = open[i] && g.winner() != nil
			}
		}
		return stopIf(line >= sampleLines && !slices.Contains(open, true))
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	_, late := s.laterHeader()
	hasTypes := slices.ContainsFunc(s.guesses, func(g *guess) bool { return !isText(g.place) && g.values > 0 })
	cautions := make([]caution, len(columns))
	for i, g := range s.guesses {
		if code, _ := g.codes.doubt(); late > 1 && !hasTypes {
			cautions[i] = ifTyped
		} else if open[i] && code.line == 0 {
			cautions[i] = ifRespelt
		}
	}
	return cautions, nil
}
