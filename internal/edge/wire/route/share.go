package route

import "remit/internal/edge/wire"

// The routes of sharing and handing over workspaces.
var (
	ListShares = Route[ListingByID, wire.List[wire.Share]]{
		ID:      "list-shares",
		Pattern: "GET /workspaces/{id}/shares",
		Summary: "List shares",
	}
	ShareWorkspace = Route[ShareToSet, None]{
		ID:      "share-workspace",
		Pattern: "PUT /workspaces/{id}/shares/{person}",
		Summary: "Share a workspace",
	}
	UnshareWorkspace = Route[ByShare, None]{
		ID:      "remove-share",
		Pattern: "DELETE /workspaces/{id}/shares/{person}",
		Summary: "Remove a share",
	}
	HandOverWorkspace = Route[ByIDWithBody[wire.HandOver], None]{
		ID:      "hand-workspace-over",
		Pattern: "PUT /workspaces/{id}/owner",
		Summary: "Hand a workspace over",
	}
	ListOrphanedWorkspaces = Route[Listing, wire.List[wire.Workspace]]{
		ID:      "list-orphaned-workspaces",
		Pattern: "GET /workspaces/orphans",
		Summary: "List orphaned workspaces",
	}
	TakeOverWorkspace = Route[ByID, None]{
		ID:      "take-workspace-over",
		Pattern: "POST /workspaces/{id}/take-over",
		Summary: "Take a workspace over",
	}
)

// ShareToSet is the input of ShareWorkspace.
type ShareToSet struct {
	ID     string `path:"id"`
	Person string `path:"person" doc:"An id, an e-mail address or a name"`
	Body   wire.NewShare
}
