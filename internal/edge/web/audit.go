package web

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the reader's zone may be one that the server's system lacks

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"

	"github.com/a-h/templ"
)

type auditPages struct {
	frames
	org *org.Org
}

func (p auditPages) register(route router) {
	// Only the frame of these pages is live, so the script's readings spare the log.
	still := func(title string, h handler) handler {
		return func(r request) error {
			if scripted(r.Request) {
				return p.show(r, title, "audit", templ.NopComponent)
			}
			return h(r)
		}
	}
	route("GET /audit", still("Audit", p.log))
	route("GET /audit/what-if", still("What if", p.whatIf))
}

// A page reads at most firstReach entries before it answers. Its script then asks for the rest: a search in portions, and "What if" at once.
const firstReach, laterReach = 600, 50_000

// auditActions are the filter's menu. Its address takes any other action too.
var auditActions = [][2]string{
	{"", "Everything"}, {"call", "Calls"}, {"call.denied", "Denied calls"}, {"card", "Cards"}, {"rule", "Remembered decisions"}, {"grant", "Grants"},
	{"turn", "Turns"}, {"undo", "Undos"}, {"workspace", "Workspaces"}, {"connector", "Connectors"}, {"provider", "Models"},
	{"price", "Prices"}, {"balance", "Balance"}, {"person", "People"},
	{"credential", "Sign-ins and tokens"}, {"credential.refused", "Refused sign-ins"}, {"organisation", "Organisation"}, {"audit", "Exports and erasures"},
}

type auditView struct {
	store.List[view.AuditEntry]
	Index    view.AuditIndex
	Form     url.Values
	Filter   audit.Filter
	Problem  string // with the filter
	Verified *audit.Verification
	Me       org.Actor
}

func (p auditPages) log(r request) (err error) {
	if r.who.Human && !r.who.IsAdmin() {
		return r.done("/audit/what-if")
	}
	v := auditView{Form: r.Form, Me: r.who}
	v.Index, err = p.views.AuditIndex(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Filter, err = auditFilter(r.Form)
	if err == nil {
		v.Filter.Reach = firstReach
		if r.ticked("further") {
			v.Filter.Reach = laterReach
		}
		v.List, err = p.views.Audit(r.ctx, r.who, v.Filter, store.Page{Cursor: r.FormValue("cursor")})
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		v.Problem = f.Sentences()
	} else if err != nil {
		return err
	}
	if r.ticked("verify") {
		verified, err := p.org.VerifyAudit(r.ctx, r.who)
		if err != nil {
			return err
		}
		v.Verified = &verified
	}
	return p.show(r, "Audit", "audit", auditPage(v))
}

// auditFilter reads the form, whose days both count whole, in the reader's zone.
func auditFilter(form url.Values) (f audit.Filter, _ error) {
	f = audit.Filter{PersonID: form.Get("person"), WorkspaceID: form.Get("workspace"), Action: form.Get("action"), Text: form.Get("text")}
	zone, err := time.LoadLocation(form.Get("zone"))
	if err != nil {
		return f, fault.Invalid("%q is not a time zone", form.Get("zone"))
	}
	day := func(name string, later int) (time.Time, error) {
		if form.Get(name) == "" {
			return time.Time{}, nil
		}
		t, err := time.ParseInLocation(time.DateOnly, form.Get(name), zone)
		if err != nil {
			return t, fault.Invalid("%q is not a day, such as 2026-01-31", form.Get(name))
		}
		return t.AddDate(0, 0, later), nil
	}
	since, badSince := day("from", 0)
	until, badUntil := day("to", 1)
	f.Since, f.Until = since, until
	return f, cmp.Or(badSince, badUntil)
}

func (v auditView) actions() [][2]string {
	if chosen := v.Filter.Action; !slices.ContainsFunc(auditActions, func(a [2]string) bool { return a[0] == chosen }) {
		return append(slices.Clone(auditActions), [2]string{chosen, chosen})
	}
	return auditActions
}

// searching reports whether a search has ended its page before that was full.
func (v auditView) searching() bool {
	return v.Filter.Text != "" && v.Next != "" && len(v.Items) < store.DefaultPage
}

func (v auditView) older() templ.SafeURL {
	query := maps.Clone(v.Form)
	query.Del("verify")
	query.Del("further")
	if v.searching() {
		query.Set("further", "1")
	}
	query.Set("cursor", v.Next)
	return templ.SafeURL("/audit?" + query.Encode())
}

func (v auditView) export(format string) templ.SafeURL {
	f := v.Filter
	query := url.Values{"format": {format}, "person": {f.PersonID}, "workspace": {f.WorkspaceID}, "action": {f.Action}, "text": {f.Text}}
	for name, t := range map[string]time.Time{"since": f.Since, "until": f.Until} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339))
		}
	}
	return templ.SafeURL("/api/v1/audit/export?" + query.Encode())
}

// isOwn reports whether the entry is of the person's own work, which they can open.
func isOwn(e view.AuditEntry, me org.Actor) bool {
	return strings.TrimPrefix(e.Actor, audit.Agent) == me.ID
}

// cardLink opens an entry's card among the decided ones, unless the entry is only a step toward that.
func cardLink(e view.AuditEntry) templ.SafeURL {
	if e.Action == "card.answered" {
		return link("/approvals/%s", e.Subject)
	}
	return link("/approvals/%s?history=1", e.Subject)
}

type whatIfView struct {
	view.WhatIf
	Index view.AuditIndex
	Form  url.Values
	Me    org.Actor
	Later bool // the week is too long to replay before the page answers
}

func (v whatIfView) further() templ.SafeURL {
	query := maps.Clone(v.Form)
	query.Set("further", "1")
	return templ.SafeURL("/audit/what-if?" + query.Encode())
}

func (p auditPages) whatIf(r request) (err error) {
	v := whatIfView{Form: r.Form, Me: r.who}
	v.Index, err = p.views.AuditIndex(r.ctx, r.who)
	if err != nil {
		return err
	}
	level := cmp.Or(r.FormValue("level"), string(policy.LevelAuto))
	entries, err := p.views.ToReplay(r.ctx)
	v.Level, v.Later = policy.Level(level), entries > firstReach && !r.ticked("further")
	if err == nil && !v.Later {
		v.WhatIf, err = p.views.WhatIf(r.ctx, r.who, level, r.FormValue("workspace"), r.FormValue("person"))
	}
	if err != nil {
		return err
	}
	return p.show(r, "What if", "audit", whatIfPage(v))
}
