package sheet

import (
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
	l.cells[column-1], l.types[column-1] = value, t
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
func Open(ctx context.Context, file *io.SectionReader, o Options, known []Column) (_ *Sheet, err error) {
	if file.Size() > MaxBytes {
		return nil, ErrTooLarge
	}
	s, start := new(Sheet), make([]byte, 4)
	_, _ = file.ReadAt(start, 0) // a shorter file is text
	switch string(start) {
	case "PK\x03\x04":
		s.format, err = openWorkbook(file, o)
	case "\xd0\xcf\x11\xe0":
		err = fault.Invalid("the file is an old .xls workbook, or has a password").WithHint("Save it as XLSX or CSV, without a password.")
	default:
		s.format, err = openDelimited(file, o)
	}
	if err != nil {
		return nil, err
	}
	if err = s.findHeader(o.Header); err == nil {
		err = s.survey(ctx, o, known)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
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

// survey reads every line once.
func (s *Sheet) survey(ctx context.Context, o Options, known []Column) error {
	if filledIn(s.heading) > MaxColumns {
		return fault.TooLarge("a table holds at most %d columns", MaxColumns)
	}
	book, isWorkbook := s.format.(*workbook)
	named := len(s.heading)
	for s.header > 0 && s.heading[named-1] == "" {
		named--
	}
	for place, name := range s.heading[:named] {
		s.guesses = append(s.guesses, newGuess(place, name, known, o.Text))
	}
	short := 0
	firstShort := 0
	size := 0
	sums := new(totals)
	repeats, err := s.data(ctx, func(l line) error {
		line, cells := l.number, l.cells
		s.Count++
		if s.Count > MaxRows {
			return ErrTooLong
		}
		if len(cells) > named && filledIn(cells[named:]) > 0 {
			return fault.Invalid("line %d has more cells than the %d that line %d names", line, named, max(s.header, 1)).
				WithHint("Name every column, and put a cell that holds the separator in quotation marks. If another line names the columns, set the option “header”. For a file of one column, set the separator to none.")
		}
		if len(cells) < named && !isWorkbook {
			short++
			if short == 1 {
				firstShort = line
			}
		}
		sums.see(l, named)
		for i, cell := range cells[:min(len(cells), named)] {
			if len(cell) > maxCell {
				return fault.TooLarge("a cell in line %d holds more than %d KiB", line, maxCell>>10)
			}
			size += len(cell)
			if size > 2*MaxBytes { // a workbook can repeat one long text in every cell
				return fault.TooLarge("the cells hold more than %d MiB together", 2*MaxBytes>>20)
			}
			s.guesses[i].see(line, cell, l.typeAt(i))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if repeats > 0 {
		s.note("The header comes again in %s, left out.", text.Count(repeats, "line"))
	}
	if short > 0 {
		s.note("Cells are missing at the end of %s, first in line %d. They stay empty.", text.Count(short, "line"), firstShort)
	}
	if isWorkbook {
		book.tell(s)
	}
	if err := s.settle(o); err != nil {
		return err
	}
	sums.tell(s)
	return nil
}

// Rows yields each row's cells in their stored spelling, with its line. The cells are only lent.
func (s *Sheet) Rows(ctx context.Context, yield func(line int, cells []string) error) error {
	row := make([]string, len(s.guesses))
	_, err := s.data(ctx, func(l line) error {
		line, cells := l.number, l.cells
		for i, g := range s.guesses {
			ok := true
			row[i] = ""
			if g.place < len(cells) && cells[g.place] != "" {
				r := g.reading
				if l.typeAt(g.place) == Number {
					r = pointOrDay
				}
				row[i], ok = g.column.read(cells[g.place], r)
			}
			if !ok {
				return fault.Invalid("line %d, column %s: %v", line, quote(g.column.Name), g.column.refuse(cells[g.place]))
			}
		}
		return yield(line, row)
	})
	return err
}
