package api

import (
	"cmp"
	"context"

	"remit/internal/account/org"
	"remit/internal/automation/trigger"
	"remit/internal/automation/workflow"
	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Workflows adds the routes of workflows and their runs. A workflow's schedule, webhook and runs belong to the
// trigger with the same id. The URL is the server's, to which webhooks are sent.
func (a *API) Workflows(workflows *workflow.Workflows, triggers *trigger.Triggers, url string) {
	answer(a, route.ListWorkflows, func(ctx context.Context, who org.Actor, in route.WorkflowFilter) (wire.List[wire.WorkflowName], error) {
		all, err := workflows.List(ctx, who, in.Everyone)
		if err != nil {
			return wire.List[wire.WorkflowName]{}, err
		}
		return listPart(all, in.Listing, workflowNameOf)
	})

	answer(a, route.ApplyWorkflow, func(ctx context.Context, who org.Actor, in route.WithBody[wire.WorkflowFile]) (wire.Workflow, error) {
		draft, err := workflows.Apply(ctx, who, in.Body.Workspace, in.Body.YAML)
		if err != nil {
			return wire.Workflow{}, err
		}
		return workflowOf(draft), nil
	})

	answer(a, route.GetWorkflow, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Workflow, error) {
		draft, err := workflows.Get(ctx, who, in.ID)
		if err != nil {
			return wire.Workflow{}, err
		}
		return workflowOf(draft), nil
	})

	answer(a, route.SaveWorkflowDraft,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.WorkflowDraft]) (wire.Workflow, error) {
			draft, err := workflows.SaveDraft(ctx, who, in.ID, in.Body.Revision, in.Body.YAML)
			if err != nil {
				return wire.Workflow{}, err
			}
			return workflowOf(draft), nil
		})

	act(a, route.DeleteWorkflow, func(ctx context.Context, who org.Actor, in route.ByID) error {
		if err := workflows.MustExist(ctx, who, in.ID); err != nil {
			return err
		}
		return triggers.Delete(ctx, who, in.ID)
	})

	schedule := func(ctx context.Context, who org.Actor, id string, s wire.WorkflowSchedule) (wire.Trigger, error) {
		if err := triggers.Schedule(ctx, who, id, s.Schedule, s.Zone, s.Input); err != nil {
			return wire.Trigger{}, err
		}
		t, err := triggers.Get(ctx, who, id)
		if err != nil {
			return wire.Trigger{}, err
		}
		return triggerOf(t, url), nil
	}

	answer(a, route.ScheduleWorkflow,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.WorkflowSchedule]) (wire.Trigger, error) {
			return schedule(ctx, who, in.ID, in.Body)
		})

	answer(a, route.RemoveWorkflowSchedule, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Trigger, error) {
		return schedule(ctx, who, in.ID, wire.WorkflowSchedule{})
	})

	act(a, route.CloseWorkflowWebhook, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return triggers.CloseWebhook(ctx, who, in.ID)
	})

	a.workflowVersions(workflows)
	a.workflowRuns(workflows, triggers)
}

func (a *API) workflowVersions(workflows *workflow.Workflows) {
	answer(a, route.PublishWorkflow,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[*wire.Publishing]) (wire.Workflow, error) {
			draft, err := workflows.Publish(ctx, who, in.ID, cmp.Or(in.Body, new(wire.Publishing)).Revision)
			if err != nil {
				return wire.Workflow{}, err
			}
			return workflowOf(draft), nil
		})

	answer(a, route.ListWorkflowVersions,
		func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.WorkflowVersion], error) {
			page, err := workflows.Versions(ctx, who, in.ID, pageAsked(in.Paging))
			if err != nil {
				return wire.List[wire.WorkflowVersion]{}, err
			}
			return listOf(page, workflowVersionOf), nil
		})

	answer(a, route.GetWorkflowVersion, func(ctx context.Context, who org.Actor, in route.ByVersion) (wire.WorkflowVersion, error) {
		v, err := workflows.Version(ctx, who, in.ID, in.Number)
		if err != nil {
			return wire.WorkflowVersion{}, err
		}
		return workflowVersionOf(v), nil
	})

	answer(a, route.RestoreWorkflowVersion, func(ctx context.Context, who org.Actor, in route.ByVersion) (wire.Workflow, error) {
		draft, err := workflows.Restore(ctx, who, in.ID, in.Number)
		if err != nil {
			return wire.Workflow{}, err
		}
		return workflowOf(draft), nil
	})

	answer(a, route.CompareWorkflowVersions, func(ctx context.Context, who org.Actor, in route.VersionPair) (wire.WorkflowDiff, error) {
		diff, err := workflows.Compare(ctx, who, in.ID, in.From, in.To)
		if err != nil {
			return wire.WorkflowDiff{}, err
		}
		return wire.WorkflowDiff{Diff: diff}, nil
	})
}

func (a *API) workflowRuns(workflows *workflow.Workflows, triggers *trigger.Triggers) {
	answer(a, route.RunWorkflow,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[*wire.WorkflowInput]) (wire.WorkflowRun, error) {
			if err := workflows.MustExist(ctx, who, in.ID); err != nil {
				return wire.WorkflowRun{}, err
			}
			r, err := triggers.RunNow(ctx, who, in.ID, cmp.Or(in.Body, new(wire.WorkflowInput)).Input)
			if err != nil {
				return wire.WorkflowRun{}, err
			}
			return listedRunOf(r), nil
		})

	answer(a, route.ListWorkflowRuns, func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.WorkflowRun], error) {
		if err := workflows.MustExist(ctx, who, in.ID); err != nil {
			return wire.List[wire.WorkflowRun]{}, err
		}
		page, err := triggers.Runs(ctx, who, in.ID, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.WorkflowRun]{}, err
		}
		return listOf(page, listedRunOf), nil
	})

	answer(a, route.GetWorkflowRun, func(ctx context.Context, who org.Actor, in route.ByID) (wire.WorkflowRun, error) {
		r, err := workflows.Run(ctx, who, in.ID)
		if err != nil {
			return wire.WorkflowRun{}, err
		}
		return wire.WorkflowRun{
			ID:           r.ID,
			Workflow:     r.WorkflowID,
			Version:      r.Version,
			State:        string(r.State),
			Cause:        string(r.Cause),
			Detail:       r.Detail,
			Starter:      r.StarterName,
			Outcome:      r.Outcome(),
			Input:        r.Input,
			Output:       r.Output,
			Cost:         r.Cost.Amount.String(),
			Conversation: r.ConversationID,
			CreatedAt:    r.CreatedAt.Time,
			EndedAt:      r.EndedAt.Time,
		}, nil
	})

	answer(a, route.ListRunSteps, func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.WorkflowStep], error) {
		page, err := workflows.RunSteps(ctx, who, in.ID, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.WorkflowStep]{}, err
		}
		return listOf(page, workflowStepOf), nil
	})
}

func workflowStepOf(s workflow.Step) wire.WorkflowStep {
	return wire.WorkflowStep{
		Number:    s.Number,
		Step:      s.StepID,
		Kind:      string(s.Kind),
		Pass:      s.Passes,
		State:     string(s.State),
		Input:     s.Input,
		Output:    s.Output,
		Detail:    s.Detail,
		Outcome:   s.Outcome(),
		Card:      s.CardID,
		Delivery:  string(s.Delivery.State),
		Cost:      s.Cost.Amount.String(),
		Tokens:    s.Cost.Tokens,
		StartedAt: s.StartedAt.Time,
		EndedAt:   s.EndedAt.Time,
	}
}

func workflowNameOf(w workflow.Workflow) wire.WorkflowName {
	return wire.WorkflowName{
		ID:        w.ID,
		Name:      w.Name,
		Owner:     w.OwnerID,
		Workspace: w.WorkspaceID,
		Version:   w.Version,
		CreatedAt: w.CreatedAt.Time,
	}
}

func workflowOf(d workflow.Draft) wire.Workflow {
	return wire.Workflow{
		WorkflowName: workflowNameOf(d.Workflow), YAML: d.Draft, Revision: d.Revision, Changed: d.Changed,
		Faults: each(d.Faults, func(f flow.Fault) wire.WorkflowFault {
			return wire.WorkflowFault{Line: f.Line, Step: f.Step, Message: f.Message}
		}),
	}
}

func workflowVersionOf(v workflow.Version) wire.WorkflowVersion {
	return wire.WorkflowVersion{Number: v.Number, Author: v.Author, YAML: v.Source, CreatedAt: v.CreatedAt.Time}
}

func listedRunOf(r trigger.Run) wire.WorkflowRun {
	return wire.WorkflowRun{
		ID:           cmp.Or(r.RunID, r.ID),
		Workflow:     r.TriggerID,
		Version:      r.Version,
		State:        string(r.State),
		Cause:        string(r.Cause),
		Detail:       r.Detail,
		Source:       string(r.Source),
		Outcome:      r.Outcome(),
		Output:       r.Result,
		Conversation: r.ConversationID,
		CreatedAt:    r.CreatedAt.Time,
		EndedAt:      r.EndedAt.Time,
	}
}
