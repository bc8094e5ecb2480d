package route

import "remit/internal/edge/wire"

// The routes of saved agents.
var (
	ListAgents = Route[Listing, wire.List[wire.Agent]]{
		ID:      "list-saved-agents",
		Pattern: "GET /agents",
		Summary: "List saved agents",
	}
	AddAgent = Route[WithBody[wire.AgentSetup], wire.Agent]{
		ID:      "save-agent",
		Pattern: "POST /agents",
		Summary: "Save an agent",
	}
	GetAgent = Route[ByID, wire.Agent]{
		ID:      "get-saved-agent",
		Pattern: "GET /agents/{id}",
		Summary: "Get a saved agent",
	}
	ReplaceAgent = Route[ByIDWithBody[wire.AgentSetup], wire.Agent]{
		ID:      "replace-saved-agent",
		Pattern: "PUT /agents/{id}",
		Summary: "Replace a saved agent",
	}
	DeleteAgent = Route[ByID, None]{
		ID:      "delete-saved-agent",
		Pattern: "DELETE /agents/{id}",
		Summary: "Delete a saved agent",
	}
	ShareAgent = Route[ByShare, None]{
		ID:      "share-agent",
		Pattern: "PUT /agents/{id}/shares/{person}",
		Summary: "Share an agent",
	}
	UnshareAgent = Route[ByShare, None]{
		ID:      "stop-sharing-agent",
		Pattern: "DELETE /agents/{id}/shares/{person}",
		Summary: "Stop sharing an agent",
	}
	HandOverAgent = Route[ByIDWithBody[wire.HandingOver], None]{
		ID:      "hand-agent-over",
		Pattern: "PUT /agents/{id}/owner",
		Summary: "Hand an agent over",
	}
	ListAgentRuns = Route[PagingByID, wire.List[wire.Firing]]{
		ID:      "list-agent-runs",
		Pattern: "GET /agents/{id}/runs",
		Summary: "List an agent's runs",
	}
	ListAgentForecasts = Route[ListingByID, wire.List[wire.Forecast]]{
		ID:      "foresee-agent-deliveries",
		Pattern: "GET /agents/{id}/forecasts",
		Summary: "Foresee an agent's deliveries",
	}
)
