package route

import "remit/internal/edge/wire"

// The routes of workflows and their runs.
var (
	ListWorkflows = Route[WorkflowFilter, wire.List[wire.WorkflowName]]{
		ID:      "list-workflows",
		Pattern: "GET /workflows",
		Summary: "List workflows",
	}
	ApplyWorkflow = Route[WithBody[wire.WorkflowFile], wire.Workflow]{
		ID:      "apply-workflow-file",
		Pattern: "POST /workflows",
		Summary: "Apply a workflow's file",
	}
	GetWorkflow = Route[ByID, wire.Workflow]{
		ID:      "get-workflow",
		Pattern: "GET /workflows/{id}",
		Summary: "Get a workflow",
	}
	SaveWorkflowDraft = Route[ByIDWithBody[wire.WorkflowDraft], wire.Workflow]{
		ID:      "save-workflow-draft",
		Pattern: "PUT /workflows/{id}/draft",
		Summary: "Save a workflow's draft",
	}
	DeleteWorkflow = Route[ByID, None]{
		ID:      "delete-workflow",
		Pattern: "DELETE /workflows/{id}",
		Summary: "Delete a workflow",
	}
	ScheduleWorkflow = Route[ByIDWithBody[wire.WorkflowSchedule], wire.Trigger]{
		ID:      "schedule-workflow",
		Pattern: "PUT /workflows/{id}/schedule",
		Summary: "Schedule a workflow",
	}
	RemoveWorkflowSchedule = Route[ByID, wire.Trigger]{
		ID:      "remove-workflow-schedule",
		Pattern: "DELETE /workflows/{id}/schedule",
		Summary: "Remove a workflow's schedule",
	}
	CloseWorkflowWebhook = Route[ByID, None]{
		ID:      "close-workflow-webhook",
		Pattern: "DELETE /workflows/{id}/webhook",
		Summary: "Close a workflow's webhook",
	}
	PublishWorkflow = Route[ByIDWithBody[*wire.Publishing], wire.Workflow]{
		ID:      "publish-workflow",
		Pattern: "POST /workflows/{id}/versions",
		Summary: "Publish a workflow",
	}
	ListWorkflowVersions = Route[PagingByID, wire.List[wire.WorkflowVersion]]{
		ID:      "list-workflow-versions",
		Pattern: "GET /workflows/{id}/versions",
		Summary: "List a workflow's versions",
	}
	GetWorkflowVersion = Route[ByVersion, wire.WorkflowVersion]{
		ID:      "get-workflow-version",
		Pattern: "GET /workflows/{id}/versions/{number}",
		Summary: "Get a workflow's version",
	}
	RestoreWorkflowVersion = Route[ByVersion, wire.Workflow]{
		ID:      "restore-workflow-version",
		Pattern: "POST /workflows/{id}/versions/{number}/restore",
		Summary: "Restore a workflow's version",
	}
	CompareWorkflowVersions = Route[VersionPair, wire.WorkflowDiff]{
		ID:      "compare-workflow-versions",
		Pattern: "GET /workflows/{id}/diff",
		Summary: "Compare a workflow's versions",
	}
	RunWorkflow = Route[ByIDWithBody[*wire.WorkflowInput], wire.WorkflowRun]{
		ID:      "run-workflow",
		Pattern: "POST /workflows/{id}/runs",
		Summary: "Run a workflow",
	}
	ListWorkflowRuns = Route[PagingByID, wire.List[wire.WorkflowRun]]{
		ID:      "list-workflow-runs",
		Pattern: "GET /workflows/{id}/runs",
		Summary: "List a workflow's runs",
	}
	GetWorkflowRun = Route[ByID, wire.WorkflowRun]{
		ID:      "get-workflow-run",
		Pattern: "GET /workflow-runs/{id}",
		Summary: "Get a workflow's run",
	}
	ListRunSteps = Route[PagingByID, wire.List[wire.WorkflowStep]]{
		ID:      "list-run-steps",
		Pattern: "GET /workflow-runs/{id}/steps",
		Summary: "List a run's steps",
	}
)

// WorkflowFilter is the input of ListWorkflows.
type WorkflowFilter struct {
	Everyone bool `query:"everyone" doc:"For an admin"`
	Listing
}

// VersionPair is the input of CompareWorkflowVersions.
type VersionPair struct {
	ID   string `path:"id"`
	From int64  `query:"from" doc:"A version; the draft if left out"`
	To   int64  `query:"to" doc:"Likewise"`
}
