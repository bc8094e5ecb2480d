package route

import "remit/internal/edge/wire"

// The routes of tasks and triggers.
var (
	ListTriggers = Route[TriggerFilter, wire.List[wire.Trigger]]{
		ID:      "list-tasks-and-triggers",
		Pattern: "GET /triggers",
		Summary: "List tasks and triggers",
	}
	AddTrigger = Route[WithBody[wire.NewTrigger], wire.Trigger]{
		ID:      "add-task-or-trigger",
		Pattern: "POST /triggers",
		Summary: "Add a task or trigger",
	}
	GetTrigger = Route[ByID, wire.Trigger]{
		ID:      "get-trigger",
		Pattern: "GET /triggers/{id}",
		Summary: "Get a trigger",
	}
	ReplaceTrigger = Route[ByIDWithBody[wire.TriggerSetup], wire.Trigger]{
		ID:      "replace-trigger-setup",
		Pattern: "PUT /triggers/{id}",
		Summary: "Replace a trigger's setup",
	}
	DeleteTrigger = Route[ByID, None]{
		ID:      "delete-trigger",
		Pattern: "DELETE /triggers/{id}",
		Summary: "Delete a trigger",
	}
	PauseTrigger = Route[ByID, wire.Trigger]{
		ID:      "pause-trigger",
		Pattern: "POST /triggers/{id}/pause",
		Summary: "Pause a trigger",
	}
	ResumeTrigger = Route[ByID, wire.Trigger]{
		ID:      "resume-trigger",
		Pattern: "POST /triggers/{id}/resume",
		Summary: "Resume a trigger",
	}
	RotateWebhookSecret = Route[ByID, wire.Trigger]{
		ID:      "rotate-webhook-secret",
		Pattern: "POST /triggers/{id}/secret",
		Summary: "Rotate a webhook's secret",
	}
	HandOverTrigger = Route[ByIDWithBody[wire.HandingOver], None]{
		ID:      "hand-trigger-over",
		Pattern: "PUT /triggers/{id}/owner",
		Summary: "Hand a trigger over",
	}
	RunTrigger = Route[ByID, wire.Firing]{
		ID:      "run-trigger-now",
		Pattern: "POST /triggers/{id}/runs",
		Summary: "Run a trigger now",
	}
	ListTriggerRuns = Route[PagingByID, wire.List[wire.Firing]]{
		ID:      "list-trigger-runs",
		Pattern: "GET /triggers/{id}/runs",
		Summary: "List a trigger's runs",
	}
	PreviewSchedule = Route[ScheduleQuery, wire.Outlook]{
		ID:      "preview-schedule",
		Pattern: "GET /schedules/preview",
		Summary: "Preview a schedule",
	}
	ReceiveWebhook = Route[SignedWebhook, wire.Receipt]{
		ID:      "receive-signed-webhook",
		Pattern: "POST /triggers/{id}/webhook",
		Summary: "Receive a signed webhook",
		Public:  true,
	}
)

// TriggerFilter is the input of ListTriggers.
type TriggerFilter struct {
	Paging
	Agent    string `query:"agent" doc:"Only this agent's"`
	Everyone bool   `query:"everyone" doc:"For an admin"`
}

// ScheduleQuery is the input of PreviewSchedule.
type ScheduleQuery struct {
	Schedule string `query:"schedule" required:"true"`
	Zone     string `query:"zone"`
	OnAsk    string `query:"on_ask" enum:"fail,hold"`
	HoldFor  string `query:"hold_for" enum:"1h,1d,7d"`
	Count    int    `query:"count" minimum:"1" maximum:"100" default:"3"`
}

// SignedWebhook is the input of ReceiveWebhook. Its signature stands in for a credential.
type SignedWebhook struct {
	ID        string `path:"id"`
	WebhookID string `header:"webhook-id"`
	Timestamp string `header:"webhook-timestamp"`
	Signature string `header:"webhook-signature"`
	RawBody   []byte
}
