// Package triggers serves the pages of what starts turns unattended: tasks, schedules, webhooks and mailboxes.
// Agents and workflows have triggers, and show some of these parts on their own pages.
//
// Start reading at [Register], and at [RegisterForms] for setting one up.
package triggers

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/edge/web/ui"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
)

type pages struct {
	triggers *trigger.Triggers
	org      *org.Org
	outbox   *deliver.Outbox
	url      string
}

// Register adds the list of triggers, and each one's page. The URL is the server's, as a webhook's sender reaches it.
func Register(site *ui.Site, triggers *trigger.Triggers, o *org.Org, outbox *deliver.Outbox, url string) {
	p := pages{triggers: triggers, org: o, outbox: outbox, url: url}
	site.Handle("GET /scheduled", p.list)
	site.Handle("GET /scheduled/{id}", p.detail)
	site.Handle("POST /scheduled/{id}/pause", p.pause)
	site.Handle("POST /scheduled/{id}/resume", p.resume)
	site.Handle("POST /scheduled/{id}/owner", p.handOver)
	site.Handle("POST /scheduled/{id}/run", p.runNow)
	site.Handle("POST /scheduled/{id}/delete", p.delete)
	site.Handle("POST /scheduled/{id}/secret", p.rotateSecret)
}

func (p pages) pause(r ui.Request) error {
	if err := p.triggers.Pause(r.Context(), r.Who, r.ID(), true); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) resume(r ui.Request) error {
	if err := p.triggers.Pause(r.Context(), r.Who, r.ID(), false); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) handOver(r ui.Request) error {
	if err := p.triggers.HandOver(r.Context(), r.Who, r.ID(), r.FormValue("person")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) runNow(r ui.Request) error {
	if _, err := p.triggers.RunNow(r.Context(), r.Who, r.ID(), ""); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) delete(r ui.Request) error {
	if err := p.triggers.Delete(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect(ui.LocalPath(cmp.Or(r.FormValue("next"), "/scheduled")))
}

func (p pages) rotateSecret(r ui.Request) error {
	secret, err := p.triggers.Rotate(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return ui.RedirectWithNote(r, string(ui.Link("/scheduled/%s", r.ID())), secret)
}

func (p pages) list(r ui.Request) error {
	f, err := r.OpenFrame("Scheduled", "scheduled")
	if err != nil {
		return err
	}
	everyone := r.Ticked("everyone")
	page, err := p.triggers.List(r.Context(), r.Who, trigger.Filter{Everyone: everyone}, r.Page())
	if err != nil {
		return err
	}
	return r.Render(f, scheduledPage(f, page, everyone))
}

// A triggerView is a trigger's own page.
type triggerView struct {
	trigger.Shown
	Workspace, Channel string
	URL, NewSecret     string
	People             []org.Listed
	Runs               store.List[trigger.Run]
}

func (p pages) detail(r ui.Request) error {
	f, err := r.OpenFrame("", "scheduled")
	if err != nil {
		return err
	}
	var v triggerView
	v.Shown, err = p.triggers.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	v.Runs, err = p.triggers.Runs(r.Context(), r.Who, r.ID(), RunsPage(r))
	if err != nil {
		return err
	}
	v.People, err = p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	channels, err := p.outbox.Channels(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.NewSecret, err = ui.TakeNote[string](r)
	if err != nil {
		return err
	}

	v.Channel = channelWords(channels, v.Setup.Target.Channel)
	v.Workspace = cmp.Or(f.WorkspaceName(v.Setup.WorkspaceID), "One that is not shared with you")
	v.URL = v.Address(p.url)

	f.Title = v.Setup.Name
	f.Refresh = string(ui.Link("/scheduled/%s?cursor=%s", v.ID, r.FormValue("cursor")))
	if v.Kind == trigger.OfWorkflow {
		f.Section = "workflows"
	}
	return r.Render(f, triggerPage(v))
}

// channelWords names the channel with that id, or nothing for an empty id.
func channelWords(channels []deliver.Channel, id string) string {
	if id == "" {
		return ""
	}
	for _, c := range channels {
		if c.ID == id {
			return "The channel " + c.Name
		}
	}
	return "A channel that has been deleted"
}

// shownRuns is how many runs a page lists, each with its result.
const shownRuns = 20

// RunsPage returns the page of runs that the request asks for.
func RunsPage(r ui.Request) store.Page {
	return store.Page{Cursor: r.FormValue("cursor"), Limit: shownRuns}
}

func (v triggerView) deputies() []string {
	var names []string
	for _, p := range v.People {
		if slices.Contains(v.Setup.Deputies, p.ID) {
			names = append(names, p.Name)
		}
	}
	return names
}

// hasUnread reports whether the sidebar lists the trigger's conversation as unread.
func hasUnread(f ui.Frame, t trigger.Shown) bool {
	return slices.ContainsFunc(f.Chats.Items, func(c chat.Conversation) bool { return c.ID == t.ConversationID && c.Unread })
}

// possibleOwners returns the active people whose role lets them work, but for the present owner.
func possibleOwners(people []org.Listed, ownerID string) []org.Listed {
	return slices.DeleteFunc(slices.Clone(people), func(p org.Listed) bool {
		return p.ID == ownerID || !p.Active || !p.Role.May(org.Work)
	})
}

// whenItRuns says what starts a trigger's runs.
func whenItRuns(t trigger.Shown) string {
	s := t.Setup
	switch {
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
