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
	person     string
	link       *link
	url, state string
	cancel     context.CancelFunc
	answer     chan *auth.AuthorizationResult

	done   chan struct{} // closed once these two are set
	result signedIn
	err    error
}

type signIns struct {
	mu      sync.Mutex
	waiting []*signIn
}

// replace drops the sign-ins that match and returns the last of them, and adds the next unless it is nil.
func (all *signIns) replace(match func(*signIn) bool, next *signIn) (dropped *signIn) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.waiting = slices.DeleteFunc(all.waiting, func(s *signIn) bool {
		if match(s) {
			dropped = s
		}
		return dropped == s
	})
	if next != nil {
		all.waiting = append(all.waiting, next)
	}
	return dropped
}

func (all *signIns) url(personID string, l *link) string {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.waiting, func(s *signIn) bool { return s.link == l && s.person == personID }); i >= 0 {
		return all.waiting[i].url
	}
	return ""
}

// SignIn begins OAuth, and returns the address that the admin must open. Everyone's calls then use that admin's account.
func (cs *Connectors) SignIn(ctx context.Context, who org.Actor, name string) (string, error) {
	if err := cs.permit(ctx, who, "sign in to a connector"); err != nil {
		return "", err
	}
	e, err := cs.find(name)
	if err != nil {
		return "", err
	} else if !e.Setup.OAuth {
		return "", fault.Conflict("no_oauth", "the connector %s was not added with OAuth", name)
	}
	return ask(ctx, cs, cs.routes.signIn, e.Connector, about{name, who.ID})
}

func (cs *Connectors) signInHere(ctx context.Context, a about) (string, error) {
	name := a.Connector
	e, err := cs.hosted(ctx, name)
	if err != nil {
		return "", err
	}
	s := &signIn{person: a.Person, link: e.link, answer: make(chan *auth.AuthorizationResult, 1), done: make(chan struct{})}
	begun := make(chan struct{})
	err = cs.spawn(func() {
		life, cancel := context.WithTimeout(cs.life, signInLife)
		defer cancel()
		defer close(s.done)
		defer cs.signIns.replace(func(other *signIn) bool { return other == s }, nil)
		s.cancel = cancel
		s.err = s.authorize(life, func() {
			if old := cs.signIns.replace(func(other *signIn) bool { return other.link == s.link }, s); old != nil {
				old.cancel()
			}
			close(begun)
		})
	})
	if err != nil {
		return "", err
	}
	select {
	case <-begun:
		return s.url, nil
	case <-s.done:
		return "", cannotSignIn(name, s.err)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func cannotSignIn(name string, err error) error {
	return fault.New(http.StatusBadGateway, "sign_in_failed", "signing in to %s failed: %.500v", name, err).
		WithHint("If its maker gave you a client's id or a token, add the connector with that.")
}

// authorize has the SDK find the authorization server, register with it, and trade the code for tokens.
func (s *signIn) authorize(ctx context.Context, begun func()) error {
	l := s.link
	client, err := l.signInClient(ctx)
	if err != nil {
		return err
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		Client: client, RedirectURL: l.cs.config.SiteURL + CallbackPath, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			u, err := url.Parse(args.URL)
			if err != nil || u.Scheme != "https" && u.Scheme != "http" {
				return nil, errors.New("its sign-in page is no web address")
			}
			s.url, s.state = args.URL, u.Query().Get("state")
			begun()
			select {
			case answer := <-s.answer:
				return answer, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			s.result = signedIn{c.ClientID, c.ClientSecret, c.Endpoint.TokenURL, c.Endpoint.AuthStyle, *token}
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if l.Setup.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Remit", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	} else if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: l.Setup.ClientID}); l.secrets.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.secrets.ClientSecret}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	// The refusal of a request without a token says where to get one.
	ping, err := http.NewRequestWithContext(ctx, http.MethodPost, l.Setup.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return err
	}
	ping.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := client.Do(ping)
	if err != nil {
		return explain(ctx, err)
	}
	resp.Body.Close()
	return handler.Authorize(ctx, ping, &http.Response{StatusCode: http.StatusUnauthorized, Header: resp.Header, Body: http.NoBody})
}

// FinishSignIn takes the query with which the browser came back, and returns the connector's name. Only the admin who began can finish.
func (cs *Connectors) FinishSignIn(ctx context.Context, who org.Actor, query url.Values) (string, error) {
	if err := cs.permit(ctx, who, "sign in to a connector"); err != nil {
		return "", err
	}
	for _, e := range cs.all() { // the query does not say whose it is
		if !e.Setup.OAuth {
			continue
		}
		if name, err := ask(ctx, cs, cs.routes.finishSignIn, e.Connector, comeback{who, query}); !fault.Is(err, errLapsed.Code) {
			return name, err
		}
	}
	return "", errLapsed
}

var errLapsed = fault.Conflict("sign_in_lapsed", "this sign-in has been used or has lapsed").WithHint("Begin it again under Settings, Connectors.")

type comeback struct {
	Who   org.Actor
	Query url.Values
}

func (cs *Connectors) finishSignInHere(ctx context.Context, c comeback) (string, error) {
	who, query := c.Who, c.Query
	s := cs.signIns.replace(func(s *signIn) bool { return s.person == who.ID && s.state == query.Get("state") }, nil)
	if s == nil {
		return "", errLapsed
	}
	defer s.cancel()
	name := s.link.Name
	if query.Get("code") == "" {
		return "", fault.Conflict("sign_in_refused", "%s refused the sign-in: %.300s", name, cmp.Or(query.Get("error_description"), query.Get("error"), "it gave no code"))
	}
	s.answer <- &auth.AuthorizationResult{Code: query.Get("code"), State: s.state, Iss: query.Get("iss")}
	<-s.done
	if s.err != nil {
		return "", cannotSignIn(name, s.err)
	}
	err := cs.change(ctx, name, func(tx *store.Tx, e *entry) error {
		org.Announce(ctx, tx, who.Act("connector.signed_in", "", name, fmt.Sprintf("Signed in to the connector %s.", name)))
		tx.After(func() { e.link.oauth.now.Store(&s.result) })
		return s.link.oauth.save(ctx, tx, s.result)
	})
	if err == nil {
		_, err = cs.Check(ctx, who, name, true)
	}
	return name, err
}
