package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/agents/agent"
	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// MaxInput bounds a run's input. A step can take only a quarter of it at once.
const MaxInput = 1 << 20

// A Start is what a run begins with.
type Start struct {
	WorkflowID, StarterID string
	Input                 string
	Outside               bool // the input is a webhook's
}

// Latest returns the number of a workflow's latest version, or says that there is none.
func Latest(ctx context.Context, q store.Querier, id string) (int64, error) {
	number, err := on(q).latestOf(ctx, id)
	if err != nil {
		return 0, fmt.Errorf("finding the workflow's latest version: %w", err)
	}
	if number == 0 {
		return 0, fault.Conflict("not_published", "this workflow has no published version").WithHint("Publish its draft first.")
	}
	return number, nil
}

// Launch starts a run of the latest version as its owner, on a trigger's terms.
// If those name no tools, it has all of its agents'.
func (ws *Runner) Launch(ctx context.Context, tx *store.Tx, owner org.Actor, s Start, l agent.Launch) (run.Run, error) {
	if len(s.Input) > MaxInput {
		return run.Run{}, fault.TooLarge("an input holds at most %d MiB", MaxInput>>20)
	}
	number, err := Latest(ctx, tx, s.WorkflowID)
	if err != nil {
		return run.Run{}, err
	}
	p, err := ws.programs.load(ctx, tx, s.WorkflowID, number)
	if err != nil {
		return run.Run{}, err
	}
	tools, err := p.toolsOfAgents(ctx, tx, owner)
	if err != nil {
		return run.Run{}, err
	}
	if err := p.mustHaveChannels(ctx, tx); err != nil {
		return run.Run{}, err
	}

	l.Terms.Workflow = s.WorkflowID
	if l.Terms.Scope.Tools == nil {
		l.Terms.Scope.Tools = tools
	}
	l.Message.Text = fmt.Sprintf("Run version %d of the workflow “%s”.", number, l.Name)
	r, err := ws.agent.Launch(ctx, tx, owner, l)
	if err != nil {
		return run.Run{}, err
	}
	err = on(tx).insertRun(ctx, insertRunParams{
		RunID: r.ID, WorkflowID: s.WorkflowID, Version: number, StarterID: s.StarterID,
		Input: flow.Tidy(text.Storable(s.Input)), Outside: s.Outside,
	})
	if err != nil {
		return run.Run{}, fmt.Errorf("storing the workflow's run: %w", err)
	}
	return r, nil
}

// toolsOfAgents returns the tools of all of a program's agents, and refuses if the owner has lost one of those.
func (p Program) toolsOfAgents(ctx context.Context, q store.Querier, owner org.Actor) ([]string, error) {
	var tools []string
	for word, id := range p.Agents {
		saved, err := roster.For(ctx, q, owner, id)
		if fault.Is(err, "not_found") {
			return nil, fault.Conflict("agent_gone", "its agent %q has been deleted, or is no longer shared with %s", word, owner.Name).
				WithHint("Publish a version with another.")
		}
		if err != nil {
			return nil, err
		}
		tools = append(tools, saved.Tools...)
	}
	slices.Sort(tools)
	return slices.Compact(tools), nil
}

func (p Program) mustHaveChannels(ctx context.Context, q store.Querier) error {
	for step := range flow.All(p.Steps) {
		if step.Channel == "" {
			continue
		}
		_, err := deliver.FindChannel(ctx, q, p.Targets[step.ID].Channel)
		if fault.Is(err, "not_found") {
			return fault.Conflict("channel_gone", "its channel %q has been deleted", step.Channel).
				WithHint("If another has that name now, publish the workflow again.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// LoseAgent returns the open runs whose version names an agent that is being deleted, for the caller to stop.
// Their owners are told, unless they delete it themselves.
func (ws *Runner) LoseAgent(ctx context.Context, tx *store.Tx, by org.Actor, agentID string) (runIDs []string, _ error) {
	open, err := on(tx).openRuns(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding the workflows' open runs: %w", err)
	}
	told := map[[2]string]bool{}
	for _, r := range open {
		p, err := ws.programs.load(ctx, tx, r.WorkflowID, r.Version)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(slices.Collect(maps.Values(p.Agents)), agentID) {
			continue
		}
		runIDs = append(runIDs, r.RunID)
		whom := [2]string{r.ActorID, r.WorkflowID}
		if r.ActorID == by.ID || told[whom] {
			continue
		}
		told[whom] = true
		notice := source(r.WorkflowID, p.Name).RunNotice(deliver.AgentDeleted, RunPath(r.RunID))
		if err := deliver.Notify(ctx, tx, []string{r.ActorID}, notice); err != nil {
			return nil, err
		}
	}
	return runIDs, nil
}

// FirstTimer returns when WakeDue next has work. If no card waits, its error is one for which store.Missing holds.
func (ws *Runner) FirstTimer(ctx context.Context) (store.Time, error) {
	return on(ws.db.Read).firstTimer(ctx)
}

// WakeDue wakes the runs whose cards' time is up.
func (ws *Runner) WakeDue(ctx context.Context) error {
	due, err := on(ws.db.Read).dueRuns(ctx, store.At(ws.now()))
	if err != nil {
		return fmt.Errorf("finding the approvals whose time is up: %w", err)
	}
	var errs []error
	for _, id := range due {
		errs = append(errs, ws.db.Write(ctx, func(tx *store.Tx) error { return run.Wake(ctx, tx, id) }))
	}
	return errors.Join(errs...)
}

// EndRun ends the steps that a run was in. Its owner hears if a rejection or silence has ended it.
func EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	open, err := on(tx).openPasses(ctx, r.ID)
	if err != nil {
		return fmt.Errorf("reading the run's open steps: %w", err)
	}
	for i, p := range open {
		p.State = State(r.State)
		p.DueAt, p.EndedAt = store.Time{}, store.Now()
		if innermost := i == len(open)-1; innermost {
			p.State, p.Detail = cmp.Or(endings[r.Cause], p.State), r.Detail
		}
		if err := on(tx).putPass(ctx, putPassParams(p)); err != nil {
			return fmt.Errorf("ending the step %s: %w", p.StepID, err)
		}
	}
	announce(ctx, tx, r)
	how := endings[r.Cause]
	if how == "" || r.State != run.Stopped {
		return nil
	}
	w, err := on(tx).getWorkflow(ctx, r.Narrowing.Unattended.Workflow)
	if err != nil {
		return fmt.Errorf("reading the run's workflow: %w", err)
	}
	event := deliver.StepRejected
	if how == TimedOut {
		event = deliver.StepTimedOut
	}
	return deliver.Notify(ctx, tx, []string{r.ActorID}, source(w.ID, w.Name).RunNotice(event, RunPath(r.ID)))
}

var endings = map[run.Cause]State{run.Rejected: Rejected, run.CardExpired: TimedOut}

func announce(ctx context.Context, tx *store.Tx, r run.Run) {
	workflowID := r.Narrowing.Unattended.Workflow
	feed.Append(ctx, tx, feed.Event{Kind: feed.Workflow, WorkspaceID: r.WorkspaceID, TurnID: r.ID, Subject: workflowID})
}
