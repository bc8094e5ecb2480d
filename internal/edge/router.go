// Package edge holds what the pages, the API and MCP share. Every HTTP request comes through its Router, which
// checks the Host, the Origin and the credential before any handler runs.
//
// Start at Router.ServeHTTP. Site knows the server's names, session.go a browser's credential, and Fault turns
// an error into what its caller is told.
package edge

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
)

// MaxBody bounds the body of a route that has no limit of its own. It leaves room for a message's files in base64.
const MaxBody = 32 << 20

// A Route is one pattern that the server answers.
type Route struct {
	Pattern string
	Access  Access
	// Linked is set for what a page names by its address alone: a picture, a download or the event stream.
	Linked bool
}

// Access says what a route asks of a request.
type Access int

// The zero value asks the most, so a route that nobody thought about is closed.
const (
	SignedIn Access = iota
	Anyone          // the right Host and Origin, and no credential
	Probe           // nothing: it reveals nothing, and load balancers name no known Host
)

// A Refusal answers a request that has failed.
type Refusal func(http.ResponseWriter, *http.Request, error)

// A Router guards and serves routes.
type Router struct {
	refusePage Refusal
	org        *org.Org
	vault      *vault.Vault
	site       Site
	mux        http.ServeMux
	routes     []Route
	cross      http.CrossOriginProtection
	bodies     map[string]int64 // the limits of the routes that have their own
}

// NewRouter returns a router without routes. The vault seals the cookies. A browser that is refused
// gets refusePage, and a program gets a problem document.
func NewRouter(o *org.Org, v *vault.Vault, site Site, refusePage Refusal) *Router {
	return &Router{org: o, vault: v, site: site, refusePage: refusePage, bodies: map[string]int64{}}
}

// HandleFunc adds a route that needs a credential.
func (ro *Router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	ro.Add(Route{Pattern: pattern}, handler)
}

// Add adds a route.
func (ro *Router) Add(route Route, handler http.HandlerFunc) {
	ro.routes = append(ro.routes, route)
	ro.mux.HandleFunc(route.Pattern, handler)
}

// Open lets a route that has been added do without a credential.
func (ro *Router) Open(pattern string) { ro.routes[ro.index(pattern)].Access = Anyone }

// Link marks a GET route that has been added as Linked.
func (ro *Router) Link(pattern string) { ro.routes[ro.index(pattern)].Linked = true }

func (ro *Router) index(pattern string) int {
	return slices.IndexFunc(ro.routes, func(route Route) bool { return route.Pattern == pattern })
}

// SetMaxBody gives a route its own limit. One above MaxBody is only for a route that does not keep its body in memory.
func (ro *Router) SetMaxBody(pattern string, bytes int64) { ro.bodies[pattern] = bytes }

func (ro *Router) maxBody(pattern string) int64 { return cmp.Or(ro.bodies[pattern], MaxBody) }

// Routes returns the route table.
func (ro *Router) Routes() []Route { return slices.Clone(ro.routes) }

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

func (ro *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	_, pattern := ro.mux.Handler(r)
	req := newRequestInfo(r.Method, pattern)
	req.client, req.org = ro.site.client(r), ro.org

	var err error
	req.who, req.ticket, err = ro.authenticate(r, pattern)
	r = r.WithContext(context.WithValue(r.Context(), requestKey{}, req))
	if err != nil {
		ro.refuse(w, r, err)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, ro.maxBody(pattern))
	ro.mux.ServeHTTP(w, r)
}

// authenticate checks all that the route asks of a request. It returns who sent it, and their ticket if they use a
// browser. On a route that needs no credential, both are empty.
func (ro *Router) authenticate(r *http.Request, pattern string) (who org.Actor, ticket string, err error) {
	var route Route // an unknown one asks the most
	if i := ro.index(pattern); i >= 0 {
		route = ro.routes[i]
	}
	if route.Access == Probe {
		return org.Actor{}, "", nil
	}
	if err := ro.checkHeaders(r, ro.maxBody(pattern)); err != nil {
		return org.Actor{}, "", err
	}
	if route.Access == Anyone {
		return org.Actor{}, "", nil
	}

	secret, ticket, err := ro.credential(r, route)
	if err != nil {
		return org.Actor{}, "", err
	}
	who, err = ro.org.Authenticate(r.Context(), secret)
	if err != nil {
		return org.Actor{}, "", err
	}
	return who, ticket, nil
}

// checkHeaders refuses a request that is meant for another server, comes from another site or is too large.
func (ro *Router) checkHeaders(r *http.Request, maxBody int64) error {
	switch {
	case !ro.site.accepts(r.Host):
		return fault.Forbidden("wrong_host", "this server does not answer to the name %q", r.Host).
			WithHint("To reach it by that name, start it with --public-url.")
	case !ro.sameOrigin(r):
		return fault.Forbidden("foreign_origin", "this request comes from another site")
	case r.ContentLength > maxBody:
		return errTooLarge(maxBody)
	}
	return nil
}

// refuse answers a browser with a page, and a program with a problem document.
func (ro *Router) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/api/") {
		ro.refusePage(w, r, err)
		return
	}
	WriteProblem(w, r, err)
}

// sameOrigin counts another port as foreign too: it may be a server that an agent started.
func (ro *Router) sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return ro.cross.Check(r) == nil
	}
	u, err := url.Parse(origin)
	if err != nil {
		return false
	}
	reachedDirectly := u.Scheme == "http" && u.Host == r.Host && !ro.site.isPublic(u.Host)
	return origin == ro.site.URL || reachedDirectly
}
