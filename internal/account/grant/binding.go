package grant

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// A Binding attaches a grant to an external agent's credential. It outlasts the grant, so
// that an agent whose grant has ended falls back to nothing. The zero value is none.
type Binding struct {
	GrantID     string
	WorkspaceID string             // the grant's own
	Environment policy.Environment // empty for all of the grant's
}

// Bind uses up a code, and attaches its grant to the actor's credential in place of any other.
// All agents on the server's machine share one credential, so theirs is bound only within the grant's workspace.
func Bind(ctx context.Context, tx *store.Tx, who org.Actor, code string) (Grant, Binding, error) {
	g, env, err := redeem(ctx, tx, who, code)
	if err != nil {
		return Grant{}, Binding{}, err
	}
	row := putBindingParams{CredentialID: who.CredentialID, GrantID: g.ID, Environment: env, CreatedAt: store.Now()}
	if who.Via == org.LocalAgent {
		row.WorkspaceID = g.WorkspaceID
	}
	if err := on(tx).putBinding(ctx, row); err != nil {
		return Grant{}, Binding{}, fmt.Errorf("binding the agent to its grant: %w", err)
	}
	audit.Record(ctx, tx, who.Act("grant.bound", g.WorkspaceID, g.ID, "Bound an external agent to a grant."))
	g.announce(ctx, tx, Active)
	return g, Binding{g.ID, g.WorkspaceID, env}, nil
}

// BindingOf returns the binding of the actor's credential that holds in a workspace or, for an empty id, its latest.
func BindingOf(ctx context.Context, q store.Querier, who org.Actor, workspaceID string) (Binding, error) {
	row, err := on(q).findBinding(ctx, findBindingParams{who.CredentialID, workspaceID})
	if store.Missing(err) {
		return Binding{}, nil
	}
	if err != nil {
		return Binding{}, fmt.Errorf("finding the agent's grant: %w", err)
	}
	return Binding(row), nil
}

// Bound counts the credentials that are bound to the grant.
func (g Grant) Bound(ctx context.Context, q store.Querier) (int64, error) {
	return on(q).countBindings(ctx, g.ID)
}

// Release lets the agents of a grant that has ended work without one again. Only its author may, in person.
func Release(ctx context.Context, tx *store.Tx, who org.Actor, id string) error {
	if err := who.MustBeHuman("release an agent from a grant"); err != nil {
		return err
	}
	g, err := For(ctx, tx, who, id)
	if err != nil {
		return err
	}
	if g.State() == Active {
		return fault.Conflict("grant_active", "this grant is still active").WithHint("Revoke it first.")
	}
	released, err := on(tx).deleteBindings(ctx, id)
	if err != nil {
		return fmt.Errorf("releasing the grant's agents: %w", err)
	}
	if released > 0 {
		audit.Record(ctx, tx, who.Act("grant.released", g.WorkspaceID, g.ID, "Released the external agents of a grant that has ended."))
		g.announce(ctx, tx, g.State())
	}
	return nil
}
