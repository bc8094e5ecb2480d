package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/agents/external"
	"remit/internal/edge"
	"remit/internal/edge/wire"
)

// Placed is the input of a route for external agents.
type Placed struct {
	Workspace string `query:"workspace" doc:"An id, a name or a folder. If left out, the bound grant's, or else the person's latest."`
	Client    string `query:"client" doc:"What the agent calls itself, for its cards"`
}

// Waiting is the input of a route that waits for a card.
type Waiting struct {
	Wait string `query:"wait" doc:"How long to wait for a card, up to 1h; 25s if left out"`
}

type placedWith[T any] struct {
	Placed
	Body T
}

func actions(a huma.API, agents *external.Agents, sys edge.System) {
	answer(a, "POST /actions/prepare", "Judge an action", func(ctx context.Context, who org.Actor, in *placedWith[wire.NewAction]) (wire.Action, error) {
		status, err := agents.Prepare(ctx, who, external.Place(in.Placed), external.Call{Tool: in.Body.Tool, Args: in.Body.Arguments})
		return sys.Action(status), err
	})
	type run struct {
		Placed
		Waiting
		Body wire.NewAction
	}
	answer(a, "POST /actions", "Run an action", func(ctx context.Context, who org.Actor, in *run) (wire.Action, error) {
		wait, err := edge.ParseWait(in.Wait)
		if err != nil {
			return wire.Action{}, err
		}
		status, err := agents.Call(ctx, who, external.Place(in.Placed), external.Call{Tool: in.Body.Tool, Args: in.Body.Arguments}, wait)
		return sys.Action(status), err
	})
	type get struct {
		ByID
		Waiting
	}
	answer(a, "GET /actions/{id}", "Get an action", func(ctx context.Context, who org.Actor, in *get) (wire.Action, error) {
		wait, err := edge.ParseWait(in.Wait)
		if err != nil {
			return wire.Action{}, err
		}
		status, err := agents.Status(ctx, who, in.ID, wait)
		return sys.Action(status), err
	})
	answer(a, "POST /bindings", "Bind a grant", func(ctx context.Context, who org.Actor, in *placedWith[wire.BindCode]) (wire.Binding, error) {
		bound, err := agents.Bind(ctx, who, external.Place(in.Placed), in.Body.Code)
		return edge.Binding(bound), err
	})
}
