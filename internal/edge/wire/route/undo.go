package route

import "remit/internal/edge/wire"

// The routes of undo and snapshots.
var (
	ListTurns = Route[TurnFilter, wire.List[wire.PastTurn]]{
		ID:      "list-turns",
		Pattern: "GET /workspaces/{id}/turns",
		Summary: "List turns",
	}
	GetTurnResults = Route[ByID, wire.Results]{
		ID:      "get-turn-results",
		Pattern: "GET /turns/{id}/results",
		Summary: "Get a turn's results",
	}
	PreviewUndo = Route[WithBody[wire.UndoRequest], wire.UndoPreview]{
		ID:      "preview-undo",
		Pattern: "POST /undos/preview",
		Summary: "Preview an undo",
	}
	Undo = Route[WithBody[wire.UndoRequest], wire.Undo]{
		ID:      "undo",
		Pattern: "POST /undos",
		Summary: "Undo",
	}
	ListUndos = Route[PagingByID, wire.List[wire.Undo]]{
		ID:      "list-undos",
		Pattern: "GET /conversations/{id}/undos",
		Summary: "List undos",
	}
	BrowseSnapshot = Route[SavedPath, wire.SavedFile]{
		ID:      "browse-snapshot",
		Pattern: "GET /snapshots/{id}/files",
		Summary: "Browse a snapshot",
	}
	ListFileVersions = Route[FileQuery, wire.List[wire.FileVersion]]{
		ID:      "list-file-versions",
		Pattern: "GET /workspaces/{id}/versions",
		Summary: "List a file's versions",
	}
	RestoreFiles = Route[ByIDWithBody[wire.RestoreFiles], wire.Restored]{
		ID:      "restore-files-from-snapshot",
		Pattern: "POST /snapshots/{id}/restore",
		Summary: "Restore files from a snapshot",
	}
	GetSavedContent = Route[ByContent, File]{
		ID:      "get-saved-content",
		Pattern: "GET /workspaces/{id}/contents/{content}",
		Summary: "Get a saved content",
	}
	RedoInWorkspace = Route[ByID, wire.Undo]{
		ID:      "redo-in-workspace",
		Pattern: "POST /workspaces/{id}/redo",
		Summary: "Redo in a workspace",
	}
	RedoInConversation = Route[ByID, wire.Undo]{
		ID:      "redo-in-conversation",
		Pattern: "POST /conversations/{id}/redo",
		Summary: "Redo in a conversation",
	}
	TakeWorkspaceSnapshot = Route[ByID, wire.Snapshot]{
		ID:      "take-snapshot-in-workspace",
		Pattern: "POST /workspaces/{id}/snapshots",
		Summary: "Take a snapshot in a workspace",
	}
	TakeConversationSnapshot = Route[ByID, wire.Snapshot]{
		ID:      "take-snapshot-in-conversation",
		Pattern: "POST /conversations/{id}/snapshots",
		Summary: "Take a snapshot in a conversation",
	}
	ListWorkspaceSnapshots = Route[PagingByID, wire.List[wire.Snapshot]]{
		ID:      "list-workspace-snapshots",
		Pattern: "GET /workspaces/{id}/snapshots",
		Summary: "List a workspace's snapshots",
	}
	ListConversationSnapshots = Route[PagingByID, wire.List[wire.Snapshot]]{
		ID:      "list-conversation-snapshots",
		Pattern: "GET /conversations/{id}/snapshots",
		Summary: "List a conversation's snapshots",
	}
)

// TurnFilter is the input of ListTurns. Its ID is the workspace's.
type TurnFilter struct {
	ID string `path:"id"`
	Paging
	Everyone bool `query:"everyone" doc:"For an admin: also other people's"`
}

// SavedPath is the input of BrowseSnapshot.
type SavedPath struct {
	ID   string `path:"id"`
	Path string `query:"path" doc:"Absolute, or from the snapshot's first folder"`
}

// FileQuery is the input of ListFileVersions. Its ID is the workspace's.
type FileQuery struct {
	ID string `path:"id"`
	Paging
	Path string `query:"path" doc:"Absolute, or from the workspace's first folder"`
	Diff bool   `query:"diff" doc:"Compare each version of a small text with the one before. A page then holds at most 20."`
}

// ByContent is the input of GetSavedContent. Its ID is the workspace's.
type ByContent struct {
	ID      string `path:"id"`
	Content string `path:"content"`
	Name    string `query:"name" doc:"What a browser saves it as"`
}
