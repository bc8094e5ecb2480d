package provider

import (
	"cmp"

	"remit/internal/fault"
	"remit/internal/model"
	"remit/internal/org"
)

// An Environment holds the variables that set up a model without any setting. It is never stored.
type Environment struct {
	Model            string // REMIT_MODEL
	AnthropicKey     string // ANTHROPIC_API_KEY
	AnthropicBaseURL string // ANTHROPIC_BASE_URL
	OpenAIKey        string // OPENAI_API_KEY
	OpenAIBaseURL    string // OPENAI_BASE_URL
}

// ReadEnvironment reads the variables through getenv.
func ReadEnvironment(getenv func(string) string) Environment {
	return Environment{
		getenv("REMIT_MODEL"),
		getenv("ANTHROPIC_API_KEY"), getenv("ANTHROPIC_BASE_URL"),
		getenv("OPENAI_API_KEY"), getenv("OPENAI_BASE_URL"),
	}
}

// Adopt takes over what is set in env. A key and its address are replaced
// together, so that a key never goes to an address that it was not set with.
func (ps *Providers) Adopt(env Environment) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.env.Model = cmp.Or(env.Model, ps.env.Model)
	if env.AnthropicKey != "" {
		ps.env.AnthropicKey, ps.env.AnthropicBaseURL = env.AnthropicKey, env.AnthropicBaseURL
	}
	if env.OpenAIKey != "" || env.OpenAIBaseURL != "" {
		ps.env.OpenAIKey, ps.env.OpenAIBaseURL = env.OpenAIKey, env.OpenAIBaseURL
	}
}

// Offer is Adopt for an admin's command line, whose variables may be newer than the server's.
func (ps *Providers) Offer(who org.Actor, env Environment) error {
	if err := who.MustAdminister("set up a provider"); err != nil {
		return err
	}
	ps.Adopt(env)
	return nil
}

func (ps *Providers) environment() Environment {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.env
}

func (e Environment) find(name string) (p Provider, key string, err error) {
	p = Provider{Name: name, Format: model.Format(name)}
	unset := fault.Conflict("no_provider", "the provider %q is not set up", name)
	switch p.Format {
	case model.Anthropic:
		if p.BaseURL, key = e.AnthropicBaseURL, e.AnthropicKey; key == "" {
			err = unset.WithHint("Set ANTHROPIC_API_KEY, or add it under Settings.")
		}
	case model.OpenAI:
		if p.BaseURL, key = e.OpenAIBaseURL, e.OpenAIKey; key == "" && p.BaseURL == "" {
			err = unset.WithHint("Set OPENAI_API_KEY or OPENAI_BASE_URL, or add it under Settings.")
		}
	default:
		err = unset.WithHint("Add it under Settings, or use anthropic/… or openai/….")
	}
	return p, key, err
}
