package files

import (
	"context"
	"fmt"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// room is how much of a result is content, which leaves some for notes.
const room = tool.MaxResult - 1<<10

type readArgs struct {
	Path   string `json:"path" jsonschema:"relative to the working folder, or absolute"`
	Offset int    `json:"offset,omitempty" jsonschema:"the first line to read, counted from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"the most lines to read"`
}

var readTool = tool.Typed(tool.Spec{
	Name:        "read_file",
	Description: "Reads a text file. A long one comes in parts: the result says which offset to ask for next.",
	Annotations: tool.Annotations{ReadOnly: true},
}, prepareRead)

func prepareRead(_ context.Context, env tool.Env, a readArgs) (tool.Plan, error) {
	t, err := newTarget(env, policy.Read, a.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	return t.planShowing("Read", func(context.Context) (tool.Result, error) { return t.read(max(a.Offset, 1), a.Limit) }), nil
}

// loadToShow returns the target's file as a model may see it, with its tokens hidden, and the digest of the real content.
func (t target) loadToShow() (d document, digest string, err error) {
	data, err := t.load()
	if err != nil {
		return document{}, "", err
	}
	d, err = decode(data)
	if err != nil {
		return document{}, "", err
	}
	d.raw = t.tokensIn(t.Path(), d.raw).Hide(d.raw)
	return d, digestOf(data), nil
}

func (t target) read(first, limit int) (tool.Result, error) {
	d, digest, err := t.loadToShow()
	if err != nil {
		return tool.Result{}, err
	}
	result, err := page(d, first, limit)
	if err != nil {
		return tool.Result{}, err
	}
	result.Shows.Digest = digest
	return result, nil
}

// page returns the lines from the first on, as many as fit in a result and in the limit, if that is not 0.
func page(d document, first, limit int) (tool.Result, error) {
	var out strings.Builder
	total := 0
	last := first - 1 // the last line that is shown
	isCut := false
	for line := range strings.Lines(d.text()) {
		total++
		pastLimit := limit > 0 && total-first >= limit
		if total != last+1 || pastLimit {
			continue
		}
		line = text.Storable(line)
		if out.Len() == 0 || out.Len()+len(line) <= room {
			out.WriteString(text.Cut(line, room))
			last = total
			isCut = isCut || len(line) > room
		}
	}
	switch {
	case total == 0:
		return tool.Result{Text: "[The file is empty.]"}, nil
	case first > total:
		return tool.Result{}, fmt.Errorf("it has only %s", text.Count(total, "line"))
	case last < total:
		fmt.Fprintf(&out, "\n[Lines %d to %d of %d. Ask for offset %d to read on.]", first, last, total, last+1)
	}
	if d.legacy {
		out.WriteString("\n[This file is not UTF-8. Its other characters are shown as \uFFFD; edit_file keeps them.]")
	}
	shown := tool.Passage{First: first, Last: last, Lines: total}
	if isCut { // only a page's first line can be
		shown.First++
	}
	return tool.Result{Text: out.String(), Shows: shown}, nil
}
