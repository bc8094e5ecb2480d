package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// CallbackPath is the page to which a browser comes back from OAuth.
const CallbackPath = "/settings/connectors/oauth/callback"

const signInLife = 10 * time.Minute

// A signIn is OAuth under way, between SignIn and FinishSignIn.
type signIn struct {
	person string
	pool   *pool
	cancel context.CancelFunc
	answer chan *auth.AuthorizationResult // gets what the browser came back with

	begun      chan struct{} // closed once the next two are set
	url, state string

	done   chan struct{} // closed once the next two are set
	result oauthSession
	err    error
}

// signIns are those that wait for a browser: at most one for each connector.
type signIns struct {
	mu      sync.Mutex
	waiting []*signIn
}

// add cancels an earlier sign-in to the same connector.
func (all *signIns) add(s *signIn) {
	all.mu.Lock()
	defer all.mu.Unlock()
	i := slices.IndexFunc(all.waiting, func(other *signIn) bool { return other.pool == s.pool })
	if i < 0 {
		all.waiting = append(all.waiting, s)
		return
	}
	all.waiting[i].cancel()
	all.waiting[i] = s
}

// take removes and returns the sign-in that matches, or nil.
func (all *signIns) take(match func(*signIn) bool) *signIn {
	all.mu.Lock()
	defer all.mu.Unlock()
	i := slices.IndexFunc(all.waiting, match)
	if i < 0 {
		return nil
	}
	s := all.waiting[i]
	all.waiting = slices.Delete(all.waiting, i, i+1)
	return s
}

func (all *signIns) url(personID string, pl *pool) string {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.waiting, func(s *signIn) bool { return s.pool == pl && s.person == personID }); i >= 0 {
		return all.waiting[i].url
	}
	return ""
}

// SignIn begins OAuth, and returns the address that the admin must open.
// Everyone's calls then use that admin's account.
func (cs *Connectors) SignIn(ctx context.Context, who org.Actor, name string) (string, error) {
	if err := cs.permit(ctx, who, "sign in to a connector"); err != nil {
		return "", err
	}
	e, err := cs.find(name)
	if err != nil {
		return "", err
	}
	if !e.Setup.OAuth {
		return "", fault.Conflict("no_oauth", "the connector %s was not added with OAuth", name)
	}
	return ask(ctx, cs, cs.routes.signIn, e.Connector, personRequest{name, who.ID})
}

// signInHere starts a sign-in in the background, and waits only until that has the address to open.
func (cs *Connectors) signInHere(ctx context.Context, r personRequest) (string, error) {
	e, err := cs.hosted(ctx, r.Connector)
	if err != nil {
		return "", err
	}
	life, cancel := context.WithTimeout(cs.life, signInLife)
	s := &signIn{
		person: r.Person, pool: e.pool, cancel: cancel,
		answer: make(chan *auth.AuthorizationResult, 1), begun: make(chan struct{}), done: make(chan struct{}),
	}
	err = cs.spawn(func() {
		defer cancel()
		s.err = s.authorize(life)
		cs.signIns.take(func(other *signIn) bool { return other == s })
		close(s.done)
	})
	if err != nil {
		cancel()
		return "", err
	}

	select {
	case <-s.begun:
		return s.url, nil
	case <-s.done:
		return "", cannotSignIn(r.Connector, s.err)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func cannotSignIn(name string, err error) error {
	return fault.New(http.StatusBadGateway, "sign_in_failed", "signing in to %s failed: %.500v", name, err).
		WithHint("If its maker gave you a client's id or a token, add the connector with that.")
}

// authorize has the SDK find the authorization server, register with it, and trade the code for tokens.
func (s *signIn) authorize(ctx context.Context) error {
	client, err := s.pool.signInClient(ctx)
	if err != nil {
		return err
	}
	handler, err := auth.NewAuthorizationCodeHandler(s.handlerConfig(client))
	if err != nil {
		return fmt.Errorf("setting OAuth up: %w", err)
	}

	// The refusal of a request without a token says where to get one.
	const pingMessage = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	ping, err := http.NewRequestWithContext(ctx, http.MethodPost, s.pool.Setup.URL, strings.NewReader(pingMessage))
	if err != nil {
		return explain(ctx, err)
	}
	ping.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := client.Do(ping)
	if err != nil {
		return explain(ctx, err)
	}
	resp.Body.Close()
	return handler.Authorize(ctx, ping, &http.Response{StatusCode: http.StatusUnauthorized, Header: resp.Header, Body: http.NoBody})
}

// handlerConfig signs in as the client that the admin has named, or else registers Remit as a new one.
func (s *signIn) handlerConfig(client *http.Client) *auth.AuthorizationCodeHandlerConfig {
	pl := s.pool
	config := &auth.AuthorizationCodeHandlerConfig{
		Client:                   client,
		RedirectURL:              pl.cs.config.SiteURL + CallbackPath,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		AuthorizationCodeFetcher: s.awaitBrowser,
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			s.result = oauthSession{c.ClientID, c.ClientSecret, c.Endpoint.TokenURL, c.Endpoint.AuthStyle, *token}
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if pl.Setup.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Remit", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: pl.Setup.ClientID}
	if pl.secrets.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: pl.secrets.ClientSecret}
	}
	return config
}

// awaitBrowser publishes the address that the admin must open, and waits until their browser has come back.
func (s *signIn) awaitBrowser(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	u, err := url.Parse(args.URL)
	if err != nil || !isWebScheme(u) {
		return nil, errors.New("its sign-in page is no web address")
	}
	s.url = args.URL
	s.state = u.Query().Get("state")
	s.pool.cs.signIns.add(s)
	close(s.begun)
	select {
	case answer := <-s.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// FinishSignIn takes the query with which the browser came back, and returns the connector's name.
// Only the admin who began can finish.
func (cs *Connectors) FinishSignIn(ctx context.Context, who org.Actor, query url.Values) (string, error) {
	if err := cs.permit(ctx, who, "sign in to a connector"); err != nil {
		return "", err
	}
	for _, e := range cs.all() { // the query does not say whose it is
		if !e.Setup.OAuth {
			continue
		}
		name, err := ask(ctx, cs, cs.routes.finishSignIn, e.Connector, finishRequest{who, query})
		if !fault.Is(err, errLapsed.Code) {
			return name, err
		}
	}
	return "", errLapsed
}

var errLapsed = fault.Conflict("sign_in_lapsed", "this sign-in has been used or has lapsed").
	WithHint("Begin it again under Settings, Connectors.")

type finishRequest struct {
	Who   org.Actor
	Query url.Values
}

func (cs *Connectors) finishSignInHere(ctx context.Context, c finishRequest) (string, error) {
	who, query := c.Who, c.Query
	s := cs.signIns.take(func(s *signIn) bool { return s.person == who.ID && s.state == query.Get("state") })
	if s == nil {
		return "", errLapsed
	}
	defer s.cancel()
	name := s.pool.Name
	if query.Get("code") == "" {
		why := cmp.Or(query.Get("error_description"), query.Get("error"), "it gave no code")
		return "", fault.Conflict("sign_in_refused", "%s refused the sign-in: %.300s", name, why)
	}
	s.answer <- &auth.AuthorizationResult{Code: query.Get("code"), State: s.state, Iss: query.Get("iss")}
	<-s.done
	if s.err != nil {
		return "", cannotSignIn(name, s.err)
	}

	err := cs.change(ctx, name, func(tx *store.Tx, e *entry) error {
		org.Announce(ctx, tx, who.Act("connector.signed_in", "", name, fmt.Sprintf("Signed in to the connector %s.", name)))
		tx.After(func() { e.pool.oauth.now.Store(&s.result) })
		return s.pool.oauth.save(ctx, tx, s.result)
	})
	if err != nil {
		return "", err
	}
	if _, err := cs.Check(ctx, who, name, true); err != nil {
		return "", err
	}
	return name, nil
}
