package view

import (
	"context"
	"fmt"

	"remit/internal/account/grant"
	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Grant is a grant with how far it is used.
type Grant struct {
	grant.Grant
	Account  ledger.Account
	Currency string
	Whose    string       // its author's name, if that is not who looks
	Title    string       // of its conversation
	Level    policy.Level // in force there; empty if the person can no longer see it
	// WorkspaceNames name those of its workspaces that the person can still see.
	WorkspaceNames []string
	Agents         int64 // the external agents' credentials that are bound to it
}

// Grant returns one of the person's grants, or to an admin anyone's.
func (v *Views) Grant(ctx context.Context, who org.Actor, id string) (Grant, error) {
	if err := who.MustBeHuman("see grants"); err != nil {
		return Grant{}, err
	}
	return read(ctx, v, who, func(r reader) (Grant, error) {
		g, err := grant.Overseen(ctx, r.q, who, id)
		if err != nil {
			return Grant{}, err
		}
		return r.grant(ctx, g)
	})
}

// Grants returns the person's grants or everyone's active ones, the latest first.
func (v *Views) Grants(ctx context.Context, who org.Actor, everyone bool, page store.Page) (store.List[Grant], error) {
	if err := who.MustBeHuman("see grants"); err != nil {
		return store.List[Grant]{}, err
	}
	return read(ctx, v, who, func(r reader) (store.List[Grant], error) {
		grants, err := grant.List(ctx, r.q, who, everyone, page)
		if err != nil {
			return store.List[Grant]{}, err
		}
		shown := make([]Grant, len(grants.Items))
		for i, g := range grants.Items {
			shown[i], err = r.grant(ctx, g)
			if err != nil {
				return store.List[Grant]{}, fmt.Errorf("reading the grant %s: %w", g.ID, err)
			}
		}
		return store.List[Grant]{Items: shown, Next: grants.Next}, nil
	})
}

// Currency returns the code of the currency that all amounts are in.
func (v *Views) Currency(ctx context.Context) (string, error) { return ledger.Currency(ctx, v.db.Read) }

func (r reader) grant(ctx context.Context, g grant.Grant) (Grant, error) {
	account, err := ledger.AccountOf(ctx, r.q, g)
	if err != nil {
		return Grant{}, fmt.Errorf("reading what the grant has spent: %w", err)
	}
	shown := Grant{Grant: g, Account: account}
	shown.Currency, err = ledger.Currency(ctx, r.q)
	if err != nil {
		return Grant{}, fmt.Errorf("reading the currency: %w", err)
	}
	shown.Agents, err = g.Bound(ctx, r.q)
	if err != nil {
		return Grant{}, fmt.Errorf("counting the grant's agents: %w", err)
	}
	shown.WorkspaceNames, err = r.workspaceNames(ctx, g.Terms.Workspaces)
	if err != nil {
		return Grant{}, err
	}

	if g.AuthorID != r.who.ID { // its conversation is private
		shown.Whose, err = org.Name(ctx, r.q, g.AuthorID)
		if err != nil {
			return Grant{}, fmt.Errorf("reading the grant's author: %w", err)
		}
		return shown, nil
	}
	shield, err := gate.ReadShield(ctx, r.q, r.who, g.WorkspaceID, g.ConversationID)
	if err != nil && !fault.Is(err, "not_found") { // the author may have lost their share since
		return Grant{}, err
	}
	shown.Title, shown.Level = shield.Conversation.Title, shield.InForce
	return shown, nil
}

// workspaceNames names those of the workspaces that the actor may see.
func (r reader) workspaceNames(ctx context.Context, ids []string) ([]string, error) {
	var names []string
	for _, id := range ids {
		w, err := workspace.Get(ctx, r.q, r.who, id)
		if fault.Is(err, "not_found") {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the workspace %s: %w", id, err)
		}
		names = append(names, w.Settings.Name)
	}
	return names, nil
}
