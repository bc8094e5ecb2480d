package run

import (
	"context"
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
	var open []Run
	err := e.db.WriteUrgently(ctx, func(tx *store.Tx) error {
		turn, err := Lock(ctx, tx, turnID)
		if err != nil {
			return err
		}
		if turn.ParentID != "" || !e.owns(ctx, tx, who, turn) {
			return fault.NotFound("turn", turnID)
		}
		open, err = OpenRuns(ctx, tx, turnID)
		if err != nil {
			return err
		}
		return e.StopLocked(ctx, tx, who, turn, "Stopped. What was already done stays.")
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	for _, r := range open {
		if r.hasWorker() {
			_, _ = e.halt.Ask(ctx, r.Replica, halting{r.ID, true}) // it has been told, so only the wait is lost
		}
	}
	return nil
}

// StopAll ends a person's turns in a workspace or, if its id is empty, everywhere. It is for when they lose the right to them.
func (e *Engine) StopAll(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	turns, err := OpenTurns(ctx, tx, personID)
	for _, turn := range turns {
		if workspaceID != "" && turn.WorkspaceID != workspaceID {
			continue
		}
		turn, err = Lock(ctx, tx, turn.ID)
		if err == nil {
			err = e.StopLocked(ctx, tx, by, turn, "Stopped, since your rights here have changed.")
		}
		if err != nil {
			return err
		}
	}
	return err
}

// StopLocked ends a turn that the caller has locked, unless it has ended. The reason is a sentence for its owner.
func (e *Engine) StopLocked(ctx context.Context, tx *store.Tx, who org.Actor, turn Run, why string) error {
	if turn.State.Ended() {
		return nil
	}
	audit.Record(ctx, tx, who.Act("turn.stopped", turn.WorkspaceID, turn.ID, "Stopped a turn."))
	return e.interrupt(ctx, tx, turn, why)
}

// Finish ends an external agent's turn as done, unless it has ended.
func (e *Engine) Finish(ctx context.Context, tx *store.Tx, turnID string) error {
	return e.FinishAs(ctx, tx, turnID, Outcome{State: Succeeded})
}

// Interrupted is the cause of an external agent's turn that was broken off in its own program.
const Interrupted Cause = "interrupted"

// FinishAs is Finish with any outcome.
func (e *Engine) FinishAs(ctx context.Context, tx *store.Tx, turnID string, out Outcome) error {
	r, err := Lock(ctx, tx, turnID)
	if err == nil && r.Kind == External && !r.State.Ended() {
		_, err = e.end(ctx, tx, r, out)
	}
	return err
}

// endChildren stops what is left of a turn that has ended.
func (e *Engine) endChildren(ctx context.Context, tx *store.Tx, r Run) error {
	if r.ParentID != "" {
		return nil
	}
	children, err := OpenRuns(ctx, tx, r.ID)
	for _, child := range children {
		if err := e.interrupt(ctx, tx, child, "Stopped with its turn."); err != nil {
			return err
		}
	}
	return err
}

// interrupt ends a locked run, and cancels its work once that is committed.
func (e *Engine) interrupt(ctx context.Context, tx *store.Tx, r Run, why string) error {
	if r.hasWorker() {
		if err := e.halt.Tell(ctx, tx, r.Replica, halting{Run: r.ID}); err != nil {
			return err
		}
	}
	_, err := e.end(ctx, tx, r, Outcome{Stopped, ByPerson, why})
	return err
}

func (r Run) hasWorker() bool { return r.State == Running && r.Kind != External }

// A halting asks a replica to cancel its work on a run that has ended.
type halting struct {
	Run  string
	Wait bool
}

func (e *Engine) haltHere(ctx context.Context, h halting) (peer.None, error) {
	if s := e.stretchOf(h.Run); s != nil {
		s.cancel()
		if h.Wait {
			select {
			case <-s.done:
			case <-ctx.Done():
			}
		}
	}
	return peer.None{}, nil
}

func (e *Engine) stretchOf(id string) *stretch {
	value, _ := e.working.Load(id)
	s, _ := value.(*stretch)
	return s
}
