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

// Step works on a triggered run, and retries a passing fault. An attempt finds its place
// from what is stored, so it repeats no call. A sub-agent's run is worked on as any other.
func (ts *Triggers) Step(ctx context.Context, r run.Run) (run.Outcome, error) {
	if r.ParentID != "" {
		return ts.agent.Step(ctx, r)
	}
	f, err := on(ts.db.Read).firingOfRun(ctx, r.ID)
	if err != nil {
		return run.Outcome{}, err
	}
	// Deleting a trigger stops its runs, but for one that starts in that moment, or that an earlier release left waiting.
	t, err := on(ts.db.Read).getTrigger(ctx, f.TriggerID)
	if err != nil {
		return run.Outcome{}, err
	}
	if !t.DeletedAt.IsZero() {
		return run.Outcome{State: run.Stopped, Cause: run.ByPerson, Detail: stoppedSince(t.Noun())}, nil
	}
	// A new epoch means that the last server died during an attempt. Going on after a card, a handover or an outage of the database is not a new one.
	// A workflow may live through many restarts, so it counts those for each step.
	step, died := ts.agent.Step, f.Epoch != r.Epoch
	if isWorkflow(r) {
		step, died = ts.workflows.Step, false
	} else if died {
		died, err = ts.costsAttempt(ctx, r, &f)
		if err != nil {
			return run.Outcome{}, err
		}
	}
	switch anew := f.Attempts == 0 || died || !f.RetryAt.IsZero(); {
	case f.RetryAt.After(ts.now()):
		return run.Outcome{State: run.Waiting}, nil
	case anew && f.Attempts == maxAttempts:
		return run.Outcome{State: run.Failed, Cause: run.Fault, Detail: "Remit was interrupted during the last of this run's 3 attempts."}, nil
	case anew:
		f.Attempts, f.Epoch, f.RetryAt = f.Attempts+1, r.Epoch, store.Time{}
		if err := run.Checkpoint(ctx, ts.db, r, func(tx *store.Tx) error { return f.save(ctx, tx) }); err != nil {
			return run.Outcome{}, err
		}
	}
	out, err := step(ctx, r)
	if f.Attempts == maxAttempts || ctx.Err() != nil || errors.Is(err, run.ErrLost) || store.IsOutage(err) || err == nil && out.Cause != run.Unavailable {
		return out, err
	}
	if err != nil {
		out.Detail = "Remit could not go on: " + err.Error() + "."
	}
	return run.Outcome{State: run.Waiting}, ts.postpone(ctx, r, f, out.Detail)
}

// maxSpared bounds the deaths of servers that cost a run no attempt, in case it is their cause.
const maxSpared = 20

// costsAttempt reports whether the death of a run's server has ended its attempt. If its next call was only
// waiting, for its card or for its turn in the workspace, the attempt goes on, so that a person's answer is not lost.
func (ts *Triggers) costsAttempt(ctx context.Context, r run.Run, f *Firing) (bool, error) {
	open, err := call.Open(ctx, ts.db.Read, r.ID)
	if err != nil || len(open) == 0 || open[0].State != call.Waiting && open[0].State != call.Approved || r.Epoch > maxSpared {
		return true, err
	}
	f.Epoch = r.Epoch
	return false, run.Checkpoint(ctx, ts.db, r, func(tx *store.Tx) error { return f.save(ctx, tx) })
}

func (ts *Triggers) postpone(ctx context.Context, r run.Run, f Firing, why string) error {
	wait := retryWaits[f.Attempts-1]
	f.RetryAt = store.At(ts.now().Add(wait))
	f.Detail = fmt.Sprintf("%s Attempt %d of %d follows in %.0f seconds.", why, f.Attempts+1, maxAttempts, wait.Seconds())
	return run.Checkpoint(ctx, ts.db, r, func(tx *store.Tx) error {
		if err := errors.Join(chat.Cut(ctx, tx, r), f.save(ctx, tx)); err != nil {
			return err
		}
		_, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Notice, Text: f.Detail})
		return err
	})
}
