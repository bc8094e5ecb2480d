package org

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// TripLife is how long someone may stay at the provider.
const TripLife = 10 * time.Minute

// A trip is one browser's way to the provider and back.
// The browser keeps it, sealed, so the server keeps nothing for strangers.
type trip struct {
	State, Nonce, Verifier, Next string
	Until                        time.Time
}

func tripPurpose(issuer string) string { return "oidc trip to " + issuer }

// A relay is Remit as a client of the provider.
type relay struct {
	getProviderRow
	provider *oidc.Provider
	config   oauth2.Config
}

func (o *Org) relay(ctx context.Context, site string) (relay, error) {
	row, err := storedProvider(ctx, o.db.Read)
	if err != nil {
		return relay{}, err
	}
	if row.Issuer == "" {
		return relay{}, errSignIn("no_provider", "no sign-in provider is set up")
	}
	r := relay{getProviderRow: row}
	secret, err := o.vault.Open(r.Secret, secretPurpose(r.Issuer))
	if err != nil {
		return relay{}, r.failed(ctx, fmt.Errorf("opening the client secret: %w", err))
	}
	r.provider, err = o.discovered.of(ctx, r.Issuer)
	if err != nil {
		return relay{}, r.failed(ctx, fmt.Errorf("discovering the issuer: %w", err))
	}
	r.config = oauth2.Config{
		ClientID: r.ClientID, ClientSecret: secret, Endpoint: r.provider.Endpoint(),
		RedirectURL: site + CallbackPath, Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
	return r, nil
}

func errSignIn(code, format string, args ...any) *fault.Error {
	return fault.New(http.StatusUnauthorized, code, format, args...)
}

// failed keeps the cause from the visitor, and the provider's own words from the log: they may repeat the client secret.
func (r relay) failed(ctx context.Context, cause error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](cause); ok {
		cause = fmt.Errorf("the token endpoint answered %s %s", refused.Response.Status, refused.ErrorCode)
	}
	slog.WarnContext(ctx, "a sign-in by OpenID Connect failed", "issuer", r.Issuer, "error", cause)
	return errSignIn("provider_failed", "the sign-in with %s failed", r.Label).WithHint("Try again. The server's log names the cause.")
}

// BeginOIDC returns where to send a browser, and the sealed trip that it must bring back to the site.
func (o *Org) BeginOIDC(ctx context.Context, site, next string) (to, sealed string, err error) {
	r, err := o.relay(ctx, site)
	if err != nil {
		return "", "", err
	}
	t := trip{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: next, Until: time.Now().Add(TripLife)}
	data, err := json.Marshal(t)
	if err != nil {
		return "", "", fmt.Errorf("encoding a sign-in: %w", err)
	}
	to = r.config.AuthCodeURL(t.State, oidc.Nonce(t.Nonce), oauth2.S256ChallengeOption(t.Verifier))
	return to, o.vault.Seal(string(data), tripPurpose(r.Issuer)), nil
}

// A Return is a browser that comes back from the provider.
type Return struct {
	Site, SignInState string     // as in BeginOIDC
	Answer            url.Values // the provider's
	Client, Device    string     // as in SignInByPassword
}

// FinishOIDC starts a session for whom the provider has named, and returns the next of BeginOIDC.
func (o *Org) FinishOIDC(ctx context.Context, back Return) (session Issued, next string, err error) {
	r, err := o.relay(ctx, back.Site)
	if err != nil {
		return Issued{}, "", err
	}
	t, ok := o.tripOf(back, r.Issuer)
	if !ok {
		return Issued{}, "", errSignIn("wrong_state", "this sign-in did not start in this browser, or took too long").
			WithHint("Start again.")
	}
	if refusal := back.Answer.Get("error"); refusal != "" {
		return Issued{}, "", errSignIn("provider_refused", "%s did not sign you in (%s)", r.Label, text.Shorten(refusal, 60))
	}
	forgive, err := o.attempts.begin(time.Now(), back.Client, t.State)
	if err != nil {
		return Issued{}, "", err
	}
	id, err := r.identify(oidc.ClientContext(ctx, providerClient), t, back.Answer.Get("code"))
	if err != nil {
		return Issued{}, "", r.failed(ctx, err)
	}
	var p Person
	err = o.locked(ctx, func(tx *store.Tx) (err error) {
		p, err = r.admit(ctx, tx, id)
		if err != nil {
			return err
		}
		session, err = startSession(ctx, tx, p.ID, back.Device, r.Label)
		return err
	})
	if refused, ok := errors.AsType[*fault.Error](err); ok {
		return Issued{}, "", o.refuse(ctx, p.ID, fmt.Sprintf("Refused a sign-in with %s: %s.", r.Label, refused.Message), err)
	}
	forgive()
	if err != nil {
		return Issued{}, "", err
	}
	return session, t.Next, nil
}

// tripOf opens the trip that a browser brings back, and reports whether the provider's answer belongs to it, in time.
func (o *Org) tripOf(back Return, issuer string) (trip, bool) {
	data, err := o.vault.Open(back.SignInState, tripPurpose(issuer))
	if err != nil {
		return trip{}, false
	}
	var t trip
	if err := json.Unmarshal([]byte(data), &t); err != nil {
		return trip{}, false
	}
	sameState := subtle.ConstantTimeCompare([]byte(t.State), []byte(back.Answer.Get("state"))) == 1
	return t, sameState && !time.Now().After(t.Until)
}

// An identity is what a provider says of someone.
type identity struct {
	Subject  string          `json:"sub"`
	Name     string          `json:"name"`
	Email    string          `json:"email"`
	Verified json.RawMessage `json:"email_verified"` // some providers put it in quotes
}

// identify trades the provider's code for what it says of the person.
func (r relay) identify(ctx context.Context, t trip, code string) (identity, error) {
	token, err := r.config.Exchange(ctx, code, oauth2.VerifierOption(t.Verifier))
	if err != nil {
		return identity{}, fmt.Errorf("exchanging the code: %w", err)
	}
	raw, _ := token.Extra("id_token").(string)
	verified, err := r.provider.Verifier(&oidc.Config{ClientID: r.ClientID}).Verify(ctx, raw)
	if err != nil {
		return identity{}, fmt.Errorf("verifying the ID token: %w", err)
	}
	if verified.Nonce != t.Nonce || verified.Subject == "" {
		return identity{}, errors.New("the ID token has another nonce, or no subject")
	}
	var id identity
	if err := verified.Claims(&id); err != nil {
		return identity{}, fmt.Errorf("reading the ID token: %w", err)
	}
	if id.Verified != nil || r.provider.UserInfoEndpoint() == "" {
		return id, nil
	}

	// The standard lets a provider tell of the address only here.
	info, err := r.provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return identity{}, fmt.Errorf("asking for the user info: %w", err)
	}
	if info.Subject != verified.Subject {
		return identity{}, errors.New("the user info is of another subject than the ID token")
	}
	id.Email = "" // the address, and that it is verified, must come from one place
	if err := info.Claims(&id); err != nil {
		return identity{}, fmt.Errorf("reading the user info: %w", err)
	}
	return id, nil
}

// admit returns the person whom an identity stands for. An address counts only the first time.
// With a refusal it still returns the person, if one is known, for the audit log.
func (r relay) admit(ctx context.Context, tx *store.Tx, id identity) (Person, error) {
	p, err := on(tx).personByIdentity(ctx, personByIdentityParams{r.Issuer, id.Subject})
	if store.Missing(err) {
		return r.link(ctx, tx, id)
	}
	if err != nil {
		return Person{}, fmt.Errorf("looking up an identity: %w", err)
	}
	return p, p.mustBeActive()
}

// link ties an identity that is seen for the first time to the person with its address.
func (r relay) link(ctx context.Context, tx *store.Tx, id identity) (Person, error) {
	email, err := cleanEmail(id.Email)
	if err != nil || !strings.EqualFold(email, id.Email) || strings.Trim(string(id.Verified), `"`) != "true" {
		return Person{}, errSignIn("email_unverified", "%s has not verified an e-mail address of yours", r.Label).
			WithHint("Verify it there, and try again.")
	}
	p, err := r.personAt(ctx, tx, email, id.Name)
	if err != nil {
		return p, err
	}
	linked, err := on(tx).insertIdentity(ctx, insertIdentityParams{r.Issuer, id.Subject, p.ID})
	if err != nil {
		return Person{}, fmt.Errorf("linking an identity: %w", err)
	}
	if linked == 0 {
		return p, errSignIn("other_identity", "%s signs in with another account at %s", email, r.Label).
			WithHint("Use that one, or ask an admin for a reset link.")
	}
	audit.Record(ctx, tx, audit.Act{
		Actor: p.ID, Action: "person.linked", Subject: p.ID,
		Summary: fmt.Sprintf("Linked their account at %s, by the address %s.", r.Issuer, email),
	})
	return p, nil
}

// personAt returns the person with a verified address. They join if they are invited, or of a listed domain.
func (r relay) personAt(ctx context.Context, tx *store.Tx, email, name string) (Person, error) {
	p, err := on(tx).personByEmail(ctx, email)
	if store.Missing(err) {
		return r.register(ctx, tx, email, name)
	}
	if err != nil {
		return Person{}, fmt.Errorf("looking up an address: %w", err)
	}
	switch {
	case p.withdrawn():
		return p, errNotInvited(email)
	case !p.EmailTrusted:
		return Person{}, errSignIn("email_unconfirmed", "someone gave %s as their own address, and no admin has confirmed it", email).
			WithHint("Ask an admin to check it.")
	case p.Joined():
		return p, p.mustBeActive()
	}
	open, err := on(tx).endPasses(ctx, endPassesParams{p.ID, store.Now()})
	if err != nil {
		return Person{}, fmt.Errorf("using the person's invitation: %w", err)
	}
	if open == 0 {
		return p, errNotInvited(email)
	}
	return p, join(ctx, tx, p, "Accepted their invitation.")
}

// register adds someone whom nobody has invited, if their address is of a listed domain.
func (r relay) register(ctx context.Context, tx *store.Tx, email, name string) (Person, error) {
	local, domain, _ := strings.Cut(email, "@")
	if !slices.Contains(strings.Fields(r.Domains), domain) {
		return Person{}, errNotInvited(email)
	}
	name, err := cleanName(name)
	if err != nil {
		name = text.Shorten(local, maxName)
	}
	p, err := addPerson(ctx, tx, name, email, Role(r.Role))
	if err != nil {
		return Person{}, err
	}
	return p, join(ctx, tx, p, fmt.Sprintf("Registered as %s, with the address %s.", p.Role, email))
}

func errNotInvited(email string) error {
	return errSignIn("not_invited", "%s has no open invitation", email).WithHint("Ask an admin for one.")
}
