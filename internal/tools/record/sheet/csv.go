package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"remit/internal/lib/fault"
)

const (
	// sampleBytes and sampleLines bound the start of a file, from which its layout is worked out.
	sampleBytes = 256 << 10
	sampleLines = 200
	// A row may have as many cells as a spreadsheet's, if most are empty.
	maxLine  = 2 << 20
	maxCells = 16384
)

// noSeparator is a character that text does not hold, so each line is one cell.
const noSeparator = '\uffff'

var separators = map[string]rune{
	"comma": ',', ",": ',',
	"semicolon": ';', ";": ';',
	"tab": '\t', "\t": '\t', `\t`: '\t',
	"bar": '|', "|": '|',
	"none": noSeparator,
}

// delimited is a CSV or TSV file.
type delimited struct {
	file      *io.SectionReader
	encoding  encoding.Encoding
	separator rune
	guessed   bool // the separator
	declared  bool // its first line is sep=;
	returns   bool // its lines end in a lone CR
}

func openDelimited(file *io.SectionReader, o Options) (*delimited, error) {
	d := &delimited{file: file, encoding: encoding.Nop}
	if o.Encoding != "" {
		named, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fault.Invalid("%q is not an encoding", o.Encoding).
				WithHint("Common ones are utf-8, windows-1252 and utf-16le.")
		}
		d.encoding = named
	}

	sample, err := io.ReadAll(io.LimitReader(d.text(), sampleBytes))
	if err != nil {
		return nil, fmt.Errorf("reading the file: %w", err)
	}
	if before, _, found := bytes.Cut(sample, []byte{0}); found {
		return nil, notText(bytes.Count(before, []byte("\n")) + 1)
	}
	newlines := bytes.Count(sample, []byte("\n"))
	d.returns = newlines == 0 || bytes.Count(sample, []byte("\r")) > 2*newlines
	if d.returns {
		sample = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n"))
	}

	if err := d.findSeparator(sample, o.Separator); err != nil {
		return nil, err
	}
	return d, nil
}

// findSeparator takes the one that the option names, or else the one that the file declares, or else guesses.
func (d *delimited) findSeparator(sample []byte, option string) error {
	first, _, _ := strings.Cut(string(sample), "\n")
	if named, ok := strings.CutPrefix(strings.Trim(first, "\r\""), "sep="); ok && len(named) == 1 {
		d.separator = separators[named]
		d.declared = true
	}
	if option != "" {
		d.separator = separators[strings.ToLower(option)]
		if d.separator == 0 {
			return fault.Invalid("%q is not a separator: use comma, semicolon, tab, bar or none", option)
		}
	}
	if d.separator != 0 {
		return nil
	}

	guess, err := likeliest(sample)
	if err != nil {
		return err
	}
	d.separator = guess
	d.guessed = true
	return nil
}

func notText(line int) error {
	return ambiguous("encoding", "to the one it was saved in, such as windows-1252 or utf-16le, or save it as CSV UTF-8 or XLSX",
		"line %d of the file is not UTF-8 text", line)
}

// text reads the file from its start, as UTF-8.
func (d *delimited) text() io.Reader {
	r := transform.NewReader(io.NewSectionReader(d.file, 0, d.file.Size()), unicode.BOMOverride(d.encoding.NewDecoder()))
	if !d.returns {
		return r
	}
	isReturn := runes.Predicate(func(r rune) bool { return r == '\r' })
	toNewline := runes.Map(func(rune) rune { return '\n' })
	return transform.NewReader(r, runes.If(isReturn, toNewline, nil))
}

func reader(r io.Reader, separator rune, lazy bool) *csv.Reader {
	c := csv.NewReader(bufio.NewReaderSize(r, 64<<10))
	c.Comma = separator
	c.FieldsPerRecord = -1
	c.ReuseRecord = true
	c.LazyQuotes = lazy
	c.TrimLeadingSpace = separator != '\t'
	return c
}

// likeliest returns the separator that gives the most lines one width.
func likeliest(sample []byte) (rune, error) {
	type fit struct {
		separator rune
		lines     int
	}
	var fits []fit
	for _, separator := range "\t;,|" {
		best := fit{separator: separator}
		widths := map[int]int{}
		c := reader(bytes.NewReader(sample), separator, false)
		for range sampleLines {
			cells, err := c.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if n := len(cells); n > 1 && err == nil { // quotation marks that it leaves inside a cell speak against it
				widths[n]++
				best.lines = max(best.lines, widths[n])
			}
		}
		fits = append(fits, best)
	}
	slices.SortStableFunc(fits, func(a, b fit) int { return b.lines - a.lines })
	switch a, b := fits[0], fits[1]; {
	case a.lines == 0:
		return ',', nil
	case a.lines == b.lines && a.separator != '\t':
		return 0, ambiguous("separator", "to comma, semicolon, tab or bar",
			"the cells could be separated by %q or by %q", a.separator, b.separator)
	}
	return fits[0].separator, nil
}

// lines reads strictly. At a quote inside a plain cell, as in 5" disk, it goes on leniently from that line.
func (d *delimited) lines(yield func(line) error) error {
	done := 0 // the last line that was yielded
	if d.declared {
		done = 1
	}
	lazy, fenced := false, false
	limited := &io.LimitedReader{R: d.text()}
	c := reader(limited, d.separator, lazy)
	for {
		limited.N = maxLine
		cells, err := c.Read()
		if limited.N == 0 {
			return fault.TooLarge("the row after line %d holds more than %d MiB", done, maxLine>>20).
				WithHint("Look there for a quotation mark that is not closed.")
		}
		if errors.Is(err, csv.ErrBareQuote) && !lazy {
			lazy = true
			limited.R = d.text()
			c = reader(limited, d.separator, lazy)
			continue
		}
		if err != nil {
			return endOfLines(err)
		}

		number, _ := c.FieldPos(0)
		if number <= done {
			continue
		}
		if isFence(cells) && (done == 0 || fenced) {
			fenced = true
			continue
		}
		if err := d.checkCells(number, cells, lazy); err != nil {
			return err
		}
		if err := yield(line{number: number, cells: cells}); err != nil {
			return err
		}
		done = number
	}
}

// endOfLines words why the reader gives no more lines. It is nil at the end of the file.
func endOfLines(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	if broken, ok := errors.AsType[*csv.ParseError](err); ok {
		return unclosed(broken.StartLine)
	}
	return fmt.Errorf("reading the file: %w", err)
}

// isFence reports whether a line opens or closes a block of code, as around a table that was copied from a chat.
func isFence(cells []string) bool { return len(cells) == 1 && strings.HasPrefix(cells[0], "```") }

func (d *delimited) checkCells(number int, cells []string, lazy bool) error {
	if len(cells) > maxCells {
		return fault.TooLarge("line %d has %d cells, and a table holds at most %d columns", number, len(cells), MaxColumns)
	}
	for _, cell := range cells {
		if !utf8.ValidString(cell) || strings.IndexByte(cell, 0) >= 0 {
			return notText(number)
		}
		// A lenient reader lets an open quotation mark swallow the lines after it.
		if lazy && strings.Contains(cell, "\n") && strings.ContainsRune(cell, d.separator) {
			return unclosed(number)
		}
	}
	return nil
}

func unclosed(line int) error {
	return fault.Invalid("line %d has a quotation mark that is not closed at the end of its cell", line).
		WithHint(`Close it, and write "" for one inside a cell.`)
}
