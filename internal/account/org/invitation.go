package org

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// A OneTimeLink is the code of an invitation or of a reset link. Whoever holds it chooses the person's password, once.
type OneTimeLink struct {
	Person    Person
	Kind      CredentialKind // Invitation or Reset
	Code      string
	ExpiresAt time.Time
	// Mailed is set if the link is also on its way to the person by e-mail.
	Mailed bool
}

// URL is the link to hand to the person, on the site with that URL.
func (p OneTimeLink) URL(site string) string { return site + "/signin/link?code=" + p.Code }

// Invite adds a person, for an admin, and returns their invitation.
func (o *Org) Invite(ctx context.Context, who Actor, name, email string, role Role) (link OneTimeLink, err error) {
	err = o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		if err := who.MustAdminister("invite someone"); err != nil {
			return err
		}
		p, err := addPerson(ctx, tx, name, email, role)
		if err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("person.invited", "", p.ID, fmt.Sprintf("Invited %s (%s) as %s.", p.Name, p.Email, p.Role)))
		link, err = o.issueLink(ctx, tx, who, p, Invitation, invitationLife)
		return err
	})
	return link, err
}

// addPerson stores someone who has not joined yet, at an address that is trusted.
func addPerson(ctx context.Context, tx *store.Tx, name, email string, role Role) (Person, error) {
	email, err := cleanEmail(email)
	if err != nil {
		return Person{}, err
	}
	name, err = cleanName(name)
	if err != nil {
		return Person{}, err
	}
	if err := role.mustBeAssignable(); err != nil {
		return Person{}, err
	}
	if err := freeAddress(ctx, tx, email, ""); err != nil {
		return Person{}, err
	}
	p := Person{ID: store.NewID("per"), Name: name, Role: role, Active: true, CreatedAt: store.Now(), Email: email, EmailTrusted: true}
	if err := on(tx).insertPerson(ctx, insertPersonParams(p)); err != nil {
		return Person{}, fmt.Errorf("adding a person: %w", err)
	}
	feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
	return p, nil
}

// RenewInvitation returns a new invitation for someone who has not joined, and ends the one before.
func (o *Org) RenewInvitation(ctx context.Context, who Actor, person string) (link OneTimeLink, err error) {
	err = o.manage(ctx, who, person, "renew an invitation", func(tx *store.Tx, who Actor, p Person) error {
		if p.Joined() {
			return errJoined(p).WithHint("A reset link lets them choose a new password.")
		}
		audit.Record(ctx, tx, who.Act("person.invited", "", p.ID, "Renewed the invitation of "+p.Name+"."))
		link, err = o.issueLink(ctx, tx, who, p, Invitation, invitationLife)
		return err
	})
	return link, err
}

// RevokeInvitation takes someone who has not joined off the list. Their address can be invited again.
func (o *Org) RevokeInvitation(ctx context.Context, who Actor, person string) error {
	return o.manage(ctx, who, person, "revoke an invitation", func(tx *store.Tx, who Actor, p Person) error {
		if p.Joined() {
			return errJoined(p).WithHint("You can deactivate them.")
		}
		if err := o.setActive(ctx, tx, who, &p, false); err != nil {
			return err
		}
		return save(ctx, tx, p)
	})
}

func errJoined(p Person) *fault.Error {
	return fault.Conflict("joined", "%s has joined already", p.Name)
}

// NewReset returns a reset link for someone else, and ends the one before. Their password holds until it is used.
func (o *Org) NewReset(ctx context.Context, who Actor, person string) (link OneTimeLink, err error) {
	err = o.manage(ctx, who, person, "make a reset link", func(tx *store.Tx, who Actor, p Person) error {
		switch {
		case p.ID == who.ID && who.Via != Local: // or a borrowed session could replace a password that it does not know
			return fault.Conflict("own_account", "you cannot make a reset link for yourself").
				WithHint("Ask another admin. The owner runs `remit people reset` on the server's machine.")
		case !p.Active:
			return p.mustBeActive()
		case !p.Joined():
			return fault.Conflict("not_joined", "%s has not joined yet", p.Name).WithHint("Renew their invitation.")
		case p.Email == "":
			return fault.Conflict("email_required", "%s has no e-mail address to sign in with", p.Name).WithHint("Give them one first.")
		}
		audit.Record(ctx, tx, who.Act("person.reset_linked", "", p.ID, "Made a reset link for "+p.Name+"."))
		link, err = o.issueLink(ctx, tx, who, p, Reset, resetLife)
		return err
	})
	return link, err
}

func (o *Org) issueLink(
	ctx context.Context, tx *store.Tx, who Actor, p Person, kind CredentialKind, life time.Duration,
) (OneTimeLink, error) {
	if _, err := on(tx).endPasses(ctx, endPassesParams{p.ID, store.Now()}); err != nil {
		return OneTimeLink{}, fmt.Errorf("ending the person's earlier links: %w", err)
	}
	c := newCredential(p.ID, kind, "", life)
	c.MakerID = who.ID
	if err := c.insert(ctx, tx); err != nil {
		return OneTimeLink{}, err
	}
	link := OneTimeLink{Person: p, Kind: kind, Code: c.Secret, ExpiresAt: c.ExpiresAt.Time}
	mailed, err := o.mailer.MailLink(ctx, tx, who, link)
	if err != nil {
		return OneTimeLink{}, err
	}
	link.Mailed = mailed
	return link, nil
}

// ReadLink says whom a code is for. It does not use it up.
func (o *Org) ReadLink(ctx context.Context, code string) (OneTimeLink, error) {
	return readLink(ctx, o.db.Read, code)
}

func readLink(ctx context.Context, q store.Querier, code string) (OneTimeLink, error) {
	c, err := on(q).findCredential(ctx, hash(code))
	if err != nil && !store.Missing(err) {
		return OneTimeLink{}, fmt.Errorf("looking up a link: %w", err)
	}
	if isPass := c.Kind == Invitation || c.Kind == Reset; !isPass || c.expired() {
		return OneTimeLink{}, fault.New(http.StatusUnauthorized, "link_spent", "this link has been used, has expired or was revoked").
			WithHint("Ask an admin for a new one.")
	}
	holder, err := AgentOf(ctx, q, c.PersonID)
	if err != nil {
		return OneTimeLink{}, err
	}
	return OneTimeLink{Person: holder.Person, Kind: c.Kind, Code: code, ExpiresAt: c.ExpiresAt.Time}, nil
}

// UseLink uses a code up: it sets the person's password, ends their sessions and tokens, and starts a session on the device.
func (o *Org) UseLink(ctx context.Context, code, password, device string) (Issued, error) {
	link, err := o.ReadLink(ctx, code)
	if err != nil {
		return Issued{}, err
	}
	if err := checkPassword(password, link.Person.Email); err != nil {
		return Issued{}, err
	}
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return Issued{}, err
	}
	var session Issued
	err = o.locked(ctx, func(tx *store.Tx) error {
		link, err := readLink(ctx, tx, code) // it may have been used while the password was hashed
		if err != nil {
			return err
		}
		p := link.Person
		if err := joinOrReset(ctx, tx, p); err != nil {
			return err
		}
		if err := replacePassword(ctx, tx, p.ID, hashed, ""); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, p.ID, device, "a new password")
		return err
	})
	return session, err
}

// joinOrReset lets an invited person join. From anyone else it takes the other ways into their account.
func joinOrReset(ctx context.Context, tx *store.Tx, p Person) error {
	if !p.Joined() {
		return join(ctx, tx, p, "Accepted their invitation.")
	}
	audit.Record(ctx, tx, audit.Act{
		Actor: p.ID, Action: "person.password", Subject: p.ID,
		Summary: "Set a password with a reset link, and ended their other sessions and their tokens.",
	})
	// This is also the way back for someone whose account at the provider was made anew.
	if err := on(tx).deleteIdentities(ctx, p.ID); err != nil {
		return fmt.Errorf("unlinking the person's account at the provider: %w", err)
	}
	if err := on(tx).endTokens(ctx, p.ID); err != nil {
		return fmt.Errorf("ending the person's tokens: %w", err)
	}
	return nil
}

func join(ctx context.Context, tx *store.Tx, p Person, summary string) error {
	p.JoinedAt = store.Now()
	audit.Record(ctx, tx, audit.Act{Actor: p.ID, Action: "person.joined", Subject: p.ID, Summary: summary})
	return save(ctx, tx, p)
}
