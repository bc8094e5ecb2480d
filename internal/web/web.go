// Package web serves the pages. They are plain forms and links; a small script
// keeps them current and sends forms without leaving the page.
package web

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/edge"
	"remit/internal/fault"
	"remit/internal/org"
)

//go:embed static
var static embed.FS

// Register adds the pages' routes.
func Register(router *edge.Router, ops edge.Operations) {
	router.RefusePage = refuse
	router.HandleFunc("GET /static/", http.FileServerFS(static).ServeHTTP)
	router.HandleFunc("GET /static/all.css", styles)
	router.HandleFunc("GET /files/{id}", edge.ServeFile(ops.Chats))
	registerSignIn(router, ops)

	f := frames{ops.Chats, ops.Views, ops.Workspaces, ops.System.Sandbox}
	route := func(pattern string, h handler) { router.HandleFunc(pattern, h.ServeHTTP) }
	chatPages{f, ops.Gate, ops.Providers, ops.Jobs, ops.Versions, ops.Records, ops.Roster}.register(route)
	registerRecords(router, route, f, ops.Records)
	undoPages{f, ops.Versions}.register(route)
	turnActions{ops.Chats, ops.Agent, ops.Runs, ops.Jobs}.register(route)
	approvalPages{f}.register(route)
	cardActions{ops.Gate, ops.Views}.register(route)
	grantPages{f, ops.Gate, ops.System.URL}.register(route)
	triggerPages{f, ops.Triggers, ops.Org, ops.System.URL}.register(route)
	triggerForms{f, ops.Triggers, ops.Gate, ops.Org, ops.Providers}.register(route)
	agentPages{f, ops.Roster, ops.Triggers, ops.Knowledge, ops.Gate, ops.Org, ops.Providers}.register(route)
	workflowPages{f, ops.Workflows, ops.Triggers, ops.Roster, ops.Outbox, ops.Org}.register(route)
	levelActions{ops.Gate}.register(route)
	workspacePages{f, ops.Gate, ops.Org}.register(route)
	modelPages{f, ops.Providers, ops.Org}.register(route)
	noticePages{f, ops.Notices}.register(route)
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
	w   http.ResponseWriter
	ctx context.Context
	who org.Actor
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := parseForm(r)
	if err == nil {
		err = h(request{r, w, r.Context(), edge.Actor(r.Context())})
	}
	if err != nil {
		refuse(w, r, err)
	}
}

func parseForm(r *http.Request) error {
	// The whole body fits in that much memory, so nothing goes to disk.
	err := cmp.Or(r.ParseForm(), r.ParseMultipartForm(edge.MaxBody))
	if err == nil || errors.Is(err, http.ErrNotMultipart) {
		return nil
	}
	return fault.Invalid("the form cannot be read: %v", err)
}

// scripted reports whether the page's script sent the request. It shows errors beside the form, so nothing typed is lost.
func scripted(r *http.Request) bool { return r.Header.Get("Remit-Script") != "" }

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	f := edge.Fault(r.Context(), err)
	if scripted(r) {
		http.Error(w, f.Sentences(), f.Status)
		return
	}
	templ.Handler(refusalPage(f), templ.WithStatus(f.Status)).ServeHTTP(w, r)
}

// done ends an action by going to a page.
func (r request) done(to string) error {
	if scripted(r.Request) {
		r.w.Header().Set("Location", to)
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
		if line = strings.TrimSpace(line); line != "" {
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
