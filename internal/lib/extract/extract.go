// Package extract reads the text of plain, Markdown, HTML, PDF and DOCX files,
// by page or by heading. It knows nothing of Remit. Start at [Read], which picks the reader for a file.
package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// MaxText is the most bytes of text that one file may hold.
const MaxText = 4 << 20

var errTooLong = fmt.Errorf("it holds more than %d MiB of text; split it into smaller files", MaxText>>20)

// A Document is a file's text.
type Document struct {
	Format   string // text, markdown, html, pdf or docx
	Sections []Section
	// Note says, as a sentence, what could not be read.
	Note string
}

// A Section is the text of one page, or that under one heading.
type Section struct {
	Page    int
	Heading string
	Text    string
}

// Read returns a file's text. An error completes "the file cannot be read: …".
func Read(ctx context.Context, name string, data []byte) (Document, error) {
	doc, err := readByFormat(ctx, name, data)
	if err != nil {
		return Document{}, err
	}
	if err := doc.normalize(); err != nil {
		return Document{}, err
	}
	return doc, nil
}

// readByFormat tells a file's format by its first bytes, or else by its name.
func readByFormat(ctx context.Context, name string, data []byte) (Document, error) {
	ending := strings.ToLower(path.Ext(name))
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")) || ending == ".pdf":
		return readPDF(ctx, data)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return Document{}, errOldOffice
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) || ending == ".docx":
		return readDOCX(data)
	case bytes.HasPrefix(data, []byte(`{\rtf`)):
		return Document{}, errors.New("it is RTF; save it as DOCX, PDF or plain text")
	case ending == ".html" || ending == ".htm" || ending == ".xhtml":
		return readHTML(data)
	}
	return readText(data, ending == ".md" || ending == ".markdown")
}

var errOldOffice = errors.New("it is an Office file of the old format, or has a password; save it as DOCX or PDF, without one")

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00ad", "", "\ufeff", "", "\u00a0", " ")
	blankLines = regexp.MustCompile(`\n\s*\n`)
)

// normalize gives the text one spelling of line ends, spaces and accents. It refuses a document that is empty or too long.
func (d *Document) normalize() error {
	normalize := func(s string) string { return norm.NFC.String(lineEnds.Replace(s)) }
	size := 0
	for i, s := range d.Sections {
		d.Sections[i].Heading = normalize(s.Heading)
		d.Sections[i].Text = strings.TrimSpace(blankLines.ReplaceAllString(normalize(s.Text), "\n\n"))
		size += len(d.Sections[i].Text)
	}
	switch {
	case size > MaxText:
		return errTooLong
	case size == 0 && d.Format == "pdf":
		return errors.New("it holds no text; a scan needs text recognition (OCR) first")
	case size == 0:
		return errors.New("it holds no text")
	}
	return nil
}

// An outline gathers text under headings.
type outline struct {
	sections []Section
	heading  string
	body     strings.Builder
}

// startSection starts a section. A heading with nothing under it is a section's text, so it can still be found.
func (o *outline) startSection(heading string) {
	body := o.body.String()
	if strings.TrimSpace(body) == "" {
		body = o.heading
	}
	if body != "" {
		o.sections = append(o.sections, Section{Heading: o.heading, Text: body})
	}
	o.heading = strings.Join(strings.Fields(heading), " ")
	o.body.Reset()
}

func (o *outline) document(format string) Document {
	o.startSection("")
	return Document{Format: format, Sections: o.sections}
}

func readText(data []byte, markdown bool) (Document, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return Document{}, errors.New("it is not PDF, DOCX, HTML, or text in UTF-8 or UTF-16; if it is text, save it as UTF-8")
	}
	if len(data) > MaxText {
		return Document{}, errTooLong
	}
	if markdown {
		return readMarkdown([]byte(lineEnds.Replace(string(data)))), nil
	}
	return Document{Format: "text", Sections: []Section{{Text: string(data)}}}, nil
}

// readMarkdown cuts the text at its headings, and leaves the rest as it is written.
func readMarkdown(data []byte) Document {
	var o outline
	done := 0
	for n := headingParser.Parse(mdtext.NewReader(data)).FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() != ast.KindHeading || n.Lines().Len() != 1 {
			continue
		}
		line := n.Lines().At(0)
		o.body.Write(data[done : bytes.LastIndexByte(data[:line.Start], '\n')+1])
		o.startSection(string(line.Value(data)))
		done = line.Stop + len(headingEnd.Find(data[line.Stop:]))
	}
	o.body.Write(data[done:])
	return o.document("markdown")
}

var (
	// headingParser knows only what decides whether a line is a heading, so its time is linear.
	headingParser = parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 1), util.Prioritized(parser.NewCodeBlockParser(), 2),
		util.Prioritized(parser.NewATXHeadingParser(), 3), util.Prioritized(parser.NewFencedCodeBlockParser(), 4),
		util.Prioritized(parser.NewParagraphParser(), 5),
	))
	headingEnd = regexp.MustCompile(`^[ \t#]*(?:\n[=-]+[ \t]*\n)?`)
)
