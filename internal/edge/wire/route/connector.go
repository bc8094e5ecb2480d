package route

import "remit/internal/edge/wire"

// The routes of connectors and their tools.
var (
	ListConnectors = Route[Listing, wire.List[wire.Connector]]{
		ID:      "list-connectors",
		Pattern: "GET /connectors",
		Summary: "List connectors",
	}
	ListConnectorPresets = Route[Listing, wire.List[wire.ConnectorPreset]]{
		ID:      "list-connector-presets",
		Pattern: "GET /connector-presets",
		Summary: "List connector presets",
	}
	AddConnector = Route[WithBody[wire.NewConnector], wire.Connector]{
		ID:      "add-connector",
		Pattern: "POST /connectors",
		Summary: "Add a connector",
	}
	GetConnector = Route[ByID, wire.Connector]{
		ID:      "get-connector",
		Pattern: "GET /connectors/{id}",
		Summary: "Get a connector",
	}
	ChangeConnector = Route[ByIDWithBody[wire.ConnectorChange], wire.Connector]{
		ID:      "change-connector",
		Pattern: "PATCH /connectors/{id}",
		Summary: "Change a connector",
	}
	RemoveConnector = Route[ByID, None]{
		ID:      "remove-connector",
		Pattern: "DELETE /connectors/{id}",
		Summary: "Remove a connector",
	}
	CheckConnector = Route[ByID, wire.Connector]{
		ID:      "check-connector",
		Pattern: "POST /connectors/{id}/check",
		Summary: "Check a connector",
	}
	RestartConnector = Route[ByID, wire.Connector]{
		ID:      "restart-connector",
		Pattern: "POST /connectors/{id}/restart",
		Summary: "Restart a connector",
	}
	SignInToConnector = Route[ByID, wire.ConnectorSignIn]{
		ID:      "sign-in-to-connector",
		Pattern: "POST /connectors/{id}/sign-in",
		Summary: "Sign in to a connector",
	}
	ListConnectorTools = Route[ListingByID, wire.List[wire.ConnectorTool]]{
		ID:      "list-connector-tools",
		Pattern: "GET /connectors/{id}/tools",
		Summary: "List a connector's tools",
	}
	AcceptChangedTools = Route[ByIDWithBody[wire.Definitions], None]{
		ID:      "accept-changed-tools",
		Pattern: "POST /connectors/{id}/accept",
		Summary: "Accept changed tools",
	}
	SetToolRule = Route[ToolRuleToSet, None]{
		ID:      "set-tool-rule",
		Pattern: "POST /connectors/{id}/tools/{tool}/rules",
		Summary: "Set a tool's rule",
	}
	RemoveToolRule = Route[ToolRuleToRemove, None]{
		ID:      "remove-tool-rule",
		Pattern: "DELETE /connectors/{id}/tools/{tool}/rules",
		Summary: "Remove a tool's rule",
	}
)

// ToolRuleToSet is the input of SetToolRule.
type ToolRuleToSet struct {
	ID   string `path:"id"`
	Tool string `path:"tool"`
	Body wire.ToolRule
}

// ToolRuleToRemove is the input of RemoveToolRule.
type ToolRuleToRemove struct {
	ID   string `path:"id"`
	Tool string `path:"tool"`
	When string `query:"when" doc:"The rule's condition; left out for the rule that has none"`
}
