// Package grants serves the Access page, which lists grants, the form that issues one (form.go), and the code that
// binds an external agent to one. Start reading at [Register].
package grants

import (
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
)

type pages struct {
	views *view.Views
	gate  *gate.Gate
	url   string
}

// Register adds the pages of grants. The URL is the server's, as an external agent reaches it.
func Register(site *ui.Site, views *view.Views, g *gate.Gate, url string) {
	p := pages{views: views, gate: g, url: url}
	site.Handle("GET /access", p.list)
	site.Handle("GET /access/new", p.form)
	site.Handle("POST /access", p.issue)
	site.Handle("POST /access/{id}/revoke", p.revoke)
	site.Handle("POST /access/{id}/release", p.release)
	site.Handle("POST /access/{id}/codes", p.offerCode)
	site.Handle("GET /access/{id}/code", p.showCode)
}

func (p pages) revoke(r ui.Request) error {
	if err := p.gate.Revoke(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) release(r ui.Request) error {
	if err := p.gate.Release(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) list(r ui.Request) error {
	f, err := r.OpenFrame("Access", "access")
	if err != nil {
		return err
	}
	everyone := r.Ticked("everyone")
	page, err := p.views.Grants(r.Context(), r.Who, everyone, r.Page())
	if err != nil {
		return err
	}
	slices.SortStableFunc(page.Items, func(a, b view.Grant) int { return rank(a) - rank(b) })
	return r.Render(f, accessPage(page, len(f.Workspaces) > 0, everyone))
}

// rank puts the grants that still permit something before the others.
func rank(g view.Grant) int {
	if g.State() == grant.Active {
		return 0
	}
	return 1
}

// An offeredCode binds an external agent to a grant.
type offeredCode struct {
	Code        string
	Environment policy.Environment
}

func (p pages) offerCode(r ui.Request) error {
	env := policy.Environment(r.FormValue("environment"))
	code, err := p.gate.NewCode(r.Context(), r.Who, r.ID(), env)
	if err != nil {
		return err
	}
	return ui.RedirectWithNote(r, string(ui.Link("/access/%s/code", r.ID())), offeredCode{Code: code, Environment: env})
}

func (p pages) showCode(r ui.Request) error {
	offered, err := ui.TakeNote[offeredCode](r)
	if err != nil {
		return err
	}
	if offered.Code == "" { // it has been shown
		return r.Redirect("/access")
	}
	granted, err := p.views.Grant(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	f, err := r.OpenFrame("Access", "access")
	if err != nil {
		return err
	}
	f.Refresh = "/access" // this address no longer has the code
	return r.Render(f, connectPage(granted, offered.Environment, offered.Code, p.url))
}

// toolsOf sums up a grant's tools.
func toolsOf(g view.Grant) string {
	const shown = 8
	jobTools := grant.CommandTools[1:] // they come with the shell
	names := slices.DeleteFunc(slices.Clone(g.Terms.Tools), func(name string) bool { return slices.Contains(jobTools, name) })
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return ui.OrNone(names)
}
