package undo

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/storage/store"
)

// Move points a workspace at the new place of a folder that has gone. Its versions go along, so its turns can still be undone.
func (k *Keeper) Move(ctx context.Context, who org.Actor, workspaces *workspace.Workspaces, id string, asked workspace.Move) error {
	if _, err := k.admit(ctx, who, id, ""); err != nil {
		return err
	}
	s := k.storeOf(id)
	release, err := s.leaseSoon(ctx)
	if err != nil {
		return err
	}
	defer release()
	var move workspace.Move
	err = k.db.Write(ctx, func(tx *store.Tx) (err error) {
		move, err = workspaces.Move(ctx, tx, who, id, asked)
		if err != nil {
			return err
		}
		return s.moveVersions(ctx, tx, move)
	})
	if err != nil {
		return err
	}
	if move.From == move.To { // it was deleted, and an undo may bring its files back
		return nil
	}
	now := s.saveOwnWork(ctx)
	if now == nil {
		return nil // the next snapshot closes them
	}
	return k.db.Write(ctx, func(tx *store.Tx) error {
		// The call during which the folder went has no snapshot after it, and the person may have worked there since.
		open, err := on(tx).openSteps(ctx, id)
		if err != nil {
			return fmt.Errorf("reading the open steps: %w", err)
		}
		for _, st := range open {
			if err := s.closeStep(ctx, tx, st, stepAway, now, true); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *workspaceStore) moveVersions(ctx context.Context, tx *store.Tx, move workspace.Move) error {
	q := on(tx)
	snapshots, err := q.allSnapshots(ctx, s.id)
	if err != nil {
		return fmt.Errorf("reading the snapshots: %w", err)
	}
	for _, row := range snapshots {
		if err := q.moveSnapshot(ctx, moveSnapshotParams{row.ID, row.Version.moved(move)}); err != nil {
			return fmt.Errorf("moving a snapshot: %w", err)
		}
	}
	steps, err := q.savedSteps(ctx, s.id)
	if err != nil {
		return fmt.Errorf("reading the steps: %w", err)
	}
	for _, row := range steps {
		before, after := row.VersionBefore.moved(move), row.VersionAfter.moved(move)
		if err := q.moveStep(ctx, moveStepParams{s.id, row.Number, before, after}); err != nil {
			return fmt.Errorf("moving a step: %w", err)
		}
	}
	undos, err := q.savedUndos(ctx, s.id)
	if err != nil {
		return fmt.Errorf("reading the undos: %w", err)
	}
	for _, row := range undos {
		row.Report.Moves = append(row.Report.Moves, move)
		before, after := row.VersionBefore.moved(move), row.VersionAfter.moved(move)
		if err := q.moveUndo(ctx, moveUndoParams{row.ID, before, after, row.Report}); err != nil {
			return fmt.Errorf("moving an undo: %w", err)
		}
	}
	return nil
}

func (v version) moved(move workspace.Move) version {
	v = slices.Clone(v)
	for i, root := range v {
		v[i].Path, v[i].Tree = move.Apply(root.Path), move.Apply(root.Tree)
	}
	return v
}
