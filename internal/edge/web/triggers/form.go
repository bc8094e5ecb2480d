package triggers

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
	"remit/internal/work/tool"
)

type formPages struct {
	views     *view.Views
	triggers  *trigger.Triggers
	gate      *gate.Gate
	org       *org.Org
	providers *provider.Providers
	outbox    *deliver.Outbox
	roster    *roster.Roster
}

// RegisterForms adds the form that sets a trigger up.
func RegisterForms(
	site *ui.Site,
	views *view.Views,
	triggers *trigger.Triggers,
	g *gate.Gate,
	o *org.Org,
	providers *provider.Providers,
	outbox *deliver.Outbox,
	savedAgents *roster.Roster,
) {
	p := formPages{
		views:     views,
		triggers:  triggers,
		gate:      g,
		org:       o,
		providers: providers,
		outbox:    outbox,
		roster:    savedAgents,
	}
	site.Handle("GET /scheduled/new", p.form)
	site.Handle("GET /scheduled/{id}/edit", p.form)
	site.Handle("GET /scheduled/outlook", p.outlook)
	site.Handle("POST /scheduled", p.save)
	site.Handle("POST /scheduled/{id}", p.save)
}

// A triggerForm sets up a task or an agent's trigger. Its ID is empty for a new one.
type triggerForm struct {
	trigger.Shown
	Workspaces []workspace.Workspace
	Tools      []tool.Spec
	People     []org.Listed
	Channels   []deliver.Channel
	Currency   string
	Models     []provider.Choice
}

func (p formPages) form(r ui.Request) error {
	f, err := r.OpenFrame("", "scheduled")
	if err != nil {
		return err
	}
	if err := r.Who.Role.Must(org.Work); err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return r.Redirect("/")
	}

	v := triggerForm{Workspaces: f.Workspaces, Tools: p.gate.AllTools()}
	f.Title, err = p.fill(r, &v)
	if err != nil {
		return err
	}
	people, err := p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.People = possibleOwners(people, r.Who.ID) // whoever could own it can be a deputy
	v.Channels, err = p.outbox.Channels(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Currency, err = p.views.Currency(r.Context())
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.Context())
	if err != nil {
		return err
	}
	return r.Render(f, triggerFormPage(f.Title, v))
}

// fill gives the form the trigger that is edited, or what a new one starts with. It returns the page's title.
func (p formPages) fill(r ui.Request, v *triggerForm) (string, error) {
	if r.ID() == "" {
		return p.fillNew(r, v)
	}
	shown, err := p.triggers.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return "", err
	}
	v.Shown = shown
	if v.AgentID != "" {
		agent, err := p.roster.Get(r.Context(), r.Who, v.AgentID)
		if err != nil {
			return "", err
		}
		v.offerOnly(agent.Tools)
	}
	return "Edit " + v.Setup.Name, nil
}

func (p formPages) fillNew(r ui.Request, v *triggerForm) (string, error) {
	v.AgentID = r.FormValue("agent")
	v.Kind = cmp.Or(trigger.Kind(r.FormValue("kind")), trigger.Scheduled)
	v.Setup = trigger.Setup{Schedule: "daily 08:00", Zone: "UTC", Level: policy.LevelAsk, OnAsk: trigger.Fail, HoldFor: "7d"}
	if v.AgentID == "" {
		v.Setup.Tools = p.roster.UsualTools()
		return "New task", nil
	}

	agent, err := p.roster.Get(r.Context(), r.Who, v.AgentID)
	if err != nil {
		return "", err
	}
	v.offerOnly(agent.Tools)
	v.Setup.OnAsk = trigger.Hold
	v.Setup.Tools = agent.Tools
	return "New trigger for " + agent.Name, nil
}

// offerOnly narrows the form's tools to those of an agent.
func (v *triggerForm) offerOnly(names []string) {
	v.Tools = slices.DeleteFunc(v.Tools, func(spec tool.Spec) bool { return !slices.Contains(names, spec.Name) })
}

func (p formPages) save(r ui.Request) error {
	setup, err := readSetup(r)
	if err != nil {
		return err
	}
	saved, err := p.triggers.Save(r.Context(), r.Who, r.ID(), trigger.Draft{
		Setup:    setup,
		AgentID:  r.FormValue("agent"),
		Kind:     trigger.Kind(r.FormValue("kind")),
		Paused:   r.Ticked("paused"),
		Password: r.FormValue("password"),
	})
	if err != nil {
		return err
	}
	return r.Redirect(saved.Path())
}

func readSetup(r ui.Request) (trigger.Setup, error) {
	port, err := r.Number("port")
	if err != nil {
		return trigger.Setup{}, err
	}
	limit, err := trigger.ParseLimit(r.FormValue("limit"))
	if err != nil {
		return trigger.Setup{}, err
	}

	s := ReadTiming(r)
	s.Name = r.FormValue("name")
	s.Prompt = r.FormValue("prompt")
	s.Model = r.FormValue("model")
	s.WorkspaceID = r.FormValue("workspace")
	s.Level = policy.Level(r.FormValue("level"))
	s.Limit = limit
	if !r.Ticked("agents_tools") { // nil stands for all of the agent's tools, and an empty list for none
		s.Tools = append([]string{}, r.Form["tool"]...)
	}
	s.Recipients = strings.Split(strings.Join(r.Lines("recipients"), ","), ",") // a line may hold several
	s.Deputies = r.Form["deputy"]
	s.Target = deliver.Target{Email: r.Trimmed("email"), Channel: r.FormValue("channel")}
	s.Mailbox = trigger.Mailbox{
		Host:     r.FormValue("host"),
		Port:     port,
		Security: r.FormValue("security"),
		Username: r.FormValue("username"),
		Folder:   r.FormValue("folder"),
	}
	return s, nil
}

// passwordHint is the placeholder of a mailbox's password.
func passwordHint(isStored bool) string {
	if isStored {
		return "Keep the stored one"
	}
	return ""
}
