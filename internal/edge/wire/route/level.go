package route

import "remit/internal/edge/wire"

// The routes of levels.
var (
	GetWorkspaceLevel = Route[ByID, wire.Shield]{
		ID:      "get-workspace-level",
		Pattern: "GET /workspaces/{id}/level",
		Summary: "Get a workspace's level",
	}
	SetWorkspaceLevel = Route[ByIDWithBody[wire.LevelChange], wire.Shield]{
		ID:      "set-workspace-level",
		Pattern: "PUT /workspaces/{id}/level",
		Summary: "Set a workspace's level",
	}
	GetConversationLevel = Route[ByID, wire.Shield]{
		ID:      "get-conversation-level",
		Pattern: "GET /conversations/{id}/level",
		Summary: "Get a conversation's level",
	}
	SetConversationLevel = Route[ByIDWithBody[wire.LevelChange], wire.Shield]{
		ID:      "set-conversation-level",
		Pattern: "PUT /conversations/{id}/level",
		Summary: "Set a conversation's level",
	}
)
