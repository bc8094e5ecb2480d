package route

import "remit/internal/edge/wire"

// The routes of grants.
var (
	ListGrants = Route[GrantFilter, wire.List[wire.Grant]]{
		ID:      "list-grants",
		Pattern: "GET /grants",
		Summary: "List grants",
	}
	GetGrant = Route[ByID, wire.Grant]{
		ID:      "get-grant",
		Pattern: "GET /grants/{id}",
		Summary: "Get a grant",
	}
	IssueGrant = Route[WithBody[wire.NewGrant], wire.Grant]{
		ID:      "issue-grant",
		Pattern: "POST /grants",
		Summary: "Issue a grant",
	}
	RevokeGrant = Route[ByID, wire.Grant]{
		ID:      "revoke-grant",
		Pattern: "POST /grants/{id}/revoke",
		Summary: "Revoke a grant",
	}
	MakeBindCode = Route[ByIDWithBody[*wire.NewCode], wire.Code]{
		ID:      "make-bind-code",
		Pattern: "POST /grants/{id}/codes",
		Summary: "Make a bind code",
	}
	ReleaseGrant = Route[ByID, None]{
		ID:      "release-grant-agents",
		Pattern: "POST /grants/{id}/release",
		Summary: "Release a grant's agents",
	}
	ListTools = Route[Listing, wire.List[wire.Tool]]{
		ID:      "list-tools",
		Pattern: "GET /tools",
		Summary: "List tools",
	}
)

// GrantFilter is the input of ListGrants.
type GrantFilter struct {
	Paging
	Everyone bool `query:"everyone" doc:"For an admin: everyone's active grants, in place of your own"`
}
