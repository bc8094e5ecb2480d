package trigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// retryWaits are the waits before the second attempt and before the third, which is the last.
var retryWaits = [...]time.Duration{30 * time.Second, 2 * time.Minute}

const maxAttempts = int64(len(retryWaits) + 1)

// Step works on a triggered run, and tries again after a fault that may pass. An attempt finds its place
// from what is stored, so it repeats no call. A sub-agent's run is worked on as any other.
func (ts *Triggers) Step(ctx context.Context, r run.Run) (run.Outcome, error) {
	if r.ParentID != "" {
		return ts.agent.Step(ctx, r)
	}
	f, err := firingOf(ctx, ts.db.Read, r)
	if err != nil {
		return run.Outcome{}, err
	}
	// Deleting a trigger stops its runs, but for one that starts in that moment, or that an earlier release left waiting.
	t, err := read(ctx, ts.db.Read, f.TriggerID)
	if err != nil {
		return run.Outcome{}, err
	}
	if !t.DeletedAt.IsZero() {
		return run.Outcome{State: run.Stopped, Cause: run.ByPerson, Detail: stoppedSince(t.Noun())}, nil
	}

	lost, err := ts.lostAttempt(ctx, r, &f)
	if err != nil {
		return run.Outcome{}, err
	}
	if f.RetryAt.After(ts.now()) {
		return run.Outcome{State: run.Waiting}, nil
	}
	if beginsAttempt := f.Attempts == 0 || lost || !f.RetryAt.IsZero(); beginsAttempt {
		if f.Attempts == maxAttempts {
			const detail = "Remit was interrupted during the last of this run's 3 attempts."
			return run.Outcome{State: run.Failed, Cause: run.Fault, Detail: detail}, nil
		}
		f.Attempts++
		f.Epoch = r.Epoch
		f.RetryAt = store.Time{}
		if err := ts.saveFiring(ctx, r, f); err != nil {
			return run.Outcome{}, err
		}
	}
	return ts.attempt(ctx, r, f)
}

// attempt works on the run, and has it wait for another attempt if this one fails in a way that may pass.
func (ts *Triggers) attempt(ctx context.Context, r run.Run, f Firing) (run.Outcome, error) {
	step := ts.agent.Step
	if isWorkflow(r) {
		step = ts.workflows.Step
	}
	out, err := step(ctx, r)

	// The engine has an interrupted run go on by itself, within the same attempt.
	interrupted := ctx.Err() != nil || errors.Is(err, run.ErrLost) || store.IsOutage(err)
	mayPass := err != nil || out.Cause == run.Unavailable
	if interrupted || !mayPass || f.Attempts == maxAttempts {
		return out, err
	}
	why := out.Detail
	if err != nil {
		why = "Remit could not go on: " + err.Error() + "."
	}
	if err := ts.postpone(ctx, r, f, why); err != nil {
		return run.Outcome{}, err
	}
	return run.Outcome{State: run.Waiting}, nil
}

// maxSpared bounds the deaths of servers that cost a run no attempt, in case it is their cause.
const maxSpared = 20

// lostAttempt reports whether the death of a run's server has ended its attempt. A new epoch shows such a death:
// going on after a card, a handover or an outage of the database keeps the epoch.
//
// If the run's next call was only waiting, for its card or for its turn in the workspace, the attempt goes on, so that
// a person's answer is not lost. A workflow may live through many restarts, so it counts them for each step instead.
func (ts *Triggers) lostAttempt(ctx context.Context, r run.Run, f *Firing) (bool, error) {
	if f.Epoch == r.Epoch || isWorkflow(r) {
		return false, nil
	}
	open, err := call.Open(ctx, ts.db.Read, r.ID)
	if err != nil {
		return false, err
	}
	wasWaiting := len(open) > 0 && (open[0].State == call.Waiting || open[0].State == call.Approved)
	if !wasWaiting || r.Epoch > maxSpared {
		return true, nil
	}
	f.Epoch = r.Epoch
	return false, ts.saveFiring(ctx, r, *f)
}

func (ts *Triggers) saveFiring(ctx context.Context, r run.Run, f Firing) error {
	return run.Checkpoint(ctx, ts.db, r, func(tx *store.Tx) error { return f.save(ctx, tx) })
}

// postpone plans the next attempt, and says so in the conversation.
func (ts *Triggers) postpone(ctx context.Context, r run.Run, f Firing, why string) error {
	wait := retryWaits[f.Attempts-1]
	f.RetryAt = store.At(ts.now().Add(wait))
	f.Detail = fmt.Sprintf("%s Attempt %d of %d follows in %.0f seconds.", why, f.Attempts+1, maxAttempts, wait.Seconds())
	return run.Checkpoint(ctx, ts.db, r, func(tx *store.Tx) error {
		if err := chat.Cut(ctx, tx, r); err != nil {
			return err
		}
		if err := f.save(ctx, tx); err != nil {
			return err
		}
		_, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Notice, Text: f.Detail})
		return err
	})
}
