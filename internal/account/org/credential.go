package org

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// A CredentialKind says how a credential is used, and whether it is a person's or an agent's.
type CredentialKind string

// The kinds of credential.
const (
	Link       CredentialKind = "link"    // signs one browser in, once
	Session    CredentialKind = "session" // a browser's
	Local      CredentialKind = "local"   // the command line's on the server's machine
	Token      CredentialKind = "token"   // a person's own program's
	AgentToken CredentialKind = "agent"
	LocalAgent CredentialKind = "local_agent" // that of hooks and `remit mcp` on the server's machine
	Invitation CredentialKind = "invitation"  // lets someone join, once
	Reset      CredentialKind = "reset"       // sets a new password, once
)

func (k CredentialKind) human() bool { return k == Session || k == Local || k == Token }

func (k CredentialKind) agent() bool { return k == AgentToken || k == LocalAgent }

// mustBeOn refuses tokens while they are turned off. They work again afterwards.
func (k CredentialKind) mustBeOn(ctx context.Context, q store.Querier) error {
	if k != Token && k != AgentToken {
		return nil
	}
	return MustHave(ctx, q, Tokens)
}

// How long credentials last.
const (
	LinkLife       = 15 * time.Minute
	SessionLife    = 30 * 24 * time.Hour
	invitationLife = 7 * 24 * time.Hour
	resetLife      = 24 * time.Hour
)

// ErrSignedOut is returned for a credential that is missing, wrong, expired or revoked.
var ErrSignedOut = fault.New(http.StatusUnauthorized, "unauthenticated", "you are not signed in").
	WithHint("Run `remit login` for a sign-in link, or send a token as `Authorization: Bearer TOKEN`.")

// Authenticate returns who a secret stands for.
func (o *Org) Authenticate(ctx context.Context, secret string) (Actor, error) {
	c, err := on(o.db.Read).findCredential(ctx, hash(secret))
	if store.Missing(err) {
		return Actor{}, ErrSignedOut
	}
	if err != nil {
		return Actor{}, fmt.Errorf("looking up a credential: %w", err)
	}
	signsIn := c.Kind.human() || c.Kind.agent()
	if !signsIn || c.expired() {
		return Actor{}, ErrSignedOut
	}
	if err := c.Kind.mustBeOn(ctx, o.db.Read); err != nil {
		return Actor{}, err
	}
	who, err := AgentOf(ctx, o.db.Read, c.PersonID)
	if err != nil {
		return Actor{}, err
	}
	who.Human, who.CredentialID, who.Via = c.Kind.human(), c.ID, c.Kind
	return who, nil
}

func (c Credential) expired() bool { return !c.ExpiresAt.IsZero() && c.ExpiresAt.Before(time.Now()) }

// StillSignedIn checks that the actor's credential has not ended, for a request that lasts.
func StillSignedIn(ctx context.Context, q store.Querier, who Actor) error {
	live, err := on(q).countLive(ctx, countLiveParams{who.CredentialID, store.Now()})
	if err != nil {
		return fmt.Errorf("checking a credential: %w", err)
	}
	if live == 0 {
		return ErrSignedOut
	}
	return who.Via.mustBeOn(ctx, q)
}

// LocalToken returns the owner's secret for the command line. It is for the
// server's start, and ends the one before.
func (o *Org) LocalToken(ctx context.Context, replica string) (secret string, err error) {
	name := "Command line on " + machineOf(replica)
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		owner, err := readOwner(ctx, tx)
		if err != nil {
			return err
		}
		if err := on(tx).deleteSpent(ctx, deleteSpentParams{store.Now(), name}); err != nil {
			return fmt.Errorf("ending the last token: %w", err)
		}
		issued, err := issue(ctx, tx, owner.ID, Local, name, forever)
		secret = issued.Secret
		return err
	})
	return secret, err
}

// LocalAgentToken returns the secret of the owner's agents on the server's machine. It is for the
// server's start, and ends the one before. The credential stays the same, and so does what is bound to it.
func (o *Org) LocalAgentToken(ctx context.Context, replica string) (secret string, err error) {
	name := "Agents on " + machineOf(replica)
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		secret = newSecret()
		renewed, err := on(tx).renewSecret(ctx, renewSecretParams{hash(secret), name})
		if err != nil {
			return fmt.Errorf("renewing the token: %w", err)
		}
		if renewed > 0 {
			return nil
		}
		owner, err := readOwner(ctx, tx)
		if err != nil {
			return err
		}
		issued, err := issue(ctx, tx, owner.ID, LocalAgent, name, forever)
		secret = issued.Secret
		return err
	})
	return secret, err
}

// machineOf names the machine of a replica, which has no name if it is the only one.
func machineOf(replica string) string {
	if replica == "" {
		return "the server's machine"
	}
	return "the machine of the replica " + replica
}

// NewLink returns a code that signs one browser in as the person.
func (o *Org) NewLink(ctx context.Context, who Actor) (code string, err error) {
	if err := who.MustBeHuman("make a sign-in link"); err != nil {
		return "", err
	}
	err = o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		link, err := issue(ctx, tx, who.ID, Link, "", LinkLife)
		if err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("credential.linked", "", link.ID, "Made a sign-in link."))
		code = link.Secret
		return nil
	})
	return code, err
}

// SignIn uses up a link's code, and returns the secret of a session with that name.
func (o *Org) SignIn(ctx context.Context, code, name string) (secret string, err error) {
	err = o.locked(ctx, func(tx *store.Tx) error {
		personID, err := on(tx).useLink(ctx, useLinkParams{hash(code), store.Now()})
		if store.Missing(err) {
			return fault.New(http.StatusUnauthorized, "link_spent", "this sign-in link has been used, or has expired").
				WithHint("Run `remit login` for a new one.")
		}
		if err != nil {
			return fmt.Errorf("using a sign-in link: %w", err)
		}
		s, err := startSession(ctx, tx, personID, name, "a link")
		secret = s.Secret
		return err
	})
	return secret, err
}

// An Issued credential comes with its secret, which is never shown again.
type Issued struct {
	Credential
	Secret string
}

// startSession signs a person in on a device. The way completes "Signed in with …".
func startSession(ctx context.Context, tx *store.Tx, personID, device, way string) (Issued, error) {
	s, err := issue(ctx, tx, personID, Session, device, SessionLife)
	if err != nil {
		return Issued{}, err
	}
	audit.Record(ctx, tx, audit.Act{
		Actor: personID, Action: "credential.signed_in", Subject: s.ID, Summary: "Signed in with " + way + ": " + s.Name + ".",
	})
	return s, nil
}

// NewToken makes a token for a person's program or for an agent, and returns it with its secret, which is never shown again.
func (o *Org) NewToken(ctx context.Context, who Actor, kind CredentialKind, name string) (Credential, string, error) {
	if err := who.MustBeHuman("make a token"); err != nil {
		return Credential{}, "", err
	}
	if kind != Token && kind != AgentToken {
		return Credential{}, "", fault.Invalid("%q is not a kind of token: use token or agent", kind)
	}
	if strings.TrimSpace(name) == "" {
		return Credential{}, "", fault.Invalid("a token needs a name")
	}
	var token Issued
	err := o.as(ctx, who, func(tx *store.Tx, who Actor) (err error) {
		if err := kind.mustBeOn(ctx, tx); err != nil {
			return err
		}
		token, err = issue(ctx, tx, who.ID, kind, name, forever)
		if err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("credential.created", "", token.ID, fmt.Sprintf("Made the %s credential %q.", kind, token.Name)))
		return nil
	})
	if err != nil {
		return Credential{}, "", err
	}
	return token.Credential, token.Secret, nil
}

// Credentials lists the person's sessions and tokens.
func (o *Org) Credentials(ctx context.Context, who Actor) ([]Credential, error) {
	if err := who.MustBeHuman("list credentials"); err != nil {
		return nil, err
	}
	return on(o.db.Read).listCredentials(ctx, listCredentialsParams{who.ID, store.Now()})
}

// Revoke ends one of the person's sessions or tokens at once.
func (o *Org) Revoke(ctx context.Context, who Actor, id string) error {
	if err := who.MustBeHuman("revoke a credential"); err != nil {
		return err
	}
	return o.db.Write(ctx, func(tx *store.Tx) error {
		c, err := on(tx).deleteCredential(ctx, deleteCredentialParams{id, who.ID})
		if err != nil {
			return store.Found(err, "credential", id)
		}
		if c.Kind == Local || c.Kind == LocalAgent {
			return fault.Conflict("local_credential", "the command line's own credential cannot be revoked").
				WithHint("It is replaced each time the server starts.")
		}
		audit.Record(ctx, tx, who.Act("credential.revoked", "", id, fmt.Sprintf("Revoked %q.", c.Name)))
		return nil
	})
}

// forever is the life of a credential that ends only when it is revoked.
const forever = 0

func issue(ctx context.Context, tx *store.Tx, personID string, kind CredentialKind, name string, life time.Duration) (Issued, error) {
	c := newCredential(personID, kind, name, life)
	if err := c.insert(ctx, tx); err != nil {
		return Issued{}, err
	}
	return c, nil
}

func newCredential(personID string, kind CredentialKind, name string, life time.Duration) Issued {
	secret := newSecret()
	c := Credential{
		ID: store.NewID("cred"), PersonID: personID, Kind: kind,
		Name: text.Shorten(text.Storable(name), 100), Hash: hash(secret), CreatedAt: store.Now(),
	}
	if life != forever {
		c.ExpiresAt = store.At(time.Now().Add(life))
	}
	return Issued{c, secret}
}

func (c Credential) insert(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).insertCredential(ctx, insertCredentialParams(c)); err != nil {
		return fmt.Errorf("storing a credential of the kind %s: %w", c.Kind, err)
	}
	return nil
}

func newSecret() string { return "remit_" + strings.ToLower(rand.Text()) }

// hash needs no salt or stretching, since a secret holds 128 random bits.
func hash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }
