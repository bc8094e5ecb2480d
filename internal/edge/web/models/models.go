// Package models serves the settings of providers, the default model and prices (prices.go). Other areas use its
// [Field] to have a model chosen. Start reading at [Register].
package models

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/workspace"
	"remit/internal/edge"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/model"
)

type modelPages struct {
	workspaces *workspace.Workspaces
	providers  *provider.Providers
	org        *org.Org
}

// Register adds the page of providers and the default model.
func Register(site *ui.Site, workspaces *workspace.Workspaces, providers *provider.Providers, o *org.Org) {
	p := modelPages{workspaces: workspaces, providers: providers, org: o}
	site.Handle("GET /settings/models", p.list)
	site.Handle("POST /settings/models", p.choose)
	site.Handle("POST /settings/ollama", p.useOllama)
	site.Handle("POST /settings/providers", p.save)
	site.Handle("POST /settings/providers/{id}/remove", p.remove)
}

func (p modelPages) remove(r ui.Request) error {
	if err := p.providers.Remove(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect("/settings/models")
}

// A preset fills the form for a provider.
type preset struct {
	Label string
	provider.Setup
}

// presets returns one for each known provider, and one for any other.
func presets() []preset {
	var all []preset
	for _, known := range provider.AllKnown {
		setup := provider.Setup{Name: known.Name, Format: known.Format, BaseURL: known.Address}
		all = append(all, preset{Label: known.Label, Setup: setup})
	}
	return append(all, preset{Label: "Another", Setup: provider.Setup{Format: model.OpenAI}})
}

// needsOnlyAKey reports whether the rest of the form can stay folded.
func (p preset) needsOnlyAKey() bool {
	return p.Label != "" && p.Name != "" && p.Name != provider.Ollama
}

type modelsView struct {
	Default string
	// Picked is set if nobody has chosen the default, so that Remit has.
	Picked    bool
	Effort    model.Effort
	Providers []provider.Info
	Models    []provider.Choice
	Form      preset
	// Asked is the provider that has just listed Count models, or has given the Failure.
	Asked   string
	Count   int
	Failure string
}

func (p modelPages) list(r ui.Request) error {
	v := modelsView{Asked: r.FormValue("provider")}
	if v.Asked != "" && r.Who.IsAdmin() && !r.IsLiveUpdate() { // the script only wants the sidebar
		listed, err := p.providers.Models(r.Context(), r.Who, v.Asked)
		if err != nil {
			v.Failure = edge.Fault(r.Context(), err).Sentences()
		}
		v.Count = len(listed)
	}

	var err error
	v.Default, v.Picked, err = p.providers.Choose(r.Context(), "")
	if err != nil && !provider.NoneToChoose(err) {
		return err
	}
	if !r.Who.IsAdmin() { // a chat without a model leads here
		return r.Show("Models", "settings", askForModelPage(v.Default))
	}

	v.Providers, err = p.providers.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.Context())
	if err != nil {
		return err
	}
	settings, err := p.org.Settings(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Effort = settings.Effort
	v.Form = formFor(r, v.Providers)
	return r.Show("Models", "settings", modelsPage(v))
}

// formFor returns the provider that the request wants to change, or else the preset that it names, or else the first.
func formFor(r ui.Request, stored []provider.Info) preset {
	for _, p := range stored {
		if p.Name == r.FormValue("edit") {
			setup := provider.Setup{Name: p.Name, Format: p.Format, BaseURL: p.BaseURL, ContextTokens: p.ContextTokens}
			return preset{Setup: setup}
		}
	}
	all := presets()
	if i := slices.IndexFunc(all, func(p preset) bool { return p.Label == r.FormValue("preset") }); i >= 0 {
		return all[i]
	}
	return all[0]
}

func (p modelPages) choose(r ui.Request) error {
	change := org.Change{DefaultModel: new(r.FormValue("model")), Effort: new(r.FormValue("effort"))}
	if err := p.workspaces.ConfigureOrg(r.Context(), r.Who, change); err != nil {
		return err
	}
	return r.Redirect(ui.LocalPath(cmp.Or(r.FormValue("next"), "/settings/models")))
}

func (p modelPages) useOllama(r ui.Request) error {
	name := r.FormValue("model")
	if err := p.providers.ConnectOllama(r.Context(), r.Who, name); err != nil {
		return err
	}
	if err := p.workspaces.ConfigureOrg(r.Context(), r.Who, org.Change{DefaultModel: &name}); err != nil {
		return err
	}
	return r.Redirect("/")
}

func (p modelPages) save(r ui.Request) error {
	tokens, err := r.Number("context_tokens")
	if err != nil {
		return err
	}
	setup := provider.Setup{
		Name:          strings.ToLower(r.Trimmed("name")),
		Format:        model.Format(r.FormValue("format")),
		BaseURL:       r.FormValue("base_url"),
		Key:           r.FormValue("key"),
		ContextTokens: tokens,
	}
	if err := p.providers.Save(r.Context(), r.Who, setup); err != nil {
		return err
	}
	return r.Redirect("/settings/models?provider=" + setup.Name)
}
