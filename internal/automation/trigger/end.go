package trigger

import (
	"context"
	"time"

	"remit/internal/agents/agent"
	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// EndRun records how a triggered run ended, and delivers its result or tells of its failure.
// It must come before any Ender that locks the conversation.
func (ts *Triggers) EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	if r.AgainOf != "" && r.State == run.Succeeded {
		return ts.askedAgain(ctx, tx, r)
	}
	if r.Kind != agent.Triggered || r.ParentID != "" {
		return nil
	}
	if isWorkflow(r) {
		if err := workflow.EndRun(ctx, tx, r); err != nil {
			return err
		}
	}
	f, err := firingOf(ctx, tx, r)
	if err != nil {
		return err
	}
	t, err := lockAny(ctx, tx, f.TriggerID)
	if err != nil {
		return err
	}
	f.State, f.Detail = r.State, r.Detail
	f.RetryAt = store.Time{}
	f.EndedAt = store.At(ts.now())
	switch {
	case !t.DeletedAt.IsZero():
	case r.State == run.Succeeded:
		err = ts.succeeded(ctx, tx, &t, r)
	case r.State == run.Failed:
		err = ts.failed(ctx, tx, &t, f, deliver.RunFailed(r.Cause))
	}
	if err != nil {
		return err
	}
	if err := f.save(ctx, tx); err != nil {
		return err
	}
	return t.save(ctx, tx)
}

func (ts *Triggers) succeeded(ctx context.Context, tx *store.Tx, t *Trigger, r run.Run) error {
	t.endBackOff(ts.now())
	if t.Setup.Target.IsZero() {
		return nil
	}
	result, err := resultOf(ctx, tx, r)
	if err != nil {
		return err
	}
	m := deliver.Message{From: t.source(), Subject: t.Setup.Name, Text: result, Path: t.Path()}
	return ts.outbox.Queue(ctx, tx, r.ID, t.Setup.Target, m)
}

// resultOf returns the model's last words, or the output of a command or a workflow.
func resultOf(ctx context.Context, q store.Querier, r run.Run) (string, error) {
	if isWorkflow(r) {
		_, output, err := workflow.Outline(ctx, q, r.ID)
		return output, err
	}
	last, err := chat.Last(ctx, q, r)
	if err != nil {
		return "", err
	}
	if last.Kind != chat.Command {
		return last.Text, nil
	}
	calls, err := call.Group(ctx, q, last.ID)
	if err != nil {
		return "", err
	}
	return calls[0].Result.Text, nil
}

// failed backs an interval off, counted from the failed run's start, and tells of the failure. The trigger stays on.
func (ts *Triggers) failed(ctx context.Context, tx *store.Tx, t *Trigger, f Firing, what deliver.Event) error {
	if t.Kind != OfWorkflow || f.Source == Scheduled {
		t.Failures++
		t.backOff(f.CreatedAt.Time)
	}
	return ts.tell(ctx, tx, *t, &t.FailureToldAt, what)
}

func (t *Trigger) backOff(from time.Time) {
	s, err := t.schedule()
	if err != nil || s.Interval == 0 || !t.active() {
		return
	}
	wait := s.Doubled
	if t.Kind == OfWorkflow {
		wait = s.Throttled
	}
	if later := from.Add(wait(int(t.Failures))); later.After(t.NextAt.Time) {
		t.plan(later)
	}
}

// tell sends the owner and the deputies a notice, unless they have had one of its kind within a day.
func (ts *Triggers) tell(ctx context.Context, tx *store.Tx, t Trigger, last *store.Time, what deliver.Event) error {
	now := store.At(ts.now())
	if now.Sub(last.Time) < deliver.TellEvery {
		return nil
	}
	*last = now
	return deliver.Notify(ctx, tx, append(t.deputiesNow(ctx, tx), t.OwnerID), t.source().Notice(what, t.Path()))
}
