// Package org knows the organisation: its people, their credentials, and its settings.
//
// Every operation in Remit takes an Actor (actor.go), and checks that actor's Role (role.go). Authenticate
// (credential.go) makes the actor of a request. People sign in with a link, a password (password.go)
// or OpenID Connect (oidc.go), and join by invitation (invitation.go).
package org

import (
	"context"
	"fmt"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/vault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// An Org holds the operations on people, their credentials and the organisation's settings.
type Org struct {
	db     *store.DB
	vault  *vault.Vault // seals the secret of the sign-in provider
	work   UnderWay
	mailer Mailer

	attempts   attempts
	discovered discovery
}

// UnderWay is the work that people have under way. It is ended in the transaction that takes away their right to it.
type UnderWay interface {
	// Demoted ends what a person could only start with their old role.
	Demoted(ctx context.Context, tx *store.Tx, by Actor, demoted Person) error
	// Deactivated ends all of a person's work.
	Deactivated(ctx context.Context, tx *store.Tx, by Actor, personID string) error
}

// A Mailer sends people their links.
type Mailer interface {
	// MailLink queues an invitation or a reset link, and reports whether there is a mail server for it.
	MailLink(ctx context.Context, tx *store.Tx, by Actor, link OneTimeLink) (bool, error)
}

// A Config holds what an Org needs.
type Config struct {
	DB     *store.DB
	Vault  *vault.Vault
	Work   UnderWay
	Mailer Mailer
	// OwnerName is the name that the first start gives the owner.
	OwnerName string
}

// Open returns the organisation. The first start creates it, with its owner.
func Open(ctx context.Context, c Config) (*Org, error) {
	if err := c.DB.Write(ctx, func(tx *store.Tx) error { return createOnce(ctx, tx, c.OwnerName) }); err != nil {
		return nil, fmt.Errorf("creating the organisation: %w", err)
	}
	return &Org{db: c.DB, vault: c.Vault, work: c.Work, mailer: c.Mailer}, nil
}

func createOnce(ctx context.Context, tx *store.Tx, ownerName string) error {
	now := store.Now()
	created, err := on(tx).insertOrganisation(ctx, insertOrganisationParams{Settings{DefaultLevel: policy.LevelAsk}, now})
	if err != nil {
		return err
	}
	if created == 0 {
		return nil
	}
	owner := Person{ID: store.NewID("per"), Name: ownerName, Role: Owner, Active: true, CreatedAt: now, JoinedAt: now}
	audit.Record(ctx, tx, audit.Act{
		Actor: audit.System, Action: "organisation.created", Subject: owner.ID,
		Summary: "Created the organisation, with " + ownerName + " as its owner.",
	})
	return on(tx).insertPerson(ctx, insertPersonParams(owner))
}

// Name returns a person's name.
func Name(ctx context.Context, q store.Querier, personID string) (string, error) {
	p, err := on(q).getPerson(ctx, personID)
	return p.Name, store.Found(err, "person", personID)
}

// Colleagues returns the active people, by name.
func Colleagues(ctx context.Context, q store.Querier) ([]Person, error) {
	return on(q).activePeople(ctx)
}

// OwnerName returns the name of the one who can always be asked.
func (o *Org) OwnerName(ctx context.Context) (string, error) {
	owner, err := readOwner(ctx, o.db.Read)
	return owner.Name, err
}

func readOwner(ctx context.Context, q store.Querier) (Person, error) {
	owner, err := on(q).getOwner(ctx)
	if err != nil {
		return Person{}, fmt.Errorf("finding the organisation's owner: %w", err)
	}
	return owner, nil
}

// locked runs a change of people or their credentials. These take turns, so
// that none acts on a role or a password that another is just changing.
func (o *Org) locked(ctx context.Context, f func(*store.Tx) error) error {
	return o.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := on(tx).lockSettings(ctx); err != nil {
			return fmt.Errorf("locking the organisation: %w", err)
		}
		return f(tx)
	})
}

// as is locked for someone who is signed in. It hands f the actor as they are once it is their turn.
func (o *Org) as(ctx context.Context, who Actor, f func(*store.Tx, Actor) error) error {
	return o.locked(ctx, func(tx *store.Tx) (err error) {
		if who.CredentialID != "" {
			if err := StillSignedIn(ctx, tx, who); err != nil {
				return err
			}
		}
		who.Person, err = on(tx).getPerson(ctx, who.ID)
		if err != nil {
			return store.Found(err, "person", who.ID)
		}
		return f(tx, who)
	})
}

// Tidy deletes expired credentials, and erases the details of audit entries that are past their retention.
func (o *Org) Tidy(ctx context.Context) error {
	err := o.db.Write(ctx, func(tx *store.Tx) error { return on(tx).deleteExpired(ctx, store.Now()) })
	if err != nil {
		return fmt.Errorf("deleting expired credentials: %w", err)
	}
	s, err := ReadSettings(ctx, o.db.Read)
	if err != nil {
		return err
	}
	if s.AuditDays == 0 {
		return nil
	}
	// Whole days, so that the log gains one entry a day for this, and not one an hour.
	const day = 24 * time.Hour
	return audit.Erase(ctx, o.db, time.Now().Add(-time.Duration(s.AuditDays)*day).Truncate(day))
}

// VerifyAudit checks the audit log's chain, for an admin.
func (o *Org) VerifyAudit(ctx context.Context, who Actor) (v audit.Verification, err error) {
	if err := who.MustAdminister("verify the audit log"); err != nil {
		return v, err
	}
	err = o.db.View(ctx, func(q store.Querier) error {
		v, err = audit.Verify(ctx, q)
		return err
	})
	return v, err
}
