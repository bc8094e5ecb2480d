package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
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
}, func(ctx context.Context, env tool.Env, a writeArgs) (tool.Plan, error) {
	return change(ctx, env, a.Path, "Write", func(old existing) (document, error) {
		if !old.isSeen && !old.isReviewed {
			return document{}, errUnseen
		}
		return old.rewritten(a.Content)
	})
})

var errUnseen = errors.New("it holds text that you have not seen, which this would overwrite, and the user may have changed it; " +
	"read all of it again with read_file and then write, or use edit_file")

type editArgs struct {
	Path string `json:"path" jsonschema:"relative to the working folder, or absolute"`
	Old  string `json:"old" jsonschema:"the passage to replace, exactly as it stands, with enough around it to be the only one"`
	New  string `json:"new" jsonschema:"what takes its place"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every such passage"`
}

var editTool = tool.Typed(tool.Spec{
	Name:        "edit_file",
	Description: "Replaces a passage in a text file. The file keeps its line ends, encoding and mode.",
}, func(ctx context.Context, env tool.Env, a editArgs) (tool.Plan, error) {
	if a.Old == "" || a.Old == a.New {
		return tool.Plan{}, errors.New("old must not be empty, and new must differ from it; to create a file, use write_file")
	}
	return change(ctx, env, a.Path, "Edit", func(old existing) (document, error) {
		if old.isGone {
			return document{}, fs.ErrNotExist
		}
		return old.replaced(a.Old, a.New, a.All)
	})
})

// existing is the file that a call would change.
type existing struct {
	document
	isGone     bool
	isSeen     bool // the model knows all that it holds
	isReviewed bool // a person will see the difference on a card
}

// change plans a new content for a file. What it writes is what its diff shows.
func change(ctx context.Context, env tool.Env, path, verb string, revise func(existing) (document, error)) (tool.Plan, error) {
	t, err := newTarget(env, policy.Write, path)
	if err != nil {
		return tool.Plan{}, err
	}
	if t.Class == policy.Forbidden {
		return t.planFailure(verb, fs.ErrPermission) // without a look at the file
	}
	old, err := t.current(env.Ahead)
	if err != nil {
		return t.planFailure(verb, err)
	}
	before, err := decode(old.Content)
	if err != nil {
		return t.planFailure(verb, err)
	}
	isSeen, err := t.isSeen(ctx, env, old)
	if err != nil {
		return tool.Plan{}, err
	}
	after, err := revise(existing{document: before, isGone: old.Gone, isSeen: isSeen, isReviewed: t.isReviewed(env)})
	if errors.Is(err, errUnseen) && !t.Outside { // a listing would tell as much, also of a secret
		return tool.Plan{}, t.explain(err)
	}
	if err != nil {
		return t.planFailure(verb, err)
	}
	content, err := after.bytes()
	if err != nil {
		return tool.Plan{}, fmt.Errorf("encoding the new text of %s: %w", t.name, err)
	}

	p := t.planShowing(verb, func(context.Context) (tool.Result, error) {
		if err := t.replace(old, content); err != nil {
			return tool.Result{}, err
		}
		result := tool.Result{Text: fmt.Sprintf("Wrote %s: %d bytes.", t.name, len(content))}
		if isSeen {
			lines := after.lines()
			result.Shows = tool.Passage{Digest: digestOf(content), First: 1, Last: lines, Lines: lines, Written: true}
		}
		return result, nil
	})
	if old.Gone {
		p.Preview.Verb = "Create"
	}
	p.Preview.Diff = diff(before.text(), after.text(), t.tokensIn(t.Path(), before.text()))
	p.Version = version(old)
	p.Leaves = map[string]tool.File{t.Path(): {Content: content}}
	return p, nil
}

// replace stores new content, unless the file has changed since the plan was made from it.
func (t target) replace(old tool.File, content []byte) error {
	now, err := t.current(nil)
	if err != nil || version(now) != version(old) {
		return rooted.ErrMoved
	}
	return t.store(content)
}

// isSeen reports whether the model knows all that the file holds.
// A plan that builds on earlier calls passes here, and is checked again when its turn comes.
func (t target) isSeen(ctx context.Context, env tool.Env, file tool.File) (bool, error) {
	if _, isAhead := env.Ahead[t.Path()]; isAhead || len(file.Content) == 0 {
		return true, nil
	}
	if env.HasSeen == nil { // then nothing counts as seen
		return false, nil
	}
	return env.HasSeen(ctx, digestOf(file.Content))
}

// isReviewed holds for a secret whose card shows a person the difference.
// The model need not be shown such a file to replace it.
func (t target) isReviewed(env tool.Env) bool {
	if t.Class != policy.Secret {
		return false
	}
	isRemembered := env.Remembers != nil && env.Remembers(t.Finding)
	willAsk := t.Class.At(env.Level) == policy.Ask && !isRemembered
	return env.HasCard || willAsk
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// current returns the target's file as the calls before this one leave it.
func (t target) current(ahead map[string]tool.File) (tool.File, error) {
	if file, ok := ahead[t.Path()]; ok {
		return file, nil
	}
	data, err := t.load()
	if errors.Is(err, fs.ErrNotExist) {
		return tool.File{Gone: true}, nil
	}
	if err != nil {
		return tool.File{}, err
	}
	return tool.File{Content: data}, nil
}

func version(f tool.File) string { return fmt.Sprintf("%t %s", f.Gone, digestOf(f.Content)) }

// diff leaves out the tokens that the file held, since a card is stored, and may go to a chat.
func diff(before, after string, hidden tokens.Set) string {
	return text.Cut(hidden.Hide(text.Diff(before, after)), maxDiff)
}
