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

// OfWorkflows keeps each workflow's trigger in step with it.
// It needs no agent, so the tools that publish workflows can be made before the gate.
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
	t, err := lockAny(ctx, tx, w.ID)
	if store.Missing(err) {
		return ts.create(ctx, tx, who, w)
	}
	if err != nil {
		return err
	}
	if t.Setup.Name == w.Name {
		return nil
	}
	t.Setup.Name = w.Name
	return t.save(ctx, tx)
}

func (ts OfWorkflows) create(ctx context.Context, tx *store.Tx, who org.Actor, w workflow.Workflow) error {
	shield, err := gate.ReadShield(ctx, tx, who, w.WorkspaceID, "")
	if err != nil {
		return err
	}
	t := Trigger{
		ID: w.ID, OwnerID: w.OwnerID, Kind: OfWorkflow, CreatedAt: store.At(ts.now()),
		Setup: Setup{Name: w.Name, WorkspaceID: w.WorkspaceID, Level: shield.InForce, OnAsk: Hold, HoldFor: "7d"},
	}
	return t.save(ctx, tx)
}

// lead gives a locked trigger's workflow, if it has one, the trigger's owner and workspace, and deletes it with the trigger.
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
		s.Schedule, s.Zone = spec, zone
		s.Prompt = text.Storable(strings.ReplaceAll(input, "\r\n", "\n"))
		if len(s.Prompt) > maxPrompt {
			return fault.TooLarge("a scheduled run's input holds at most %d KiB", maxPrompt>>10)
		}
		if err := who.Role.Must(org.Work); err != nil {
			return err
		}
		if err := s.checkTime(Scheduled); err != nil {
			return err
		}
		if _, err := workflow.Latest(ctx, tx, id); err != nil { // only a published one can run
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
