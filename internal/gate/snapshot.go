package gate

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/undo"
	"remit/internal/work/call"
)

// maxUncovered bounds how many files a card names as not covered by undo.
const maxUncovered = 20

// needsSnapshot reports whether the workspace's files are saved around the call.
func (a assessment) needsSnapshot() bool { return !a.KeepsFiles && len(a.env.Scope.Roots) > 0 }

// assessUnderLease judges a call again, since waiting for the lease and saving the files may have taken long.
// Only then is it known what undo would not cover. An approval that promised more than that goes stale.
func (g *Gate) assessUnderLease(ctx context.Context, runID string, c call.Call, guard *undo.Guard) (assessment, error) {
	a, err := g.assess(ctx, runID, c, nil)
	if err != nil {
		return assessment{}, err
	}
	if guard.Unsaved != nil {
		err = a.decideWithoutUndo(c, guard.Unsaved)
	} else {
		err = a.decideWithUncovered(c, guard.Uncovered)
	}
	if err != nil {
		return assessment{}, err
	}
	return a, nil
}

// addUndoWarnings lets a new card say what undo would not cover.
func (g *Gate) addUndoWarnings(ctx context.Context, a *assessment, c call.Call) error {
	if !a.needsSnapshot() || !a.needsCard(c) {
		return nil
	}
	uncovered, err := g.versions.Uncovered(ctx, a.run.WorkspaceID)
	switch {
	case err == nil:
		return a.decideWithUncovered(c, uncovered)
	case store.IsOutage(err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return a.decideWithoutUndo(c, err)
	}
}

// decideWithoutUndo decides a call again, knowing that the files could not be saved, and why.
func (a *assessment) decideWithoutUndo(c call.Call, why error) error {
	if a.refused() {
		return nil
	}
	a.Input.Unsaved = cmp.Or(a.Input.Unsaved, sentencesOf(why), text.Sentence(why.Error()))
	return a.decide(c)
}

// decideWithUncovered decides a call again, knowing which files the latest snapshot does not hold.
func (a *assessment) decideWithUncovered(c call.Call, uncovered []string) error {
	if a.refused() || a.env.ReadOnly {
		return nil
	}
	place := policy.Place{Roots: a.env.Scope.Roots, Home: a.env.Scope.Home}
	danger, reached := policy.Endangered(uncovered, a.plan.Findings, a.plan.Unforeseen, place)

	a.Uncovered = nil
	for _, path := range reached[:min(len(reached), maxUncovered)] {
		a.Uncovered = append(a.Uncovered, place.Name(path))
	}
	a.Input.Findings = slices.DeleteFunc(slices.Clone(a.Input.Findings), isUndoWarning)
	if len(reached) > 0 {
		a.addFinding(danger)
	}
	return a.decide(c)
}

// keepUndoWarnings takes over what the call's card has said about undo. That is part of the approved digest,
// and nothing newer is known until the next snapshot.
func (a *assessment) keepUndoWarnings(shown call.Judgement) {
	a.Input.Unsaved = shown.Input.Unsaved
	if i := slices.IndexFunc(shown.Input.Findings, isUndoWarning); i >= 0 {
		a.addFinding(shown.Input.Findings[i])
	}
}

func isUndoWarning(f policy.Finding) bool { return f.How == policy.WithoutUndo }

// addFinding adds a finding to those of the plan, and brings back the remembered decisions that bear on it.
func (a *assessment) addFinding(f policy.Finding) {
	a.Input.Findings = append(slices.Clip(a.Input.Findings), f)
	a.Input.Rules = a.rules
	a.Input = a.Input.Trimmed()
}
