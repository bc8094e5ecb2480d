package sheet

import (
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// maxPlace is how far to the right a value may stand, since the empty cells before it cost the file nothing.
const maxPlace = 5 * MaxColumns

// A spot is a cell's column and row, from 1.
type spot struct{ column, row int }

func spotOf(name string) (spot, error) {
	column, row, err := excelize.CellNameToCoordinates(name)
	if err != nil {
		return spot{}, errNoWorkbook
	}
	return spot{column: column, row: row}, nil
}

func (at spot) String() string {
	name, _ := excelize.CoordinatesToCellName(at.column, at.row) // it only goes into messages
	return name
}

type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func (r richText) plain() string {
	s := r.Text + strings.Join(r.Runs, "")
	if strings.Contains(s, "_x") {
		s = escaped.ReplaceAllStringFunc(s, func(code string) string {
			n, _ := strconv.ParseUint(code[2:6], 16, 16) // the pattern has checked it
			return string(rune(n))
		})
	}
	return text.Storable(s)
}

type savedCell struct {
	Name    string    `xml:"r,attr"`
	Style   int       `xml:"s,attr"`
	Kind    string    `xml:"t,attr"`
	Formula *struct{} `xml:"f"`
	Value   *string   `xml:"v"`
	Inline  richText  `xml:"is"`
}

func attribute(start *xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// readMerges takes a pass of its own, since a sheet lists its merged cells after its rows.
func (w *workbook) readMerges() error {
	w.merged = map[spot]int{}
	w.hiddenRow = sighting{}
	w.zeroFormula = sighting{}
	return w.each(w.sheet.part, func(_ *xml.Decoder, start *xml.StartElement) error {
		if start.Name.Local != "mergeCell" {
			return nil
		}
		from, to, isRange := strings.Cut(attribute(start, "ref"), ":")
		first, err := spotOf(from)
		if err != nil {
			return err
		}
		if !isRange {
			return nil
		}
		last, err := spotOf(to)
		if err != nil {
			return err
		}
		w.merged[first] = last.row
		return nil
	})
}

// value returns what a cell holds, and Number or Text if that is certain.
func (w *workbook) value(c savedCell, at spot) (string, Type, error) {
	saved := ""
	if c.Value != nil {
		saved = strings.TrimSpace(*c.Value)
	}
	switch {
	case c.Kind == "str" && c.Value != nil:
		return richText{Text: saved}.plain(), "", nil
	case c.Kind == "inlineStr" && saved == "":
		return c.Inline.plain(), "", nil
	case saved == "" && c.Formula != nil:
		return "", "", fault.Invalid("cell %s of the sheet %q has a formula without a saved result", at, w.sheet.Name).
			WithHint("Open the workbook in a spreadsheet program and save it, so that its formulas are worked out.")
	case saved == "":
		return "", "", nil
	case c.Kind == "s":
		i, err := strconv.Atoi(saved)
		if err != nil || i < 0 || i >= len(w.shared) {
			return "", "", errNoWorkbook
		}
		return w.shared[i], "", nil
	case c.Kind == "b":
		return strings.ToUpper(strconv.FormatBool(isOn(saved))), "", nil
	case c.Kind != "" && c.Kind != "n": // an error such as #N/A, or a date from the year down
		return saved, "", nil
	}
	if saved == "0" && c.Formula != nil && w.stale {
		w.zeroFormula.first(at.row, at.String())
	}
	var s style
	if c.Style >= 0 && c.Style < len(w.styles) {
		s = w.styles[c.Style]
	}
	value, t := s.spell(saved, w.from1904)
	return value, t, nil
}

// A span is a merged cell's value, for the rows below its first.
type span struct {
	value   string
	typed   Type
	lastRow int
}

func (w *workbook) lines(yield func(line) error) error {
	r := rowReader{workbook: w, yield: yield, spans: map[int]span{}}
	err := w.each(w.sheet.part, func(d *xml.Decoder, start *xml.StartElement) error {
		switch start.Name.Local {
		case "row":
			return r.startRow(start)
		case "c":
			return r.readCell(d, start)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.flush()
}

// A rowReader gathers a sheet's cells into lines.
type rowReader struct {
	*workbook
	yield  func(line) error
	line   line
	at     spot
	hidden bool         // the row is
	spans  map[int]span // by column
}

// flush yields the line that has been gathered, with the values of the cells that are merged into it from above.
func (r *rowReader) flush() error {
	if len(r.line.cells) == 0 {
		return nil
	}
	for column, s := range r.spans {
		if s.lastRow < r.line.number {
			delete(r.spans, column)
		} else {
			r.line.put(column, s.value, s.typed)
		}
	}
	return r.yield(r.line)
}

func (r *rowReader) startRow(start *xml.StartElement) error {
	if err := r.flush(); err != nil {
		return err
	}
	given, _ := strconv.Atoi(attribute(start, "r")) // without one, it is the next
	r.at = spot{row: max(given, r.at.row+1)}
	r.hidden = isOn(attribute(start, "hidden"))
	r.line = line{number: r.at.row, cells: r.line.cells[:0], types: r.line.types[:0]}
	return nil
}

func (r *rowReader) readCell(d *xml.Decoder, start *xml.StartElement) error {
	var c savedCell
	if err := d.DecodeElement(&c, start); err != nil {
		return errNoWorkbook
	}
	r.at.column++
	if c.Name != "" {
		named, err := spotOf(c.Name)
		if err != nil {
			return err
		}
		r.at.column = named.column
	}
	value, t, err := r.value(c, r.at)
	if err != nil {
		return err
	}
	if value == "" {
		return nil
	}
	if r.at.column > maxPlace {
		return fault.TooLarge("cell %s has a value, and a table holds at most %d columns", r.at, MaxColumns)
	}

	r.line.put(r.at.column, value, t)
	if r.hidden {
		r.hiddenRow.first(r.at.row, "")
	}
	if last := r.merged[r.at]; last > r.at.row {
		r.spans[r.at.column] = span{value: value, typed: t, lastRow: last}
		r.mergedCell.first(r.at.row, r.at.String())
	}
	return nil
}

// tell notes what the rows that have been read do not show.
func (w *workbook) tell(s *Sheet) {
	if w.mergedCell.line > 0 {
		s.note("A cell that is merged over several rows, such as %s, gives its value to each of them.", w.mergedCell.value)
	}
	if w.hiddenRow.line > 0 {
		s.note("Hidden rows, such as line %d, are imported too.", w.hiddenRow.line)
	}
	if w.zeroFormula.line > 0 {
		s.note("The formula in %s has the saved result 0, and may never have been worked out. "+
			"If so, recalculate the workbook and save it again.", w.zeroFormula.value)
	}
}
