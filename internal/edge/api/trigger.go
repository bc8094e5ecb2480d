package api

import (
	"context"
	"net/http"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Triggers adds the routes of tasks and triggers. The URL is the server's, to which webhooks are sent.
func (a *API) Triggers(triggers *trigger.Triggers, url string) {
	h := triggerHandlers{triggers, url}
	answer(a, route.ListTriggers, func(ctx context.Context, who org.Actor, in route.TriggerFilter) (wire.List[wire.Trigger], error) {
		page, err := triggers.List(ctx, who, trigger.Filter{AgentID: in.Agent, Everyone: in.Everyone}, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Trigger]{}, err
		}
		return listOf(page, func(t trigger.Shown) wire.Trigger { return triggerOf(t, url) }), nil
	})

	answer(a, route.AddTrigger, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewTrigger]) (wire.Trigger, error) {
		return h.save(ctx, who, "", in.Body)
	})

	answer(a, route.GetTrigger, h.get)
	answer(a, route.ReplaceTrigger,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.TriggerSetup]) (wire.Trigger, error) {
			return h.save(ctx, who, in.ID, wire.NewTrigger{TriggerSetup: in.Body})
		})

	act(a, route.DeleteTrigger, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return triggers.Delete(ctx, who, in.ID)
	})

	answer(a, route.PauseTrigger, h.setPaused(true))
	answer(a, route.ResumeTrigger, h.setPaused(false))
	answer(a, route.RotateWebhookSecret, h.rotateSecret)
	act(a, route.HandOverTrigger, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.HandingOver]) error {
		return triggers.HandOver(ctx, who, in.ID, in.Body.Person)
	})

	answer(a, route.RunTrigger, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Firing, error) {
		r, err := triggers.RunNow(ctx, who, in.ID, "")
		if err != nil {
			return wire.Firing{}, err
		}
		return firingOf(r), nil
	})

	answer(a, route.ListTriggerRuns, func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.Firing], error) {
		page, err := triggers.Runs(ctx, who, in.ID, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Firing]{}, err
		}
		return listOf(page, firingOf), nil
	})

	answer(a, route.PreviewSchedule, func(_ context.Context, _ org.Actor, in route.ScheduleQuery) (wire.Outlook, error) {
		o, err := triggers.Foresee(trigger.Setup{
			Schedule: in.Schedule,
			Zone:     in.Zone,
			OnAsk:    in.OnAsk,
			HoldFor:  in.HoldFor,
		}, in.Count)
		if err != nil {
			return wire.Outlook{}, err
		}
		return wire.Outlook(o), nil
	})

	answer(a, route.ReceiveWebhook, h.receive, bodyLimit(trigger.MaxPayload+1)) // huma refuses a body that reaches its limit
	a.huma.OpenAPI().Paths[route.ReceiveWebhook.Path()].Post.RequestBody.Required = false
}

type triggerHandlers struct {
	triggers *trigger.Triggers
	url      string
}

func (h triggerHandlers) get(ctx context.Context, who org.Actor, in route.ByID) (wire.Trigger, error) {
	t, err := h.triggers.Get(ctx, who, in.ID)
	if err != nil {
		return wire.Trigger{}, err
	}
	return triggerOf(t, h.url), nil
}

// save adds a trigger if the id is empty. A new webhook comes with its first secret.
func (h triggerHandlers) save(ctx context.Context, who org.Actor, id string, in wire.NewTrigger) (wire.Trigger, error) {
	draft, err := draftFrom(in)
	if err != nil {
		return wire.Trigger{}, err
	}
	t, err := h.triggers.Save(ctx, who, id, draft)
	if err != nil {
		return wire.Trigger{}, err
	}
	out := triggerOf(t, h.url)
	if id == "" && t.Kind == trigger.Webhook {
		out.Secret, err = h.triggers.Rotate(ctx, who, t.ID)
		if err != nil {
			return wire.Trigger{}, err
		}
	}
	return out, nil
}

func (h triggerHandlers) setPaused(paused bool) handler[route.ByID, wire.Trigger] {
	return func(ctx context.Context, who org.Actor, in route.ByID) (wire.Trigger, error) {
		if err := h.triggers.Pause(ctx, who, in.ID, paused); err != nil {
			return wire.Trigger{}, err
		}
		return h.get(ctx, who, in)
	}
}

func (h triggerHandlers) rotateSecret(ctx context.Context, who org.Actor, in route.ByID) (wire.Trigger, error) {
	secret, err := h.triggers.Rotate(ctx, who, in.ID)
	if err != nil {
		return wire.Trigger{}, err
	}
	out, err := h.get(ctx, who, in)
	if err != nil {
		return wire.Trigger{}, err
	}
	out.Secret = secret
	return out, nil
}

func (h triggerHandlers) receive(ctx context.Context, _ org.Actor, in route.SignedWebhook) (wire.Receipt, error) {
	header := http.Header{
		"Webhook-Id":        {in.WebhookID},
		"Webhook-Timestamp": {in.Timestamp},
		"Webhook-Signature": {in.Signature},
	}
	firing, repeated, err := h.triggers.Receive(ctx, in.ID, header, in.RawBody)
	if err != nil {
		return wire.Receipt{}, err
	}
	return wire.Receipt{ID: firing.ID, Repeated: repeated}, nil
}

func draftFrom(in wire.NewTrigger) (trigger.Draft, error) {
	limit, err := trigger.ParseLimit(in.Limit)
	if err != nil {
		return trigger.Draft{}, err
	}
	m := in.Mailbox
	setup := trigger.Setup{
		Name:     in.Name,
		Prompt:   in.Prompt,
		Model:    in.Model,
		Schedule: in.Schedule,
		Zone:     in.Zone,
		Mailbox: trigger.Mailbox{
			Host:     m.Host,
			Port:     m.Port,
			Security: m.Security,
			Username: m.Username,
			Folder:   m.Folder,
		},
		WorkspaceID: in.Workspace,
		Level:       policy.Level(in.Level),
		Tools:       in.Tools,
		Recipients:  in.Recipients,
		Limit:       limit,
		OnAsk:       in.OnAsk,
		HoldFor:     in.HoldFor,
		Deputies:    in.Deputies,
		Target:      deliver.Target{Email: in.Email, Channel: in.Channel},
	}
	return trigger.Draft{
		AgentID:  in.Agent,
		Kind:     trigger.Kind(in.Kind),
		Paused:   in.Paused,
		Password: m.Password,
		Setup:    setup,
	}, nil
}

func triggerOf(t trigger.Shown, url string) wire.Trigger {
	s, m := t.Setup, t.Setup.Mailbox
	out := wire.Trigger{
		ID:            t.ID,
		Kind:          string(t.Kind),
		Agent:         t.AgentID,
		AgentName:     t.AgentName,
		Owner:         t.OwnerID,
		OwnerName:     t.OwnerName,
		Paused:        t.Paused,
		Conversation:  t.ConversationID,
		URL:           t.Address(url),
		Outlook:       wire.Outlook(t.Outlook),
		Failures:      t.Failures,
		Problem:       t.Problem,
		CreatedAt:     t.CreatedAt.Time,
		WithheldTools: t.Withheld,
		TriggerSetup: wire.TriggerSetup{
			Name:     s.Name,
			Prompt:   s.Prompt,
			Model:    s.Model,
			Schedule: s.Schedule,
			Zone:     s.Zone,
			Mailbox: wire.Mailbox{
				Host:     m.Host,
				Port:     m.Port,
				Security: m.Security,
				Username: m.Username,
				Folder:   m.Folder,
			},
			Workspace:  s.WorkspaceID,
			Level:      string(s.Level),
			Tools:      s.Tools,
			Recipients: s.Recipients,
			OnAsk:      s.OnAsk,
			HoldFor:    s.HoldFor,
			Deputies:   s.Deputies,
			Email:      s.Target.Email,
			Channel:    s.Target.Channel,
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
		ID:           r.ID,
		Trigger:      r.TriggerID,
		Name:         r.Name,
		Source:       string(r.Source),
		State:        string(r.State),
		Cause:        string(r.Cause),
		Detail:       r.Detail,
		Attempts:     r.Attempts,
		Turn:         r.RunID,
		Conversation: r.ConversationID,
		Result:       r.Result,
		DueAt:        r.DueAt.Time,
		CreatedAt:    r.CreatedAt.Time,
		EndedAt:      r.EndedAt.Time,
	}
	worst := deliver.Worst(r.Deliveries)
	out.Outcome, out.Delivery = r.Outcome(), string(worst.State)
	if worst.ID != "" && out.Detail == "" {
		out.Detail = worst.Words()
	}
	return out
}
