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
	w := word{headings: map[string]bool{}}
	err = errors.Join(part(archive, "word/styles.xml", w.styles), part(archive, bodies[0], w.read))
	for _, notes := range [][2]string{{"Footnotes", "word/footnotes.xml"}, {"Endnotes", "word/endnotes.xml"}} {
		w.head("")
		w.next = notes[0]
		err = errors.Join(err, part(archive, notes[1], w.read))
	}
	return w.document("docx"), err
}

// part hands one of the archive's files to read, if it is there.
func part(archive *zip.Reader, name string, read func(*xml.Decoder) error) error {
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	if archive.File[i].UncompressedSize64 > maxXML { // zip refuses to read more than that says
		return errTooLong
	}
	file, err := archive.File[i].Open()
	if err == nil {
		defer file.Close()
		err = read(xml.NewDecoder(file))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("its part %s is damaged: %w", name, err)
	}
	return nil
}

// A word reads WordprocessingML.
type word struct {
	outline
	headings  map[string]bool // by the id of a style
	next      string          // the heading of whatever text comes next
	paragraph strings.Builder
	isHeading bool
	cells     int // how deep in tables
}

type value struct {
	Val string `xml:"val,attr"`
}

// styles finds the headings by name, since their ids are in the language of the writer's Word.
func (w *word) styles(d *xml.Decoder) error {
	var sheet struct {
		Styles []struct {
			ID    string `xml:"styleId,attr"`
			Name  value  `xml:"name"`
			Level value  `xml:"pPr>outlineLvl"`
		} `xml:"style"`
	}
	err := d.Decode(&sheet)
	for _, s := range sheet.Styles {
		name := strings.ToLower(s.Name.Val)
		w.headings[s.ID] = strings.HasPrefix(name, "heading") || name == "title" || s.Level.Val != "" && s.Level.Val != "9"
	}
	return err
}

// maxDepth bounds how deep elements may nest.
const maxDepth = 500

func (w *word) read(d *xml.Decoder) error {
	for depth, inText := 0, false; depth < maxDepth; {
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
			depth, inText = depth-1, false
			w.end(t.Name.Local)
		case xml.StartElement:
			// Deleted and moved text, a text box's second copy, and settings that have the names of content.
			if slices.Contains([]string{"del", "moveFrom", "Fallback", "tabs", "pPrChange"}, t.Name.Local) {
				if err := d.Skip(); err != nil {
					return err
				}
				continue
			}
			depth, inText = depth+1, t.Name.Local == "t"
			w.start(t)
		}
	}
	return errors.New("it is nested too deeply")
}

func (w *word) start(e xml.StartElement) {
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

func (w *word) end(name string) {
	switch name {
	case "tc":
		w.cells--
		w.body.WriteString("| ")
	case "tr", "tbl":
		w.body.WriteByte('\n')
	case "p":
		text := strings.TrimSpace(w.paragraph.String())
		if text != "" && w.next != "" {
			w.head(w.next)
			w.next = ""
		}
		switch {
		case text == "":
		case w.cells > 0:
			w.body.WriteString(text + " ")
		case w.isHeading:
			w.head(text)
		default:
			w.body.WriteString(text + "\n\n")
		}
		w.paragraph.Reset()
		w.isHeading = false
	}
}
