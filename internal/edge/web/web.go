// Package web serves the pages. They are plain forms and links. A script opens them with the
// browser's key, keeps them current, and has htmx send the forms.
package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/submission"
	"remit/internal/lib/fault"
)

// Register adds the pages' routes.
func Register(router *edge.Router, ops edge.Operations) {
	router.Add(edge.Route{Pattern: "GET /static/{version}/{name...}", Access: edge.Anyone}, serveStatic)
	router.Add(edge.Route{Pattern: "GET /files/{id}", Linked: true}, edge.ServeFile(ops.Chats))
	site := newSite(router, ops.Submissions)
	registerSignIn(site, ops)

	f := frames{ops.Chats, ops.Views, ops.Workspaces, ops.System.Sandbox}
	route := site.route
	chatPages{f, ops.Gate, ops.Providers, ops.Jobs, ops.Versions, ops.Records, ops.Roster, ops.Triggers}.register(route)
	registerRecords(site, route, f, ops.Records)
	undoPages{f, ops.Versions}.register(route)
	turnActions{ops.Chats, ops.Agent, ops.Runs, ops.Jobs}.register(route)
	approvalPages{f}.register(route)
	cardActions{ops.Gate, ops.Views}.register(route)
	grantPages{f, ops.Gate, ops.System.URL}.register(route)
	triggerPages{f, ops.Triggers, ops.Org, ops.System.URL, ops.Outbox, ops.Roster}.register(route)
	triggerForms{f, ops.Triggers, ops.Gate, ops.Org, ops.Providers, ops.Outbox, ops.Roster}.register(route)
	agentPages{f, ops.Roster, ops.Triggers, ops.Knowledge, ops.Gate, ops.Org, ops.Providers}.register(route)
	workflowPages{f, ops.Workflows, ops.Triggers, ops.Roster, ops.Outbox, ops.Org}.register(route)
	levelActions{ops.Gate}.register(route)
	workspacePages{f, ops.Gate, ops.Org, ops.Versions}.register(route)
	modelPages{f, ops.Providers, ops.Org}.register(route)
	noticePages{f, ops.Notices, ops.Outbox, ops.System.URL}.register(route)
	deliveryPages{f, ops.Outbox}.register(route)
	protectionPages{f, ops.Org}.register(route)
	knowledgePages{f, ops.Knowledge, ops.Org, ops.Workspaces, ops.Records}.register(route)
	registerOrg(route, f, ops)
	registerConnectors(route, f, ops)
	route("GET /help", func(r request) error { return f.show(r, "Help", "help", helpPage(ops.System)) })
	route("/", func(r request) error { return fault.NotFound("page", r.URL.Path) })
}

type (
	handler func(request) error
	router  func(pattern string, h handler)
)

// A request is one request, with its form parsed.
type request struct {
	*http.Request
	w    http.ResponseWriter
	ctx  context.Context
	who  org.Actor
	sent *submission.Log
}

// scripted reports whether the script of a page that is already open sent the request: a form, or a look at what has changed.
func scripted(r *http.Request) bool { return r.Header.Get("Remit-Script") != "" }

// opening reports whether the script that opens a page sent the request. It stands for the browser's own navigation.
func opening(r *http.Request) bool { return r.Header.Get("Remit-Page") != "" }

// refuse answers a form in plain words, which the script shows beside it, so nothing typed is lost.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	f := edge.Fault(r.Context(), err)
	if scripted(r) || r.Method == http.MethodPost {
		http.Error(w, f.Sentences(), f.Status)
		return
	}
	templ.Handler(refusalPage(f), templ.WithStatus(f.Status)).ServeHTTP(w, r)
}

// done ends an action by going to a page. A script gets htmx's form of a redirect, since fetch would follow a 303 unseen.
func (r request) done(to string) error {
	if scripted(r.Request) || opening(r.Request) {
		r.w.Header().Set("HX-Redirect", to)
		r.w.WriteHeader(http.StatusNoContent)
	} else {
		http.Redirect(r.w, r.Request, to, http.StatusSeeOther)
	}
	return nil
}

// to ends an action on that page, unless it failed.
func (r request) to(page string, err error) error {
	if err != nil {
		return err
	}
	return r.done(page)
}

// back ends an action on the page that it came from, unless it failed.
func (r request) back(err error) error {
	if err != nil {
		return err
	}
	from, _ := url.Parse(r.Referer())
	if from == nil {
		return r.done("/")
	}
	return r.done(local(from.RequestURI()))
}

// local returns a path on this site, or else the front page.
func local(path string) string {
	if u, err := url.Parse(path); err != nil || u.Host != "" || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return "/"
	}
	return path
}

func (r request) id() string { return r.PathValue("id") }

func (r request) ticked(name string) bool { return r.FormValue(name) != "" }

// flag is the value of a field that ticked reads.
func flag(on bool) string {
	if on {
		return "1"
	}
	return ""
}

// lines returns the lines of a text box that are not blank.
func (r request) lines(name string) *[]string {
	lines := []string{}
	for line := range strings.Lines(r.FormValue(name)) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return &lines
}

// number returns a field's whole number, or 0 if it is blank.
func (r request) number(name string) (int, error) {
	value := strings.TrimSpace(r.FormValue(name))
	n, err := strconv.Atoi(value)
	if err != nil && value != "" {
		return 0, fault.Invalid("%q is not a whole number", value)
	}
	return n, nil
}

// link fills a path with values, each escaped.
func link(format string, values ...string) templ.SafeURL {
	escaped := make([]any, len(values))
	for i, v := range values {
		escaped[i] = url.QueryEscape(v)
	}
	return templ.SafeURL(fmt.Sprintf(format, escaped...))
}
