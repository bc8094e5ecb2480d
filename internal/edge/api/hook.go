package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/edge"
	"remit/internal/edge/hook"
	"remit/internal/edge/wire"
)

type hookEvent struct {
	Client      string `path:"client" enum:"claude,codex,gemini,cursor,opencode"`
	Project     string `query:"project" doc:"The folder in which Claude Code started"`
	KeepPrompts bool   `query:"keep_prompts" doc:"Let the client still ask its own question about an allowed call"`
	Wait        int    `query:"wait" minimum:"0" maximum:"60" doc:"How many seconds to wait for the answer to a card"`
	RawBody     []byte `contentType:"application/json" doc:"The event, as the client gives it to its hook"`
}

func hooks(a huma.API, ops edge.Operations) {
	handler := hook.Handler{Agents: ops.External, URL: ops.System.URL}
	op := operation("POST /hooks/{client}", "Answer a coding agent's hook")
	op.MaxBodyBytes = edge.MaxBody
	op.BodyReadTimeout = -1
	op.SkipValidateBody = true
	huma.Register(a, op, func(ctx context.Context, in *hookEvent) (*body[wire.HookReply], error) {
		reply, err := handler.Handle(ctx, edge.Actor(ctx), hook.Request{
			Client: in.Client, Event: in.RawBody, Project: in.Project, KeepPrompts: in.KeepPrompts, Wait: time.Duration(in.Wait) * time.Second,
		})
		if err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return &body[wire.HookReply]{reply}, nil
	})
}
