// Package auditlog serves the audit log, and "What if", which replays the past week at another level.
// Start reading at [Register].
package auditlog

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

type pages struct {
	views *view.Views
	org   *org.Org
}

// Register adds the audit log and "What if".
func Register(site *ui.Site, views *view.Views, o *org.Org) {
	p := pages{views: views, org: o}
	site.Handle("GET /audit", sidebarOnlyUpdates("Audit", p.log))
	site.Handle("GET /audit/what-if", sidebarOnlyUpdates("What if", p.whatIf))
}

// sidebarOnlyUpdates answers a live update without calling h. Only the sidebar of these pages is live, and
// reading the log is slow.
func sidebarOnlyUpdates(title string, h ui.Handler) ui.Handler {
	return func(r ui.Request) error {
		if r.IsLiveUpdate() {
			return r.Show(title, "audit", templ.NopComponent)
		}
		return h(r)
	}
}

// A page reads at most firstReach entries before it answers. Its script then asks for the rest: a search in
// portions of laterReach, and "What if" at once.
const (
	firstReach = 600
	laterReach = 50_000
)

// An actionChoice is one entry of the filter's menu of actions.
type actionChoice struct{ Action, Label string }

// auditActions are the filter's menu. Its address takes any other action too.
var auditActions = []actionChoice{
	{"", "Everything"},
	{"call", "Calls"},
	{"call.denied", "Denied calls"},
	{"card", "Cards"},
	{"rule", "Remembered decisions"},
	{"grant", "Grants"},
	{"turn", "Turns"},
	{"undo", "Undos"},
	{"workspace", "Workspaces"},
	{"connector", "Connectors"},
	{"provider", "Models"},
	{"price", "Prices"},
	{"balance", "Balance"},
	{"person", "People"},
	{"credential", "Sign-ins and tokens"},
	{"credential.refused", "Refused sign-ins"},
	{"organisation", "Organisation"},
	{"audit", "Exports and erasures"},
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

func (p pages) log(r ui.Request) error {
	if r.Who.Human && !r.Who.IsAdmin() {
		return r.Redirect("/audit/what-if")
	}
	v := auditView{Form: r.Form, Me: r.Who}
	var err error
	v.Index, err = p.views.AuditIndex(r.Context(), r.Who)
	if err != nil {
		return err
	}

	err = p.readEntries(r, &v)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		v.Problem = refusal.Sentences() // it is shown under the filter, which the person can then correct
	} else if err != nil {
		return err
	}

	if r.Ticked("verify") {
		verified, err := p.org.VerifyAudit(r.Context(), r.Who)
		if err != nil {
			return err
		}
		v.Verified = &verified
	}
	return r.Show("Audit", "audit", auditPage(v))
}

// readEntries gives the view the form's filter, and the entries that match it.
func (p pages) readEntries(r ui.Request, v *auditView) error {
	v.Filter = audit.Filter{
		PersonID:    r.Form.Get("person"),
		WorkspaceID: r.Form.Get("workspace"),
		Action:      r.Form.Get("action"),
		Text:        r.Form.Get("text"),
		Reach:       firstReach,
	}
	if r.Ticked("further") {
		v.Filter.Reach = laterReach
	}
	since, until, err := parsePeriod(r.Form)
	if err != nil {
		return err
	}
	v.Filter.Since, v.Filter.Until = since, until

	entries, err := p.views.Audit(r.Context(), r.Who, v.Filter, r.Page())
	if err != nil {
		return err
	}
	v.List = entries
	return nil
}

// parsePeriod reads the filter's two days in the reader's time zone. Both count whole. A blank one gives the
// zero time.
func parsePeriod(form url.Values) (since, until time.Time, err error) {
	zone, err := time.LoadLocation(form.Get("zone"))
	if err != nil {
		return time.Time{}, time.Time{}, fault.Invalid("%q is not a time zone", form.Get("zone"))
	}
	since, err = parseDay(form.Get("from"), zone, 0)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	until, err = parseDay(form.Get("to"), zone, 1)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	return since, until, nil
}

// parseDay returns the midnight that lies daysLater after the start of a typed day.
func parseDay(typed string, zone *time.Location, daysLater int) (time.Time, error) {
	if typed == "" {
		return time.Time{}, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, typed, zone)
	if err != nil {
		return time.Time{}, fault.Invalid("%q is not a day, such as 2026-01-31", typed)
	}
	return day.AddDate(0, 0, daysLater), nil
}

// actions returns the menu of actions, with the filter's own even if that is not a usual one.
func (v auditView) actions() []actionChoice {
	chosen := v.Filter.Action
	if slices.ContainsFunc(auditActions, func(a actionChoice) bool { return a.Action == chosen }) {
		return auditActions
	}
	return append(slices.Clone(auditActions), actionChoice{Action: chosen, Label: chosen})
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
	query := url.Values{
		"format":    {format},
		"person":    {f.PersonID},
		"workspace": {f.WorkspaceID},
		"action":    {f.Action},
		"text":      {f.Text},
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.UTC().Format(time.RFC3339))
	}
	if !f.Until.IsZero() {
		query.Set("until", f.Until.UTC().Format(time.RFC3339))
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
		return ui.Link("/approvals/%s", e.Subject)
	}
	return ui.Link("/approvals/%s?history=1", e.Subject)
}
