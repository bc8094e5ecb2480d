package sheet

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// maxUnpacked bounds what a workbook may unpack to.
const maxUnpacked = 1 << 30

var errNoWorkbook = fault.Invalid("the file is not an XLSX workbook that can be read: " +
	"it is damaged, of another format, or unpacks to more than 1 GiB").WithHint("Save it again as XLSX or CSV.")

// workbook is one sheet of an XLSX file. It streams the sheet's XML itself, since
// excelize's rows do not tell a number from text, nor a formula from an empty cell.
type workbook struct {
	parts    map[string]*zip.File // by their names in lower case
	sheet    tab
	shared   []string
	styles   []style
	from1904 bool
	stale    bool         // it asks for its formulas to be worked out on opening
	merged   map[spot]int // the last row of each merged range, by its first cell

	hiddenRow, mergedCell, zeroFormula sighting
}

type tab struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func isOn(attribute string) bool { return attribute == "1" || attribute == "true" }

func openWorkbook(file *io.SectionReader, o Options) (*workbook, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, errNoWorkbook
	}
	w := &workbook{parts: map[string]*zip.File{}}
	var size uint64
	for _, f := range archive.File {
		size += min(f.UncompressedSize64, maxUnpacked+1)
		if size > maxUnpacked {
			return nil, errNoWorkbook
		}
		w.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	tabs, err := w.readBook()
	if err != nil || len(tabs) == 0 {
		return nil, errNoWorkbook
	}
	if err := w.choose(tabs, o.Sheet); err != nil {
		return nil, err
	}
	if err := w.readMerges(); err != nil {
		return nil, err
	}
	return w, nil
}

// each calls visit at the start of every element of a part that visit has not itself decoded.
func (w *workbook) each(part string, visit func(*xml.Decoder, *xml.StartElement) error) error {
	f := w.parts[strings.ToLower(part)]
	if f == nil {
		return errNoWorkbook
	}
	r, err := f.Open()
	if err != nil {
		return errNoWorkbook
	}
	defer r.Close()
	d := xml.NewDecoder(r)
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errNoWorkbook
		}
		if start, ok := token.(xml.StartElement); ok {
			if err := visit(d, &start); err != nil {
				return err
			}
		}
	}
}

func decode[T any](w *workbook, part string) (into T, err error) {
	err = w.each(part, func(d *xml.Decoder, start *xml.StartElement) error { return d.DecodeElement(&into, start) })
	return into, err
}

// relations returns what a part refers to, with whole paths.
func (w *workbook) relations(part string) ([]relation, error) {
	dir, name := path.Split(part)
	list, err := decode[struct{ Relationship []relation }](w, dir+"_rels/"+name+".rels")
	if err != nil {
		return nil, err
	}
	for i, r := range list.Relationship {
		if !path.IsAbs(r.Target) {
			r.Target = path.Join(dir, r.Target)
		}
		list.Relationship[i] = relation{r.ID, path.Base(r.Type), strings.TrimPrefix(r.Target, "/")}
	}
	return list.Relationship, nil
}

// readBook reads what all sheets share, and lists them.
func (w *workbook) readBook() ([]tab, error) {
	roots, err := w.relations("")
	if err != nil {
		return nil, err
	}
	main := slices.IndexFunc(roots, func(r relation) bool { return r.Type == "officeDocument" })
	if main < 0 {
		return nil, errNoWorkbook
	}
	type settings struct {
		From1904 string `xml:"date1904,attr"`
		Stale    string `xml:"fullCalcOnLoad,attr"`
	}
	book, err := decode[struct {
		Tabs     []tab    `xml:"sheets>sheet"`
		Dates    settings `xml:"workbookPr"`
		Formulas settings `xml:"calcPr"`
	}](w, roots[main].Target)
	if err != nil {
		return nil, err
	}
	w.from1904 = isOn(book.Dates.From1904)
	w.stale = isOn(book.Formulas.Stale)

	related, err := w.relations(roots[main].Target)
	if err != nil {
		return nil, err
	}
	byID, byType := map[string]string{}, map[string]string{}
	for _, r := range related {
		if w.parts[strings.ToLower(r.Target)] != nil {
			byID[r.ID] = r.Target
			byType[r.Type] = r.Target
		}
	}
	for i, t := range book.Tabs {
		book.Tabs[i].part = byID[t.ID]
	}
	if err := w.readStyles(byType["styles"]); err != nil {
		return nil, err
	}
	if err := w.readShared(byType["sharedStrings"]); err != nil {
		return nil, err
	}
	return book.Tabs, nil
}

func (w *workbook) readShared(part string) error {
	if part == "" {
		return nil
	}
	return w.each(part, func(d *xml.Decoder, start *xml.StartElement) error {
		if start.Name.Local != "si" {
			return nil
		}
		var item richText
		if err := d.DecodeElement(&item, start); err != nil {
			return err
		}
		w.shared = append(w.shared, item.plain())
		return nil
	})
}

// choose takes the sheet with that name or, without a name, the only visible one that holds anything.
func (w *workbook) choose(tabs []tab, name string) error {
	var filled []string
	var last tab
	seen := map[string]bool{}
	for _, t := range tabs {
		w.sheet = t
		if name != "" && strings.EqualFold(t.Name, name) {
			return nil
		}
		part := strings.ToLower(t.part)
		if cmp.Or(t.State, "visible") != "visible" || seen[part] {
			continue
		}
		seen[part] = true
		if !w.isEmpty() {
			filled = append(filled, t.Name)
			last = t
		}
	}
	names := text.Shorten(strings.Join(filled, ", "), 300)
	switch {
	case len(filled) == 0:
		return errEmpty
	case name != "":
		return ambiguous("sheet", "to one of "+names, "the workbook has no sheet %q", name)
	case len(filled) > 1:
		return ambiguous("sheet", "to one of "+names, "the workbook has %d sheets with data", len(filled))
	}
	w.sheet = last
	return nil
}

// isEmpty is false also for a sheet that cannot be read.
func (w *workbook) isEmpty() bool {
	return w.lines(func(l line) error { return stopIf(filledIn(l.cells) > 0) }) == nil
}
