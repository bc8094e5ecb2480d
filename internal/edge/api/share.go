package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/wire"
)

// ByShare is the input of a route whose path names a workspace and a person.
type ByShare struct {
	ByID
	Person string `path:"person" doc:"An id, an e-mail address or a name"`
}

func shares(a huma.API, ws *workspace.Workspaces) {
	answer(a, "GET /workspaces/{id}/shares", "List shares", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Share], error) {
		all, err := ws.Members(ctx, who, in.ID)
		return list(all, "", func(m workspace.Member) wire.Share {
			return wire.Share{Person: m.PersonID, Name: m.Name, Access: string(m.Access)}
		}), err
	})
	type share struct {
		ByShare
		Body wire.NewShare
	}
	act(a, "PUT /workspaces/{id}/shares/{person}", "Share a workspace", func(ctx context.Context, who org.Actor, in *share) error {
		return ws.Share(ctx, who, in.ID, in.Person, workspace.Access(in.Body.Access))
	})
	act(a, "DELETE /workspaces/{id}/shares/{person}", "Remove a share", func(ctx context.Context, who org.Actor, in *ByShare) error {
		return ws.Unshare(ctx, who, in.ID, in.Person)
	})
	act(a, "PUT /workspaces/{id}/owner", "Hand a workspace over", func(ctx context.Context, who org.Actor, in *byIDWith[wire.HandOver]) error {
		return ws.HandOver(ctx, who, in.ID, in.Body.Person, in.Body.Confirm)
	})
	answer(a, "GET /workspaces/orphans", "List orphaned workspaces", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Workspace], error) {
		all, err := ws.Orphans(ctx, who)
		return list(all, "", workspaceOf), err
	})
	act(a, "POST /workspaces/{id}/take-over", "Take a workspace over", func(ctx context.Context, who org.Actor, in *ByID) error {
		return ws.TakeOver(ctx, who, in.ID)
	})
}
