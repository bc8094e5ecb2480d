package server_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

// An issuer is a real OpenID Connect provider on loopback, which the world trusts.
type issuer struct {
	*mockoidc.MockOIDC
	w *world
}

func trustIssuer(w *world, domains ...string) issuer {
	m, err := mockoidc.Run()
	servertest.Must(w.T, err)
	w.Cleanup(func() { m.Server.Close() })
	servertest.Call[wire.OIDC](w, "PUT", "/settings/oidc", wire.OIDCSetup{
		Label: "Example", Issuer: m.Issuer(), ClientID: m.ClientID, ClientSecret: m.ClientSecret, Domains: domains, Role: "viewer",
	})
	return issuer{m, w}
}

func verifiedUser(subject, email string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: subject, Email: email, EmailVerified: true}
}

func cookieOf(r response) string {
	lines := r.header.Values("Set-Cookie")
	cookie, _, _ := strings.Cut(lines[len(lines)-1], ";")
	return "Cookie: " + cookie
}

// visit takes a browser to the provider as the user, with these parameters replaced.
// It returns the path that the provider sends it back to, and the browser's cookie.
func (i issuer) visit(user *mockoidc.MockUser, replaced ...string) (back, cookie string) {
	start := fetch(i.w, "GET", "/signin/oidc?next=/approvals")
	to, err := url.Parse(start.header.Get("Location"))
	servertest.Must(i.w.T, err)
	query := to.Query()
	if query.Get("code_challenge_method") != "S256" || query.Get("nonce") == "" || to.Host != i.Server.Addr {
		i.w.Fatalf("the browser is sent to %s", to)
	}
	if len(replaced) > 0 {
		query.Set(replaced[0], replaced[1])
	}
	to.RawQuery = query.Encode()
	i.QueueUser(user)
	req, err := http.NewRequestWithContext(i.w.Context(), http.MethodGet, to.String(), nil)
	servertest.Must(i.w.T, err)
	resp, err := http.DefaultTransport.RoundTrip(req)
	servertest.Must(i.w.T, err)
	defer resp.Body.Close()
	return strings.TrimPrefix(resp.Header.Get("Location"), i.w.Server.URL), cookieOf(start)
}

func (i issuer) admits(user *mockoidc.MockUser) (me wire.Actor) {
	i.w.Helper()
	back, cookie := i.visit(user)
	got := fetch(i.w, "GET", back, opening, cookie, "Sec-Fetch-Site: cross-site")
	if got.header.Get("HX-Redirect") != "/approvals" {
		i.w.Fatalf("%s: %+v", user.Email, got)
	}
	i.turnsAway(back, cookie, "failed") // a second time
	servertest.Must(i.w.T, json.Unmarshal([]byte(fetch(i.w, "GET", "/api/v1/me", sessionOf(got)).body), &me))
	return me
}

func (i issuer) turnsAway(back, cookie, words string) {
	i.w.Helper()
	got := fetch(i.w, "GET", back, opening, cookie)
	i.w.Says(got.body, words)
	if got.status < http.StatusUnauthorized || got.header.Get("Remit-Key") != "" {
		i.w.Errorf("got %d with %s", got.status, cookieOf(got))
	}
}

func (i issuer) refuses(user *mockoidc.MockUser, words string, replaced ...string) {
	i.w.Helper()
	back, cookie := i.visit(user, replaced...)
	i.turnsAway(back, cookie, words)
}

func TestOnlyAVerifiedAddressLinksToAPerson(t *testing.T) {
	servertest.Each(t, func(w *world) {
		i := trustIssuer(w)
		ada, bo := invite(w, "Ada", "editor"), w.Join("Bo", "member")
		i.refuses(&mockoidc.MockUser{Subject: "1", Email: "ada@example.test"}, "has not verified")
		i.refuses(verifiedUser("1", "Ada <ada@example.test>"), "has not verified")
		i.refuses(verifiedUser("9", "stranger@example.test"), "no open invitation")
		if me := i.admits(verifiedUser("1", "Ada@Example.test")); me.ID != ada.Person.ID || me.Role != "editor" || me.Agent {
			w.Errorf("Ada is %+v", me)
		}
		servertest.Refused(w, "link_spent", "POST", "/sessions", wire.SignIn{Code: ada.Code, Password: password})
		if i.admits(&mockoidc.MockUser{Subject: "1", Email: "bo@example.test"}).ID != ada.Person.ID {
			w.Error("once linked, the address still counted")
		}
		i.refuses(verifiedUser("2", "ada@example.test"), "another account")

		servertest.Call[wire.Person](bo, "PATCH", "/me", wire.ProfileChange{Email: new("cy@example.test")})
		i.refuses(verifiedUser("3", "cy@example.test"), "no admin has confirmed")
		changePerson(w, "Bo", wire.PersonChange{ProfileChange: wire.ProfileChange{Email: new("bo@example.test")}, Active: new(false)})
		i.refuses(verifiedUser("4", "bo@example.test"), "deactivated")
		changePerson(w, "Bo", wire.PersonChange{Active: new(true)})
		i.admits(verifiedUser("4", "bo@example.test"))
		changePerson(w, "Bo", wire.PersonChange{Active: new(false)})
		i.refuses(verifiedUser("4", "bo@example.test"), "deactivated")

		invite(w, "Kim", "member")
		i.refuses(verifiedUser("5", "\u212aim@example.test"), "no open invitation")
		storetest.Exec(w.T, w.Server.DB, "UPDATE credentials SET expires_at = 1 WHERE kind = 'invitation'")
		i.refuses(verifiedUser("5", "kim@example.test"), "no open invitation")
	})
}

func TestASignInMustEndWhereItBegan(t *testing.T) {
	w := newWorld(t)
	i, user := trustIssuer(w, "example.test"), verifiedUser("1", "ada@example.test")
	i.refuses(user, "did not start in this browser", "state", "another")
	i.refuses(user, "failed", "nonce", "another")
	i.refuses(user, "failed", "code_challenge", "another")
	back, cookie := i.visit(user)
	_, otherBrowser := i.visit(user)
	i.turnsAway(back, otherBrowser, "did not start in this browser")
	i.turnsAway(back, "Cookie: none=1", "did not start in this browser")
	i.turnsAway(back+"&error=access_denied", cookie, "did not sign you in (access_denied)")
	if people := roster(w); len(people) != 1 {
		t.Errorf("the people are %q", people)
	}
}

func TestListedDomainsRegisterByThemselves(t *testing.T) {
	servertest.Each(t, func(w *world) {
		i := trustIssuer(w, " @Example.test")
		if me := i.admits(verifiedUser("1", "ada@example.test")); me.Role != "viewer" || me.Name != "ada" {
			w.Errorf("Ada is %+v", me)
		}
		for _, email := range []string{"eve@sub.example.test", "eve@notexample.test", "eve@example.test.other.test"} {
			i.refuses(verifiedUser("2", email), "no open invitation")
		}
		i.refuses(&mockoidc.MockUser{Subject: "2", Email: "eve@example.test"}, "has not verified")

		setup := servertest.Get[wire.OIDC](w, "/settings/oidc").OIDCSetup
		servertest.Call[wire.OIDC](w, "PUT", "/settings/oidc", setup)
		i.admits(verifiedUser("1", "ada@example.test"))
		for words, spoil := range map[string]func(*wire.OIDCSetup){
			"never sent to another": func(s *wire.OIDCSetup) { s.ClientID = "other" },
			"cannot register":       func(s *wire.OIDCSetup) { s.Role = "admin" },
			"not a domain":          func(s *wire.OIDCSetup) { s.Domains = []string{"*"} },
			"does not answer as":    func(s *wire.OIDCSetup) { s.Issuer += "/elsewhere" },
			"https://":              func(s *wire.OIDCSetup) { s.Issuer = "example" },
		} {
			bad := setup
			spoil(&bad)
			w.Says(servertest.Refused(w, "invalid", "PUT", "/settings/oidc", bad).Detail, words)
		}
		var sealed string
		servertest.Must(w.T, w.Server.DB.Read.QueryRowContext(w.Context(), "SELECT secret FROM oidc_provider").Scan(&sealed))
		if seen := sealed + setup.ClientSecret + string(servertest.Get[wire.JSON](w, "/audit")); strings.Contains(seen, i.ClientSecret) {
			w.Error("the client secret is in plain sight")
		}

		back, cookie := i.visit(verifiedUser("1", "ada@example.test"))
		servertest.Call[none, none](w, "DELETE", "/settings/oidc", nil)
		i.turnsAway(back, cookie, "No sign-in provider")
	})
}
