package undo

import (
	"context"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/undo/revert"
	"remit/internal/work/call"
	"remit/internal/work/chat"
)

// Results are what a turn has changed.
type Results struct {
	Rows
	Records []RecordRow
	// Lasting are its effects that no undo takes back.
	Lasting []string
	// Replaced holds only the files whose version looks like a person's save.
	Replaced Replaced
	// Missed says what may have been saved while its programs ran, and is in no snapshot.
	Missed []string
	// Unknown, if it is set, says why not all of its changes are known.
	Unknown string
	// Undone is set when all of its changes have been taken back.
	Undone bool
}

// Results returns what a turn has changed. If its versions cannot be read, Lasting says so.
func (k *Keeper) Results(ctx context.Context, who org.Actor, turnID string) (Results, error) {
	first, err := chat.First(ctx, k.db.Read, turnID)
	if err != nil {
		return Results{}, err
	}
	workspaceID, err := k.admit(ctx, who, "", first.ConversationID)
	if err != nil {
		return Results{}, err
	}
	steps, err := stepsOf(ctx, k.db.Read, turnID)
	if err != nil {
		return Results{}, err
	}
	calls, err := call.OfTurn(ctx, k.db.Read, turnID)
	if err != nil {
		return Results{}, err
	}

	closed := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.State == stepOpen })
	res := Results{Lasting: lasting(calls, closed)}
	res.Missed, err = k.missed(ctx, []string{turnID}, missesInResults)
	if err != nil {
		return Results{}, err
	}
	if len(closed) < len(steps) {
		res.Unknown, err = k.whyUnknown(ctx, workspaceID)
		if err != nil {
			return Results{}, err
		}
	}
	res.Records, res.Undone, err = k.recordsOf(ctx, who, turnID, steps)
	if err != nil {
		return Results{}, err
	}
	saved, _ := revertible(steps)
	if err := k.storeOf(workspaceID).addFiles(ctx, &res, turnID, saved); err != nil {
		res.Lasting = append(res.Lasting, text.Sentence(unsaved(err).Error()))
	}
	return res, ctx.Err()
}

// whyUnknown explains a step that has no snapshot after it, if the workspace's folder has gone.
func (k *Keeper) whyUnknown(ctx context.Context, workspaceID string) (string, error) {
	folders, err := workspace.Folders(ctx, k.db.Read, workspaceID)
	if err != nil {
		return "", err
	}
	gone := workspace.GoneOf(folders)
	if len(gone) == 0 {
		return "", nil
	}
	return "What it changed is not known yet. " + workspace.Gone(gone[0]).Sentences(), nil
}

// addFiles adds what a turn's steps did to files, and what of that is for good.
func (s *workspaceStore) addFiles(ctx context.Context, res *Results, turnID string, steps []revert.Step) (err error) {
	res.Replaced, err = s.replaced(ctx, []string{turnID}, quickSearch, likelyNew)
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		return nil
	}
	place, err := s.place(ctx)
	if err != nil {
		return err
	}
	reader, err := s.reader()
	if err != nil {
		return err
	}
	items, err := revert.Done(reader, steps)
	if err != nil {
		return err
	}
	res.Rows = rowsOf(place, items, nil)
	res.addDiffs(reader)
	note := func(what string, paths []string) {
		var names []string
		for _, path := range paths {
			names = append(names, nameOf(place, path))
		}
		if len(names) > 0 {
			res.Lasting = append(res.Lasting, listed(what, names))
		}
	}
	note("Changed or deleted what was too large to be saved", revert.Lost(items))
	note("Changed what is now too large to be saved, though a snapshot holds what it was", revert.Outgrown(items))
	return nil
}

func (s *workspaceStore) place(ctx context.Context) (policy.Place, error) {
	folders, err := workspace.Folders(ctx, s.db.Read, s.id)
	if err != nil {
		return policy.Place{}, err
	}
	return s.placeOf(folders), nil
}

func (s *workspaceStore) placeOf(folders []string) policy.Place {
	return policy.Place{Roots: folders, Home: s.home}
}

func allUndone(steps []step) bool {
	return len(steps) > 0 && !slices.ContainsFunc(steps, func(s step) bool { return s.UndoneBy == "" })
}

// lasting words the effects of calls that ran, and of steps without their versions, that stay after an undo.
func lasting(calls []call.Call, steps []step) (effects []string) {
	for _, c := range calls {
		for _, f := range c.Judgement.Input.Findings {
			if words := text.Sentence(f.Text); !c.StartedAt.IsZero() && f.BeyondUndo() && !slices.Contains(effects, words) {
				effects = append(effects, words)
			}
		}
	}
	if _, lost := revertible(steps); lost > 0 {
		effects = append(effects, "The changes of "+text.Count(lost, "call")+", whose versions were not saved or are no longer kept.")
	}
	return effects
}
