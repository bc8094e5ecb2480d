package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/gate"
	"remit/internal/undo"
)

// Workspaces adds the routes of workspaces. Moving one goes through the keeper, which moves its versions along.
func (a *API) Workspaces(workspaces *workspace.Workspaces, keeper *undo.Keeper) {
	// get answers with a workspace as the caller has it.
	get := func(ctx context.Context, who org.Actor, in route.ByID) (wire.Workspace, error) {
		w, err := workspaces.GetMembership(ctx, who, in.ID)
		if err != nil {
			return wire.Workspace{}, err
		}
		return workspaceOf(w), nil
	}

	answer(a, route.ListWorkspaces, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Workspace], error) {
		all, err := workspaces.Memberships(ctx, who)
		if err != nil {
			return wire.List[wire.Workspace]{}, err
		}
		return listPart(all, in, workspaceOf)
	})

	answer(a, route.OpenWorkspace, func(ctx context.Context, who org.Actor, in route.WithBody[wire.OpenWorkspace]) (wire.Workspace, error) {
		w, err := workspaces.Open(ctx, who, in.Body.Folder, workspace.Shell{Path: in.Body.Path, Variables: in.Body.Shell})
		if err != nil {
			return wire.Workspace{}, err
		}
		return get(ctx, who, route.ID(w.ID))
	})

	answer(a, route.MakeManagedWorkspace,
		func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewWorkspace]) (wire.Workspace, error) {
			w, err := workspaces.Manage(ctx, who, in.Body.Name)
			if err != nil {
				return wire.Workspace{}, err
			}
			return get(ctx, who, route.ID(w.ID))
		})

	answer(a, route.GetWorkspace, get)
	answer(a, route.ChangeWorkspace,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.WorkspaceChange]) (wire.Workspace, error) {
			if _, err := workspaces.Configure(ctx, who, in.ID, workspace.Change(in.Body)); err != nil {
				return wire.Workspace{}, err
			}
			return get(ctx, who, route.ID(in.ID))
		})

	answer(a, route.MoveWorkspace, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Move]) (wire.Workspace, error) {
		if err := keeper.Move(ctx, who, workspaces, in.ID, workspace.Move(in.Body)); err != nil {
			return wire.Workspace{}, err
		}
		return get(ctx, who, route.ID(in.ID))
	})

	act(a, route.RemoveWorkspace, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return workspaces.Remove(ctx, who, in.ID)
	})

	a.variables(workspaces)
	a.rules(workspaces)
}

func (a *API) variables(workspaces *workspace.Workspaces) {
	answer(a, route.ListVariables, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Variable], error) {
		all, err := workspaces.Variables(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Variable]{}, err
		}
		return listPart(all, in.Listing, variableOf)
	})

	act(a, route.SetVariable, func(ctx context.Context, who org.Actor, in route.ByNameWithBody[wire.Value]) error {
		return workspaces.SetVariable(ctx, who, workspace.Variable{
			WorkspaceID: in.ID,
			Name:        in.Name,
			Value:       in.Body.Value,
			Secret:      in.Body.Secret,
		})
	})

	act(a, route.RemoveVariable, func(ctx context.Context, who org.Actor, in route.ByName) error {
		return workspaces.RemoveVariable(ctx, who, in.ID, in.Name)
	})
}

func (a *API) rules(workspaces *workspace.Workspaces) {
	answer(a, route.ListRules, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Rule], error) {
		all, err := workspaces.Rules(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Rule]{}, err
		}
		return listPart(all, in.Listing, ruleOf)
	})

	act(a, route.RemoveAllRules, func(ctx context.Context, who org.Actor, in route.ByID) error {
		_, err := workspaces.ForgetAll(ctx, who, in.ID)
		return err
	})

	act(a, route.RemoveRule, func(ctx context.Context, who org.Actor, in route.ByName) error {
		return workspaces.Forget(ctx, who, in.ID, in.Name)
	})
}

func workspaceOf(w workspace.Membership) wire.Workspace {
	s := w.Settings
	warn, most := s.CallLimits(true)
	return wire.Workspace{
		ID:            w.ID,
		Name:          s.Name,
		Folders:       s.Folders,
		Gone:          w.GoneFolders(),
		Owner:         w.OwnerID,
		OwnerName:     w.OwnerName,
		Access:        string(w.Access),
		Level:         string(w.Level),
		WarnCalls:     warn,
		MaxCalls:      most,
		NoNetwork:     s.NoNetwork,
		DeleteScratch: s.DeleteScratch,
		RequireGrants: s.RequireGrants,
	}
}

func variableOf(v workspace.Variable) wire.Variable {
	return wire.Variable{Name: v.Name, Value: wire.Value{Value: v.Value, Secret: v.Secret}}
}

func ruleOf(r workspace.Remembered) wire.Rule {
	rule, scope := r.Rule(), gate.InWorkspace
	if r.ConversationID != "" {
		scope = gate.InConversation
	}
	return wire.Rule{
		ID:           r.ID,
		Effect:       rule.Effect.String(),
		Words:        r.Sentence(),
		Scope:        string(scope),
		Conversation: r.ConversationID,
		Class:        string(rule.Class),
		Target:       rule.Target,
		CreatedAt:    r.CreatedAt.Time,
	}
}
