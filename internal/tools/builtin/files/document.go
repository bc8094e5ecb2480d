package files

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var (
	errBinary = errors.New("it is not text (UTF-8, or UTF-16 with a byte order mark); use the shell to look at it")
	errLegacy = errors.New("it is not UTF-8, and its encoding cannot be told from its bytes, so only ASCII can be written to it; " +
		"ask the user for its encoding, and convert it with iconv")
)

// marked holds the encodings that a file names itself, by its first bytes.
var marked = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
}

// A document is a file's text, and the way to write it back as it was saved.
// The bytes of a file that is not UTF-8 and has no mark stay as they are.
type document struct {
	raw      string // with its own line ends
	encoding encoding.Encoding
	legacy   bool // it is not UTF-8
}

// decode takes a file for text only if it can write that text back as the very same bytes.
func decode(data []byte) (document, error) {
	d := document{encoding: encoding.Nop}
	for mark, e := range marked {
		if bytes.HasPrefix(data, []byte(mark)) {
			d.encoding = e
		}
	}
	raw, err := d.encoding.NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsRune(raw, 0) {
		return document{}, errBinary
	}
	d.raw = string(raw)
	d.legacy = !utf8.Valid(raw)
	if again, err := d.bytes(); err != nil || !bytes.Equal(again, data) {
		return document{}, errBinary
	}
	return d, nil
}

func (d document) bytes() ([]byte, error) { return d.encoding.NewEncoder().Bytes([]byte(d.raw)) }

// text is what the model and the diff see.
func (d document) text() string { return unixLines(d.raw) }

func (d document) lines() int {
	count := 0
	for range strings.Lines(d.raw) {
		count++
	}
	return count
}

func unixLines(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// withLineEnds returns new text with the line end of the line at that offset, or else of the line before it.
func (d document) withLineEnds(s string, at int) (string, error) {
	if d.legacy && len(s) != utf8.RuneCountInString(s) {
		return "", errLegacy
	}
	end := at + strings.IndexByte(d.raw[at:], '\n')
	if end < at {
		end = strings.LastIndexByte(d.raw, '\n')
	}
	switch {
	case end < 0:
		return s, nil
	case strings.HasSuffix(d.raw[:end], "\r"):
		return strings.ReplaceAll(unixLines(s), "\n", "\r\n"), nil
	}
	return unixLines(s), nil
}

// rewritten returns the document with all of its text replaced.
func (d document) rewritten(content string) (document, error) {
	raw, err := d.withLineEnds(content, 0)
	if err != nil {
		return document{}, err
	}
	d.raw = raw
	return d, nil
}

// replaced returns the document with one passage replaced, or each one like it. Line ends need not match.
func (d document) replaced(old, replacement string, all bool) (document, error) {
	old = unixLines(old)
	switch count := strings.Count(d.text(), old); {
	case count == 0:
		return document{}, errors.New("the old text is not in it; read the file again, and copy the passage exactly")
	case count > 1 && !all:
		return document{}, fmt.Errorf("the old text is in it %d times; give more of its surroundings, or set all", count)
	case len(d.raw)+count*(len(replacement)-len(old)) > maxFile:
		return document{}, errTooLarge
	}

	// The passages are found in the text, and replaced in raw, so that all else keeps its line ends.
	var out strings.Builder
	var fitted string // the replacement, with the present line's ends
	at, lineEnd := 0, -1
	for kept := range strings.SplitSeq(d.text(), old) {
		start := d.skip(at, len(kept))
		out.WriteString(d.raw[at:start])
		if start == len(d.raw) {
			break
		}
		if start > lineEnd { // once for each line, however many passages it holds
			var err error
			fitted, err = d.withLineEnds(replacement, start)
			if err != nil {
				return document{}, err
			}
			line, _, _ := strings.Cut(d.raw[start:], "\n")
			lineEnd = start + len(line)
		}
		out.WriteString(fitted)
		at = d.skip(start, len(old))
	}
	d.raw = out.String()
	return d, nil
}

// skip returns the offset in raw that lies n bytes of text after another.
func (d document) skip(at, n int) int {
	for range n {
		if strings.HasPrefix(d.raw[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
