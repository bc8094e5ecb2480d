package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/agents/external"
	"remit/internal/edge/hook"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Hooks adds the route that coding agents' hooks call. The URL is the server's, as people reach it.
func (a *API) Hooks(agents *external.Agents, url string) {
	hooks := hook.Handler{Agents: agents, URL: url}
	// Each client has its own form of event, which package hook reads.
	anyBody := func(op *huma.Operation) { op.SkipValidateBody = true }
	answer(a, route.AnswerHook, func(ctx context.Context, who org.Actor, in route.HookEvent) (wire.HookReply, error) {
		return hooks.Handle(ctx, who, hook.Request{
			Client:      in.Client,
			Event:       in.RawBody,
			Project:     in.Project,
			KeepPrompts: in.KeepPrompts,
			Wait:        time.Duration(in.Wait) * time.Second,
		})
	}, anyBody)
}
