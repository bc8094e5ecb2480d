package text_test

import (
	"strings"
	"testing"

	"remit/internal/lib/text"
)

func TestText(t *testing.T) {
	deep := strings.Repeat("[", 33) + strings.Repeat("]", 33)
	for _, c := range [][2]string{
		{text.Visible("a\tb\n\r\x1b[2J\u202e\u200d"), "a\tb\n" + `\r\u{1B}[2J\u{202E}\u{200D}`},
		{text.Line("a\tb\n"), `a\tb\n`},
		{text.Prose("👩\u200d💻\u2066"), "👩\u200d💻" + `\u{2066}`},
		{text.Storable("a\x00\xffé"), "a\uFFFD\uFFFDé"},
		{text.Cut("ééééé", 6), "é\n[… 4 bytes cut …]\néé"},
		{text.Shorten(" a\n  é long one", 5), "a é …"},
		{text.Indented([]byte(`{"a":["[[\""]}`)), "{\n  \"a\": [\n    \"[[\\\"\"\n  ]\n}"},
		{text.Indented([]byte(deep)), deep},
		{text.Sentence("élan"), "Élan."},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"é":                "é",
		"\xef\xbb\xbfé":    "é",
		"\xff\xfe\xe9\x00": "é",
		"\xfe\xff\x00\xe9": "é",
		"\xe9":             "",
		"a\x00":            "",
	} {
		if got, err := text.Decode([]byte(data)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
}
