package run

import (
	"context"
	"fmt"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
)

// stopWait is how long Stop waits for a killed command to record its result.
const stopWait = 5 * time.Second

// Stop ends a turn at once, with all of its runs. It undoes nothing, and
// stopping a turn that has ended does nothing.
func (e *Engine) Stop(ctx context.Context, who org.Actor, turnID string) error {
	var stopped []Run // as they were before
	err := e.db.WriteUrgently(ctx, func(tx *store.Tx) error {
		turn, err := Lock(ctx, tx, turnID)
		if err != nil {
			return err
		}
		if turn.ParentID != "" || !e.owns(ctx, tx, who, turn) {
			return fault.NotFound("turn", turnID)
		}
		stopped, err = OpenRuns(ctx, tx, turnID)
		if err != nil {
			return fmt.Errorf("reading the turn's runs: %w", err)
		}
		return e.StopLocked(ctx, tx, who, turn, "Stopped. What was already done stays.")
	})
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	for _, r := range stopped {
		if r.hasWorker() {
			// The commit has already told its replica to halt, so an error loses only the wait.
			_, _ = e.halt.Ask(ctx, r.Replica, haltRequest{Run: r.ID, Wait: true})
		}
	}
	return nil
}

// StopAll ends a person's turns in a workspace or, if its id is empty, everywhere.
// It is for when they lose the right to them.
func (e *Engine) StopAll(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	turns, err := on(tx).openTurnsOf(ctx, personID)
	if err != nil {
		return fmt.Errorf("reading the open turns: %w", err)
	}
	for _, turn := range turns {
		if workspaceID != "" && turn.WorkspaceID != workspaceID {
			continue
		}
		locked, err := Lock(ctx, tx, turn.ID)
		if err != nil {
			return err
		}
		if err := e.StopLocked(ctx, tx, by, locked, "Stopped, since your rights here have changed."); err != nil {
			return err
		}
	}
	return nil
}

// StopLocked ends a turn that the caller has locked, unless it has ended. The reason is a sentence for its owner.
func (e *Engine) StopLocked(ctx context.Context, tx *store.Tx, who org.Actor, turn Run, why string) error {
	if turn.State.Ended() {
		return nil
	}
	audit.Record(ctx, tx, who.Act("turn.stopped", turn.WorkspaceID, turn.ID, "Stopped a turn."))
	return e.stop(ctx, tx, turn, why)
}

// EndExternal ends an external agent's turn, which has no worker to do that. It leaves a turn of any other kind,
// and one that has ended.
func (e *Engine) EndExternal(ctx context.Context, tx *store.Tx, turnID string, out Outcome) error {
	r, err := Lock(ctx, tx, turnID)
	if err != nil {
		return err
	}
	if r.Kind != External || r.State.Ended() {
		return nil
	}
	_, err = e.end(ctx, tx, r, out)
	return err
}

// stopChildren stops what is left of a turn that has ended. For a sub-agent's run it does nothing.
func (e *Engine) stopChildren(ctx context.Context, tx *store.Tx, r Run) error {
	if r.ParentID != "" {
		return nil
	}
	children, err := OpenRuns(ctx, tx, r.ID)
	if err != nil {
		return fmt.Errorf("reading the turn's sub-agents: %w", err)
	}
	for _, child := range children {
		if err := e.stop(ctx, tx, child, "Stopped with its turn."); err != nil {
			return err
		}
	}
	return nil
}

// stop ends a locked run, and cancels its worker once that is committed.
func (e *Engine) stop(ctx context.Context, tx *store.Tx, r Run, why string) error {
	if r.hasWorker() {
		if err := e.halt.Tell(ctx, tx, r.Replica, haltRequest{Run: r.ID}); err != nil {
			return fmt.Errorf("telling the run's replica to halt: %w", err)
		}
	}
	_, err := e.end(ctx, tx, r, Outcome{State: Stopped, Cause: ByPerson, Detail: why})
	return err
}

func (r Run) hasWorker() bool { return r.State == Running && r.Kind != External }

// A haltRequest asks a replica to cancel its worker for a run that has ended. It travels as JSON.
type haltRequest struct {
	Run  string
	Wait bool // answer only once the worker has returned
}

func (e *Engine) haltHere(ctx context.Context, request haltRequest) (peer.None, error) {
	w := e.workers.of(request.Run)
	if w == nil {
		return peer.None{}, nil
	}
	w.cancel()
	if request.Wait {
		select {
		case <-w.done:
		case <-ctx.Done():
		}
	}
	return peer.None{}, nil
}
