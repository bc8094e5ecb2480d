package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/storage/store"
)

type triggerPages struct {
	frames
	triggers *trigger.Triggers
	org      *org.Org
	url      string
	outbox   *deliver.Outbox
	roster   *roster.Roster
}

func (p triggerPages) register(route router) {
	route("GET /scheduled", p.list)
	route("GET /scheduled/{id}", p.detail)
	route("POST /scheduled/{id}/pause", func(r request) error { return r.back(p.triggers.Pause(r.ctx, r.who, r.id(), true)) })
	route("POST /scheduled/{id}/resume", func(r request) error { return r.back(p.triggers.Pause(r.ctx, r.who, r.id(), false)) })
	route("POST /scheduled/{id}/owner", func(r request) error { return r.back(p.triggers.HandOver(r.ctx, r.who, r.id(), r.FormValue("person"))) })
	route("POST /scheduled/{id}/run", func(r request) error {
		_, err := p.triggers.RunNow(r.ctx, r.who, r.id(), "")
		return r.back(err)
	})
	route("POST /scheduled/{id}/delete", func(r request) error {
		if err := p.triggers.Delete(r.ctx, r.who, r.id()); err != nil {
			return err
		}
		return r.done(local(cmp.Or(r.FormValue("next"), "/scheduled")))
	})
	route("POST /scheduled/{id}/secret", func(r request) error {
		secret, err := p.triggers.Rotate(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
		return doneWith(r, string(link("/scheduled/%s", r.id())), secret)
	})
}

func (p triggerPages) list(r request) error {
	f, err := p.open(r, "Scheduled", "scheduled")
	if err != nil {
		return err
	}
	everyone := r.ticked("everyone")
	page, err := p.triggers.List(r.ctx, r.who, trigger.Filter{Everyone: everyone}, store.Page{Cursor: r.FormValue("cursor")})
	if err != nil {
		return err
	}
	return f.render(r, scheduledPage(f, page, everyone))
}

// A triggerView is a trigger's own page.
type triggerView struct {
	trigger.Shown
	Workspace, Channel string
	URL, NewSecret     string
	People             []org.Listed
	Runs               store.List[trigger.Run]
}

func (p triggerPages) detail(r request) (err error) {
	f, err := p.open(r, "", "scheduled")
	if err != nil {
		return err
	}
	var v triggerView
	v.Shown, err = p.triggers.Get(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	v.Runs, err = p.triggers.Runs(r.ctx, r.who, r.id(), store.Page{Cursor: r.FormValue("cursor"), Limit: shownRuns})
	if err != nil {
		return err
	}
	v.People, err = p.org.People(r.ctx, r.who)
	if err != nil {
		return err
	}
	channels, err := p.outbox.Channels(r.ctx, r.who)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(channels, func(c deliver.Channel) bool { return c.ID == v.Setup.Target.Channel }); i >= 0 {
		v.Channel = "The channel " + channels[i].Name
	} else if v.Setup.Target.Channel != "" {
		v.Channel = "A channel that has been deleted"
	}
	v.NewSecret, err = takeNote[string](r)
	if err != nil {
		return err
	}
	v.Workspace, v.URL = cmp.Or(f.workspaceName(v.Setup.WorkspaceID), "One that is not shared with you"), v.Address(p.url)
	if v.Kind == trigger.OfWorkflow {
		f.Section = "workflows"
	}
	f.Title, f.Refresh = v.Setup.Name, string(link("/scheduled/%s?cursor=%s", v.ID, r.FormValue("cursor")))
	return f.render(r, triggerPage(v))
}

// shownRuns is how many runs a page lists, each with its result.
const shownRuns = 20

func (v triggerView) deputies() (names []string) {
	for _, p := range v.People {
		if slices.Contains(v.Setup.Deputies, p.ID) {
			names = append(names, p.Name)
		}
	}
	return names
}

// occasionOf says what starts a trigger's runs.
func occasionOf(t trigger.Shown) string {
	switch s := t.Setup; {
	case t.Kind == trigger.Webhook:
		return "Each signed webhook"
	case t.Kind == trigger.Mail:
		return "Each mail to " + s.Mailbox.Username + " at " + s.Mailbox.Host
	case s.Schedule == "":
		return "By hand, or by its webhook"
	case strings.HasPrefix(s.Schedule, "every"):
		return s.Schedule
	default:
		return s.Schedule + ", " + s.Zone
	}
}

var holdLabels = map[string]string{"1h": "1 hour", "1d": "1 day", "7d": "7 days"}

func olderPage(path, cursor string) templ.SafeURL {
	return templ.SafeURL(path) + link("?cursor=%s", cursor)
}
