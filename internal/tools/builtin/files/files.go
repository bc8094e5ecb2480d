// Package files holds the tools that read, search and change files. Each acts on the
// real path that was judged, and follows no link on its way there.
//
// Start reading at target, which is one judged path, and then at a tool: read.go, change.go (write_file
// and edit_file), delete.go or search.go (list_files and search_files). disk.go and walk.go touch
// the disk, and document.go keeps a file's encoding and line ends.
//
// Errors here are shown to the model, after the file's name. So they say "it", and are not wrapped.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// Tools returns the file tools.
func Tools() []tool.Tool {
	return []tool.Tool{readTool, writeTool, editTool, deleteTool, listTool, searchTool}
}

// A target is one judged path.
type target struct {
	policy.Finding
	scope judge.Scope
	name  string     // as people and the model are told it
	known tokens.Set // the workspace's tokens, which are hidden in every file
}

// tokensIn returns what is to be hidden in the text of a file.
func (t target) tokensIn(path, content string) tokens.Set {
	return t.known.With(tokens.In(path, content))
}

// newTarget judges an action on a path, as the model has spelled it.
func newTarget(env tool.Env, action policy.Action, path string) (target, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return target{}, fmt.Errorf("%q is not a path", path)
	}
	if rest, ok := strings.CutPrefix(path+"/", "$TMPDIR/"); ok && env.Scope.Temp.Dir != "" {
		path = filepath.Join(env.Scope.Temp.Dir, rest)
	}
	f := judge.New(env.Scope).Path(action, path)
	hidden := tokens.Set(env.Tokens)
	if !env.Scope.IsSecret(f.Target) && !env.Scope.IsSecret(f.Path()) {
		hidden = hidden.With(env.HandedOut)
	}
	name := policy.Place{Roots: env.Scope.Roots, Home: env.Scope.Home}.Name(f.Target)
	return target{Finding: f, scope: env.Scope, name: name, known: hidden}, nil
}

// plan starts a plan whose work returns the model's result, or the reason why it failed.
func (t target) plan(verb string, work func(context.Context) (string, error)) tool.Plan {
	return t.planShowing(verb, func(ctx context.Context) (tool.Result, error) {
		text, err := work(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: text}, nil
	})
}

// planShowing is like plan, for work whose result says which lines of the file the model now knows.
func (t target) planShowing(verb string, work func(context.Context) (tool.Result, error)) tool.Plan {
	return tool.Plan{
		Findings:   []policy.Finding{t.Finding},
		Preview:    tool.Preview{Verb: verb, Subject: t.name},
		KeepsFiles: !t.Changes(),
		Run: func(ctx context.Context) tool.Result {
			result, err := work(ctx)
			if err != nil {
				return tool.Failure(t.explain(err))
			}
			return result
		},
	}
}

// planFailure answers a call that cannot succeed. The reason says something about
// the file, so the model learns it at once only if it may read the file unasked.
func (t target) planFailure(verb string, reason error) (tool.Plan, error) {
	if judge.New(t.scope).Path(policy.Read, t.Target).Class == policy.Routine {
		return tool.Plan{}, t.explain(reason)
	}
	p := t.plan(verb, func(context.Context) (string, error) { return "", reason })
	p.Preview.Notes = []string{"This call would change nothing, and would tell the agent so."}
	return p, nil
}

// explain words an error for the model, with the target's name in place of any real path.
func (t target) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist", t.name)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", t.name, err)
}
