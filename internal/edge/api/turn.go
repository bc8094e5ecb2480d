package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/agents/agent"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/fault"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// Turns adds the routes of turns, and of their messages and calls.
func (a *API) Turns(agents *agent.Agent, runs *run.Engine, views *view.Views) {
	answer(a, route.StartTurn, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.NewTurn]) (wire.Turn, error) {
		m := in.Body
		r, err := agents.Send(ctx, who, in.ID, agent.Message{
			Text:     m.Text,
			Model:    m.Model,
			PickFrom: m.PickFrom,
			Effort:   m.Effort,
			Mode:     policy.Mode(m.Mode),
			MaxCalls: m.MaxCalls,
			OnAsk:    run.OnAsk(m.OnAsk),
			Variables: each(m.Variables, func(v wire.Variable) workspace.Variable {
				return workspace.Variable{Name: v.Name, Value: v.Value.Value, Secret: v.Secret}
			}),
			Uploads: each(m.Files, func(u wire.Upload) chat.Upload { return chat.Upload(u) }),
		})
		if err != nil {
			return wire.Turn{}, err
		}
		return turnOf(view.Turn{Run: r}), nil
	})

	act(a, route.AddInstruction, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Instruction]) error {
		return agents.Instruct(ctx, who, in.ID, in.Body.Text)
	})

	answer(a, route.GetTurn, func(ctx context.Context, who org.Actor, in route.TurnQuery) (wire.Turn, error) {
		t, err := views.Turn(ctx, who, in.ID, in.From)
		if err != nil {
			return wire.Turn{}, err
		}
		return turnOf(t), nil
	})

	act(a, route.StopTurn, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return runs.Stop(ctx, who, in.ID)
	})

	answer(a, route.AskAgain, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Turn, error) {
		r, err := agents.AskAgain(ctx, who, in.ID)
		if err != nil {
			return wire.Turn{}, err
		}
		return turnOf(view.Turn{Run: r}), nil
	})

	answer(a, route.GetMessage, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Message, error) {
		e, err := views.Entry(ctx, who, in.ID)
		if err != nil {
			return wire.Message{}, err
		}
		return messageOf(e), nil
	})

	answer(a, route.GetCall, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Call, error) {
		c, err := views.Call(ctx, who, in.ID)
		if err != nil {
			return wire.Call{}, err
		}
		return callOf(c), nil
	})
}

// Attachments adds the routes of the files that messages carry, and the pictures that calls return.
func (a *API) Attachments(chats *chat.Chats, views *view.Views) {
	serveFile := edge.ServeFile(chats)
	download(a, route.GetAttachedFile, []string{"*/*"}, func(w http.ResponseWriter, r *http.Request, _ route.ByID) error {
		serveFile(w, r)
		return nil
	})

	download(a, route.GetResultPicture, []string{"image/*"}, func(w http.ResponseWriter, r *http.Request, in route.ByImage) error {
		c, err := views.Call(r.Context(), edge.Actor(r.Context()), in.ID)
		if err != nil {
			return err
		}
		index, err := strconv.Atoi(in.Index)
		if err != nil || index < 0 || index >= len(c.Result.Images) {
			return fault.NotFound("picture", in.Index)
		}
		image := c.Result.Images[index]
		edge.Offer(w, "inline", "picture", image.MediaType)
		_, _ = w.Write(image.Data) // it fails only if the client has gone
		return nil
	})
}

func turnOf(t view.Turn) wire.Turn {
	return wire.Turn{
		ID:           t.ID,
		Conversation: t.ConversationID,
		Workspace:    t.WorkspaceID,
		State:        string(t.State),
		Cause:        string(t.Cause),
		Detail:       t.Detail,
		PersonalData: t.PersonalData,
		Level:        string(t.Level),
		Mode:         string(t.Mode),
		Agent:        t.Name,
		Triggered:    t.Narrowing.Unattended != nil,
		Model:        t.Model,
		CreatedAt:    t.CreatedAt.Time,
		EndedAt:      t.EndedAt.Time,
		Messages:     each(t.Entries, messageOf),
	}
}

func messageOf(e view.Entry) wire.Message {
	return wire.Message{
		ID:        e.ID,
		Seq:       e.Seq,
		Turn:      e.TurnID,
		Kind:      string(e.Kind),
		Agent:     e.Agent,
		State:     string(e.State),
		Text:      e.Text,
		CreatedAt: e.CreatedAt.Time,
		Files:     each(e.Content.Files, func(f chat.FileInfo) wire.File { return wire.File(f) }),
		Calls:     each(e.Calls, callOf),
	}
}

func callOf(c view.Call) wire.Call {
	return wire.Call{
		ID:        c.ID,
		State:     string(c.State),
		Refusal:   string(c.Refusal),
		Status:    c.Status(),
		Judgement: judgementOf(c.Call),
		Edited:    c.Edited,
		Result:    c.Result.Text,
		Failed:    c.Result.Failed,
		Images:    len(c.Result.Images),
		Card:      c.CardID,
	}
}

func judgementOf(c call.Call) wire.Judgement {
	v, p := c.Judgement.Verdict, c.Judgement.Preview
	j := wire.Judgement{
		Tool:      c.Tool,
		Arguments: c.Args,
		Summary:   view.Line(c),
		Class:     string(v.Class),
		Reason:    v.Reason,
		Preview: wire.Preview{
			Verb:    p.Verb,
			Subject: p.Subject,
			Diff:    p.Diff,
			Changes: each(p.Changes, differenceOf),
			Body:    p.Body,
			Notes:   p.Notes,
		},
		Findings: each(c.Judgement.Input.Findings, func(f policy.Finding) wire.Finding {
			return wire.Finding{
				Class:  string(f.Class),
				Action: string(f.Action),
				Target: f.Target,
				Real:   f.Real,
				Text:   f.Text,
			}
		}),
	}
	if c.Judgement.Price > 0 {
		j.Price = c.Judgement.Price.String()
	}
	if v.Reason != "" {
		j.Verdict = v.Effect.String()
	}
	if !json.Valid(c.Args) {
		j.Arguments, _ = json.Marshal(string(c.Args)) // a string always has a JSON form
	}
	return j
}
