package view

import (
	"context"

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
func (v *Views) Grant(ctx context.Context, who org.Actor, id string) (shown Grant, err error) {
	if err := who.MustBeHuman("see grants"); err != nil {
		return shown, err
	}
	err = v.read(ctx, who, func(r reader) error {
		g, err := grant.Overseen(ctx, r.q, who, id)
		if err == nil {
			shown, err = r.grant(ctx, g)
		}
		return err
	})
	return shown, err
}

// Grants returns the person's grants or everyone's active ones, the latest first.
func (v *Views) Grants(ctx context.Context, who org.Actor, everyone bool, page store.Page) (shown store.List[Grant], err error) {
	if err := who.MustBeHuman("see grants"); err != nil {
		return shown, err
	}
	err = v.read(ctx, who, func(r reader) error {
		grants, err := grant.List(ctx, r.q, who, everyone, page)
		shown = store.List[Grant]{Items: make([]Grant, len(grants.Items)), Next: grants.Next}
		for i := 0; i < len(grants.Items) && err == nil; i++ {
			shown.Items[i], err = r.grant(ctx, grants.Items[i])
		}
		return err
	})
	return shown, err
}

// Currency returns the code of the currency that all amounts are in.
func (v *Views) Currency(ctx context.Context) (string, error) { return ledger.Currency(ctx, v.DB.Read) }

func (r reader) grant(ctx context.Context, g grant.Grant) (shown Grant, err error) {
	shown.Grant = g
	shown.Account, err = ledger.AccountOf(ctx, r.q, g)
	if err != nil {
		return shown, err
	}
	shown.Currency, err = ledger.Currency(ctx, r.q)
	if err != nil {
		return shown, err
	}
	shown.Agents, err = g.Bound(ctx, r.q)
	if err != nil {
		return shown, err
	}
	for _, id := range g.Terms.Workspaces {
		if w, err := workspace.Get(ctx, r.q, r.who, id); err == nil {
			shown.WorkspaceNames = append(shown.WorkspaceNames, w.Settings.Name)
		} else if !fault.Is(err, "not_found") {
			return shown, err
		}
	}
	if g.AuthorID != r.who.ID { // its conversation is private
		shown.Whose, err = org.Name(ctx, r.q, g.AuthorID)
		return shown, err
	}
	shield, err := gate.ReadShield(ctx, r.q, r.who, g.WorkspaceID, g.ConversationID)
	shown.Title, shown.Level = shield.Conversation.Title, shield.InForce
	if fault.Is(err, "not_found") {
		return shown, nil
	}
	return shown, err
}
