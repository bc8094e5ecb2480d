package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/run"
)

// cannotSave decides a call again, as one that cannot be undone. An approval that promised otherwise goes stale.
func (a *assessment) cannotSave(r run.Run, c call.Call, why error) error {
	if a.refusal != "" {
		return nil
	}
	words := text.Sentence(why.Error())
	if f, ok := errors.AsType[*fault.Error](why); ok {
		words = f.Sentences()
	}
	a.Input.Unsaved = cmp.Or(a.Input.Unsaved, words)
	return a.decide(r, c)
}

// maxUncovered bounds the files that a card names.
const maxUncovered = 20

// findUncovered tells a new card what undo would not cover.
func (g *Gate) findUncovered(ctx context.Context, r run.Run, c call.Call, a *assessment) error {
	if !a.needsSaving() || a.refusal != "" || a.Verdict.Effect != policy.Ask && !carded(c) {
		return nil
	}
	uncovered, err := g.versions.Uncovered(ctx, r.WorkspaceID)
	if store.IsOutage(err) {
		return err
	} else if err != nil {
		return cmp.Or(ctx.Err(), a.cannotSave(r, c, err))
	}
	return a.weighUncovered(r, c, uncovered)
}

// weighUncovered decides a call again, knowing which files the latest snapshot does not hold.
func (a *assessment) weighUncovered(r run.Run, c call.Call, uncovered []string) error {
	if a.refusal != "" || a.env.ReadOnly {
		return nil
	}
	place := policy.Place{Roots: a.env.Scope.Roots, Home: a.env.Scope.Home}
	danger, reached := policy.Endangered(uncovered, a.plan.Findings, a.plan.Unforeseen, place)
	a.Uncovered = nil
	for _, path := range reached[:min(len(reached), maxUncovered)] {
		a.Uncovered = append(a.Uncovered, place.Name(path))
	}
	a.Input.Findings = slices.DeleteFunc(slices.Clone(a.Input.Findings), isWithoutUndo)
	if len(reached) > 0 {
		a.addFinding(danger)
	}
	return a.decide(r, c)
}

// keepWarnings takes over what a call's card has said about undo. That stays part of what is approved, until the next snapshot.
func (a *assessment) keepWarnings(shown call.Judgement) {
	a.Input.Unsaved = shown.Input.Unsaved
	if i := slices.IndexFunc(shown.Input.Findings, isWithoutUndo); i >= 0 {
		a.addFinding(shown.Input.Findings[i])
	}
}

func isWithoutUndo(f policy.Finding) bool { return f.How == policy.WithoutUndo }

// addFinding adds one to those of the plan, with the remembered decisions that bear on it.
func (a *assessment) addFinding(f policy.Finding) {
	a.Input.Findings = append(slices.Clip(a.Input.Findings), f)
	a.Input.Rules = a.rules
	a.Input = a.Input.Trimmed()
}

// markScratch marks the deletions that the workspace lets the agent make unasked. In any doubt it marks none.
func (g *Gate) markScratch(ctx context.Context, r run.Run, a *assessment) {
	if !a.shield.Workspace.Settings.DeleteScratch || policy.Decide(a.Input).Effect != policy.Ask {
		return
	}
	findings := a.Input.Findings
	var paths []string
	for _, f := range findings {
		// The line may first move something else there.
		written := slices.ContainsFunc(findings, func(other policy.Finding) bool {
			return other.Action == policy.Write && (other.Unknown || rooted.Within(other.Path(), f.Path()) || rooted.Within(f.Path(), other.Path()))
		})
		if f.Class == policy.Delete && f.Action == policy.Remove && !f.Unknown && f.Real == "" && !written {
			paths = append(paths, f.Target)
		}
	}
	if len(paths) == 0 {
		return
	}
	own, _ := g.versions.Scratch(ctx, r, paths)
	for i, f := range findings {
		findings[i].Scratch = f.Action == policy.Remove && slices.Contains(own, f.Target)
	}
}
