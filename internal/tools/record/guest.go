package record

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// IDs are the ids of some records.
type IDs []string

// Value implements driver.Valuer.
func (ids IDs) Value() (driver.Value, error) { return store.JSONValue(ids) }

// Scan implements sql.Scanner.
func (ids *IDs) Scan(column any) error { return store.ScanJSON(column, ids) }

// State is active, expired or revoked.
func (g Guest) State() string {
	switch {
	case !g.RevokedAt.IsZero():
		return "revoked"
	case !time.Now().Before(g.ExpiresAt.Time):
		return "expired"
	}
	return "active"
}

// An Invitation lets a guest read some records.
type Invitation struct {
	Guest       string             `json:"guest" jsonschema:"whom it is for"`
	Records     []string           `json:"records" jsonschema:"their names or ids"`
	Environment policy.Environment `json:"environment,omitempty" jsonschema:"live, if left out, or preview"`
	Days        int                `json:"days,omitempty" jsonschema:"how long it lasts; 7 if left out"`
}

const maxGuestDays = 365

// invitation checks an invitation, and returns its guest and the names of its records.
func (d desk) invitation(ctx context.Context, in Invitation) (g Guest, names []string, err error) {
	days := cmp.Or(in.Days, 7)
	g = Guest{WorkspaceID: d.workspaceID, Environment: cmp.Or(in.Environment, policy.Live), InviterID: d.who.ID, CreatedAt: store.Now()}
	g.ExpiresAt = store.At(g.CreatedAt.AddDate(0, 0, days))
	g.Name, err = cleanName(in.Guest, "a guest")
	switch {
	case err != nil:
		return g, nil, err
	case g.Environment != policy.Live && g.Environment != policy.Preview:
		return g, nil, fault.Invalid("a guest sees live or preview")
	case days < 1 || days > maxGuestDays:
		return g, nil, fault.Invalid("an invitation lasts 1 to %d days", maxGuestDays)
	case len(in.Records) == 0 || len(in.Records) > maxTogether:
		return g, nil, errHowMany
	}
	for _, name := range in.Records {
		s, err := d.open(ctx, name, g.Environment, "")
		if err != nil {
			return g, nil, err
		}
		if !slices.Contains(g.Records, s.Record.ID) {
			g.Records, names = append(g.Records, s.Record.ID), append(names, s.Content.Name)
		}
	}
	return g, names, nil
}

// admit stores a guest, and returns their link. Only its hash is kept.
func (rs *Records) admit(ctx context.Context, who org.Actor, g Guest, names []string) (Guest, string, error) {
	key := secret()
	g.ID, g.SecretHash = store.NewID("guest"), hash(key)
	return g, rs.siteURL + "/shared/" + key, rs.db.Write(ctx, func(tx *store.Tx) error {
		announce(ctx, tx, who.Act("guest.invited", g.WorkspaceID, g.ID, fmt.Sprintf("Invited the guest %s to %s.", g.Name, text.Shorten(strings.Join(names, ", "), 300))))
		return on(tx).insertGuest(ctx, insertGuestParams(g))
	})
}

// Invite returns a guest, and their link, which is not shown again.
func (rs *Records) Invite(ctx context.Context, who org.Actor, workspaceID string, in Invitation) (Guest, string, error) {
	d, err := rs.deskToWrite(ctx, who, workspaceID, policy.Live)
	if err != nil {
		return Guest{}, "", err
	}
	g, names, err := d.invitation(ctx, in)
	if err != nil {
		return g, "", err
	}
	return rs.admit(ctx, who, g, names)
}

// Guests lists a workspace's guests, the latest first.
func (rs *Records) Guests(ctx context.Context, who org.Actor, workspaceID string) ([]Guest, error) {
	d, err := rs.deskToWrite(ctx, who, workspaceID, policy.Live)
	if err != nil {
		return nil, err
	}
	guests, err := on(d.q).listGuests(ctx, workspaceID)
	for i := range guests {
		err = cmp.Or(err, guests[i].vouch(ctx, d.q))
	}
	return guests, err
}

// vouch counts an invitation as revoked while whoever made it could not make it again.
func (g *Guest) vouch(ctx context.Context, q store.Querier) error {
	var d desk
	inviter, err := org.AgentOf(ctx, q, g.InviterID)
	if err == nil {
		d, err = openDesk(ctx, q, inviter, g.WorkspaceID)
	}
	if err == nil {
		err = d.mayWrite(g.Environment)
	}
	if _, refused := errors.AsType[*fault.Error](err); refused {
		g.RevokedAt, err = store.Now(), nil
	}
	return err
}

// RevokeAll ends the invitations that a person has made in a workspace or, if its id is empty, everywhere.
func RevokeAll(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	guests, err := on(tx).guestsInvitedBy(ctx, personID)
	for _, g := range guests {
		if g.State() == "active" && (workspaceID == "" || g.WorkspaceID == workspaceID) {
			err = cmp.Or(err, g.revoke(ctx, tx, by))
		}
	}
	return err
}

func (g Guest) revoke(ctx context.Context, tx *store.Tx, by org.Actor) error {
	announce(ctx, tx, by.Act("guest.revoked", g.WorkspaceID, g.ID, "Revoked the invitation of the guest "+g.Name+"."))
	return on(tx).revokeGuest(ctx, revokeGuestParams{g.ID, store.Now()})
}

// endLinks ends for good the links to a record in the bin, wherever it is no longer published.
func (r *Record) endLinks(ctx context.Context, tx *store.Tx) error {
	if !r.Binned() {
		return nil
	}
	if !r.In(policy.Live) {
		r.LiveLink = secret()
	}
	if !r.In(policy.Preview) {
		r.PreviewLink = secret()
	}
	guests, err := on(tx).listGuests(ctx, r.WorkspaceID)
	for _, g := range guests {
		switch i := slices.Index(g.Records, r.ID); {
		case i < 0 || r.In(g.Environment):
		case len(g.Records) == 1:
			err = cmp.Or(err, on(tx).revokeGuest(ctx, revokeGuestParams{g.ID, store.Now()}))
		default:
			err = cmp.Or(err, on(tx).narrowGuest(ctx, narrowGuestParams{g.ID, slices.Delete(g.Records, i, i+1)}))
		}
	}
	return err
}

// Revoke ends an invitation at once.
func (rs *Records) Revoke(ctx context.Context, who org.Actor, id string) error {
	g, err := on(rs.db.Read).getGuest(ctx, text.Storable(id))
	if err == nil || store.Missing(err) {
		_, err = rs.deskToWrite(ctx, who, g.WorkspaceID, policy.Live)
	}
	if fault.Is(err, "not_found") {
		return fault.NotFound("guest", id)
	} else if err != nil || !g.RevokedAt.IsZero() {
		return err
	}
	return rs.db.Write(ctx, func(tx *store.Tx) error { return g.revoke(ctx, tx, who) })
}

// errNoLink is the one answer to a link that never was, has ended, or does not reach that far.
var errNoLink = fault.New(http.StatusNotFound, "not_found", "this link leads nowhere, or no longer").WithHint("Ask whoever gave it to you for a new one.")
