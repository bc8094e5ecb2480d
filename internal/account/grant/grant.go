// Package grant stores the expiring limits on a conversation: its tools, workspaces, recipients and spending.
// A grant is never edited, and one that has ended permits nothing. The gate enforces them.
//
// An external agent gets a grant by redeeming a code (code.go), which binds its credential to it (binding.go).
package grant

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// How long a grant lasts, and the limit that forms suggest.
const (
	defaultLife    = 8 * time.Hour
	maxLife        = 24 * time.Hour
	SuggestedLimit = 5 * money.Unit
)

// CodeEnded is the code of the fault for a grant that was revoked or has expired.
const CodeEnded = "grant_ended"

// A State says whether a grant still permits anything.
type State string

// The states.
const (
	Active  State = "active"
	Expired State = "expired"
	Revoked State = "revoked"
)

type terms policy.Scope

func (t terms) Value() (driver.Value, error) { return store.JSONValue(t) }
func (t *terms) Scan(column any) error       { return store.ScanJSON(column, t) }

// Scope returns what the grant permits while it is active. It is nil for no grant.
func (g Grant) Scope() *policy.Scope {
	if g.ID == "" {
		return nil
	}
	return new(policy.Scope(g.Terms))
}

// State returns where the grant stands now.
func (g Grant) State() State {
	switch {
	case !g.RevokedAt.IsZero():
		return Revoked
	case !time.Now().Before(g.ExpiresAt.Time):
		return Expired
	}
	return Active
}

// Ended returns the fault of a grant that has ended. It is nil for an active one, and for no grant.
func (g Grant) Ended() error {
	if g.ID == "" || g.State() == Active {
		return nil
	}
	return fault.Forbidden(CodeEnded, "this conversation's grant %s", g.EndedHow()).WithHint("Go on in a new conversation.")
}

// EndedHow completes "the grant …", for one that has ended.
func (g Grant) EndedHow() string {
	if g.State() == Revoked {
		return "was revoked"
	}
	return "has expired"
}

// Get returns any grant or, for an empty id, none.
func Get(ctx context.Context, q store.Querier, id string) (Grant, error) {
	if id == "" {
		return Grant{}, nil
	}
	g, err := on(q).getGrant(ctx, id)
	return g, store.Found(err, "grant", id)
}

// For returns a grant that the person has issued. Any other does not exist for them.
func For(ctx context.Context, q store.Querier, who org.Actor, id string) (Grant, error) {
	g, err := Get(ctx, q, id)
	if err != nil {
		return Grant{}, err
	}
	if g.AuthorID != who.ID {
		return Grant{}, fault.NotFound("grant", id)
	}
	return g, nil
}

// Overseen is For, except that an admin in person finds anyone's.
func Overseen(ctx context.Context, q store.Querier, who org.Actor, id string) (Grant, error) {
	if who.Human && who.IsAdmin() && id != "" {
		return Get(ctx, q, id)
	}
	return For(ctx, q, who, id)
}

// List returns the person's grants, the latest first. An admin can ask for everyone's active ones instead.
func List(ctx context.Context, q store.Querier, who org.Actor, everyone bool, page store.Page) (store.List[Grant], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Grant]{}, err
	}
	var rows []Grant
	if everyone {
		if err := who.MustAdminister("see everyone's grants"); err != nil {
			return store.List[Grant]{}, err
		}
		rows, err = on(q).activeGrantsBefore(ctx, activeGrantsBeforeParams{store.Now(), at, id, page.Rows()})
	} else {
		rows, err = on(q).grantsBefore(ctx, grantsBeforeParams{who.ID, at, id, page.Rows()})
	}
	if err != nil {
		return store.List[Grant]{}, fmt.Errorf("listing grants: %w", err)
	}
	return store.Paged(page, rows, func(g Grant) (int64, string) { return g.CreatedAt.UnixMilli(), g.ID }), nil
}

// ActiveOf returns a person's grants that have not ended.
func ActiveOf(ctx context.Context, q store.Querier, personID string) ([]Grant, error) {
	return on(q).activeGrants(ctx, activeGrantsParams{personID, store.Now()})
}

// Issue stores the grant of a conversation. The terms must be tidy.
func Issue(ctx context.Context, tx *store.Tx, who org.Actor, workspaceID, conversationID string, t Terms) (Grant, error) {
	now := store.Now()
	g := Grant{
		ID: store.NewID("grant"), ConversationID: conversationID, WorkspaceID: workspaceID, AuthorID: who.ID,
		Terms: terms(t.Scope), Limit: t.Limit, CreatedAt: now, ExpiresAt: store.At(now.Add(t.Life)),
	}
	if err := on(tx).insertGrant(ctx, insertGrantParams(g)); err != nil {
		return Grant{}, fmt.Errorf("storing the grant: %w", err)
	}
	summary := fmt.Sprintf("Issued a grant until %s, with a limit of %s.", g.ExpiresAt.Format("2 Jan 15:04 UTC"), t.Limit)
	audit.RecordWith(ctx, tx, who.Act("grant.issued", workspaceID, g.ID, summary), t.Scope)
	g.announce(ctx, tx, Active)
	return g, nil
}

// Revoke ends a grant. Revoking one that has ended does nothing.
func Revoke(ctx context.Context, tx *store.Tx, who org.Actor, g Grant) error {
	revoked, err := on(tx).revokeGrant(ctx, revokeGrantParams{store.Now(), g.ID})
	if err != nil {
		return fmt.Errorf("revoking the grant: %w", err)
	}
	if revoked == 0 {
		return nil
	}
	audit.Record(ctx, tx, who.Act("grant.revoked", g.WorkspaceID, g.ID, "Revoked a grant."))
	g.announce(ctx, tx, Revoked)
	return on(tx).deleteCodes(ctx, g.ID)
}

func (g Grant) announce(ctx context.Context, tx *store.Tx, state State) {
	feed.Append(ctx, tx, feed.Event{
		Kind: feed.Grant, WorkspaceID: g.WorkspaceID, ConversationID: g.ConversationID, Subject: g.ID, State: string(state),
	})
}

// Bounds says in a sentence what the grant permits.
func (g Grant) Bounds() string {
	words := fmt.Sprintf("The grant still bounds it: the tools %s, and %s to spend", listed(g.Terms.Tools), g.Limit)
	if !g.Terms.Outside {
		words += "; nothing outside its workspaces"
	}
	return words + "; recipients: " + listed(g.Terms.Recipients) + "."
}

func listed(items []string) string {
	if len(items) == 0 {
		return "(none)"
	}
	return strings.Join(items, ", ")
}
