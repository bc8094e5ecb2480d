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

// An oauthSession is what a sign-in leaves behind: enough to get new tokens without a person.
type oauthSession struct {
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        oauth2.Token     `json:"token"`
}

// oauthTokens keeps a pool's OAuth token fresh. It is nil for a pool without OAuth.
type oauthTokens struct {
	pool     *pool
	stale    atomic.Bool                  // until this replica is the connector's host, another may renew the token
	now      atomic.Pointer[oauthSession] // nil until an admin signs in
	renewing chan struct{}                // held while renewing, since a refresh token may work only once
}

func newTokens(pl *pool) *oauthTokens {
	if !pl.Setup.OAuth {
		return nil
	}
	t := &oauthTokens{pool: pl, renewing: make(chan struct{}, 1)}
	t.load(pl.SealedSignIn)
	t.stale.Store(pl.cs.config.DB.Shared())
	return t
}

// load takes the stored sign-in. If that was sealed with another key file, there is none, and an admin signs in again.
func (t *oauthTokens) load(sealed string) {
	stored, _ := unseal[*oauthSession](t.pool.cs.config.Vault, sealed, t.pool.purpose("sign-in"))
	t.now.Store(stored)
}

// adopt reads the token as the connector's last host has left it.
func (t *oauthTokens) adopt(ctx context.Context) error {
	if t == nil || !t.stale.Load() {
		return nil
	}
	c, err := on(t.pool.cs.config.DB.Read).getConnector(ctx, t.pool.Name)
	if err != nil {
		return fmt.Errorf("reading the connector's sign-in: %w", err)
	}
	if t.stale.CompareAndSwap(true, false) {
		t.load(c.SealedSignIn)
	}
	return nil
}

func (t *oauthTokens) missing() bool { return t != nil && t.now.Load() == nil }

func (t *oauthTokens) accessToken() string {
	if t != nil {
		if now := t.now.Load(); now != nil {
			return now.Token.AccessToken
		}
	}
	return ""
}

// expire has the next request renew a token that the connector has refused.
func (t *oauthTokens) expire(refused string) {
	if now := t.now.Load(); now != nil && now.Token.AccessToken == refused {
		expired := *now
		expired.Token.Expiry = time.Unix(1, 0)
		t.now.CompareAndSwap(now, &expired)
	}
}

// get returns a valid access token, and renews it if need be.
func (t *oauthTokens) get(ctx context.Context) (string, error) {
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
	return t.renew(t.pool.cs.life, *now) // not under the call's context: a new token that is lost takes the old one with it
}

func (t *oauthTokens) renew(ctx context.Context, s oauthSession) (string, error) {
	client, err := t.pool.signInClient(ctx)
	if err != nil {
		return "", err
	}
	config := oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: s.TokenURL, AuthStyle: s.AuthStyle},
	}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), &s.Token).Token()
	if isRevoked(err) {
		t.now.Store(nil)
		return "", errSignIn
	}
	if err != nil {
		return "", &refusal{why: fmt.Sprintf("its token could not be renewed: %.300v", err)}
	}

	s.Token = *token
	t.now.Store(&s)
	if err := t.pool.cs.config.DB.WriteUntilDone(ctx, func(tx *store.Tx) error { return t.save(ctx, tx, s) }); err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// isRevoked reports whether the authorization server will give no more tokens for a sign-in.
func isRevoked(err error) bool {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (refused.ErrorCode == "invalid_grant" || refused.ErrorCode == "invalid_client")
}

// save stores a sign-in, unless the connector has been removed, or another has taken its name.
func (t *oauthTokens) save(ctx context.Context, tx *store.Tx, s oauthSession) error {
	pl := t.pool
	stored, err := on(tx).getConnector(ctx, pl.Name)
	if err != nil {
		return errors.Join(errRetired, err)
	}
	if stored.CreatedAt != pl.CreatedAt {
		return errRetired
	}
	sealed := pl.cs.config.Vault.Seal(encode(s), pl.purpose("sign-in"))
	if err := on(tx).setSignIn(ctx, setSignInParams{pl.Name, sealed}); err != nil {
		return fmt.Errorf("storing the connector's sign-in: %w", err)
	}
	return nil
}

// signInClient is for the addresses that the connector names, which no admin has seen.
// Of private addresses it reaches only the connector's own host, and those that admins list.
func (pl *pool) signInClient(ctx context.Context) (*http.Client, error) {
	settings, err := org.ReadSettings(ctx, pl.cs.config.DB.Read)
	if err != nil {
		return nil, err
	}
	allowed, err := netguard.Parse(append([]string{hostOf(pl.Setup.URL)}, settings.Hosts...))
	if err != nil {
		return nil, fmt.Errorf("reading the allowed hosts: %w", err)
	}
	return &http.Client{Transport: netguard.System.Transport(allowed), Timeout: checkWait}, nil
}
