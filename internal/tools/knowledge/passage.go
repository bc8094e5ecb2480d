package knowledge

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"remit/internal/lib/extract"
	"remit/internal/lib/text"
)

// passageLength is the most characters of a passage.
const passageLength = 1200

// passageID sorts as the passages stand, so that the earlier of two equally good ones comes first.
func passageID(sourceID string, position int) string {
	return fmt.Sprintf("%s.%06d", sourceID, position)
}

// cut makes passages of a source's sections. Each is also found by its source's name and its heading.
func cut(name string, sections []extract.Section) (passages []insertPassageParams) {
	for _, s := range sections {
		heading := text.Line(text.Shorten(text.Storable(s.Heading), 120))
		place := heading
		if s.Page > 0 {
			place = fmt.Sprint("page ", s.Page)
		}
		for rest := strings.TrimSpace(text.Storable(s.Text)); rest != ""; {
			end := passageEnd(rest)
			words := terms(strings.TrimSuffix(name, path.Ext(name)) + " " + heading + " " + rest[:end])
			passages = append(passages, insertPassageParams{
				Place: place,
				Text:  strings.TrimSpace(rest[:end]),
				Terms: strings.Join(words, " "),
			})
			rest = strings.TrimSpace(rest[end:])
		}
	}
	return passages
}

// passageEnd returns where the first passage ends: after a paragraph if it can, or else a sentence, a line or a word.
func passageEnd(s string) (end int) {
	for n := 0; n < passageLength && end < len(s); n++ {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	for _, gap := range []string{"\n\n", ".\n", ". ", "。", "\n", ", ", " "} {
		if i := strings.LastIndex(s[:end], gap); end < len(s) && i > end/3 {
			return i + len(gap)
		}
	}
	return end
}
