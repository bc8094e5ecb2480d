package extract

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// maxXML bounds one unpacked part of a file.
const maxXML = 64 << 20

func readDOCX(data []byte) (Document, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Document{}, errors.New("it is not a DOCX file, or is damaged")
	}
	// Word on the web calls it document2.xml.
	bodies, _ := fs.Glob(archive, "word/document*.xml")
	if len(bodies) == 0 {
		return Document{}, errors.New("it is an archive or another kind of Office file; save it as DOCX or PDF")
	}

	w := docxReader{headings: map[string]bool{}}
	if err := readPart(archive, "word/styles.xml", w.styles); err != nil {
		return Document{}, err
	}
	if err := readPart(archive, bodies[0], w.read); err != nil {
		return Document{}, err
	}
	for _, notes := range noteParts {
		w.startSection("")
		w.pendingHeading = notes.heading
		if err := readPart(archive, notes.file, w.read); err != nil {
			return Document{}, err
		}
	}
	return w.document("docx"), nil
}

// noteParts are read after the body, each under its own heading.
var noteParts = []struct{ heading, file string }{
	{"Footnotes", "word/footnotes.xml"},
	{"Endnotes", "word/endnotes.xml"},
}

// readPart hands one of the archive's files to read, if it is there.
func readPart(archive *zip.Reader, name string, read func(*xml.Decoder) error) error {
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	if archive.File[i].UncompressedSize64 > maxXML { // zip refuses to read more than that says
		return errTooLong
	}
	file, err := archive.File[i].Open()
	if err != nil {
		return fmt.Errorf("its part %s is damaged: %w", name, err)
	}
	defer file.Close()

	if err := read(xml.NewDecoder(file)); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("its part %s is damaged: %w", name, err)
	}
	return nil
}

// A docxReader reads the XML of Word, WordprocessingML, into an outline.
type docxReader struct {
	outline
	headings       map[string]bool // by the id of a style
	pendingHeading string          // the heading of whatever text comes next
	paragraph      strings.Builder
	isHeading      bool
	cells          int // how deep in tables
}

type valAttribute struct {
	Val string `xml:"val,attr"`
}

// styles finds the headings by name, since their ids are in the language of the writer's Word.
func (w *docxReader) styles(d *xml.Decoder) error {
	var sheet struct {
		Styles []struct {
			ID    string       `xml:"styleId,attr"`
			Name  valAttribute `xml:"name"`
			Level valAttribute `xml:"pPr>outlineLvl"`
		} `xml:"style"`
	}
	if err := d.Decode(&sheet); err != nil {
		return err
	}
	for _, s := range sheet.Styles {
		name := strings.ToLower(s.Name.Val)
		inOutline := s.Level.Val != "" && s.Level.Val != "9" // 9 is body text
		w.headings[s.ID] = strings.HasPrefix(name, "heading") || name == "title" || inOutline
	}
	return nil
}

// maxDepth bounds how deep elements may nest.
const maxDepth = 500

// skippedElements hold deleted and moved text, a text box's second copy, and settings that have the names of content.
var skippedElements = []string{"del", "moveFrom", "Fallback", "tabs", "pPrChange"}

// read adds a part's text to the outline. At the part's end it returns io.EOF.
func (w *docxReader) read(d *xml.Decoder) error {
	depth, inText := 0, false
	for depth < maxDepth {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.CharData:
			if inText {
				w.paragraph.Write(t)
			}
		case xml.EndElement:
			depth--
			inText = false
			w.end(t.Name.Local)
		case xml.StartElement:
			if slices.Contains(skippedElements, t.Name.Local) {
				if err := d.Skip(); err != nil {
					return err
				}
				continue
			}
			depth++
			inText = t.Name.Local == "t"
			w.start(t)
		}
	}
	return errors.New("it is nested too deeply")
}

func (w *docxReader) start(e xml.StartElement) {
	switch e.Name.Local {
	case "pStyle":
		w.isHeading = len(e.Attr) > 0 && w.headings[e.Attr[0].Value]
	case "tab":
		w.paragraph.WriteByte('\t')
	case "br", "cr", "txbxContent":
		w.paragraph.WriteByte('\n')
	case "noBreakHyphen":
		w.paragraph.WriteByte('-')
	case "tc":
		w.cells++
	}
}

func (w *docxReader) end(name string) {
	switch name {
	case "tc":
		w.cells--
		w.body.WriteString("| ")
	case "tr", "tbl":
		w.body.WriteByte('\n')
	case "p":
		w.addParagraph(strings.TrimSpace(w.paragraph.String()))
		w.paragraph.Reset()
		w.isHeading = false
	}
}

func (w *docxReader) addParagraph(text string) {
	if text == "" {
		return
	}
	if w.pendingHeading != "" {
		w.startSection(w.pendingHeading)
		w.pendingHeading = ""
	}
	switch {
	case w.cells > 0:
		w.body.WriteString(text + " ")
	case w.isHeading:
		w.startSection(text)
	default:
		w.body.WriteString(text + "\n\n")
	}
}
