package connectortest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/oauth2"
)

// An Authority is an MCP server with its own authorization server. Each code and refresh token works once.
type Authority struct {
	MCP http.Handler // what a signed-in client reaches at /mcp

	mu                               sync.Mutex
	challenge, code, access, refresh string
}

func (a *Authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	self := "http://" + r.Host
	a.mu.Lock()
	if r.URL.Path == "/mcp" && a.access != "" && r.Header.Get("Authorization") == "Bearer "+a.access {
		a.mu.Unlock()
		a.MCP.ServeHTTP(w, r)
		return
	}
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/mcp":
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+self+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	case "/resource":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, self)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register",
			"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, self)
	case "/register":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"remit","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		a.challenge, a.code = r.FormValue("code_challenge"), rand.Text()
		answer := url.Values{"code": {a.code}, "state": {r.FormValue("state")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/token":
		verified := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
		byCode := a.code != "" && r.FormValue("code") == a.code && verified
		byRefresh := a.refresh != "" && r.FormValue("refresh_token") == a.refresh
		if !byCode && !byRefresh {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant"}`)
			return
		}
		a.code, a.access, a.refresh = "", rand.Text(), rand.Text()
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer"}`, a.access, a.refresh)
	default:
		http.NotFound(w, r)
	}
}

// ExpireAccess ends the access token. The refresh token gets another.
func (a *Authority) ExpireAccess() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.access = ""
}

// RevokeAll ends both tokens.
func (a *Authority) RevokeAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.access, a.refresh = "", ""
}
