// Package agents serves the pages of saved agents: their list, each one's tabs, and their form (form.go).
// Start reading at [Register].
package agents

import (
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/automation/trigger"
	"remit/internal/edge/web/triggers"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/tools/knowledge"
	"remit/internal/work/tool"
)

type pages struct {
	roster    *roster.Roster
	triggers  *trigger.Triggers
	knowledge *knowledge.Areas
	gate      *gate.Gate
	org       *org.Org
	providers *provider.Providers
}

// Register adds the pages of saved agents.
func Register(
	site *ui.Site,
	savedAgents *roster.Roster,
	triggers *trigger.Triggers,
	areas *knowledge.Areas,
	g *gate.Gate,
	o *org.Org,
	providers *provider.Providers,
) {
	p := pages{
		roster:    savedAgents,
		triggers:  triggers,
		knowledge: areas,
		gate:      g,
		org:       o,
		providers: providers,
	}
	site.Handle("GET /agents", p.list)
	site.Handle("GET /agents/new", p.form)
	site.Handle("GET /agents/{id}/edit", p.form)
	site.Handle("GET /agents/{id}", p.tab("overview", p.readOverview))
	site.Handle("GET /agents/{id}/try", p.tab("try", p.readForecasts))
	site.Handle("GET /agents/{id}/triggers", p.tab("triggers", p.readTriggers))
	site.Handle("GET /agents/{id}/runs", p.tab("runs", p.readRuns))
	site.Handle("POST /agents", p.save)
	site.Handle("POST /agents/{id}", p.save)
	site.Handle("POST /agents/{id}/share", p.share)
	site.Handle("POST /agents/{id}/unshare", p.unshare)
	site.Handle("POST /agents/{id}/owner", p.handOver)
	site.Handle("POST /agents/{id}/delete", p.delete)
}

func (p pages) share(r ui.Request) error {
	if err := p.roster.Share(r.Context(), r.Who, r.ID(), r.FormValue("person")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) unshare(r ui.Request) error {
	if err := p.roster.Unshare(r.Context(), r.Who, r.ID(), r.FormValue("person")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) handOver(r ui.Request) error {
	if err := p.roster.HandOver(r.Context(), r.Who, r.ID(), r.FormValue("person")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) delete(r ui.Request) error {
	if err := p.roster.Delete(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect("/agents")
}

func (p pages) list(r ui.Request) error {
	all, err := p.roster.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Show("Agents", "agents", agentsPage(all))
}

// An agentView is one of an agent's tabs, or its form.
type agentView struct {
	roster.Listed
	Tab       string
	People    []org.Listed
	Readable  []knowledge.Listed
	Offered   []tool.Spec
	Models    []provider.Choice
	Forecasts []trigger.Forecast
	Triggers  store.List[trigger.Shown]
	Runs      store.List[trigger.Run]
}

func (v agentView) path() string { return "/agents/" + v.ID }

// tab returns the handler of one of an agent's tabs. The function read adds what only that tab shows.
func (p pages) tab(name string, read func(ui.Request, *agentView) error) ui.Handler {
	return func(r ui.Request) error {
		f, err := r.OpenFrame("", "agents")
		if err != nil {
			return err
		}
		v := agentView{Tab: name}
		v.Listed, err = p.roster.Get(r.Context(), r.Who, r.ID())
		if err != nil {
			return err
		}
		if err := read(r, &v); err != nil {
			return err
		}
		f.Title = v.Name
		return r.Render(f, agentPage(f, v))
	}
}

func (p pages) readOverview(r ui.Request, v *agentView) error {
	people, err := p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	areas, err := p.knowledge.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.People, v.Readable = people, areas
	return nil
}

func (p pages) readForecasts(r ui.Request, v *agentView) error {
	if !v.ManagedBy(r.Who) {
		return nil
	}
	forecasts, err := p.triggers.Forecasts(r.Context(), r.Who, v.ID)
	if err != nil {
		return err
	}
	v.Forecasts = forecasts
	return nil
}

func (p pages) readTriggers(r ui.Request, v *agentView) error {
	list, err := p.triggers.List(r.Context(), r.Who, trigger.Filter{AgentID: v.ID}, r.Page())
	if err != nil {
		return err
	}
	v.Triggers = list
	return nil
}

func (p pages) readRuns(r ui.Request, v *agentView) error {
	runs, err := p.triggers.RunsOfAgent(r.Context(), r.Who, v.ID, triggers.RunsPage(r))
	if err != nil {
		return err
	}
	v.Runs = runs
	return nil
}

// areaNames names the agent's knowledge areas, as far as the person may read them.
func (v agentView) areaNames() []string {
	var names []string
	for _, id := range v.Areas {
		name := "one that you may not read"
		if i := slices.IndexFunc(v.Readable, func(a knowledge.Listed) bool { return a.ID == id }); i >= 0 {
			name = v.Readable[i].Name
		}
		names = append(names, name)
	}
	return names
}

// shareCandidates returns those whom the agent could be shared with.
func (v agentView) shareCandidates() []org.Listed {
	return slices.DeleteFunc(slices.Clone(v.People), func(p org.Listed) bool {
		hasShare := slices.ContainsFunc(v.SharedWith, func(s org.Person) bool { return s.ID == p.ID })
		return !p.Active || p.ID == v.OwnerID || hasShare
	})
}
