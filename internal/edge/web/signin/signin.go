// Package signin signs a browser in and out: by a link, by password, or by OpenID Connect. It also answers a
// browser that the router refuses. Start reading at [Register].
package signin

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
)

type pages struct {
	refuser
	router *edge.Router
}

// A refuser is the part of the pages that needs no router, since the router needs it.
type refuser struct {
	org *org.Org
	url string
}

// maxPublicForm bounds a form that anyone can send.
const maxPublicForm = 64 << 10

// Refusal returns the page for a browser that the router refuses. It offers the ways to sign in.
func Refusal(o *org.Org, url string) edge.Refusal { return refuser{org: o, url: url}.refuse }

// Register adds the pages that sign a browser in and out.
func Register(site *ui.Site, router *edge.Router, o *org.Org, url string) {
	p := pages{refuser: refuser{org: o, url: url}, router: router}

	site.HandlePublic("GET /signin", p.public(site, p.byLink))
	site.HandlePublic("POST /signin", p.public(site, p.byPassword))
	site.HandlePublic("GET /signin/link", p.public(site, p.passwordForm))
	site.HandlePublic("POST /signin/link", p.public(site, p.choosePassword))
	site.HandlePublic("GET /signin/oidc", p.public(site, p.toProvider))
	site.HandlePublic("GET "+org.CallbackPath, p.public(site, p.fromProvider))
	site.Handle("POST /signout", p.signOut)
}

// public serves a route that anyone can reach: its form is small, and a refusal offers the ways to sign in.
func (p pages) public(site *ui.Site, h ui.Handler) http.HandlerFunc {
	serve := site.Serve(func(r ui.Request) error {
		if err := h(r); err != nil {
			p.refuse(r.Writer, r.Request, err)
		}
		return nil
	})
	return http.MaxBytesHandler(serve, maxPublicForm).ServeHTTP
}

type signInView struct {
	org.Ways
	URL     string
	Next    string // the page to go to afterwards
	Problem string
}

// toProvider starts at the site's own address, since the provider sends the browser back there, where its cookie
// must be.
func (v signInView) toProvider() templ.SafeURL {
	return templ.SafeURL(v.URL) + ui.Link("/signin/oidc?next=%s", v.Next)
}

// refuse offers the ways to sign in, if that is what is missing or has just failed.
// A browser that may be signed in is first given the script that asks again with its key.
func (p refuser) refuse(w http.ResponseWriter, r *http.Request, refusal error) {
	navigates := r.Method == http.MethodGet && !ui.FromScript(r) && !ui.FromOpener(r)
	if navigates && errors.Is(refusal, edge.ErrNoKey) {
		templ.Handler(openingPage()).ServeHTTP(w, r)
		return
	}

	f := edge.Fault(r.Context(), refusal)
	isForm := ui.FromScript(r) || r.Method == http.MethodPost
	if isForm || !signingInHelps(f) {
		ui.Refuse(w, r, f)
		return
	}

	ways, err := p.org.Ways(r.Context())
	if err != nil {
		ui.Refuse(w, r, err)
		return
	}
	v := signInView{Ways: ways, URL: p.url, Next: ui.LocalPath(r.Form.Get("next"))}
	if r.Method == http.MethodGet && !strings.HasPrefix(r.URL.Path, "/signin") {
		v.Next = ui.LocalPath(r.URL.RequestURI())
	}
	if f.Code != org.ErrSignedOut.Code {
		v.Problem = strings.ReplaceAll(f.Sentences(), "`", "")
	}
	templ.Handler(signInPage(v), templ.WithStatus(f.Status)).ServeHTTP(w, r)
}

// signingInHelps reports whether a refusal is about who the person is, and not about what they asked for.
func signingInHelps(f *fault.Error) bool {
	return f.Status == http.StatusUnauthorized || f.Status == http.StatusTooManyRequests || f.Code == "deactivated"
}

// enter signs the browser in with a session's secret, and leads it to the next page.
func (p pages) enter(r ui.Request, secret, next string) error {
	p.router.StartSession(r.Writer, r.Request, secret)
	return r.Redirect(ui.LocalPath(next))
}

// byLink uses up a link only for the script, which can store the key. So a program that looks ahead at it
// spends nothing.
func (p pages) byLink(r ui.Request) error {
	if r.FormValue("code") == "" || r.Method == http.MethodHead {
		return org.ErrSignedOut
	}
	if !ui.FromOpener(r.Request) {
		return edge.ErrNoKey
	}
	secret, err := p.org.SignIn(r.Context(), r.FormValue("code"), device(r.UserAgent()))
	if err != nil {
		return err
	}
	return p.enter(r, secret, r.FormValue("next"))
}

func (p pages) byPassword(r ui.Request) error {
	email, password := r.PostFormValue("email"), r.PostFormValue("password")
	session, err := p.org.SignInByPassword(r.Context(), email, password, edge.Client(r.Context()), device(r.UserAgent()))
	if err != nil {
		return err
	}
	return p.enter(r, session.Secret, r.FormValue("next"))
}

// passwordForm is what an invitation or a reset link opens. It uses nothing up, since chat and mail programs
// open the links that they are sent.
func (p pages) passwordForm(r ui.Request) error {
	pass, err := p.org.ReadLink(r.Context(), r.FormValue("code"))
	if err != nil {
		return err
	}
	ways, err := p.org.Ways(r.Context())
	if err != nil {
		return err
	}
	v := signInView{Ways: ways, URL: p.url, Next: "/"}
	if pass.Kind != org.Invitation { // a reset link is only for a password
		v.Provider = ""
	}
	templ.Handler(passwordPage(pass, v)).ServeHTTP(r.Writer, r.Request)
	return nil
}

func (p pages) choosePassword(r ui.Request) error {
	session, err := p.org.UseLink(r.Context(), r.FormValue("code"), r.PostFormValue("password"), device(r.UserAgent()))
	if err != nil {
		return err
	}
	return p.enter(r, session.Secret, "/")
}

// maxNext bounds the address to come back to, which a cookie holds while the browser is at the provider.
const maxNext = 400

// toProvider is reached by a link: the content security policy lets no form lead to another site.
func (p pages) toProvider(r ui.Request) error {
	next := r.FormValue("next")
	if len(next) > maxNext {
		next = "/"
	}
	to, trip, err := p.org.BeginOIDC(r.Context(), p.url, next)
	if err != nil {
		return err
	}
	p.router.SetSignInState(r.Writer, r.Request, trip)
	return r.Redirect(to)
}

func (p pages) fromProvider(r ui.Request) error {
	if !ui.FromOpener(r.Request) {
		return edge.ErrNoKey
	}
	p.router.SetSignInState(r.Writer, r.Request, "")
	session, next, err := p.org.FinishOIDC(r.Context(), org.Return{
		Site:        p.url,
		SignInState: p.router.SignInState(r.Request),
		Answer:      r.URL.Query(),
		Client:      edge.Client(r.Context()),
		Device:      device(r.UserAgent()),
	})
	if err != nil {
		return err
	}
	return p.enter(r, session.Secret, next)
}

func (p pages) signOut(r ui.Request) error {
	if err := p.org.Revoke(r.Context(), r.Who, r.Who.CredentialID); err != nil {
		return err
	}
	p.router.EndSession(r.Writer, r.Request)
	return r.Redirect("/signin")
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
	browser := cmp.Or(first("Firefox", "Chrome", "Safari"), "A browser")
	system := cmp.Or(first("iPhone", "iPad", "Android", "Windows", "Mac", "Linux"), "some device")
	return browser + " on " + system
}
