package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/agents/external"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Actions adds the routes through which external agents use tools without MCP.
func (a *API) Actions(agents *external.Agents, sys edge.System) {
	answer(a, route.PrepareAction, func(ctx context.Context, who org.Actor, in route.PlaceWithBody[wire.NewAction]) (wire.Action, error) {
		call := external.Call{Tool: in.Body.Tool, Args: in.Body.Arguments}
		status, err := agents.Prepare(ctx, who, external.Place(in.Place), call)
		if err != nil {
			return wire.Action{}, err
		}
		return sys.Action(status), nil
	})

	answer(a, route.RunAction, func(ctx context.Context, who org.Actor, in route.ActionToRun) (wire.Action, error) {
		wait, err := edge.ParseWait(in.Wait)
		if err != nil {
			return wire.Action{}, err
		}
		call := external.Call{Tool: in.Body.Tool, Args: in.Body.Arguments}
		status, err := agents.Call(ctx, who, external.Place(in.Place), call, wait)
		if err != nil {
			return wire.Action{}, err
		}
		return sys.Action(status), nil
	})

	answer(a, route.GetAction, func(ctx context.Context, who org.Actor, in route.ActionQuery) (wire.Action, error) {
		wait, err := edge.ParseWait(in.Wait)
		if err != nil {
			return wire.Action{}, err
		}
		status, err := agents.Status(ctx, who, in.ID, wait)
		if err != nil {
			return wire.Action{}, err
		}
		return sys.Action(status), nil
	})

	answer(a, route.BindGrant, func(ctx context.Context, who org.Actor, in route.PlaceWithBody[wire.BindCode]) (wire.Binding, error) {
		bound, err := agents.Bind(ctx, who, external.Place(in.Place), in.Body.Code)
		if err != nil {
			return wire.Binding{}, err
		}
		return edge.Binding(bound), nil
	})
}
