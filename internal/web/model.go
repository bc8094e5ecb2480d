package web

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/edge"
	"remit/internal/model"
	"remit/internal/org"
	"remit/internal/provider"
)

type modelPages struct {
	frames
	providers *provider.Providers
}

func (p modelPages) register(route router) {
	route("GET /settings", func(r request) error { return r.done(settingsHome(r.who)) })
	route("GET /settings/models", p.list)
	route("POST /settings/models", func(r request) error {
		if err := p.workspaces.ConfigureOrg(r.ctx, r.who, org.Change{DefaultModel: new(r.FormValue("model"))}); err != nil {
			return err
		}
		return r.done(local(cmp.Or(r.FormValue("next"), "/settings/models")))
	})
	route("POST /settings/providers", p.save)
	route("POST /settings/providers/{id}/remove", func(r request) error {
		return r.to("/settings/models", p.providers.Remove(r.ctx, r.who, r.id()))
	})
}

// A preset fills the form for a provider that many people use.
type preset struct {
	Label string
	provider.Setup
}

var presets = []preset{
	{"Anthropic", provider.Setup{Name: "anthropic", Format: model.Anthropic}},
	{"OpenAI", provider.Setup{Name: "openai", Format: model.OpenAI}},
	{"OpenRouter", provider.Setup{Name: "openrouter", Format: model.OpenAI, BaseURL: "https://openrouter.ai/api/v1"}},
	{"Ollama", provider.Setup{Name: "ollama", Format: model.OpenAI, BaseURL: "http://localhost:11434/v1"}},
	{"Another", provider.Setup{Format: model.OpenAI}},
}

type modelsView struct {
	Default   string
	Providers []provider.Info
	Form      preset
	// Asked is the provider whose Models are listed, or which gave the Failure.
	Asked   string
	Models  []string
	Failure string
}

func (p modelPages) list(r request) (err error) {
	v := modelsView{Asked: r.FormValue("provider")}
	if v.Default, err = p.providers.Default(r.ctx); err != nil {
		return err
	}
	if !r.who.IsAdmin() { // a chat without a model leads here
		return p.show(r, "Models", "settings", askForModelPage(v.Default))
	}
	if v.Providers, err = p.providers.List(r.ctx, r.who); err != nil {
		return err
	}
	v.Form = presets[max(slices.IndexFunc(presets, func(p preset) bool { return p.Label == r.FormValue("preset") }), 0)]
	if i := slices.IndexFunc(v.Providers, func(p provider.Info) bool { return p.Name == r.FormValue("edit") }); i >= 0 {
		p := v.Providers[i]
		v.Form = preset{Setup: provider.Setup{Name: p.Name, Format: p.Format, BaseURL: p.BaseURL, ContextTokens: p.ContextTokens}}
	}
	if v.Asked != "" && !scripted(r.Request) { // the script only wants the sidebar
		if v.Models, err = p.providers.Models(r.ctx, r.who, v.Asked); err != nil {
			v.Failure = edge.Fault(r.ctx, err).Sentences()
		}
	}
	return p.show(r, "Models", "settings", modelsPage(v))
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
