package extract

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func zipped(t *testing.T, namesAndContents ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for pair := range slices.Chunk(namesAndContents, 2) {
		file, err := archive.Create(pair[0])
		if err != nil {
			t.Fatal(err)
		}
		if _, err := file.Write([]byte(pair[1])); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	markdown := "# Größe\n\nEin Maß.\n"
	const (
		styles = `<w:styles xmlns:w="w"><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style></w:styles>`
		body   = `<w:document xmlns:w="w">
			<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Größe</w:t></w:r></w:p>
			<w:p><w:r><w:t>Ein M</w:t></w:r><w:del><w:r><w:t>old</w:t></w:r></w:del>
			<w:ins><w:r><w:t>aß.</w:t><w:instrText>PAGE</w:instrText></w:r></w:ins></w:p></w:document>`
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(markdown)
	for name, content := range map[string]string{
		"plain.md": markdown, "bom.MD": "\ufeff" + markdown, "utf16.md": utf16, "mac.md": strings.ReplaceAll(markdown, "\n", "\r"),
		"underlined.md": "Größe\r\n=====\r\nEin\u00a0Maß.", "decomposed.md": "## Gro\u0308ße ##\nEin Maß.",
		"late.html": "<style>" + strings.Repeat(" ", 2000) + "</style>" +
			"<nav>Home</nav><h1>Grö<b>ße</b></h1><p>Ein\n   Ma&szlig;.<script>x()</script>",
		"latin1.htm":   "<meta charset=iso-8859-1><h2>Gr\xf6\xdfe</h2>Ein Ma\xdf.",
		"tracked.docx": zipped(t, "word/styles.xml", styles, "word/document.xml", body),
	} {
		doc, err := Read(t.Context(), name, []byte(content))
		if err != nil || !slices.Equal(doc.Sections, []Section{{Heading: "Größe", Text: "Ein Maß."}}) {
			t.Errorf("%s: %+v, %v", name, doc, err)
		}
	}
	if doc, err := Read(t.Context(), "code.md", []byte("```\n# a comment\n```")); err != nil || doc.Sections[0].Heading != "" {
		t.Errorf("%+v, %v", doc, err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.txt", "Gr\xf6\xdfe", "save it as UTF-8"},
		{"a.txt", " \n", "no text"},
		{"a.html", "", "no text"},
		{"a.docx", "words", "not a DOCX"},
		{"a.doc", "\xd0\xcf\x11\xe0", "old format"}, {"a.xlsx", zipped(t, "xl/workbook.xml", ""), "another kind"},
		{"a.docx", zipped(t, "word/document.xml", "<a><p><t>cut"), "damaged"},
		{"a.docx", zipped(t, "word/document.xml", strings.Repeat("<a>", 600)), "too deeply"},
		{"a.txt", strings.Repeat("a", MaxText+1), "4 MiB"},
	} {
		if _, err := Read(t.Context(), c.name, []byte(c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %.20q: got %v, want %q", c.name, c.content, err, c.want)
		}
	}
}
