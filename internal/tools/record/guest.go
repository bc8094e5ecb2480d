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

// How long an invitation lasts, in days.
const (
	usualGuestDays = 7
	maxGuestDays   = 365
)

// invitation checks an invitation, and returns its guest and the names of its records.
func (rd reader) invitation(ctx context.Context, in Invitation) (Guest, []string, error) {
	name, err := cleanName(in.Guest, "a guest")
	if err != nil {
		return Guest{}, nil, err
	}
	env := in.environment()
	days := cmp.Or(in.Days, usualGuestDays)
	switch {
	case env != policy.Live && env != policy.Preview:
		return Guest{}, nil, fault.Invalid("a guest sees live or preview")
	case days < 1 || days > maxGuestDays:
		return Guest{}, nil, fault.Invalid("an invitation lasts 1 to %d days", maxGuestDays)
	case len(in.Records) == 0 || len(in.Records) > maxTogether:
		return Guest{}, nil, errHowMany
	}

	now := store.Now()
	g := Guest{
		WorkspaceID: rd.workspaceID,
		Name:        name,
		Environment: env,
		InviterID:   rd.who.ID,
		CreatedAt:   now,
		ExpiresAt:   store.At(now.AddDate(0, 0, days)),
	}
	var names []string
	for _, record := range in.Records {
		s, err := rd.open(ctx, record, env, "")
		if err != nil {
			return Guest{}, nil, err
		}
		if !slices.Contains(g.Records, s.Record.ID) {
			g.Records = append(g.Records, s.Record.ID)
			names = append(names, s.Content.Name)
		}
	}
	return g, names, nil
}

// admit stores a guest, and returns their link. Only its hash is kept.
func (rs *Records) admit(ctx context.Context, who org.Actor, g Guest, names []string) (Guest, string, error) {
	key := secret()
	g.ID = store.NewID("guest")
	g.SecretHash = hash(key)
	summary := fmt.Sprintf("Invited the guest %s to %s.", g.Name, text.Shorten(strings.Join(names, ", "), 300))
	err := rs.db.Write(ctx, func(tx *store.Tx) error {
		announce(ctx, tx, who.Act("guest.invited", g.WorkspaceID, g.ID, summary))
		return on(tx).insertGuest(ctx, insertGuestParams(g))
	})
	if err != nil {
		return Guest{}, "", fmt.Errorf("saving the invitation: %w", err)
	}
	return g, rs.siteURL + "/shared/" + key, nil
}

// Invite returns a guest, and their link, which is not shown again.
func (rs *Records) Invite(ctx context.Context, who org.Actor, workspaceID string, in Invitation) (Guest, string, error) {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Live)
	if err != nil {
		return Guest{}, "", err
	}
	g, names, err := rd.invitation(ctx, in)
	if err != nil {
		return Guest{}, "", err
	}
	return rs.admit(ctx, who, g, names)
}

// Guests lists a workspace's guests, the latest first.
func (rs *Records) Guests(ctx context.Context, who org.Actor, workspaceID string) ([]Guest, error) {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Live)
	if err != nil {
		return nil, err
	}
	guests, err := on(rd.q).listGuests(ctx, workspaceID)
	if err != nil {
		return nil, fmt.Errorf("listing the guests: %w", err)
	}
	for i := range guests {
		if err := guests[i].checkInviter(ctx, rd.q); err != nil {
			return nil, err
		}
	}
	return guests, nil
}

// checkInviter counts an invitation as revoked while whoever made it could not make it again.
func (g *Guest) checkInviter(ctx context.Context, q store.Querier) error {
	err := g.inviterMayInvite(ctx, q)
	if _, isRefused := errors.AsType[*fault.Error](err); isRefused {
		g.RevokedAt = store.Now()
		return nil
	}
	if err != nil {
		return fmt.Errorf("checking who invited guest %s: %w", g.ID, err)
	}
	return nil
}

func (g *Guest) inviterMayInvite(ctx context.Context, q store.Querier) error {
	inviter, err := org.AgentOf(ctx, q, g.InviterID)
	if err != nil {
		return err
	}
	rd, err := newReader(ctx, q, inviter, g.WorkspaceID)
	if err != nil {
		return err
	}
	return rd.mayWrite(g.Environment)
}

// RevokeAll ends the invitations that a person has made in a workspace or, if its id is empty, everywhere.
func RevokeAll(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	guests, err := on(tx).guestsInvitedBy(ctx, personID)
	if err != nil {
		return fmt.Errorf("listing the person's guests: %w", err)
	}
	for _, g := range guests {
		isElsewhere := workspaceID != "" && g.WorkspaceID != workspaceID
		if isElsewhere || g.State() != "active" {
			continue
		}
		if err := g.revoke(ctx, tx, by); err != nil {
			return err
		}
	}
	return nil
}

func (g Guest) revoke(ctx context.Context, tx *store.Tx, by org.Actor) error {
	if err := on(tx).revokeGuest(ctx, revokeGuestParams{g.ID, store.Now()}); err != nil {
		return fmt.Errorf("revoking guest %s: %w", g.ID, err)
	}
	announce(ctx, tx, by.Act("guest.revoked", g.WorkspaceID, g.ID, "Revoked the invitation of the guest "+g.Name+"."))
	return nil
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
	if err != nil {
		return err
	}
	for _, g := range guests {
		if !slices.Contains(g.Records, r.ID) || r.In(g.Environment) {
			continue
		}
		if err := g.withdraw(ctx, tx, r.ID); err != nil {
			return err
		}
	}
	return nil
}

// withdraw takes a record out of an invitation, and revokes one that has no other.
func (g Guest) withdraw(ctx context.Context, tx *store.Tx, recordID string) error {
	if len(g.Records) == 1 {
		return on(tx).revokeGuest(ctx, revokeGuestParams{g.ID, store.Now()})
	}
	others := slices.DeleteFunc(g.Records, func(id string) bool { return id == recordID })
	return on(tx).narrowGuest(ctx, narrowGuestParams{g.ID, others})
}

// Revoke ends an invitation at once.
func (rs *Records) Revoke(ctx context.Context, who org.Actor, id string) error {
	g, err := on(rs.db.Read).getGuest(ctx, text.Storable(id))
	if err != nil && !store.Missing(err) {
		return fmt.Errorf("reading the guest: %w", err)
	}
	// A guest who does not exist has no workspace, and gets the answer of one that the person may not see.
	_, err = rs.readerToWrite(ctx, who, g.WorkspaceID, policy.Live)
	if fault.Is(err, "not_found") {
		return fault.NotFound("guest", id)
	}
	if err != nil {
		return err
	}
	if !g.RevokedAt.IsZero() {
		return nil
	}
	return rs.db.Write(ctx, func(tx *store.Tx) error { return g.revoke(ctx, tx, who) })
}

// errNoLink is the one answer to a link that never was, has ended, or does not reach that far.
var errNoLink = fault.New(http.StatusNotFound, "not_found", "this link leads nowhere, or no longer").
	WithHint("Ask whoever gave it to you for a new one.")
