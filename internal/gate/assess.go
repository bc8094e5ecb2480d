package gate

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/tool"
)

// An assessment is a call judged and decided as things stand at this moment. Making one changes no call.
type assessment struct {
	// Judgement is the part that is stored with the call.
	call.Judgement
	conditions

	env         tool.Env
	plan        tool.Plan
	refusal     call.Refusal // set if the call may not run, even with a card
	folderMoved bool         // a folder of the workspace has become a link
}

// assess judges a call against the person's rights, the grant, the level, the rules and the files as they are now.
// To preview a call behind others, ahead holds the files as those would leave them. Otherwise it is nil.
func (g *Gate) assess(ctx context.Context, runID string, c call.Call, ahead map[string]tool.File) (assessment, error) {
	current, err := g.conditionsOf(ctx, runID)
	if err != nil {
		return assessment{}, err
	}
	return g.assessUnder(ctx, current, c, ahead)
}

// assessUnder is assess for conditions that have been read. An invalid call is an assessment too, and no error.
func (g *Gate) assessUnder(ctx context.Context, current conditions, c call.Call, ahead map[string]tool.File) (assessment, error) {
	a := g.beginAssessment(current)
	a.Agent = c.Judgement.Agent
	prepare := g.applyToolBounds(&a, c.Tool)

	a.env.Ahead = ahead
	a.env.Remembers = a.Input.Remembers
	a.env.HasCard = hasCard(c)
	a.env.HasSeen = func(ctx context.Context, digest string) (bool, error) {
		return call.HasSeen(ctx, g.db.Read, current.run, c, digest)
	}
	if a.folderMoved { // the tool is not asked, since even planning would follow the link
		a.Verdict = policy.Decide(a.Input)
		a.refusal = call.ByPolicy
		return a, nil
	}

	plan, invalid := prepare(ctx, a.env, c.Tool, c.Args)
	if err := ctx.Err(); err != nil {
		return assessment{}, err
	}
	if store.IsOutage(invalid) {
		return assessment{}, invalid
	}
	if err := checkForMarkers(a.env, c.Args); err != nil {
		invalid = err
	}
	if invalid != nil {
		a.refuseInvalid(invalid, g.toolExists(c.Tool))
		return a, nil
	}

	if err := g.addPlan(ctx, &a, c, plan); err != nil {
		return assessment{}, err
	}
	if hasCard(c) {
		a.keepUndoWarnings(c.Judgement)
	}
	if ahead == nil {
		g.markScratch(ctx, &a)
	}
	if err := a.decide(c); err != nil {
		return assessment{}, err
	}
	return a, nil
}

// maxInvalidReason bounds how many bytes of a tool's complaint the model reads.
const maxInvalidReason = 4 << 10

// refuseInvalid refuses a call that its tool could not plan. If the agent may not use the tool at all, it is
// told only that, since the tool's complaint could reveal something of a file.
func (a *assessment) refuseInvalid(invalid error, toolExists bool) {
	if verdict := policy.Decide(a.Input); verdict.Bounded && toolExists {
		a.refusal, a.Verdict = call.ByPolicy, verdict
		return
	}
	why := text.Cut(a.redact(invalid.Error()), maxInvalidReason)
	a.refusal = call.Invalid
	a.Verdict.Reason = "The call is invalid: " + strings.TrimSuffix(why, ".") + "."
}

// addPlan adds the tool's plan to the assessment, with what the gate itself finds: personal data, and a price too high.
func (g *Gate) addPlan(ctx context.Context, a *assessment, c call.Call, plan tool.Plan) error {
	a.plan = plan
	a.Preview = plan.Preview
	a.KeepsFiles = plan.KeepsFiles
	a.Price = plan.Price
	a.Delegates = len(plan.Tasks) > 0

	a.Input.Findings = plan.Findings
	a.Input.Environment = plan.Environment
	a.Input.Unconfined = plan.Unconfined
	a.Input.MayWrite = plan.Unconfined && !plan.KeepsFiles
	a.bar(whyEnvironmentBarred(a.run, plan.Environment))
	a.bar(plan.Barred)

	// This changes the plan's findings too, which share the array. The warnings about undo are made from those.
	for i, f := range a.Input.Findings {
		if f.Outside {
			a.Input.Findings[i] = a.locateOutside(f, c.Args)
		}
	}
	personal, err := g.personalFindings(ctx, *a, c)
	if err != nil {
		return err
	}
	a.Input.Findings = append(a.Input.Findings, personal...)
	a.Input = a.Input.Trimmed()

	return g.applyBudget(ctx, a, c.Tool)
}

// locateOutside adds to a finding the other workspace that its path lies in. If that place is closed to the
// agent, the finding loses a path that the agent has not named itself: a glob or a link would list the names there.
func (a assessment) locateOutside(f policy.Finding, args []byte) policy.Finding {
	closed := a.env.NotAdmin || a.env.Scope.Hides(f.Path())
	namedByAgent := f.Real == "" && bytes.Contains(args, []byte(filepath.Base(f.Target)))
	if closed && !namedByAgent {
		return policy.Finding{
			Class: f.Class, Action: f.Action, Span: f.Span, Outside: true, Unknown: true,
			Text: "reaches a place that is closed to this agent",
		}
	}
	f.Workspace = a.neighbours.Of(f.Path())
	return f
}

// decide gives the call its verdict and its digest. Call it again after each change of the input.
func (a *assessment) decide(c call.Call) error {
	a.Verdict = policy.Decide(a.Input)
	if a.Verdict.Effect == policy.Deny {
		a.refusal = call.ByPolicy
	}
	if a.Verdict.Bounded || a.Verdict.Class == policy.Forbidden { // the preview could show what the person may not read
		a.Preview.Diff, a.Preview.Changes = "", nil
	}

	digest, err := a.digestOf(c)
	if err != nil {
		return err
	}
	a.Digest = digest
	return nil
}

func (a assessment) refused() bool { return a.refusal != "" }

// filesAfter returns the files as they would be once this call, and those ahead of it, have run.
func (a assessment) filesAfter() map[string]tool.File {
	if a.refused() {
		return a.env.Ahead
	}
	files := map[string]tool.File{}
	maps.Copy(files, a.env.Ahead)
	maps.Copy(files, a.plan.Leaves)
	return files
}
