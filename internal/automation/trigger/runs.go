package trigger

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A Run is a firing, with where its turn stands.
type Run struct {
	Firing
	Name           string // of its trigger
	Version        int64  // of a workflow
	Cause          run.Cause
	ConversationID string // for the person whose it is
	Result         string
	Deliveries     []deliver.Delivery
}

// Outcome is the word for how the run went, which also tells of a result that did not arrive.
func (r Run) Outcome() string { return deliver.Outcome(r.State, r.Deliveries...) }

// Runs returns a trigger's firings, the latest first.
func (ts *Triggers) Runs(ctx context.Context, who org.Actor, id string, page store.Page) (store.List[Run], error) {
	t, err := get(ctx, ts.db.Read, who, id)
	if err != nil {
		return store.List[Run]{}, err
	}
	return firings(ctx, ts.db.Read, who, t, page)
}

func firings(ctx context.Context, q store.Querier, who org.Actor, t Trigger, page store.Page) (store.List[Run], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Run]{}, err
	}
	rows, err := on(q).firingsBefore(ctx, firingsBeforeParams{t.ID, at, id, page.Rows()})
	if err != nil {
		return store.List[Run]{}, fmt.Errorf("listing the trigger's runs: %w", err)
	}
	return showRuns(ctx, q, who, page, rows)
}

// RunsOfAgent returns the firings of an agent's triggers, also of deleted ones, the latest first.
func (ts *Triggers) RunsOfAgent(ctx context.Context, who org.Actor, agentID string, page store.Page) (store.List[Run], error) {
	whose, err := Filter{AgentID: agentID}.whose(ctx, ts.db.Read, who)
	if err != nil {
		return store.List[Run]{}, err
	}
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Run]{}, err
	}
	rows, err := on(ts.db.Read).agentFiringsBefore(ctx, agentFiringsBeforeParams{agentID, whose, at, id, page.Rows()})
	if err != nil {
		return store.List[Run]{}, fmt.Errorf("listing the agent's runs: %w", err)
	}
	return showRuns(ctx, ts.db.Read, who, page, rows)
}

func showRuns(ctx context.Context, q store.Querier, who org.Actor, page store.Page, rows []Firing) (store.List[Run], error) {
	found := store.Paged(page, rows, func(f Firing) (int64, string) { return f.CreatedAt.UnixMilli(), f.ID })
	list := store.List[Run]{Next: found.Next}
	for _, f := range found.Items {
		t, err := read(ctx, q, f.TriggerID)
		if err != nil {
			return store.List[Run]{}, err
		}
		r, err := showRun(ctx, q, who, t, f)
		if err != nil {
			return store.List[Run]{}, err
		}
		list.Items = append(list.Items, r)
	}
	return list, nil
}

// readsResult reports whether the person may read what a run has made. That is for the person whose run it was.
// An agent's runs also belong to the admins with whom its workspace is shared.
func readsResult(ctx context.Context, q store.Querier, who org.Actor, t Trigger, r run.Run) (bool, error) {
	if r.ActorID == who.ID {
		return true, nil
	}
	if t.AgentID == "" || !who.IsAdmin() {
		return false, nil
	}
	_, err := workspace.Get(ctx, q, who, r.WorkspaceID)
	if fault.Is(err, "not_found") {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// showRun returns a firing as the person may see it. All who see it learn how it went, and what became of its deliveries.
func showRun(ctx context.Context, q store.Querier, who org.Actor, t Trigger, f Firing) (Run, error) {
	shown := Run{Firing: f, Name: t.Setup.Name}
	if f.RunID == "" {
		return shown, nil
	}
	r, err := run.Get(ctx, q, f.RunID)
	if err != nil {
		return Run{}, err
	}
	reads, err := readsResult(ctx, q, who, t, r)
	if err != nil {
		return Run{}, err
	}
	shown.Deliveries, err = deliver.OfRun(ctx, q, who, r.ID)
	if err != nil {
		return Run{}, err
	}
	if isWorkflow(r) {
		shown.Version, _, err = workflow.Outline(ctx, q, r.ID)
		if err != nil {
			return Run{}, err
		}
	}
	if reads && r.State == run.Succeeded {
		shown.Result, err = resultOf(ctx, q, r)
		if err != nil {
			return Run{}, err
		}
	}
	if r.ActorID == who.ID {
		shown.ConversationID = r.ConversationID
	}

	// The run may have ended since its firing was read, so its own row counts.
	shown.State, shown.Cause = r.State, r.Cause
	switch {
	case isWorkflow(r) && r.State == run.Succeeded:
		shown.Detail = deliver.Losses(shown.Deliveries)
	case !reads:
		shown.Detail = workflow.PlainDetail(r)
	case r.State == run.Waiting && !f.RetryAt.IsZero(): // the firing says when the next attempt follows
	default:
		shown.Detail = r.Detail
	}
	return shown, nil
}
