package route

import "remit/internal/edge/wire"

// The routes of workspaces, and their variables and remembered decisions.
var (
	ListWorkspaces = Route[Listing, wire.List[wire.Workspace]]{
		ID:      "list-workspaces",
		Pattern: "GET /workspaces",
		Summary: "List workspaces",
	}
	OpenWorkspace = Route[WithBody[wire.OpenWorkspace], wire.Workspace]{
		ID:      "open-workspace",
		Pattern: "POST /workspaces",
		Summary: "Open a workspace",
	}
	MakeManagedWorkspace = Route[WithBody[wire.NewWorkspace], wire.Workspace]{
		ID:      "make-managed-workspace",
		Pattern: "POST /workspaces/managed",
		Summary: "Make a managed workspace",
	}
	GetWorkspace = Route[ByID, wire.Workspace]{
		ID:      "get-workspace",
		Pattern: "GET /workspaces/{id}",
		Summary: "Get a workspace",
	}
	ChangeWorkspace = Route[ByIDWithBody[wire.WorkspaceChange], wire.Workspace]{
		ID:      "change-workspace",
		Pattern: "PATCH /workspaces/{id}",
		Summary: "Change a workspace",
	}
	MoveWorkspace = Route[ByIDWithBody[wire.Move], wire.Workspace]{
		ID:      "point-workspace-at-its-folder-new-place",
		Pattern: "POST /workspaces/{id}/move",
		Summary: "Point a workspace at its folder's new place",
	}
	RemoveWorkspace = Route[ByID, None]{
		ID:      "remove-workspace-whose-folder-has-gone",
		Pattern: "DELETE /workspaces/{id}",
		Summary: "Remove a workspace whose folder has gone",
	}
	ListVariables = Route[ListingByID, wire.List[wire.Variable]]{
		ID:      "list-variables",
		Pattern: "GET /workspaces/{id}/variables",
		Summary: "List variables",
	}
	SetVariable = Route[ByNameWithBody[wire.Value], None]{
		ID:      "set-variable",
		Pattern: "PUT /workspaces/{id}/variables/{name}",
		Summary: "Set a variable",
	}
	RemoveVariable = Route[ByName, None]{
		ID:      "remove-variable",
		Pattern: "DELETE /workspaces/{id}/variables/{name}",
		Summary: "Remove a variable",
	}
	ListRules = Route[ListingByID, wire.List[wire.Rule]]{
		ID:      "list-rules",
		Pattern: "GET /workspaces/{id}/rules",
		Summary: "List rules",
	}
	RemoveAllRules = Route[ByID, None]{
		ID:      "remove-all-rules",
		Pattern: "DELETE /workspaces/{id}/rules",
		Summary: "Remove all rules",
	}
	RemoveRule = Route[ByName, None]{
		ID:      "remove-rule",
		Pattern: "DELETE /workspaces/{id}/rules/{name}",
		Summary: "Remove a rule",
	}
)
