package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/wire"
)

func triggers(a huma.API, ts *trigger.Triggers, url string) {
	shown := func(t trigger.Shown) wire.Trigger { return triggerOf(t, url) }
	get := func(ctx context.Context, who org.Actor, in *ByID) (wire.Trigger, error) {
		t, err := ts.Get(ctx, who, in.ID)
		return shown(t), err
	}
	save := func(ctx context.Context, who org.Actor, id string, in wire.NewTrigger) (wire.Trigger, error) {
		d, err := draftOf(in)
		if err != nil {
			return wire.Trigger{}, err
		}
		t, err := ts.Save(ctx, who, id, d)
		out := shown(t)
		if err == nil && id == "" && t.Kind == trigger.Webhook {
			out.Secret, err = ts.Rotate(ctx, who, t.ID)
		}
		return out, err
	}
	type filter struct {
		Paging
		Agent    string `query:"agent" doc:"Only this agent's"`
		Everyone bool   `query:"everyone" doc:"For an admin"`
	}
	answer(a, "GET /triggers", "List tasks and triggers", func(ctx context.Context, who org.Actor, in *filter) (wire.List[wire.Trigger], error) {
		page, err := ts.List(ctx, who, trigger.Filter{AgentID: in.Agent, Everyone: in.Everyone}, in.page())
		return list(page.Items, page.Next, shown), err
	})
	answer(a, "POST /triggers", "Add a task or trigger", func(ctx context.Context, who org.Actor, in *body[wire.NewTrigger]) (wire.Trigger, error) {
		return save(ctx, who, "", in.Body)
	})
	answer(a, "GET /triggers/{id}", "Get a trigger", get)
	answer(a, "PUT /triggers/{id}", "Replace a trigger's setup", func(ctx context.Context, who org.Actor, in *byIDWith[wire.TriggerSetup]) (wire.Trigger, error) {
		return save(ctx, who, in.ID, wire.NewTrigger{TriggerSetup: in.Body})
	})
	act(a, "DELETE /triggers/{id}", "Delete a trigger", func(ctx context.Context, who org.Actor, in *ByID) error { return ts.Delete(ctx, who, in.ID) })
	pause := func(paused bool) func(context.Context, org.Actor, *ByID) (wire.Trigger, error) {
		return func(ctx context.Context, who org.Actor, in *ByID) (wire.Trigger, error) {
			if err := ts.Pause(ctx, who, in.ID, paused); err != nil {
				return wire.Trigger{}, err
			}
			return get(ctx, who, in)
		}
	}
	answer(a, "POST /triggers/{id}/pause", "Pause a trigger", pause(true))
	answer(a, "POST /triggers/{id}/resume", "Resume a trigger", pause(false))
	answer(a, "POST /triggers/{id}/secret", "Rotate a webhook's secret", func(ctx context.Context, who org.Actor, in *ByID) (wire.Trigger, error) {
		secret, err := ts.Rotate(ctx, who, in.ID)
		if err != nil {
			return wire.Trigger{}, err
		}
		out, err := get(ctx, who, in)
		out.Secret = secret
		return out, err
	})
	act(a, "PUT /triggers/{id}/owner", "Hand a trigger over", func(ctx context.Context, who org.Actor, in *byIDWith[wire.HandingOver]) error {
		return ts.HandOver(ctx, who, in.ID, in.Body.Person)
	})
	answer(a, "POST /triggers/{id}/runs", "Run a trigger now", func(ctx context.Context, who org.Actor, in *ByID) (wire.Firing, error) {
		r, err := ts.RunNow(ctx, who, in.ID, "")
		return firingOf(r), err
	})
	answer(a, "GET /triggers/{id}/runs", "List a trigger's runs", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.Firing], error) {
		page, err := ts.Runs(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, firingOf), err
	})
	type preview struct {
		Schedule string `query:"schedule" required:"true"`
		Zone     string `query:"zone"`
		OnAsk    string `query:"on_ask" enum:"fail,hold"`
		HoldFor  string `query:"hold_for" enum:"1h,1d,7d"`
		Count    int    `query:"count" minimum:"1" maximum:"100" default:"3"`
	}
	answer(a, "GET /schedules/preview", "Preview a schedule", func(_ context.Context, _ org.Actor, in *preview) (wire.Outlook, error) {
		o, err := ts.Foresee(trigger.Setup{Schedule: in.Schedule, Zone: in.Zone, OnAsk: in.OnAsk, HoldFor: in.HoldFor}, in.Count)
		return wire.Outlook(o), err
	})
}

// webhooks adds the route whose credential is its signature.
func webhooks(a huma.API, router *edge.Router, ts *trigger.Triggers) {
	type signed struct {
		ByID
		WebhookID string `header:"webhook-id"`
		Timestamp string `header:"webhook-timestamp"`
		Signature string `header:"webhook-signature"`
		RawBody   []byte
	}
	op := operation("POST /triggers/{id}/webhook", "Receive a signed webhook")
	op.Security, op.MaxBodyBytes = []map[string][]string{{}}, trigger.MaxPayload+1 // huma refuses a body that reaches its limit
	huma.Register(a, op, func(ctx context.Context, in *signed) (*body[wire.Receipt], error) {
		header := http.Header{"Webhook-Id": {in.WebhookID}, "Webhook-Timestamp": {in.Timestamp}, "Webhook-Signature": {in.Signature}}
		f, repeated, err := ts.Receive(ctx, in.ID, header, in.RawBody)
		if err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return &body[wire.Receipt]{wire.Receipt{ID: f.ID, Repeated: repeated}}, nil
	})
	a.OpenAPI().Paths[op.Path].Post.RequestBody.Required = false
	router.Open(op.Method + " " + op.Path)
}

func draftOf(in wire.NewTrigger) (trigger.Draft, error) {
	limit, err := trigger.ParseLimit(in.Limit)
	m := in.Mailbox
	return trigger.Draft{AgentID: in.Agent, Kind: trigger.Kind(in.Kind), Paused: in.Paused, Password: m.Password, Setup: trigger.Setup{
		Name: in.Name, Prompt: in.Prompt, Model: in.Model, Schedule: in.Schedule, Zone: in.Zone,
		Mailbox:     trigger.Mailbox{Host: m.Host, Port: m.Port, Security: m.Security, Username: m.Username, Folder: m.Folder},
		WorkspaceID: in.Workspace, Level: policy.Level(in.Level), Tools: in.Tools, Recipients: in.Recipients, Limit: limit,
		OnAsk: in.OnAsk, HoldFor: in.HoldFor, Deputies: in.Deputies, Target: deliver.Target{Email: in.Email, Channel: in.Channel},
	}}, err
}

func triggerOf(t trigger.Shown, url string) wire.Trigger {
	s, m := t.Setup, t.Setup.Mailbox
	out := wire.Trigger{
		ID: t.ID, Kind: string(t.Kind), Agent: t.AgentID, AgentName: t.AgentName, Owner: t.OwnerID, OwnerName: t.OwnerName, Paused: t.Paused,
		Conversation: t.ConversationID, URL: t.Address(url), Outlook: wire.Outlook(t.Outlook), Failures: t.Failures, Problem: t.Problem, CreatedAt: t.CreatedAt.Time,
		WithheldTools: t.Withheld,
		TriggerSetup: wire.TriggerSetup{
			Name: s.Name, Prompt: s.Prompt, Model: s.Model, Schedule: s.Schedule, Zone: s.Zone,
			Mailbox:   wire.Mailbox{Host: m.Host, Port: m.Port, Security: m.Security, Username: m.Username, Folder: m.Folder},
			Workspace: s.WorkspaceID, Level: string(s.Level), Tools: s.Tools, Recipients: s.Recipients,
			OnAsk: s.OnAsk, HoldFor: s.HoldFor, Deputies: s.Deputies, Email: s.Target.Email, Channel: s.Target.Channel,
		},
	}
	if s.Limit != nil {
		out.Limit = s.Limit.String()
	}
	if t.Last.ID != "" {
		out.Last = new(firingOf(t.Last))
	}
	return out
}

func firingOf(r trigger.Run) wire.Firing {
	out := wire.Firing{
		ID: r.ID, Trigger: r.TriggerID, Name: r.Name, Source: string(r.Source), State: string(r.State), Cause: string(r.Cause), Detail: r.Detail,
		Attempts: r.Attempts, Turn: r.RunID, Conversation: r.ConversationID, Result: r.Result,
		DueAt: r.DueAt.Time, CreatedAt: r.CreatedAt.Time, EndedAt: r.EndedAt.Time,
	}
	worst := deliver.Worst(r.Deliveries)
	out.Outcome, out.Delivery = r.Outcome(), string(worst.State)
	if worst.ID != "" && out.Detail == "" {
		out.Detail = worst.Words()
	}
	return out
}
