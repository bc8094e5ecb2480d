package api

import (
	"context"
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/agents/agent"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

func turns(a huma.API, ag *agent.Agent, runs *run.Engine, views *view.Views) {
	answer(a, "POST /conversations/{id}/turns", "Start a turn", func(ctx context.Context, who org.Actor, in *byIDWith[wire.NewTurn]) (wire.Turn, error) {
		m := in.Body
		r, err := ag.Send(ctx, who, in.ID, agent.Message{
			Text: m.Text, Model: m.Model, PickFrom: m.PickFrom, Effort: m.Effort,
			Mode: policy.Mode(m.Mode), MaxCalls: m.MaxCalls, OnAsk: run.OnAsk(m.OnAsk),
			Variables: each(m.Variables, func(v wire.Variable) workspace.Variable {
				return workspace.Variable{Name: v.Name, Value: v.Value.Value, Secret: v.Secret}
			}),
			Uploads: each(m.Files, func(u wire.Upload) chat.Upload { return chat.Upload(u) }),
		})
		return turnOf(view.Turn{Run: r}), err
	})
	act(a, "POST /conversations/{id}/instructions", "Add an instruction", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Instruction]) error {
		return ag.Instruct(ctx, who, in.ID, in.Body.Text)
	})
	type from struct {
		ByID
		From int64 `query:"from" doc:"Leave out the messages before this seq"`
	}
	answer(a, "GET /turns/{id}", "Get a turn", func(ctx context.Context, who org.Actor, in *from) (wire.Turn, error) {
		t, err := views.Turn(ctx, who, in.ID, in.From)
		return turnOf(t), err
	})
	act(a, "POST /turns/{id}/stop", "Stop a turn", func(ctx context.Context, who org.Actor, in *ByID) error { return runs.Stop(ctx, who, in.ID) })
	answer(a, "POST /turns/{id}/again", "Ask again", func(ctx context.Context, who org.Actor, in *ByID) (wire.Turn, error) {
		r, err := ag.AskAgain(ctx, who, in.ID)
		return turnOf(view.Turn{Run: r}), err
	})
	answer(a, "GET /messages/{id}", "Get a message", func(ctx context.Context, who org.Actor, in *ByID) (wire.Message, error) {
		e, err := views.Entry(ctx, who, in.ID)
		return messageOf(e), err
	})
	answer(a, "GET /calls/{id}", "Get a call", func(ctx context.Context, who org.Actor, in *ByID) (wire.Call, error) {
		c, err := views.Call(ctx, who, in.ID)
		return callOf(c), err
	})
}

func turnOf(t view.Turn) wire.Turn {
	return wire.Turn{
		ID: t.ID, Conversation: t.ConversationID, Workspace: t.WorkspaceID, State: string(t.State), Cause: string(t.Cause), Detail: t.Detail,
		PersonalData: t.PersonalData, Level: string(t.Level), Mode: string(t.Mode), Agent: t.Name, Triggered: t.Narrowing.Unattended != nil, Model: t.Model, CreatedAt: t.CreatedAt.Time, EndedAt: t.EndedAt.Time, Messages: each(t.Entries, messageOf),
	}
}

func messageOf(e view.Entry) wire.Message {
	return wire.Message{
		ID: e.ID, Seq: e.Seq, Turn: e.TurnID, Kind: string(e.Kind), Agent: e.Agent, State: string(e.State), Text: e.Text, CreatedAt: e.CreatedAt.Time,
		Files: each(e.Content.Files, func(f chat.FileInfo) wire.File { return wire.File(f) }), Calls: each(e.Calls, callOf),
	}
}

func callOf(c view.Call) wire.Call {
	return wire.Call{
		ID: c.ID, State: string(c.State), Refusal: string(c.Refusal), Status: c.Status(), Judgement: judgementOf(c.Call),
		Edited: c.Edited, Result: c.Result.Text, Failed: c.Result.Failed, Images: len(c.Result.Images), Card: c.CardID,
	}
}

func judgementOf(c call.Call) wire.Judgement {
	v, p := c.Judgement.Verdict, c.Judgement.Preview
	j := wire.Judgement{
		Tool: c.Tool, Arguments: c.Args, Summary: view.Line(c), Class: string(v.Class), Reason: v.Reason,
		Preview: wire.Preview{Verb: p.Verb, Subject: p.Subject, Diff: p.Diff, Changes: each(p.Changes, differenceOf), Body: p.Body, Notes: p.Notes},
		Findings: each(c.Judgement.Input.Findings, func(f policy.Finding) wire.Finding {
			return wire.Finding{Class: string(f.Class), Action: string(f.Action), Target: f.Target, Real: f.Real, Text: f.Text}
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
