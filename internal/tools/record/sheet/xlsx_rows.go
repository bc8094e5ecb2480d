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

func spotOf(name string) (at spot, err error) {
	at.column, at.row, err = excelize.CellNameToCoordinates(name)
	if err != nil {
		return at, errNoWorkbook
	}
	return at, nil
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
		if err != nil || !isRange {
			return err
		}
		last, err := spotOf(to)
		w.merged[first] = last.row
		return err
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
	var l line
	var at spot
	spans := map[int]span{} // by column
	flush := func() error {
		if len(l.cells) == 0 {
			return nil
		}
		for column, s := range spans {
			if s.lastRow < l.number {
				delete(spans, column)
			} else {
				l.put(column, s.value, s.typed)
			}
		}
		return yield(l)
	}
	hidden := false
	err := w.each(w.sheet.part, func(d *xml.Decoder, start *xml.StartElement) (err error) {
		switch start.Name.Local {
		case "row":
			err = flush()
			given, _ := strconv.Atoi(attribute(start, "r")) // without one, it is the next
			at = spot{0, max(given, at.row+1)}
			hidden = isOn(attribute(start, "hidden"))
			l = line{at.row, l.cells[:0], l.types[:0]}
		case "c":
			var c savedCell
			if d.DecodeElement(&c, start) != nil {
				return errNoWorkbook
			}
			at.column++
			if c.Name != "" {
				named, err := spotOf(c.Name)
				at.column = named.column
				if err != nil {
					return err
				}
			}
			value, t, err := w.value(c, at)
			if value == "" {
				return err
			}
			if at.column > maxPlace {
				return fault.TooLarge("cell %s has a value, and a table holds at most %d columns", at, MaxColumns)
			}
			l.put(at.column, value, t)
			if hidden {
				w.hiddenRow.first(at.row, "")
			}
			if last := w.merged[at]; last > at.row {
				spans[at.column] = span{value, t, last}
				w.mergedCell.first(at.row, at.String())
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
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
		s.note("The formula in %s has the saved result 0, and may never have been worked out. If so, recalculate the workbook and save it again.", w.zeroFormula.value)
	}
}
