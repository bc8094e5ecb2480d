// Package provider turns a name of the form PROVIDER/MODEL into a model that can be called, and chooses one where
// none is named. Providers come from the settings, where their keys are stored encrypted, or else from the environment.
package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"remit/internal/account/catalog"
	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
)

// UnknownContext is taken as the context, in tokens, of a model of which neither its provider nor the catalogue says one.
const UnknownContext = 128_000

// NoCatalogue is the address that keeps to the catalogue which is built in.
const NoCatalogue = "off"

// Config says how providers are reached.
type Config struct {
	Environment Environment
	// Silence is how long a model may send nothing, or 0 for five minutes.
	Silence time.Duration
	// Catalogue is where the catalogue of models is fetched, or NoCatalogue. If it is empty, the public one
	// is fetched, but only on behalf of a provider that is itself on the internet.
	Catalogue string
	// Ollama is where to look for an Ollama that nobody has named, or empty for nowhere.
	Ollama string
}

// Providers are the operations on providers.
type Providers struct {
	db     *store.DB
	vault  *vault.Vault
	config Config
	asking singleflight.Group

	mu             sync.Mutex
	env            Environment
	listings       map[string]listing // by the provider's name
	catalogueTried time.Time
}

// New returns the providers of an organisation.
func New(db *store.DB, secrets *vault.Vault, c Config) *Providers {
	return &Providers{db: db, vault: secrets, config: c, env: Environment{}.with(c.Environment), listings: map[string]listing{}}
}

// A Model is ready to be called.
type Model struct {
	Client model.Client
	Name   string // the provider's own name for it
	model.Facts
	// CutsPrompts is set if its server drops the start of a prompt that is too long, and does not say so.
	CutsPrompts bool
}

// leastReply is the fewest tokens of a reply that are worth asking for.
const leastReply = 1024

// Room returns how many tokens a request may hold, so that an error in their estimate and a long reply still fit.
func (m Model) Room() int { return min(m.Context*4/5, m.Context-min(m.Output, m.Context/3)) }

// ReplyLimit returns the most tokens to permit the reply to a request of about that many: what the model can write,
// what its context has left, and what can be paid, unless that is 0. It is 0 where neither that nor the model's limit is known.
func (m Model) ReplyLimit(tokens, affords int) int {
	limit := min(cmp.Or(affords, m.Output), cmp.Or(m.Output, affords))
	return min(limit, max(m.Context-tokens-tokens/4, leastReply))
}

// An account is a provider with its key.
type account struct {
	Provider
	key string
}

func (ps *Providers) settingsOf(a account) model.Config {
	return model.Config{Format: a.Format, Dialect: a.kind().dialect, BaseURL: a.BaseURL, Key: a.key, Silence: ps.config.Silence}
}

func (ps *Providers) connect(a account) (model.Client, error) {
	client, err := model.New(ps.settingsOf(a))
	if err != nil {
		return nil, fault.Invalid("the provider %s is set up wrongly: %v", a.Name, err)
	}
	return client, nil
}

func (ps *Providers) find(ctx context.Context, name string) (account, error) {
	p, err := on(ps.db.Read).getProvider(ctx, name)
	switch {
	case store.Missing(err):
		return ps.environment().find(name)
	case err != nil:
		return account{}, fmt.Errorf("reading the provider %s: %w", name, err)
	case p.SealedKey == "":
		return account{Provider: p}, nil
	}
	key, err := ps.vault.Open(p.SealedKey, p.purpose())
	if err != nil {
		return account{}, fault.Conflict("key_unreadable", "cannot read the key of %s: %v", name, err).
			WithHint("Enter it again under Settings.")
	}
	return account{p, key}, nil
}

// locate returns the provider of PROVIDER/MODEL, and its own name for the model.
func (ps *Providers) locate(ctx context.Context, name string) (_ account, id string, _ error) {
	if name == "" {
		return account{}, "", ErrNoModel
	}
	providerName, id, err := org.SplitModel(name)
	if err != nil {
		return account{}, "", err
	}
	a, err := ps.find(ctx, providerName)
	return a, id, err
}

// Check says what keeps PROVIDER/MODEL from being called, as far as can be told without asking the provider.
func (ps *Providers) Check(ctx context.Context, name string) error {
	a, _, err := ps.locate(ctx, name)
	if err != nil {
		return err
	}
	_, err = ps.connect(a)
	return err
}

// CheckChoice is Check for a model that a person may leave to the default, by giving no name.
func (ps *Providers) CheckChoice(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	return ps.Check(ctx, name)
}

// Resolve returns the model named PROVIDER/MODEL. What is known of it, its price included, is up to date afterwards.
func (ps *Providers) Resolve(ctx context.Context, name string) (Model, error) {
	a, id, err := ps.locate(ctx, name)
	if err != nil {
		return Model{}, err
	}
	return ps.resolve(ctx, a, id)
}

func (ps *Providers) resolve(ctx context.Context, a account, id string) (Model, error) {
	client, err := ps.connect(a)
	if err != nil {
		return Model{}, err
	}
	ps.recentListing(ctx, a) // a provider that lists nothing may still answer
	ps.refreshCatalogue(ctx, a)
	entry, err := catalog.Find(ctx, ps.db.Read, a.Name+"/"+id)
	if err != nil {
		return Model{}, err
	}
	m := Model{Client: client, Name: id, Facts: entry.Facts}
	m.Context = cmp.Or(int(a.ContextTokens), m.Context, UnknownContext)
	return m, nil
}

// Load is Resolve for a model that is about to be asked. An Ollama loads it, and says with what context it runs.
func (ps *Providers) Load(ctx context.Context, name string) (Model, error) {
	a, id, err := ps.locate(ctx, name)
	if err != nil {
		return Model{}, err
	}
	m, err := ps.resolve(ctx, a, id)
	if err != nil {
		return Model{}, err
	}
	if a.kind().Name != Ollama {
		return m, nil
	}
	// If that fails, so does the request, which is tried again and explained.
	if running, err := model.OllamaContext(ctx, ps.settingsOf(a), id); err == nil && running > 0 {
		m.Context = min(running, cmp.Or(int(a.ContextTokens), running))
		m.Output, m.CutsPrompts = m.Context, true
	}
	return m, nil
}

// An Info describes a provider, without its key.
type Info struct {
	Name            string
	Format          model.Format
	BaseURL         string
	HasKey          bool
	ContextTokens   int // 0 for each model's own
	FromEnvironment bool
}

// List returns the providers that are set up: the stored ones, and then those of the environment.
func (ps *Providers) List(ctx context.Context, _ org.Actor) ([]Info, error) { return ps.list(ctx) }

func (ps *Providers) list(ctx context.Context) ([]Info, error) {
	stored, err := on(ps.db.Read).listProviders(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the providers: %w", err)
	}
	var infos []Info
	for _, p := range stored {
		infos = append(infos, Info{
			Name: p.Name, Format: p.Format, BaseURL: p.BaseURL, HasKey: p.SealedKey != "", ContextTokens: int(p.ContextTokens),
		})
	}
	env := ps.environment()
	for _, k := range AllKnown {
		if !env.setsUp(k) || slices.ContainsFunc(stored, func(p Provider) bool { return p.Name == k.Name }) {
			continue
		}
		a, err := env.find(k.Name)
		if err != nil {
			return nil, err
		}
		infos = append(infos, Info{Name: a.Name, Format: a.Format, BaseURL: a.BaseURL, HasKey: a.key != "", FromEnvironment: true})
	}
	return infos, nil
}
