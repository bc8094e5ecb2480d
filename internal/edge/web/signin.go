package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/edge"
)

type signInPages struct {
	router *edge.Router
	org    *org.Org
	url    string
}

// maxOpenForm bounds a form that anyone can send.
const maxOpenForm = 64 << 10

func registerSignIn(s *site, ops edge.Operations) {
	p := signInPages{s.router, ops.Org, ops.System.URL}
	s.router.RefusePage = p.refuse
	open := func(pattern string, h handler) {
		s.router.Add(edge.Route{Pattern: pattern, Access: edge.Anyone}, http.MaxBytesHandler(s.serve(func(r request) error {
			if err := h(r); err != nil {
				p.refuse(r.w, r.Request, err)
			}
			return nil
		}), maxOpenForm).ServeHTTP)
	}
	open("GET /signin", p.byLink)
	open("POST /signin", p.byPassword)
	open("GET /signin/link", p.offerPass)
	open("POST /signin/link", p.byPass)
	open("GET /signin/oidc", p.toProvider)
	open("GET "+org.CallbackPath, p.fromProvider)
	s.route("POST /signout", p.signOut)
}

type signInView struct {
	org.Ways
	URL     string
	Next    string // the page to go to afterwards
	Problem string
}

// toProvider starts at the site's own address, since the provider sends the browser back there, where its cookie must be.
func (v signInView) toProvider() templ.SafeURL {
	return templ.SafeURL(v.URL) + link("/signin/oidc?next=%s", v.Next)
}

// refuse offers the ways to sign in, if that is what is missing or has just failed.
// A browser that may be signed in is first given the script that asks again with its key.
func (p signInPages) refuse(w http.ResponseWriter, r *http.Request, refusal error) {
	if errors.Is(refusal, edge.ErrNoKey) && r.Method == http.MethodGet && !scripted(r) && !opening(r) {
		templ.Handler(openingPage()).ServeHTTP(w, r)
		return
	}
	f := edge.Fault(r.Context(), refusal)
	isForm := scripted(r) || r.Method == http.MethodPost
	if isForm || !slices.Contains([]int{http.StatusUnauthorized, http.StatusTooManyRequests}, f.Status) && f.Code != "deactivated" {
		refuse(w, r, f)
		return
	}
	ways, err := p.org.Ways(r.Context())
	if err != nil {
		refuse(w, r, err)
		return
	}
	v := signInView{Ways: ways, URL: p.url, Next: local(r.Form.Get("next"))}
	if r.Method == http.MethodGet && !strings.HasPrefix(r.URL.Path, "/signin") {
		v.Next = local(r.URL.RequestURI())
	}
	if f.Code != org.ErrSignedOut.Code {
		v.Problem = strings.ReplaceAll(f.Sentences(), "`", "")
	}
	templ.Handler(signInPage(v), templ.WithStatus(f.Status)).ServeHTTP(w, r)
}

// enter signs the browser in with a session's secret, unless none was given.
func (p signInPages) enter(r request, secret, next string, err error) error {
	if err != nil {
		return err
	}
	p.router.StartSession(r.w, r.Request, secret)
	return r.done(local(next))
}

// byLink uses up a link only for the script, which can store the key. So a program that looks ahead at it spends nothing.
func (p signInPages) byLink(r request) error {
	if r.FormValue("code") == "" || r.Method == http.MethodHead {
		return org.ErrSignedOut
	}
	if !opening(r.Request) {
		return edge.ErrNoKey
	}
	secret, err := p.org.SignIn(r.ctx, r.FormValue("code"), device(r.UserAgent()))
	return p.enter(r, secret, r.FormValue("next"), err)
}

func (p signInPages) byPassword(r request) error {
	s, err := p.org.SignInByPassword(r.ctx, r.PostFormValue("email"), r.PostFormValue("password"), edge.Client(r.ctx), device(r.UserAgent()))
	return p.enter(r, s.Secret, r.FormValue("next"), err)
}

// offerPass uses nothing up, since chat and mail programs open the links that they are sent.
func (p signInPages) offerPass(r request) error {
	pass, err := p.org.ReadPass(r.ctx, r.FormValue("code"))
	if err != nil {
		return err
	}
	ways, err := p.org.Ways(r.ctx)
	if err != nil {
		return err
	}
	templ.Handler(passPage(pass, signInView{Ways: ways, URL: p.url, Next: "/"})).ServeHTTP(r.w, r.Request)
	return nil
}

func (p signInPages) byPass(r request) error {
	s, err := p.org.UsePass(r.ctx, r.FormValue("code"), r.PostFormValue("password"), device(r.UserAgent()))
	return p.enter(r, s.Secret, "/", err)
}

// maxNext keeps the trip within what a cookie holds.
const maxNext = 400

// toProvider is reached by a link: the content security policy lets no form lead to another site.
func (p signInPages) toProvider(r request) error {
	next := r.FormValue("next")
	if len(next) > maxNext {
		next = "/"
	}
	to, trip, err := p.org.BeginOIDC(r.ctx, p.url, next)
	if err != nil {
		return err
	}
	p.router.SetTrip(r.w, r.Request, trip)
	return r.done(to)
}

func (p signInPages) fromProvider(r request) error {
	if !opening(r.Request) {
		return edge.ErrNoKey
	}
	p.router.SetTrip(r.w, r.Request, "")
	s, next, err := p.org.FinishOIDC(r.ctx, org.Return{
		Site: p.url, Trip: p.router.Trip(r.Request), Answer: r.URL.Query(), Client: edge.Client(r.ctx), Device: device(r.UserAgent()),
	})
	return p.enter(r, s.Secret, next, err)
}

func (p signInPages) signOut(r request) error {
	if err := p.org.Revoke(r.ctx, r.who, r.who.CredentialID); err != nil {
		return err
	}
	p.router.EndSession(r.w, r.Request)
	return r.done("/signin")
}

// device names a session so that its owner can tell it from their others.
func device(userAgent string) string {
	first := func(names ...string) string {
		for _, name := range names {
			if strings.Contains(userAgent, name) {
				return name
			}
		}
		return ""
	}
	return cmp.Or(first("Firefox", "Chrome", "Safari"), "A browser") + " on " + cmp.Or(first("iPhone", "iPad", "Android", "Windows", "Mac", "Linux"), "some device")
}
