package connector

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"remit/internal/account/org"
	"remit/internal/lib/netguard"
	"remit/internal/storage/store"
)

// A signedIn is what OAuth leaves behind: enough to get new tokens without a person.
type signedIn struct {
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        oauth2.Token     `json:"token"`
}

// tokens keeps a link's OAuth token fresh. It is nil for a link without OAuth.
type tokens struct {
	link     *link
	stale    atomic.Bool              // until this replica is the connector's host, another may renew the token
	now      atomic.Pointer[signedIn] // nil until an admin signs in
	renewing chan struct{}            // held meanwhile, since a refresh token may work only once
}

func newTokens(l *link) *tokens {
	if !l.Setup.OAuth {
		return nil
	}
	t := &tokens{link: l, renewing: make(chan struct{}, 1)}
	stored, _ := unseal[*signedIn](l.cs.config.Vault, l.SealedSignIn, l.purpose("sign-in")) // with another key file, an admin signs in again
	t.now.Store(stored)
	t.stale.Store(l.cs.config.DB.Shared())
	return t
}

// adopt reads the token as the connector's last host has left it.
func (t *tokens) adopt(ctx context.Context) error {
	if t == nil || !t.stale.Load() {
		return nil
	}
	c, err := on(t.link.cs.config.DB.Read).getConnector(ctx, t.link.Name)
	if err == nil && t.stale.CompareAndSwap(true, false) {
		stored, _ := unseal[*signedIn](t.link.cs.config.Vault, c.SealedSignIn, t.link.purpose("sign-in"))
		t.now.Store(stored)
	}
	return err
}

func (t *tokens) missing() bool { return t != nil && t.now.Load() == nil }

func (t *tokens) accessToken() string {
	if t != nil {
		if now := t.now.Load(); now != nil {
			return now.Token.AccessToken
		}
	}
	return ""
}

// expire has the next request renew a token that the connector has refused.
func (t *tokens) expire(refused string) {
	if now := t.now.Load(); now != nil && now.Token.AccessToken == refused {
		expired := *now
		expired.Token.Expiry = time.Unix(1, 0)
		t.now.CompareAndSwap(now, &expired)
	}
}

func (t *tokens) get(ctx context.Context) (string, error) {
	if now := t.now.Load(); now != nil && now.Token.Valid() {
		return now.Token.AccessToken, nil
	}
	select {
	case t.renewing <- struct{}{}:
		defer func() { <-t.renewing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	now := t.now.Load()
	switch {
	case now != nil && now.Token.Valid():
		return now.Token.AccessToken, nil
	case now == nil || now.Token.RefreshToken == "":
		t.now.Store(nil)
		return "", errSignIn
	}
	return t.renew(t.link.cs.life, *now) // not under the call's context: a new token that is lost takes the old one with it
}

func (t *tokens) renew(ctx context.Context, s signedIn) (string, error) {
	client, err := t.link.signInClient(ctx)
	if err != nil {
		return "", err
	}
	config := oauth2.Config{ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: s.TokenURL, AuthStyle: s.AuthStyle}}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), &s.Token).Token()
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && (refused.ErrorCode == "invalid_grant" || refused.ErrorCode == "invalid_client") {
		t.now.Store(nil)
		return "", errSignIn
	} else if err != nil {
		return "", &refusal{why: fmt.Sprintf("its token could not be renewed: %.300v", err)}
	}
	s.Token = *token
	t.now.Store(&s)
	return token.AccessToken, t.link.cs.config.DB.WriteUntilDone(ctx, func(tx *store.Tx) error { return t.save(ctx, tx, s) })
}

func (t *tokens) save(ctx context.Context, tx *store.Tx, s signedIn) error {
	l := t.link
	stored, err := on(tx).getConnector(ctx, l.Name)
	if err != nil || stored.CreatedAt != l.CreatedAt {
		return errors.Join(errRetired, err)
	}
	return on(tx).setSignIn(ctx, setSignInParams{l.Name, l.cs.config.Vault.Seal(encode(s), l.purpose("sign-in"))})
}

// signInClient is for the addresses that the connector names, and no admin has
// seen. Of private places it reaches only the connector's own host, and those that admins list.
func (l *link) signInClient(ctx context.Context) (*http.Client, error) {
	settings, err := org.ReadSettings(ctx, l.cs.config.DB.Read)
	if err != nil {
		return nil, err
	}
	allowed, err := netguard.Parse(append([]string{hostOf(l.Setup.URL)}, settings.Hosts...))
	return &http.Client{Transport: netguard.System.Transport(allowed), Timeout: checkWait}, err
}
