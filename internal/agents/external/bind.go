package external

import (
	"context"
	"fmt"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A Bound agent has this grant, for one of its environments or, if that is empty, for all.
type Bound struct {
	grant.Grant
	Binding       grant.Binding
	WorkspaceName string
}

// Bind uses up a code, and attaches its grant to the credential. It adds no rights and renews nothing.
// The cards that the agent has waiting are withdrawn.
func (a *Agents) Bind(ctx context.Context, who org.Actor, p Place, code string) (Bound, error) {
	who = asAgent(who)
	here, err := a.workspaceNamed(ctx, who, p.Workspace)
	if err != nil {
		return Bound{}, err
	}
	var bound Bound
	err = a.db.Write(ctx, func(tx *store.Tx) (err error) {
		bound, err = a.bind(ctx, tx, who, here, code)
		return err
	})
	if err != nil {
		return Bound{}, err
	}
	return bound, nil
}

// bind is Bind for an agent that works in the workspace with the id here or, if that is empty, in none.
func (a *Agents) bind(ctx context.Context, tx *store.Tx, who org.Actor, here, code string) (Bound, error) {
	granted, binding, err := grant.Bind(ctx, tx, who, code)
	if err != nil {
		return Bound{}, err
	}
	w, err := workspace.ForWork(ctx, tx, who, granted.WorkspaceID)
	if err != nil {
		return Bound{}, err
	}
	if err := org.MustHave(ctx, tx, org.ExternalAgents); err != nil {
		return Bound{}, err
	}
	if elsewhere := here != "" && here != w.ID; elsewhere && who.Via == org.LocalAgent {
		const problem = "this code is for the workspace %s, and the agent works in another"
		return Bound{}, fault.Conflict("other_workspace", problem, w.Settings.Name).
			WithHint("Start it in %s. The code is still good.", w.Root)
	}

	if err := a.endReplacedTurns(ctx, tx, who, granted); err != nil {
		return Bound{}, err
	}
	return Bound{Grant: granted, Binding: binding, WorkspaceName: w.Settings.Name}, nil
}

// endReplacedTurns ends the credential's turns, over MCP and through hooks, that a new binding replaces.
func (a *Agents) endReplacedTurns(ctx context.Context, tx *store.Tx, who org.Actor, granted grant.Grant) error {
	turns, err := run.OpenExternal(ctx, tx)
	if err != nil {
		return fmt.Errorf("reading the open turns: %w", err)
	}
	for _, r := range turns {
		// The agents on this machine share one credential, which is bound for each workspace apart.
		bindingApplies := who.Via != org.LocalAgent || r.WorkspaceID == granted.WorkspaceID
		if r.GrantID == granted.ID || !bindingApplies || !chat.Owns(ctx, tx, who, r) {
			continue
		}
		if err := a.completeTurn(ctx, tx, r.ID); err != nil {
			return err
		}
	}
	return nil
}
