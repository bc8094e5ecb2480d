package trigger

import (
	"cmp"
	"context"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/automation/workflow"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

func isWorkflow(r run.Run) bool {
	return r.Narrowing.Unattended != nil && r.Narrowing.Unattended.Workflow != ""
}

// OfWorkflows keeps each workflow's trigger in step with it. It needs no agent, so the tools that publish workflows can be made first.
type OfWorkflows struct {
	now func() time.Time
}

// NewOfWorkflows returns the triggers of workflows, whose schedules go by the clock now.
func NewOfWorkflows(now func() time.Time) OfWorkflows { return OfWorkflows{now: now} }

// Published ends the back-off of a workflow's trigger, since the new version may have mended what failed.
func (ts OfWorkflows) Published(ctx context.Context, tx *store.Tx, workflowID string) error {
	return mended(ctx, tx, workflowID, ts.now())
}

// Named gives a workflow's trigger its name. A new one gets its workspace's level, holds cards, and starts only by hand.
func (ts OfWorkflows) Named(ctx context.Context, tx *store.Tx, who org.Actor, w workflow.Workflow) error {
	t, err := on(tx).lockTrigger(ctx, w.ID)
	if store.Missing(err) {
		var shield gate.Shield
		shield, err = gate.ReadShield(ctx, tx, who, w.WorkspaceID, "")
		t = Trigger{ID: w.ID, OwnerID: w.OwnerID, Kind: OfWorkflow, CreatedAt: store.At(ts.now())}
		t.Setup = Setup{WorkspaceID: w.WorkspaceID, Level: shield.InForce, OnAsk: Hold, HoldFor: "7d"}
	}
	if err != nil || t.Setup.Name == w.Name {
		return err
	}
	t.Setup.Name = w.Name
	return t.save(ctx, tx)
}

// lead has a locked trigger's workflow, if it has one, follow it.
func (t Trigger) lead(ctx context.Context, tx *store.Tx) error {
	if t.Kind != OfWorkflow {
		return nil
	}
	return workflow.Follow(ctx, tx, t.ID, t.OwnerID, t.Setup.WorkspaceID, t.DeletedAt)
}

// start says what a workflow's run begins with. Its owner counts as the starter of one that no person has started.
func (t Trigger) start(o occasion) workflow.Start {
	s := workflow.Start{WorkflowID: t.ID, StarterID: cmp.Or(o.starter, t.OwnerID), Input: o.payload, Outside: o.source == Webhook}
	if o.source == Scheduled {
		s.Input = t.Setup.Prompt
	}
	return s
}

// ownWorkflow is manage for what only a workflow's owner may do.
func (ts *Triggers) ownWorkflow(ctx context.Context, who org.Actor, id, act string, f func(*store.Tx, *Trigger) error) error {
	return ts.manage(ctx, who, id, act, func(tx *store.Tx, t *Trigger) error {
		switch {
		case t.Kind != OfWorkflow:
			return fault.NotFound("workflow", id)
		case t.OwnerID != who.ID:
			return fault.Forbidden("not_owner", "only its owner can %s this workflow, since it runs with their rights", act)
		}
		return f(tx, t)
	})
}

// Schedule gives a workflow its one schedule, with the input of those runs, or with an empty one takes it away. It ends a back-off.
func (ts *Triggers) Schedule(ctx context.Context, who org.Actor, id, spec, zone, input string) error {
	return ts.ownWorkflow(ctx, who, id, "schedule", func(tx *store.Tx, t *Trigger) error {
		was := *t
		s := &t.Setup
		s.Schedule = ""
		s.Zone = ""
		s.Prompt = ""
		t.Failures = 0
		if spec == "" {
			t.record(ctx, tx, who, "saved", "Took the schedule from", "")
			return t.arm(ts.now())
		}
		s.Schedule, s.Zone, s.Prompt = spec, zone, text.Storable(strings.ReplaceAll(input, "\r\n", "\n"))
		if len(s.Prompt) > maxPrompt {
			return fault.TooLarge("a scheduled run's input holds at most %d KiB", maxPrompt>>10)
		}
		_, unpublished := workflow.Latest(ctx, tx, id)
		if err := cmp.Or(who.Role.Must(org.Work), s.checkTime(Scheduled), unpublished); err != nil {
			return err
		}
		t.record(ctx, tx, who, "saved", "Scheduled", ": "+s.Schedule+", "+s.Zone)
		if was.Failures == 0 && was.Setup.Schedule == s.Schedule && was.Setup.Zone == s.Zone {
			return nil
		}
		return t.arm(ts.now())
	})
}

// CloseWebhook takes a workflow's secret away, so that no webhook starts it.
func (ts *Triggers) CloseWebhook(ctx context.Context, who org.Actor, id string) error {
	return ts.ownWorkflow(ctx, who, id, "close the webhook of", func(tx *store.Tx, t *Trigger) error {
		t.Secret = ""
		t.record(ctx, tx, who, "saved", "Closed the webhook of", "")
		return nil
	})
}
