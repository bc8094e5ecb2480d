package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/automation/trigger"
	"remit/internal/automation/workflow"
	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/wire"
)

func workflows(a huma.API, ws *workflow.Workflows, ts *trigger.Triggers, url string) {
	type filter struct {
		Everyone bool `query:"everyone" doc:"For an admin"`
	}
	answer(a, "GET /workflows", "List workflows", func(ctx context.Context, who org.Actor, in *filter) (wire.List[wire.WorkflowName], error) {
		all, err := ws.List(ctx, who, in.Everyone)
		return list(all, "", workflowNameOf), err
	})
	answer(a, "POST /workflows", "Apply a workflow's file", func(ctx context.Context, who org.Actor, in *body[wire.WorkflowFile]) (wire.Workflow, error) {
		return workflowOf(ws.Apply(ctx, who, in.Body.Workspace, in.Body.YAML))
	})
	answer(a, "GET /workflows/{id}", "Get a workflow", func(ctx context.Context, who org.Actor, in *ByID) (wire.Workflow, error) {
		return workflowOf(ws.Get(ctx, who, in.ID))
	})
	answer(a, "PUT /workflows/{id}/draft", "Save a workflow's draft", func(ctx context.Context, who org.Actor, in *byIDWith[wire.WorkflowDraft]) (wire.Workflow, error) {
		return workflowOf(ws.SaveDraft(ctx, who, in.ID, in.Body.Revision, in.Body.YAML))
	})
	act(a, "DELETE /workflows/{id}", "Delete a workflow", func(ctx context.Context, who org.Actor, in *ByID) error {
		if err := ws.MustExist(ctx, who, in.ID); err != nil {
			return err
		}
		return ts.Delete(ctx, who, in.ID)
	})
	schedule := func(ctx context.Context, who org.Actor, id string, s wire.WorkflowSchedule) (wire.Trigger, error) {
		if err := ts.Schedule(ctx, who, id, s.Schedule, s.Zone, s.Input); err != nil {
			return wire.Trigger{}, err
		}
		t, err := ts.Get(ctx, who, id)
		return triggerOf(t, url), err
	}
	answer(a, "PUT /workflows/{id}/schedule", "Schedule a workflow", func(ctx context.Context, who org.Actor, in *byIDWith[wire.WorkflowSchedule]) (wire.Trigger, error) {
		return schedule(ctx, who, in.ID, in.Body)
	})
	answer(a, "DELETE /workflows/{id}/schedule", "Remove a workflow's schedule", func(ctx context.Context, who org.Actor, in *ByID) (wire.Trigger, error) {
		return schedule(ctx, who, in.ID, wire.WorkflowSchedule{})
	})
	act(a, "DELETE /workflows/{id}/webhook", "Close a workflow's webhook", func(ctx context.Context, who org.Actor, in *ByID) error {
		return ts.CloseWebhook(ctx, who, in.ID)
	})
	workflowVersions(a, ws)
}

func workflowVersions(a huma.API, ws *workflow.Workflows) {
	answer(a, "POST /workflows/{id}/versions", "Publish a workflow", func(ctx context.Context, who org.Actor, in *byIDWith[*wire.Publishing]) (wire.Workflow, error) {
		return workflowOf(ws.Publish(ctx, who, in.ID, cmp.Or(in.Body, new(wire.Publishing)).Revision))
	})
	answer(a, "GET /workflows/{id}/versions", "List a workflow's versions", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.WorkflowVersion], error) {
		page, err := ws.Versions(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, workflowVersionOf), err
	})
	type numbered struct {
		ByID
		Number int64 `path:"number"`
	}
	answer(a, "GET /workflows/{id}/versions/{number}", "Get a workflow's version", func(ctx context.Context, who org.Actor, in *numbered) (wire.WorkflowVersion, error) {
		v, err := ws.Version(ctx, who, in.ID, in.Number)
		return workflowVersionOf(v), err
	})
	answer(a, "POST /workflows/{id}/versions/{number}/restore", "Restore a workflow's version", func(ctx context.Context, who org.Actor, in *numbered) (wire.Workflow, error) {
		return workflowOf(ws.Restore(ctx, who, in.ID, in.Number))
	})
	type pair struct {
		ByID
		From int64 `query:"from" doc:"A version; the draft if left out"`
		To   int64 `query:"to" doc:"Likewise"`
	}
	answer(a, "GET /workflows/{id}/diff", "Compare a workflow's versions", func(ctx context.Context, who org.Actor, in *pair) (wire.WorkflowDiff, error) {
		diff, err := ws.Compare(ctx, who, in.ID, in.From, in.To)
		return wire.WorkflowDiff{Diff: diff}, err
	})
}

func workflowRuns(a huma.API, ws *workflow.Workflows, ts *trigger.Triggers) {
	answer(a, "POST /workflows/{id}/runs", "Run a workflow", func(ctx context.Context, who org.Actor, in *byIDWith[*wire.WorkflowInput]) (wire.WorkflowRun, error) {
		if err := ws.MustExist(ctx, who, in.ID); err != nil {
			return wire.WorkflowRun{}, err
		}
		r, err := ts.RunNow(ctx, who, in.ID, cmp.Or(in.Body, new(wire.WorkflowInput)).Input)
		return listedRunOf(r), err
	})
	answer(a, "GET /workflows/{id}/runs", "List a workflow's runs", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.WorkflowRun], error) {
		if err := ws.MustExist(ctx, who, in.ID); err != nil {
			return wire.List[wire.WorkflowRun]{}, err
		}
		page, err := ts.Runs(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, listedRunOf), err
	})
	answer(a, "GET /workflow-runs/{id}", "Get a workflow's run", func(ctx context.Context, who org.Actor, in *ByID) (wire.WorkflowRun, error) {
		r, err := ws.Run(ctx, who, in.ID)
		return wire.WorkflowRun{
			ID: r.ID, Workflow: r.WorkflowID, Version: r.Version, State: string(r.State), Cause: string(r.Cause), Detail: r.Detail, Starter: r.StarterName,
			Outcome: r.Outcome(), Input: r.Input, Output: r.Output, Cost: r.Cost.Amount.String(),
			Conversation: r.ConversationID, CreatedAt: r.CreatedAt.Time, EndedAt: r.EndedAt.Time,
		}, err
	})
	answer(a, "GET /workflow-runs/{id}/steps", "List a run's steps", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.WorkflowStep], error) {
		page, err := ws.RunSteps(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, func(s workflow.Step) wire.WorkflowStep {
			return wire.WorkflowStep{
				Number: s.Number, Step: s.StepID, Kind: string(s.Kind), Pass: s.Passes, State: string(s.State), Input: s.Input, Output: s.Output, Detail: s.Detail,
				Outcome: s.Outcome(), Card: s.CardID, Delivery: string(s.Delivery.State),
				Cost: s.Cost.Amount.String(), Tokens: s.Cost.Tokens, StartedAt: s.StartedAt.Time, EndedAt: s.EndedAt.Time,
			}
		}), err
	})
}

func workflowNameOf(w workflow.Workflow) wire.WorkflowName {
	return wire.WorkflowName{ID: w.ID, Name: w.Name, Owner: w.OwnerID, Workspace: w.WorkspaceID, Version: w.Version, CreatedAt: w.CreatedAt.Time}
}

func workflowOf(d workflow.Draft, err error) (wire.Workflow, error) {
	return wire.Workflow{
		WorkflowName: workflowNameOf(d.Workflow), YAML: d.Draft, Revision: d.Revision, Changed: d.Changed,
		Faults: each(d.Faults, func(f flow.Fault) wire.WorkflowFault {
			return wire.WorkflowFault{Line: f.Line, Step: f.Step, Message: f.Message}
		}),
	}, err
}

func workflowVersionOf(v workflow.Version) wire.WorkflowVersion {
	return wire.WorkflowVersion{Number: v.Number, Author: v.Author, YAML: v.Source, CreatedAt: v.CreatedAt.Time}
}

func listedRunOf(r trigger.Run) wire.WorkflowRun {
	return wire.WorkflowRun{
		ID: cmp.Or(r.RunID, r.ID), Workflow: r.TriggerID, Version: r.Version, State: string(r.State), Cause: string(r.Cause), Detail: r.Detail, Source: string(r.Source),
		Outcome: r.Outcome(), Output: r.Result, Conversation: r.ConversationID, CreatedAt: r.CreatedAt.Time, EndedAt: r.EndedAt.Time,
	}
}
