// Package provider turns a name such as anthropic/claude-sonnet-4-5 into a
// model that can be called. Providers come from the settings, where their keys
// are stored encrypted, or else from the environment.
package provider

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"remit/internal/fault"
	"remit/internal/model"
	"remit/internal/org"
	"remit/internal/store"
	"remit/internal/vault"
)

// Providers are the operations on providers.
type Providers struct {
	DB    *store.DB
	Vault *vault.Vault
	// Silence is how long a model may send nothing, or 0 for five minutes.
	Silence time.Duration

	mu  sync.Mutex
	env Environment
}

// ErrNoModel is returned when no model is named and there is no default.
var ErrNoModel = fault.Conflict("no_model", "no model is set up").
	WithHint("Connect one under Settings, or set REMIT_MODEL and the provider's key. A message that starts with ! runs a command without a model.")

// A Model is ready to be called.
type Model struct {
	Client        model.Client
	Name          string // the provider's own name for it
	ContextTokens int
}

// Default returns the model of a conversation that names none, or "".
func (ps *Providers) Default(ctx context.Context) (string, error) {
	settings, err := org.ReadSettings(ctx, ps.DB.Read)
	return cmp.Or(settings.DefaultModel, ps.environment().Model), err
}

// Resolve returns the model named PROVIDER/MODEL.
func (ps *Providers) Resolve(ctx context.Context, name string) (Model, error) {
	if name == "" {
		return Model{}, ErrNoModel
	}
	providerName, modelName, err := org.SplitModel(name)
	if err != nil {
		return Model{}, err
	}
	p, client, err := ps.connect(ctx, providerName)
	window := 128_000
	if p.Format == model.Anthropic {
		window = 200_000
	}
	return Model{client, modelName, cmp.Or(int(p.ContextTokens), window)}, err
}

func (ps *Providers) connect(ctx context.Context, name string) (Provider, model.Client, error) {
	p, key, err := ps.find(ctx, name)
	if err != nil {
		return p, nil, err
	}
	client, err := model.New(model.Config{Format: p.Format, BaseURL: p.BaseURL, Key: key, Silence: ps.Silence})
	if err != nil {
		return p, nil, fault.Invalid("the provider %s is set up wrongly: %v", name, err)
	}
	return p, client, nil
}

func (ps *Providers) find(ctx context.Context, name string) (p Provider, key string, err error) {
	p, err = on(ps.DB.Read).getProvider(ctx, name)
	switch {
	case store.Missing(err):
		return ps.environment().find(name)
	case err != nil || p.SealedKey == "":
		return p, "", err
	}
	if key, err = ps.Vault.Open(p.SealedKey, p.purpose()); err != nil {
		err = fault.Conflict("key_unreadable", "cannot read the key of %s: %v", name, err).WithHint("Enter it again under Settings.")
	}
	return p, key, err
}

// An Info describes a provider, without its key.
type Info struct {
	Name            string
	Format          model.Format
	BaseURL         string
	HasKey          bool
	ContextTokens   int // 0 for the format's default
	FromEnvironment bool
}

// List returns the providers that are set up.
func (ps *Providers) List(ctx context.Context, _ org.Actor) ([]Info, error) {
	stored, err := on(ps.DB.Read).listProviders(ctx)
	var infos []Info
	for _, p := range stored {
		infos = append(infos, Info{p.Name, p.Format, p.BaseURL, p.SealedKey != "", int(p.ContextTokens), false})
	}
	for _, format := range []model.Format{model.Anthropic, model.OpenAI} {
		p, key, unset := ps.environment().find(string(format))
		if unset == nil && !slices.ContainsFunc(stored, func(s Provider) bool { return s.Name == p.Name }) {
			infos = append(infos, Info{p.Name, p.Format, p.BaseURL, key != "", 0, true})
		}
	}
	return infos, err
}

// Models asks a provider for its models, which also shows that its key works.
// It returns their full names.
func (ps *Providers) Models(ctx context.Context, _ org.Actor, name string) ([]string, error) {
	_, client, err := ps.connect(ctx, name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	names, err := client.Models(ctx)
	if err != nil {
		failure, ok := errors.AsType[*model.Error](err)
		if !ok {
			failure = &model.Error{Cause: model.TimedOut}
		}
		what, hint := Explain(name, failure)
		return nil, fault.New(http.StatusBadGateway, "provider_failed", "%s", what).WithHint("%s", hint)
	}
	slices.Sort(names)
	for i := range names {
		names[i] = name + "/" + names[i]
	}
	return names, nil
}
