package server

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/automation/trigger"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
	"remit/internal/work/run"
)

// reactions passes what happens in a part on to the parts above it, which it cannot import.
// These are all the places where control goes upward by a call. None decides anything.
type reactions struct{ *Server }

// RunEnded lets each part tidy up after a run, in the transaction that ends it.
func (s reactions) RunEnded(ctx context.Context, tx *store.Tx, r run.Run) error {
	for _, tidy := range s.runEnders {
		if err := tidy(ctx, tx, r); err != nil {
			return err
		}
	}
	return nil
}

// Demoted implements org.UnderWay.
func (s reactions) Demoted(ctx context.Context, tx *store.Tx, by org.Actor, p org.Person) error {
	if err := s.Parts.Runs.StopAll(ctx, tx, by, p.ID, everywhere); err != nil {
		return fmt.Errorf("stopping the person's turns: %w", err)
	}
	if err := s.Parts.Jobs.StopAll(ctx, tx, p.ID, everywhere); err != nil {
		return fmt.Errorf("stopping the person's jobs: %w", err)
	}
	return workspace.TrimToRole(ctx, tx, by, p)
}

// everywhere stands for all workspaces, in place of the id of one.
const everywhere = ""

// Deactivated implements org.UnderWay.
func (s reactions) Deactivated(ctx context.Context, tx *store.Tx, by org.Actor, personID string) error {
	return s.Unshared(ctx, tx, by, personID, everywhere)
}

// Unshared implements workspace.UnderWay.
func (s reactions) Unshared(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	if err := s.Parts.Runs.StopAll(ctx, tx, by, personID, workspaceID); err != nil {
		return fmt.Errorf("stopping the person's turns: %w", err)
	}
	if err := trigger.PauseAll(ctx, tx, by, personID, workspaceID); err != nil {
		return fmt.Errorf("pausing the person's triggers: %w", err)
	}
	if err := gate.RevokeAll(ctx, tx, by, personID, workspaceID); err != nil {
		return fmt.Errorf("revoking the person's grants: %w", err)
	}
	if err := record.RevokeAll(ctx, tx, by, personID, workspaceID); err != nil {
		return fmt.Errorf("revoking the person's invitations: %w", err)
	}
	if err := s.Parts.Jobs.StopAll(ctx, tx, personID, workspaceID); err != nil {
		return fmt.Errorf("stopping the person's jobs: %w", err)
	}
	return nil
}

// Opened implements workspace.UnderWay.
func (s reactions) Opened(workspaceID string) { s.Parts.Versions.Warm(workspaceID) }

// StopJob implements undo.Running.
func (s reactions) StopJob(ctx context.Context, replica, conversationID, jobID string) error {
	return s.Parts.Jobs.Halt(ctx, replica, conversationID, jobID)
}

// FinishTurn implements undo.Running.
func (s reactions) FinishTurn(ctx context.Context, tx *store.Tx, turnID string) error {
	return s.Parts.External.Abandon(ctx, tx, turnID)
}
