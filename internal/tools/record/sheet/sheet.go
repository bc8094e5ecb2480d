package sheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// Options settle what a file leaves open. Each may be empty.
type Options struct {
	Separator string   `json:"separator,omitempty" jsonschema:"comma, semicolon, tab, bar, or none for one column"`
	Encoding  string   `json:"encoding,omitempty" jsonschema:"such as windows-1252"`
	Decimal   string   `json:"decimal,omitempty" jsonschema:"point or comma"`
	Dates     string   `json:"dates,omitempty" jsonschema:"dmy, mdy or ymd"`
	Header    string   `json:"header,omitempty" jsonschema:"the number of the line that names the columns, or none"`
	Sheet     string   `json:"sheet,omitempty" jsonschema:"of a workbook"`
	Text      []string `json:"text,omitempty" jsonschema:"columns to keep as text, exactly as written"`
}

// codeAmbiguous is the code of the fault for a file that an option must settle.
const codeAmbiguous = "ambiguous"

func ambiguous(option, values, format string, args ...any) error {
	return fault.New(http.StatusUnprocessableEntity, codeAmbiguous, format, args...).WithHint("Set the option “%s” %s.", option, values)
}

// ErrTooLarge refuses a file past MaxBytes.
var ErrTooLarge = fault.TooLarge("a file to import holds at most %d MiB", MaxBytes>>20)

// ErrTooLong refuses a table past MaxRows.
var ErrTooLong = fault.TooLarge("a table holds at most 1,000,000 rows")

var (
	errEmpty  = fault.Invalid("the file is empty")
	errEnough = errors.New("enough lines have been read")
)

func stopIf(enough bool) error {
	if enough {
		return errEnough
	}
	return nil
}

// A format yields a file's lines from the start, as often as it is asked. The cells are only lent.
type format interface {
	lines(yield func(line) error) error
}

type line struct {
	number int
	cells  []string
	types  []Type // Number or Text where the file says so, and else empty; it may be shorter than the cells
}

// put sets the cell in that column, from 1.
func (l *line) put(column int, value string, t Type) {
	for len(l.cells) < column {
		l.cells = append(l.cells, "")
	}
	for len(l.types) < column {
		l.types = append(l.types, "")
	}
	l.cells[column-1] = value
	l.types[column-1] = t
}

func (l line) typeAt(place int) Type {
	if place < len(l.types) {
		return l.types[place]
	}
	return ""
}

// A Sheet is a file that has been checked whole. It keeps no rows in memory.
type Sheet struct {
	Columns []Column
	Count   int
	// Notes tell what was left out or assumed.
	Notes []string

	format
	header  int      // its line; the rows come after it
	heading []string // its cells, by their place in the file
	title   int      // the line of a lone cell right above the header, which may name the only column
	guesses []*guess // one for each column
}

// Open works out a file's layout and types. A column that is among the known ones keeps that type, and every value must fit it.
func Open(ctx context.Context, file *io.SectionReader, o Options, known []Column) (*Sheet, error) {
	if file.Size() > MaxBytes {
		return nil, ErrTooLarge
	}
	f, err := openFormat(file, o)
	if err != nil {
		return nil, err
	}
	s := &Sheet{format: f}
	if err := s.findHeader(o.Header); err != nil {
		return nil, err
	}
	if err := s.survey(ctx, o, known); err != nil {
		return nil, err
	}
	return s, nil
}

// openFormat goes by a file's first bytes, and not by its name.
func openFormat(file *io.SectionReader, o Options) (format, error) {
	start := make([]byte, 4)
	_, _ = file.ReadAt(start, 0) // a shorter file is text
	switch string(start) {
	case "PK\x03\x04":
		return openWorkbook(file, o)
	case "\xd0\xcf\x11\xe0":
		return nil, fault.Invalid("the file is an old .xls workbook, or has a password").
			WithHint("Save it as XLSX or CSV, without a password.")
	}
	return openDelimited(file, o)
}

func (s *Sheet) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func filledIn(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// data yields the tidied lines below the header, but for empty ones and the header's repeats, which it counts.
func (s *Sheet) data(ctx context.Context, yield func(line) error) (repeats int, err error) {
	several := filledIn(s.heading) > 1
	err = s.lines(func(l line) error {
		if l.number <= s.header || filledIn(l.cells) == 0 {
			return nil
		}
		if l.number%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for i, cell := range l.cells {
			var marked bool
			l.cells[i], marked = unguard(tidy(cell))
			if marked {
				l.put(i+1, l.cells[i], Text)
			}
		}
		if several && slices.Equal(l.cells, s.heading) {
			repeats++
			return nil
		}
		return yield(l)
	})
	return repeats, err
}

// A survey is what one pass over the rows has found besides the columns' types.
type survey struct {
	named      int // how many columns the header names
	size       int // of all cells together
	short      int // lines with fewer cells
	firstShort int
	totals     totals
}

// survey reads every line once, and decides on the columns.
func (s *Sheet) survey(ctx context.Context, o Options, known []Column) error {
	if filledIn(s.heading) > MaxColumns {
		return fault.TooLarge("a table holds at most %d columns", MaxColumns)
	}
	found := survey{named: len(s.heading)}
	for s.header > 0 && s.heading[found.named-1] == "" {
		found.named--
	}
	for place, name := range s.heading[:found.named] {
		s.guesses = append(s.guesses, newGuess(place, name, known, o.Text))
	}

	repeats, err := s.data(ctx, func(l line) error { return s.see(l, &found) })
	if err != nil {
		return err
	}
	if repeats > 0 {
		s.note("The header comes again in %s, left out.", text.Count(repeats, "line"))
	}
	if book, isWorkbook := s.format.(*workbook); isWorkbook { // it saves no empty cells, so its lines are often short
		book.tell(s)
	} else if found.short > 0 {
		s.note("Cells are missing at the end of %s, first in line %d. They stay empty.", text.Count(found.short, "line"), found.firstShort)
	}

	if err := s.settle(o); err != nil {
		return err
	}
	found.totals.tell(s)
	return nil
}

// see checks one row against the limits, and shows its cells to the guesses.
func (s *Sheet) see(l line, found *survey) error {
	s.Count++
	if s.Count > MaxRows {
		return ErrTooLong
	}
	if len(l.cells) > found.named && filledIn(l.cells[found.named:]) > 0 {
		return fault.Invalid("line %d has more cells than the %d that line %d names", l.number, found.named, max(s.header, 1)).
			WithHint("Name every column, and put a cell that holds the separator in quotation marks. " +
				"If another line names the columns, set the option “header”. For a file of one column, set the separator to none.")
	}
	if len(l.cells) < found.named {
		found.short++
		found.firstShort = cmp.Or(found.firstShort, l.number)
	}
	found.totals.see(l, found.named)

	for i, cell := range l.cells[:min(len(l.cells), found.named)] {
		if len(cell) > maxCell {
			return fault.TooLarge("a cell in line %d holds more than %d KiB", l.number, maxCell>>10)
		}
		found.size += len(cell)
		if found.size > 2*MaxBytes { // a workbook can repeat one long text in every cell
			return fault.TooLarge("the cells hold more than %d MiB together", 2*MaxBytes>>20)
		}
		s.guesses[i].see(l.number, cell, l.typeAt(i))
	}
	return nil
}

// Rows yields each row's cells in their stored spelling, with its line. The cells are only lent.
func (s *Sheet) Rows(ctx context.Context, yield func(line int, cells []string) error) error {
	row := make([]string, len(s.guesses))
	_, err := s.data(ctx, func(l line) error {
		for i, g := range s.guesses {
			value, err := g.cellOf(l)
			if err != nil {
				return err
			}
			row[i] = value
		}
		return yield(l.number, row)
	})
	return err
}

// cellOf returns the column's cell of a line in its stored spelling.
func (g *guess) cellOf(l line) (string, error) {
	if g.place >= len(l.cells) || l.cells[g.place] == "" {
		return "", nil
	}
	r := g.reading
	if l.typeAt(g.place) == Number {
		r = pointOrDay
	}
	value, ok := g.column.read(l.cells[g.place], r)
	if !ok {
		return "", fault.Invalid("line %d, column %s: %v", l.number, quote(g.column.Name), g.column.refuse(l.cells[g.place]))
	}
	return value, nil
}
