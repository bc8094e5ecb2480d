package gate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// An assessment is a call judged and decided as things stand at this moment.
type assessment struct {
	call.Judgement
	refusal call.Refusal // set if the call may not run, even with a card
	plan    tool.Plan
	moved   bool // a folder of the workspace has become a link
	env     tool.Env
	setting
}

// assess reads the person's rights, the grant, the level, the rules and the files afresh.
// The files ahead are those that earlier calls of the group would leave.
func (g *Gate) assess(ctx context.Context, runID string, c call.Call, ahead map[string]tool.File) (assessment, error) {
	in, err := g.settingOf(ctx, runID)
	if err != nil {
		return assessment{}, err
	}
	return g.assessIn(ctx, in, c, ahead)
}

func (g *Gate) assessIn(ctx context.Context, in setting, c call.Call, ahead map[string]tool.File) (assessment, error) {
	a, r := g.surroundings(in), in.run
	a.env.Ahead, a.Agent = ahead, c.Judgement.Agent
	prepare := g.bound(&a, r, c.Tool)
	a.env.Remembers, a.env.HasCard = a.Input.Remembers, carded(c)
	a.env.HasSeen = func(ctx context.Context, digest string) (bool, error) {
		return call.HasSeen(ctx, g.db.Read, r, c, digest)
	}
	if a.moved { // even planning would look there
		a.Verdict, a.refusal = policy.Decide(a.Input), call.ByPolicy
		return a, nil
	}
	plan, invalid := prepare(ctx, a.env, c.Tool, c.Args)
	if ctx.Err() != nil {
		return a, ctx.Err()
	}
	if store.IsOutage(invalid) {
		return a, invalid
	}
	if err := checkForMarkers(a.env, c.Args); err != nil {
		invalid = err
	}
	if invalid != nil {
		a.reject(invalid, g.tools.Digest(c.Tool) != "")
		return a, nil // an invalid call is a result
	}
	if err := g.adopt(ctx, &a, r, c, plan); err != nil {
		return a, err
	}
	if carded(c) {
		a.keepWarnings(c.Judgement)
	}
	if ahead == nil {
		g.markScratch(ctx, r, &a)
	}
	err := a.decide(r, c)
	return a, err
}

// reject refuses an invalid call. If its tool is out of bounds it says only that, since the fault could tell of a file.
func (a *assessment) reject(invalid error, toolExists bool) {
	if v := policy.Decide(a.Input); v.Bounded && toolExists {
		a.refusal, a.Verdict = call.ByPolicy, v
		return
	}
	a.refusal = call.Invalid
	a.Verdict.Reason = "The call is invalid: " + strings.TrimSuffix(text.Cut(a.redact(invalid.Error()), 4<<10), ".") + "."
}

func (a *assessment) decide(r run.Run, c call.Call) (err error) {
	a.Verdict = policy.Decide(a.Input)
	if a.Verdict.Effect == policy.Deny {
		a.refusal = call.ByPolicy
	}
	if a.Verdict.Bounded || a.Verdict.Class == policy.Forbidden { // it would show what the person may not read
		a.Preview.Diff, a.Preview.Changes = "", nil
	}
	a.Digest, err = digest(r, c, *a)
	return err
}

// needsSaving reports whether the workspace's files are saved around the call.
func (a assessment) needsSaving() bool { return !a.KeepsFiles && len(a.env.Scope.Roots) > 0 }

// kept returns what is stored of a result. Only an external agent gets a connector's whole one.
func (a assessment) kept(r run.Run, result tool.Result) call.Result {
	result.Text = text.Cut(a.redact(result.Text), tool.MaxResult)
	if r.Kind != run.External || a.holdsSecret(result.Raw) {
		result.Raw = nil
	}
	return call.Result(result)
}

// leaves returns the files ahead of the next call, if this one runs.
func (a assessment) leaves() map[string]tool.File {
	if a.refusal != "" {
		return a.env.Ahead
	}
	files := map[string]tool.File{}
	maps.Copy(files, a.env.Ahead)
	maps.Copy(files, a.plan.Leaves)
	return files
}

// digest covers what an approval is bound to. The findings are in it because a
// link or a glob can come to mean other files while the arguments stay the same.
func digest(r run.Run, c call.Call, a assessment) (string, error) {
	type touch struct {
		Class        policy.Class
		Action       policy.Action
		Target, Real string
		How          string `json:",omitempty"`
	}
	bound := struct {
		Tool, ToolDigest, Environment, Grant, Dir, Version string
		Args                                               []byte
		Unsaved                                            bool
		Price                                              money.Amount
		Touches                                            []touch
	}{c.Tool, a.Input.ToolDigest, string(a.Input.Environment), r.GrantID, a.env.Scope.Dir, a.plan.Version, c.Args, a.Input.Unsaved != "", a.Price, nil}
	for _, f := range a.Input.Findings {
		if f.Class != policy.Routine {
			bound.Touches = append(bound.Touches, touch{f.Class, f.Action, f.Target, f.Real, f.How})
		}
	}
	data, err := json.Marshal(bound)
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}
