package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/tool"
)

type grantPages struct {
	frames
	gate *gate.Gate
	url  string
}

func (p grantPages) register(route router) {
	route("GET /access", p.list)
	route("GET /access/new", p.form)
	route("POST /access", p.issue)
	route("POST /access/{id}/revoke", func(r request) error { return r.back(p.gate.Revoke(r.ctx, r.who, r.id())) })
	route("POST /access/{id}/release", func(r request) error { return r.back(p.gate.Release(r.ctx, r.who, r.id())) })
	route("POST /access/{id}/codes", p.offerCode)
	route("GET /access/{id}/code", p.showCode)
}

func (p grantPages) list(r request) error {
	f, err := p.open(r, "Access", "access")
	if err != nil {
		return err
	}
	page, err := p.views.Grants(r.ctx, r.who, r.ticked("everyone"), store.Page{Cursor: r.FormValue("cursor")})
	if err != nil {
		return err
	}
	// Those that still permit something come first.
	slices.SortStableFunc(page.Items, func(a, b view.Grant) int {
		rank := map[grant.State]int{grant.Active: -1}
		return rank[a.State()] - rank[b.State()]
	})
	return f.render(r, accessPage(page, len(f.Workspaces) > 0, r.ticked("everyone")))
}

// A grantForm asks for the grant of a conversation, of one that carries its messages along, or of a new one.
type grantForm struct {
	gate.Shield
	Carries  bool
	Others   []workspace.Workspace
	Currency string
	// Tools are ticked, and Devices are not.
	Tools, Devices []tool.Spec
}

func (p grantPages) form(r request) (err error) {
	f, err := p.open(r, "Issue a grant", "access")
	if err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return r.done("/")
	}
	var v grantForm
	v.Shield, err = p.gate.Shield(r.ctx, r.who, cmp.Or(r.FormValue("workspace"), f.Workspaces[0].ID), r.FormValue("conversation"))
	if err != nil {
		return err
	}
	if err := v.Access.MustWork(r.who); err != nil {
		return err
	}
	v.Shield = v.InMode(policy.Mode(r.FormValue("mode")))
	v.Carries = v.Grant.ID != ""
	v.Others = slices.DeleteFunc(slices.Clone(f.Workspaces), func(w workspace.Workspace) bool { return w.ID == v.Workspace.ID })
	for _, spec := range p.gate.AllTools() {
		if spec.Device {
			v.Devices = append(v.Devices, spec)
		} else if !slices.Contains(grant.CommandTools, spec.Name) {
			v.Tools = append(v.Tools, spec)
		}
	}
	v.Currency, err = p.views.Currency(r.ctx)
	if err != nil {
		return err
	}
	return f.render(r, grantFormPage(v))
}

func (p grantPages) issue(r request) error {
	terms, err := grant.ParseTerms(r.FormValue("limit"), r.FormValue("duration"))
	if err != nil {
		return err
	}
	terms.Scope = policy.Scope{Workspaces: r.Form["also"], Tools: r.Form["tool"], Outside: r.ticked("outside")}
	for _, line := range *r.lines("recipients") {
		terms.Recipients = append(terms.Recipients, strings.Split(line, ",")...)
	}
	for _, name := range r.Form["environment"] {
		terms.Environments = append(terms.Environments, policy.Environment(name))
	}
	issued, err := p.gate.Issue(r.ctx, r.who, gate.Issuing{
		ConversationID: r.FormValue("conversation"), Terms: terms,
		Opening: chat.Opening{WorkspaceID: r.FormValue("workspace"), Carry: r.FormValue("carry"), Mode: policy.Mode(r.FormValue("mode"))},
	})
	if err != nil {
		return err
	}
	return r.done("/chats/" + issued.ConversationID)
}

// An offeredCode binds an external agent to a grant.
type offeredCode struct {
	Code        string
	Environment policy.Environment
}

func (p grantPages) offerCode(r request) error {
	env := policy.Environment(r.FormValue("environment"))
	code, err := p.gate.Offer(r.ctx, r.who, r.id(), env)
	if err != nil {
		return err
	}
	return doneWith(r, string(link("/access/%s/code", r.id())), offeredCode{Code: code, Environment: env})
}

func (p grantPages) showCode(r request) error {
	offered, err := takeNote[offeredCode](r)
	if err != nil {
		return err
	}
	if offered.Code == "" { // it has been shown
		return r.done("/access")
	}
	granted, err := p.views.Grant(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	f, err := p.open(r, "Access", "access")
	f.Refresh = "/access"
	if err != nil {
		return err
	}
	return f.render(r, connectPage(granted, offered.Environment, offered.Code, p.url))
}

// toolsOf sums up a grant's tools.
func toolsOf(g view.Grant) string {
	const shown = 8
	names := slices.DeleteFunc(slices.Clone(g.Terms.Tools), func(name string) bool { return slices.Contains(grant.CommandTools[1:], name) })
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return orNone(names)
}

func orNone[T ~string](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}
