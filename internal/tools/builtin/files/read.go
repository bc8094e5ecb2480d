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
}, func(_ context.Context, env tool.Env, a readArgs) (tool.Plan, error) {
	t, err := aim(env, policy.Read, a.Path)
	return t.planShowing("Read", func(context.Context) (tool.Result, error) {
		data, err := t.load()
		if err != nil {
			return tool.Result{}, err
		}
		d, err := decode(data)
		if err != nil {
			return tool.Result{}, err
		}
		d.raw = t.tokensIn(t.Path(), d.raw).Hide(d.raw)
		result, err := page(d, max(a.Offset, 1), a.Limit)
		result.Shows.Digest = digestOf(data)
		return result, err
	}), err
})

func page(d document, first, limit int) (tool.Result, error) {
	var out strings.Builder
	total, last, isCut := 0, first-1, false
	for line := range strings.Lines(d.text()) {
		total++
		if total != last+1 || limit > 0 && total-first >= limit {
			continue
		}
		line = text.Storable(line)
		if out.Len() == 0 || out.Len()+len(line) <= room {
			out.WriteString(text.Cut(line, room))
			last, isCut = total, isCut || len(line) > room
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
