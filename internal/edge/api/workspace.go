package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/wire"
	"remit/internal/gate"
	"remit/internal/undo"
)

// Part is the input of a route whose path names a part of something.
type Part struct {
	ByID
	Name string `path:"name"`
}

func workspaces(a huma.API, ws *workspace.Workspaces, versions *undo.Keeper) {
	shares(a, ws)
	// seated answers with the workspace that an operation gives, as the caller has it.
	seated := func(ctx context.Context, who org.Actor, id string, err error) (wire.Workspace, error) {
		if err != nil {
			return wire.Workspace{}, err
		}
		s, err := ws.Seat(ctx, who, id)
		return workspaceOf(s), err
	}
	answer(a, "GET /workspaces", "List workspaces", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Workspace], error) {
		all, err := ws.Seats(ctx, who)
		return list(all, "", workspaceOf), err
	})
	answer(a, "POST /workspaces", "Open a workspace", func(ctx context.Context, who org.Actor, in *body[wire.OpenWorkspace]) (wire.Workspace, error) {
		w, err := ws.Open(ctx, who, in.Body.Folder, workspace.Shell{Path: in.Body.Path, Variables: in.Body.Shell})
		return seated(ctx, who, w.ID, err)
	})
	answer(a, "POST /workspaces/managed", "Make a managed workspace", func(ctx context.Context, who org.Actor, in *body[wire.NewWorkspace]) (wire.Workspace, error) {
		w, err := ws.Manage(ctx, who, in.Body.Name)
		return seated(ctx, who, w.ID, err)
	})
	answer(a, "GET /workspaces/{id}", "Get a workspace", func(ctx context.Context, who org.Actor, in *ByID) (wire.Workspace, error) {
		return seated(ctx, who, in.ID, nil)
	})
	answer(a, "PATCH /workspaces/{id}", "Change a workspace", func(ctx context.Context, who org.Actor, in *byIDWith[wire.WorkspaceChange]) (wire.Workspace, error) {
		_, err := ws.Configure(ctx, who, in.ID, workspace.Change(in.Body))
		return seated(ctx, who, in.ID, err)
	})
	answer(a, "POST /workspaces/{id}/move", "Point a workspace at its folder's new place",
		func(ctx context.Context, who org.Actor, in *byIDWith[wire.Move]) (wire.Workspace, error) {
			return seated(ctx, who, in.ID, versions.Move(ctx, who, ws, in.ID, workspace.Move(in.Body)))
		})
	act(a, "DELETE /workspaces/{id}", "Remove a workspace whose folder has gone", func(ctx context.Context, who org.Actor, in *ByID) error {
		return ws.Remove(ctx, who, in.ID)
	})

	answer(a, "GET /workspaces/{id}/variables", "List variables", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Variable], error) {
		all, err := ws.Variables(ctx, who, in.ID)
		return list(all, "", func(v workspace.Variable) wire.Variable {
			return wire.Variable{Name: v.Name, Value: wire.Value{Value: v.Value, Secret: v.Secret}}
		}), err
	})
	type setVariable struct {
		Part
		Body wire.Value
	}
	act(a, "PUT /workspaces/{id}/variables/{name}", "Set a variable", func(ctx context.Context, who org.Actor, in *setVariable) error {
		return ws.SetVariable(ctx, who, workspace.Variable{WorkspaceID: in.ID, Name: in.Name, Value: in.Body.Value, Secret: in.Body.Secret})
	})
	act(a, "DELETE /workspaces/{id}/variables/{name}", "Remove a variable", func(ctx context.Context, who org.Actor, in *Part) error {
		return ws.RemoveVariable(ctx, who, in.ID, in.Name)
	})

	answer(a, "GET /workspaces/{id}/rules", "List rules", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Rule], error) {
		all, err := ws.Rules(ctx, who, in.ID)
		return list(all, "", ruleOf), err
	})
	act(a, "DELETE /workspaces/{id}/rules", "Remove all rules", func(ctx context.Context, who org.Actor, in *ByID) error {
		_, err := ws.ForgetAll(ctx, who, in.ID)
		return err
	})
	act(a, "DELETE /workspaces/{id}/rules/{name}", "Remove a rule", func(ctx context.Context, who org.Actor, in *Part) error {
		return ws.Forget(ctx, who, in.ID, in.Name)
	})
}

func workspaceOf(w workspace.Seat) wire.Workspace {
	s := w.Settings
	warn, most := s.CallLimits(true)
	return wire.Workspace{
		ID: w.ID, Name: s.Name, Folders: s.Folders, Gone: w.GoneFolders(),
		Owner: w.OwnerID, OwnerName: w.OwnerName, Access: string(w.Access), Level: string(w.Level),
		WarnCalls: warn, MaxCalls: most, NoNetwork: s.NoNetwork, DeleteScratch: s.DeleteScratch, RequireGrants: s.RequireGrants,
	}
}

func ruleOf(r workspace.Remembered) wire.Rule {
	rule, scope := r.Rule(), gate.InWorkspace
	if r.ConversationID != "" {
		scope = gate.InConversation
	}
	return wire.Rule{
		ID: r.ID, Effect: rule.Effect.String(), Words: r.Sentence(), Scope: string(scope), Conversation: r.ConversationID,
		Class: string(rule.Class), Target: rule.Target, CreatedAt: r.CreatedAt.Time,
	}
}
