package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"remit/internal/builtin/tokens"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/text"
	"remit/internal/tool"
)

// maxDiff is how much of a diff a card shows.
const maxDiff = 256 << 10

type writeArgs struct {
	Path    string `json:"path" jsonschema:"relative to the working folder, or absolute"`
	Content string `json:"content" jsonschema:"all of the file's new text"`
}

var writeTool = tool.Typed(tool.Spec{
	Name:        "write_file",
	Description: "Creates a text file, with its folders, or replaces all of its text. To change part of a file, use edit_file.",
}, func(_ context.Context, env tool.Env, a writeArgs) (tool.Plan, error) {
	return change(env, a.Path, "Write", func(d document, _ bool) (document, error) { return d.rewritten(a.Content) })
})

type editArgs struct {
	Path string `json:"path" jsonschema:"relative to the working folder, or absolute"`
	Old  string `json:"old" jsonschema:"the passage to replace, exactly as it stands, with enough around it to be the only one"`
	New  string `json:"new" jsonschema:"what takes its place"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every such passage"`
}

var editTool = tool.Typed(tool.Spec{
	Name:        "edit_file",
	Description: "Replaces a passage in a text file. The file keeps its line ends, encoding and mode.",
}, func(_ context.Context, env tool.Env, a editArgs) (tool.Plan, error) {
	if a.Old == "" || a.Old == a.New {
		return tool.Plan{}, errors.New("old must not be empty, and new must differ from it; to create a file, use write_file")
	}
	return change(env, a.Path, "Edit", func(d document, exists bool) (document, error) {
		if !exists {
			return d, fs.ErrNotExist
		}
		return d.replaced(a.Old, a.New, a.All)
	})
})

// change plans a new content for a file. What it writes is what its diff shows.
func change(env tool.Env, path, verb string, revise func(d document, exists bool) (document, error)) (tool.Plan, error) {
	t, err := aim(env, policy.Write, path)
	if err != nil {
		return tool.Plan{}, err
	}
	if t.Class == policy.Forbidden {
		return t.doomed(verb, fs.ErrPermission) // without a look at the file
	}
	old, err := t.current(env.Ahead)
	if err != nil {
		return t.doomed(verb, err)
	}
	before, err := decode(old.Content)
	if err != nil {
		return t.doomed(verb, err)
	}
	after, err := revise(before, !old.Gone)
	if err != nil {
		return t.doomed(verb, err)
	}
	content, err := after.bytes()
	p := t.plan(verb, func(context.Context) (string, error) {
		if now, err := t.current(nil); err != nil || version(now) != version(old) {
			return "", rooted.ErrMoved
		}
		return fmt.Sprintf("Wrote %s: %d bytes.", t.name, len(content)), t.store(content)
	})
	if old.Gone {
		p.Preview.Verb = "Create"
	}
	p.Preview.Diff = diff(before.text(), after.text(), t.tokensIn(t.Path(), before.text()))
	p.Version = version(old)
	p.Leaves = map[string]tool.File{t.Path(): {Content: content}}
	return p, err
}

// current returns the target's file as the calls before this one leave it.
func (t target) current(ahead map[string]tool.File) (tool.File, error) {
	if file, ok := ahead[t.Path()]; ok {
		return file, nil
	}
	data, err := t.load()
	if errors.Is(err, fs.ErrNotExist) {
		return tool.File{Gone: true}, nil
	}
	return tool.File{Content: data}, err
}

func version(f tool.File) string { return fmt.Sprintf("%t %x", f.Gone, sha256.Sum256(f.Content)) }

// diff leaves out the tokens that the file held, since a card is stored, and may go to a chat.
func diff(before, after string, hidden tokens.Set) string {
	return text.Cut(hidden.Hide(text.Diff(before, after)), maxDiff)
}
