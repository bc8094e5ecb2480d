package undo

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/storage/store"
)

// A person may save a file while a call or a job runs, and that program may then overwrite it. Neither snapshot
// around the call holds such a version, so interim ones are taken. Undo does not plan with them: they only keep versions.

// saveInterim takes an interim snapshot in a call's turn. It reports whether anything has changed, and then lists it.
func (s *workspaceStore) saveInterim(ctx context.Context, call step, held heldFolders) (isNew bool, _ error) {
	_, err := s.take(ctx, order{during: &call, held: held}, func(now version) (err error) {
		isNew, err = s.isNew(ctx, s.db.Read, now)
		if err != nil {
			return err
		}
		if !isNew {
			return nil
		}
		return s.db.Write(ctx, func(tx *store.Tx) error { return s.listInterim(ctx, tx, call, now) })
	})
	return isNew, err
}

// listInterim lists a version that the files had during a call's turn, unless it is listed already.
// Open pages show no such snapshot, and are not told.
func (s *workspaceStore) listInterim(ctx context.Context, tx *store.Tx, call step, v version) error {
	isNew, err := s.isNew(ctx, tx, v)
	if err != nil {
		return err
	}
	if !isNew {
		return nil
	}
	return on(tx).insertSnapshot(ctx, insertSnapshotParams{
		ID: store.NewID("snap"), WorkspaceID: s.id, ConversationID: call.ConversationID, TurnID: call.TurnID,
		Kind: DuringTurn, Version: v, CreatedAt: store.Now(),
	})
}

// isNew reports whether a version holds anything, and is not that of the latest listed snapshot.
func (s *workspaceStore) isNew(ctx context.Context, q store.Querier, v version) (bool, error) {
	latest, err := on(q).latestVersion(ctx, s.id)
	if err != nil && !store.Missing(err) {
		return false, fmt.Errorf("reading the latest snapshot: %w", err)
	}
	return len(v) > 0 && !slices.Equal(latest, v), nil
}
