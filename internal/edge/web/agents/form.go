package agents

import (
	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/edge/web/ui"
)

// form shows the form of a new agent or, if the path names one, of that agent.
func (p pages) form(r ui.Request) error {
	title := "New agent"
	v := agentView{Offered: p.gate.AllTools()}
	v.Tools = p.roster.UsualTools()
	var err error
	if r.ID() != "" {
		v.Listed, err = p.roster.Get(r.Context(), r.Who, r.ID())
		if err != nil {
			return err
		}
		title = "Edit " + v.Name
	}
	if err := r.Who.Role.Must(org.Work); err != nil {
		return err
	}

	v.Readable, err = p.knowledge.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.Context())
	if err != nil {
		return err
	}
	return r.Show(title, "agents", agentFormPage(title, v))
}

func (p pages) save(r ui.Request) error {
	warnCalls, err := r.Number("warn_calls")
	if err != nil {
		return err
	}
	maxCalls, err := r.Number("max_calls")
	if err != nil {
		return err
	}

	saved, err := p.roster.Save(r.Context(), r.Who, r.ID(), roster.Draft{
		Name:         r.FormValue("name"),
		Purpose:      r.FormValue("purpose"),
		Instructions: r.FormValue("instructions"),
		Model:        r.FormValue("model"),
		Tools:        append([]string{}, r.Form["tool"]...), // nil would mean the default tools, and not none
		Areas:        r.Form["area"],
		WarnCalls:    warnCalls,
		MaxCalls:     maxCalls,
	})
	if err != nil {
		return err
	}
	return r.Redirect("/agents/" + saved.ID)
}
