package undo

import (
	"strings"

	"remit/internal/lib/text"
	"remit/internal/undo/snapshot"
)

// Diffs are made for files up to maxDiffFile, and cut at maxDiff. Rows get them until they hold maxDiffs together.
const (
	maxDiffFile = 1 << 20
	maxDiff     = 32 << 10
	maxDiffs    = 256 << 10
)

// addDiffs gives the rows of small text files their diffs.
func (rows Rows) addDiffs(r *snapshot.Reader) {
	room := maxDiffs
	for i := 0; i < len(rows.List) && room > 0; i++ {
		var diff strings.Builder
		for _, c := range rows.List[i].changes {
			diff.WriteString(diffOf(r, c.From, c.To))
		}
		rows.List[i].Diff = text.Cut(diff.String(), maxDiff)
		room -= len(rows.List[i].Diff)
	}
}

// diffOf is empty for content that is large, no text, or damaged.
func diffOf(r *snapshot.Reader, from, to snapshot.Entry) string {
	if from.Hash == to.Hash || !from.Saved() || !to.Saved() || max(from.Size, to.Size) > maxDiffFile {
		return ""
	}
	before, err := textOf(r, from)
	if err != nil {
		return ""
	}
	after, err := textOf(r, to)
	if err != nil {
		return ""
	}
	return text.Diff(before, after)
}

func textOf(r *snapshot.Reader, e snapshot.Entry) (string, error) {
	content, err := r.Content(e)
	if err != nil {
		return "", err
	}
	if e.Kind == snapshot.Link {
		return "a link to " + string(content) + "\n", nil
	}
	decoded, err := text.Decode(content)
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(decoded, "\r\n", "\n"), nil
}
