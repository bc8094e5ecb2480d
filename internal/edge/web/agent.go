package web

import (
	"cmp"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/automation/trigger"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/tools/knowledge"
	"remit/internal/work/tool"
)

type agentPages struct {
	frames
	roster    *roster.Roster
	triggers  *trigger.Triggers
	knowledge *knowledge.Areas
	gate      *gate.Gate
	org       *org.Org
	providers *provider.Providers
}

func (p agentPages) register(route router) {
	route("GET /agents", p.list)
	route("GET /agents/new", p.form)
	route("GET /agents/{id}/edit", p.form)
	route("GET /agents/{id}", p.tab("overview", p.overview))
	route("GET /agents/{id}/try", p.tab("try", p.try))
	route("GET /agents/{id}/triggers", p.tab("triggers", func(r request, v *agentView) (err error) {
		v.Triggers, err = p.triggers.List(r.ctx, r.who, trigger.Filter{AgentID: v.ID}, store.Page{Cursor: r.FormValue("cursor")})
		return err
	}))
	route("GET /agents/{id}/runs", p.tab("runs", func(r request, v *agentView) (err error) {
		v.Runs, err = p.triggers.RunsOfAgent(r.ctx, r.who, v.ID, store.Page{Cursor: r.FormValue("cursor"), Limit: shownRuns})
		return err
	}))
	route("POST /agents", p.save)
	route("POST /agents/{id}", p.save)
	route("POST /agents/{id}/share", func(r request) error { return r.back(p.roster.Share(r.ctx, r.who, r.id(), r.FormValue("person"))) })
	route("POST /agents/{id}/unshare", func(r request) error { return r.back(p.roster.Unshare(r.ctx, r.who, r.id(), r.FormValue("person"))) })
	route("POST /agents/{id}/owner", func(r request) error { return r.back(p.roster.HandOver(r.ctx, r.who, r.id(), r.FormValue("person"))) })
	route("POST /agents/{id}/delete", func(r request) error {
		return r.to("/agents", p.roster.Delete(r.ctx, r.who, r.id()))
	})
}

func (p agentPages) list(r request) error {
	all, err := p.roster.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	return p.show(r, "Agents", "agents", agentsPage(all))
}

// An agentView is one of an agent's tabs, or its form.
type agentView struct {
	roster.Listed
	Tab       string
	People    []org.Listed
	Readable  []knowledge.Listed
	Offered   []tool.Spec
	Models    modelChoices
	Forecasts []trigger.Forecast
	Triggers  store.List[trigger.Shown]
	Runs      store.List[trigger.Run]
}

func (v agentView) path() string { return "/agents/" + v.ID }

func (p agentPages) tab(name string, read func(request, *agentView) error) handler {
	return func(r request) error {
		f, err := p.open(r, "", "agents")
		if err != nil {
			return err
		}
		v := agentView{Tab: name}
		v.Listed, err = p.roster.Get(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
		if err := read(r, &v); err != nil {
			return err
		}
		f.Title = v.Name
		return f.render(r, agentPage(f, v))
	}
}

func (p agentPages) overview(r request, v *agentView) (err error) {
	v.People, err = p.org.People(r.ctx, r.who)
	if err == nil {
		v.Readable, err = p.knowledge.List(r.ctx, r.who)
	}
	return err
}

func (p agentPages) try(r request, v *agentView) (err error) {
	if v.ManagedBy(r.who) {
		v.Forecasts, err = p.triggers.Forecasts(r.ctx, r.who, v.ID)
	}
	return err
}

// areaNames names the agent's knowledge areas, as far as the person may read them.
func (v agentView) areaNames() (names []string) {
	for _, id := range v.Areas {
		name := "one that you may not read"
		if i := slices.IndexFunc(v.Readable, func(a knowledge.Listed) bool { return a.ID == id }); i >= 0 {
			name = v.Readable[i].Name
		}
		names = append(names, name)
	}
	return names
}

// strangers returns those whom the agent could be shared with.
func (v agentView) strangers() []org.Listed {
	return slices.DeleteFunc(slices.Clone(v.People), func(p org.Listed) bool {
		return !p.Active || p.ID == v.OwnerID || slices.ContainsFunc(v.SharedWith, func(s org.Person) bool { return s.ID == p.ID })
	})
}

func (p agentPages) form(r request) (err error) {
	v, title := agentView{Offered: p.gate.AllTools()}, "New agent"
	v.Tools = p.roster.UsualTools()
	if r.id() != "" {
		v.Listed, err = p.roster.Get(r.ctx, r.who, r.id())
		title = "Edit " + v.Name
	}
	if err = cmp.Or(err, r.who.Role.Must(org.Work)); err != nil {
		return err
	}
	v.Readable, err = p.knowledge.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.ctx)
	if err != nil {
		return err
	}
	return p.show(r, title, "agents", agentFormPage(title, v))
}

func (p agentPages) save(r request) (err error) {
	d := roster.Draft{
		Name: r.FormValue("name"), Purpose: r.FormValue("purpose"), Instructions: r.FormValue("instructions"), Model: r.FormValue("model"),
		Tools: append([]string{}, r.Form["tool"]...), Areas: r.Form["area"],
	}
	d.WarnCalls, err = r.number("warn_calls")
	if err != nil {
		return err
	}
	d.MaxCalls, err = r.number("max_calls")
	if err != nil {
		return err
	}
	saved, err := p.roster.Save(r.ctx, r.who, r.id(), d)
	if err != nil {
		return err
	}
	return r.done("/agents/" + saved.ID)
}
