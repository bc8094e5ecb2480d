package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Shares adds the routes that share a workspace, or give it another owner.
func (a *API) Shares(workspaces *workspace.Workspaces) {
	answer(a, route.ListShares, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Share], error) {
		all, err := workspaces.Members(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Share]{}, err
		}
		return listPart(all, in.Listing, shareOf)
	})

	act(a, route.ShareWorkspace, func(ctx context.Context, who org.Actor, in route.ShareToSet) error {
		return workspaces.Share(ctx, who, in.ID, in.Person, workspace.Access(in.Body.Access))
	})

	act(a, route.UnshareWorkspace, func(ctx context.Context, who org.Actor, in route.ByShare) error {
		return workspaces.Unshare(ctx, who, in.ID, in.Person)
	})

	act(a, route.HandOverWorkspace, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.HandOver]) error {
		return workspaces.HandOver(ctx, who, in.ID, in.Body.Person, in.Body.Confirm)
	})

	answer(a, route.ListOrphanedWorkspaces, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Workspace], error) {
		all, err := workspaces.Orphans(ctx, who)
		if err != nil {
			return wire.List[wire.Workspace]{}, err
		}
		return listPart(all, in, workspaceOf)
	})

	act(a, route.TakeOverWorkspace, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return workspaces.TakeOver(ctx, who, in.ID)
	})
}

func shareOf(m workspace.Member) wire.Share {
	return wire.Share{Person: m.PersonID, Name: m.Name, Access: string(m.Access)}
}
