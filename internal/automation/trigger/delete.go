package trigger

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// Delete ends a task, trigger or workflow for good. Its runs under way are stopped, which withdraws their
// cards, and its results that have not been sent are withdrawn. Its conversations stay.
func (ts *Triggers) Delete(ctx context.Context, who org.Actor, id string) error {
	return ts.db.Write(ctx, func(tx *store.Tx) error {
		t, err := managed(ctx, tx, who, id, "delete")
		if err != nil {
			return err
		}
		turns, err := on(tx).openTurns(ctx, id)
		if err != nil {
			return fmt.Errorf("finding the trigger's open turns: %w", err)
		}
		if err := ts.stopTurns(ctx, tx, who, turns, t.Noun()); err != nil {
			return err
		}
		return manageIn(ctx, tx, who, id, "delete", func(tx *store.Tx, t *Trigger) error {
			if err := ts.retire(ctx, tx, who, t); err != nil {
				return err
			}
			if t.Kind != OfWorkflow { // a task's conversation is listed anyway, and an agent keeps its Runs tab
				return nil
			}
			return chat.UnarchiveRunsOf(ctx, tx, id)
		})
	})
}

// AgentDeleted deletes an agent's triggers, and stops every turn that works with it: in a chat, for a
// trigger, or for a workflow whose version names it. Such a version could no longer start either.
func (ts *Triggers) AgentDeleted(ctx context.Context, tx *store.Tx, by org.Actor, agentID string) error {
	turns, err := on(tx).openTurnsOfAgent(ctx, agentID)
	if err != nil {
		return fmt.Errorf("finding the agent's open turns: %w", err)
	}
	ofWorkflows, err := ts.workflows.LoseAgent(ctx, tx, by, agentID)
	if err != nil {
		return err
	}
	if err := ts.stopTurns(ctx, tx, by, slices.Concat(turns, ofWorkflows), "agent"); err != nil {
		return err
	}
	ids, err := on(tx).triggersOfAgent(ctx, agentID)
	if err != nil {
		return fmt.Errorf("finding the agent's triggers: %w", err)
	}
	if err := changeAll(ctx, tx, ids, func(t *Trigger) error { return ts.retire(ctx, tx, by, t) }); err != nil {
		return err
	}
	return chat.UnarchiveRunsOf(ctx, tx, agentID)
}

// stopTurns locks all of the turns before it stops the first, since that locks its trigger, which comes after any run.
func (ts *Triggers) stopTurns(ctx context.Context, tx *store.Tx, by org.Actor, ids []string, deleted string) error {
	var turns []run.Run
	for _, id := range slices.Sorted(slices.Values(ids)) {
		turn, err := run.Lock(ctx, tx, id)
		if err != nil {
			return err
		}
		turns = append(turns, turn)
	}
	for _, turn := range turns {
		if err := ts.engine.StopLocked(ctx, tx, by, turn, stoppedSince(deleted)); err != nil {
			return err
		}
	}
	return nil
}

func stoppedSince(deleted string) string {
	return "Stopped, since its " + deleted + " was deleted. What was already done stays."
}

// retire marks a locked trigger as deleted. The caller saves it.
func (ts *Triggers) retire(ctx context.Context, tx *store.Tx, who org.Actor, t *Trigger) error {
	t.DeletedAt = store.Now()
	t.Secret = ""
	t.DueAt = store.Time{}
	t.NextAt = store.Time{}
	t.record(ctx, tx, who, "deleted", "Deleted", "")
	return ts.outbox.Withdraw(ctx, tx, t.ID, "Its "+t.Noun()+" was deleted.")
}
