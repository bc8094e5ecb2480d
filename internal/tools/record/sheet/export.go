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
				typed = true
				respelt = respelt || value != s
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

// guard puts an apostrophe before a text that needs one.
func (c caution) guard(s string) string {
	needed := looksLikeFormula(s)
	hasApostrophe := strings.HasPrefix(s, "'")
	if !needed && (c != noneNeeded || hasApostrophe) {
		typed, respelt := looksTyped(s)
		needed = respelt || (typed && (c == ifTyped || hasApostrophe))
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
	out := bufio.NewWriter(w)
	fields := make([]string, len(columns))
	for i, c := range columns {
		fields[i] = noneNeeded.guard(c.Name)
	}
	if err := writeLine(out, fields); err != nil {
		return err
	}

	err = rows(func(cells []string) error {
		for i, c := range columns {
			fields[i] = cells[i]
			if c.Type != Number {
				fields[i] = cautions[i].guard(cells[i])
			}
		}
		return writeLine(out, fields)
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// writeLine quotes a cell that holds any separator, so that only the comma fits when the file is read.
func writeLine(w io.Writer, cells []string) error {
	var text []byte
	for i, cell := range cells {
		if strings.ContainsAny(cell, ",;|\t\"\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, cell...)
	}
	_, err := w.Write(append(text, '\n'))
	return err
}

// cautionsFor guesses types as an import would, for as many rows as it takes to see that text stays text.
func cautionsFor(columns []Column, rows func(yield func(cells []string) error) error) ([]caution, error) {
	isText := func(i int) bool { return !slices.Contains(guessed, columns[i].Type) }
	s := Sheet{header: 1}
	mayBeMistaken := make([]bool, len(columns)) // a column of text that another type still fits
	for i := range columns {
		s.guesses = append(s.guesses, newGuess(i, "", nil, nil))
		mayBeMistaken[i] = isText(i)
	}

	line := s.header
	err := rows(func(cells []string) error {
		line++
		for i, g := range s.guesses {
			if cells[i] != "" && (mayBeMistaken[i] || line < sampleLines) {
				g.see(line, cells[i], "")
				mayBeMistaken[i] = mayBeMistaken[i] && g.winner() != nil
			}
		}
		return stopIf(line >= sampleLines && !slices.Contains(mayBeMistaken, true))
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}

	_, typedBelow := s.laterHeader()
	hasTypes := slices.ContainsFunc(s.guesses, func(g *guess) bool { return !isText(g.place) && g.values > 0 })
	cautions := make([]caution, len(columns))
	for i, g := range s.guesses {
		code, _ := g.codes.doubt()
		switch {
		case typedBelow > 1 && !hasTypes:
			cautions[i] = ifTyped
		case mayBeMistaken[i] && code.line == 0:
			cautions[i] = ifRespelt
		}
	}
	return cautions, nil
}
