package route

import "remit/internal/edge/wire"

// The routes of external agents' calls.
var (
	PrepareAction = Route[PlaceWithBody[wire.NewAction], wire.Action]{
		ID:      "judge-action",
		Pattern: "POST /actions/prepare",
		Summary: "Judge an action",
	}
	RunAction = Route[ActionToRun, wire.Action]{
		ID:      "run-action",
		Pattern: "POST /actions",
		Summary: "Run an action",
	}
	GetAction = Route[ActionQuery, wire.Action]{
		ID:      "get-action",
		Pattern: "GET /actions/{id}",
		Summary: "Get an action",
	}
	BindGrant = Route[PlaceWithBody[wire.BindCode], wire.Binding]{
		ID:      "bind-grant",
		Pattern: "POST /bindings",
		Summary: "Bind a grant",
	}
)

// Place says where an external agent works, and what it is called.
type Place struct {
	Workspace string `query:"workspace" doc:"An id, a name or a folder. If left out, the bound grant's, or else the person's latest."`
	Client    string `query:"client" doc:"What the agent calls itself, for its cards"`
}

// PlaceWithBody is the input of a route for external agents.
type PlaceWithBody[T any] struct {
	Place
	Body T
}

// ActionToRun is the input of RunAction.
type ActionToRun struct {
	Place
	Wait string `query:"wait" doc:"How long to wait for a card, up to 1h; 25s if left out"`
	Body wire.NewAction
}

// ActionQuery is the input of GetAction.
type ActionQuery struct {
	ID   string `path:"id"`
	Wait string `query:"wait" doc:"How long to wait for a card, up to 1h; 25s if left out"`
}
