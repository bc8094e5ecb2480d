package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/work/tool"
)

type triggerForms struct {
	frames
	triggers  *trigger.Triggers
	gate      *gate.Gate
	org       *org.Org
	providers *provider.Providers
	outbox    *deliver.Outbox
	roster    *roster.Roster
}

func (p triggerForms) register(route router) {
	route("GET /scheduled/new", p.form)
	route("GET /scheduled/{id}/edit", p.form)
	route("GET /scheduled/outlook", p.outlook)
	route("POST /scheduled", p.save)
	route("POST /scheduled/{id}", p.save)
}

// A triggerForm sets up a task or an agent's trigger. Its ID is empty for a new one.
type triggerForm struct {
	trigger.Shown
	Workspaces []workspace.Workspace
	Tools      []tool.Spec
	People     []org.Listed
	Channels   []deliver.Channel
	Currency   string
	Models     modelChoices
}

func (p triggerForms) form(r request) error {
	f, err := p.open(r, "", "scheduled")
	if err = cmp.Or(err, r.who.Role.Must(org.Work)); err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return r.done("/")
	}
	v := triggerForm{Workspaces: f.Workspaces, Tools: p.gate.AllTools()}
	f.Title, err = p.fill(r, &v)
	if err != nil {
		return err
	}
	v.People, err = p.org.People(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.People = slices.DeleteFunc(v.People, func(o org.Listed) bool { return o.ID == r.who.ID || !o.Active || !o.Role.May(org.Work) })
	v.Channels, err = p.outbox.Channels(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Currency, err = p.views.Currency(r.ctx)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.ctx)
	if err != nil {
		return err
	}
	return f.render(r, triggerFormPage(f.Title, v))
}

// fill gives the form the trigger that is edited, or what a new one starts with.
func (p triggerForms) fill(r request, v *triggerForm) (title string, err error) {
	if r.id() != "" {
		v.Shown, err = p.triggers.Get(r.ctx, r.who, r.id())
		if err != nil {
			return "", err
		}
		title = "Edit " + v.Setup.Name
	} else {
		title, v.AgentID, v.Kind = "New task", r.FormValue("agent"), trigger.Kind(cmp.Or(r.FormValue("kind"), string(trigger.Scheduled)))
		v.Setup = trigger.Setup{Schedule: "daily 08:00", Zone: "UTC", Level: policy.LevelAsk, OnAsk: trigger.Fail, HoldFor: "7d"}
		v.Setup.Tools = p.roster.UsualTools()
	}
	if v.AgentID == "" {
		return title, nil
	}
	a, err := p.roster.Get(r.ctx, r.who, v.AgentID)
	v.Tools = slices.DeleteFunc(v.Tools, func(spec tool.Spec) bool { return !slices.Contains(a.Tools, spec.Name) })
	if r.id() == "" {
		title = "New trigger for " + a.Name
		v.Setup.OnAsk = trigger.Hold
		v.Setup.Tools = a.Tools
	}
	return title, err
}

// A timing is a schedule as the form's fields hold it.
type timing struct{ Repeat, Weekday, Time, Count, Unit, Cron string }

func timingOf(spec string) timing {
	t := timing{Repeat: "cron", Weekday: "mon", Time: "08:00", Count: "1", Unit: "h", Cron: "0 8 * * 1-5"}
	switch words := strings.Fields(spec); words[0] {
	case "daily":
		t.Repeat, t.Time = words[0], words[1]
	case "weekly":
		t.Repeat, t.Weekday, t.Time = words[0], words[1], words[2]
	case "every":
		last := len(words[1]) - 1
		t.Repeat, t.Count, t.Unit = words[0], words[1][:last], words[1][last:]
	default:
		t.Cron = spec
	}
	return t
}

// timed reads the fields that a schedule's outlook depends on.
func (r request) timed() trigger.Setup {
	s := trigger.Setup{Schedule: r.FormValue("cron"), Zone: r.FormValue("zone"), OnAsk: trigger.Fail}
	switch r.FormValue("repeat") {
	case "daily":
		s.Schedule = "daily " + r.FormValue("time")
	case "weekly":
		s.Schedule = "weekly " + r.FormValue("weekday") + " " + r.FormValue("time")
	case "every":
		s.Schedule = "every " + cmp.Or(r.FormValue("count"), "0") + r.FormValue("unit")
	}
	if choice := r.FormValue("on_ask"); choice != trigger.Fail {
		s.OnAsk, s.HoldFor = trigger.Hold, choice
	}
	return s
}

func (p triggerForms) outlook(r request) error {
	o, err := p.triggers.Foresee(r.timed(), 3)
	if err != nil {
		return err
	}
	templ.Handler(outlook(o)).ServeHTTP(r.w, r.Request)
	return nil
}

func (p triggerForms) save(r request) (err error) {
	s := r.timed()
	s.Name, s.Prompt, s.Model = r.FormValue("name"), r.FormValue("prompt"), r.FormValue("model")
	s.WorkspaceID, s.Level = r.FormValue("workspace"), policy.Level(r.FormValue("level"))
	s.Tools, s.Recipients, s.Deputies = append([]string{}, r.Form["tool"]...), strings.Split(strings.Join(*r.lines("recipients"), ","), ","), r.Form["deputy"]
	if r.ticked("agents_tools") {
		s.Tools = nil
	}
	s.Target = deliver.Target{Email: strings.TrimSpace(r.FormValue("email")), Channel: r.FormValue("channel")}
	s.Mailbox = trigger.Mailbox{Host: r.FormValue("host"), Security: r.FormValue("security"), Username: r.FormValue("username"), Folder: r.FormValue("folder")}
	s.Mailbox.Port, err = r.number("port")
	if err != nil {
		return err
	}
	s.Limit, err = trigger.ParseLimit(r.FormValue("limit"))
	if err != nil {
		return err
	}
	saved, err := p.triggers.Save(r.ctx, r.who, r.id(), trigger.Draft{
		Setup: s, AgentID: r.FormValue("agent"), Kind: trigger.Kind(r.FormValue("kind")), Paused: r.ticked("paused"), Password: r.FormValue("password"),
	})
	if err != nil {
		return err
	}
	return r.done(saved.Path())
}

// choosable returns the tools that a form offers, with those that were chosen and are not to be had now.
// The tools of jobs come with the shell, and searching knowledge with an agent's areas.
func choosable(specs []tool.Spec, chosen []string, forAgent bool) []tool.Spec {
	specs = slices.Clone(specs)
	for _, name := range chosen {
		if !slices.ContainsFunc(specs, func(spec tool.Spec) bool { return spec.Name == name }) {
			specs = append(specs, tool.Spec{Name: name, Description: "Not available at the moment."})
		}
	}
	return slices.DeleteFunc(specs, func(spec tool.Spec) bool {
		return slices.Contains(grant.CommandTools[1:], spec.Name) || forAgent && spec.Name == roster.SearchTool
	})
}
