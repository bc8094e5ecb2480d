package web

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/edge"
	"remit/internal/lib/model"
)

type modelPages struct {
	frames
	providers *provider.Providers
	org       *org.Org
}

func (p modelPages) register(route router) {
	route("GET /settings", func(r request) error { return r.done(settingsHome(r.who)) })
	route("GET /settings/models", p.list)
	route("POST /settings/models", p.choose)
	route("POST /settings/ollama", p.useOllama)
	route("POST /settings/providers", p.save)
	route("POST /settings/providers/{id}/remove", func(r request) error {
		return r.to("/settings/models", p.providers.Remove(r.ctx, r.who, r.id()))
	})
}

// A preset fills the form for a provider.
type preset struct {
	Label string
	provider.Setup
}

// presets returns one for each known provider, and one for any other.
func presets() (all []preset) {
	for _, k := range provider.AllKnown {
		all = append(all, preset{k.Label, provider.Setup{Name: k.Name, Format: k.Format, BaseURL: k.Address}})
	}
	return append(all, preset{"Another", provider.Setup{Format: model.OpenAI}})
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
	Models    modelChoices
	Form      preset
	// Asked is the provider that has just listed Count models, or has given the Failure.
	Asked   string
	Count   int
	Failure string
}

func (p modelPages) list(r request) error {
	v := modelsView{Asked: r.FormValue("provider")}
	if v.Asked != "" && r.who.IsAdmin() && !scripted(r.Request) { // the script only wants the sidebar
		listed, err := p.providers.Models(r.ctx, r.who, v.Asked)
		if err != nil {
			v.Failure = edge.Fault(r.ctx, err).Sentences()
		}
		v.Count = len(listed)
	}
	var err error
	v.Default, v.Picked, err = p.providers.Choose(r.ctx, "")
	if err != nil && !provider.NoneToChoose(err) {
		return err
	}
	if !r.who.IsAdmin() { // a chat without a model leads here
		return p.show(r, "Models", "settings", askForModelPage(v.Default))
	}
	v.Providers, err = p.providers.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.ctx)
	if err != nil {
		return err
	}
	settings, err := p.org.Settings(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Effort, v.Form = settings.Effort, formFor(r, v.Providers)
	return p.show(r, "Models", "settings", modelsPage(v))
}

// formFor returns the provider that the request wants to change, or else the preset that it names, or else the first.
func formFor(r request, stored []provider.Info) preset {
	for _, p := range stored {
		if p.Name == r.FormValue("edit") {
			return preset{Setup: provider.Setup{Name: p.Name, Format: p.Format, BaseURL: p.BaseURL, ContextTokens: p.ContextTokens}}
		}
	}
	all := presets()
	return all[max(slices.IndexFunc(all, func(p preset) bool { return p.Label == r.FormValue("preset") }), 0)]
}

func (p modelPages) choose(r request) error {
	change := org.Change{DefaultModel: new(r.FormValue("model")), Effort: new(r.FormValue("effort"))}
	if err := p.workspaces.ConfigureOrg(r.ctx, r.who, change); err != nil {
		return err
	}
	return r.done(local(cmp.Or(r.FormValue("next"), "/settings/models")))
}

func (p modelPages) useOllama(r request) error {
	name := r.FormValue("model")
	if err := p.providers.ConnectOllama(r.ctx, r.who, name); err != nil {
		return err
	}
	return r.to("/", p.workspaces.ConfigureOrg(r.ctx, r.who, org.Change{DefaultModel: &name}))
}

func (p modelPages) save(r request) error {
	tokens, err := r.number("context_tokens")
	if err != nil {
		return err
	}
	setup := provider.Setup{
		Name: strings.ToLower(strings.TrimSpace(r.FormValue("name"))), Format: model.Format(r.FormValue("format")),
		BaseURL: r.FormValue("base_url"), Key: r.FormValue("key"), ContextTokens: tokens,
	}
	if err := p.providers.Save(r.ctx, r.who, setup); err != nil {
		return err
	}
	return r.done("/settings/models?provider=" + setup.Name)
}
