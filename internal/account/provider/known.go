package provider

import (
	"net/url"
	"slices"

	"remit/internal/lib/model"
)

// A Known provider needs only its key.
type Known struct {
	Name, Label string
	Format      model.Format
	Address     string // empty for the format's own maker
	// KeyVariable and AddressVariable set it up from the environment.
	KeyVariable, AddressVariable string

	dialect model.Dialect
	// prefer has patterns for the names of good models for an agent's work, the best value first. Of those that the
	// provider lists, the newest that matches the earliest pattern is chosen, so a new version needs no change here.
	prefer []string
}

// Ollama is the provider that runs on people's own machines, and needs no key.
const Ollama = "ollama"

// UsualOllama is where it listens, unless it is told otherwise.
const UsualOllama = "http://127.0.0.1:" + ollamaPort + "/v1"

const ollamaPort = "11434"

// AllKnown lists them, in the order in which one is chosen where several have a key.
var AllKnown = []Known{
	{
		Name: "anthropic", Label: "Anthropic", Format: model.Anthropic,
		KeyVariable: "ANTHROPIC_API_KEY", AddressVariable: "ANTHROPIC_BASE_URL",
		prefer: []string{`^claude-sonnet-[\d-]+$`, `^claude-opus-[\d-]+$`},
	},
	{
		Name: "openai", Label: "OpenAI", Format: model.OpenAI,
		KeyVariable: "OPENAI_API_KEY", AddressVariable: "OPENAI_BASE_URL",
		prefer: []string{`^gpt-[\d.]+-sol$`, `^gpt-[\d.]+$`},
	},
	{
		Name: "gemini", Label: "Gemini", Format: model.OpenAI, Address: "https://generativelanguage.googleapis.com/v1beta/openai",
		KeyVariable: "GEMINI_API_KEY", AddressVariable: "GEMINI_BASE_URL", dialect: model.Gemini,
		prefer: []string{`^gemini-[\d.]+-(argon|pro|flash)$`},
	},
	{
		Name: "openrouter", Label: "OpenRouter", Format: model.OpenAI, Address: "https://openrouter.ai/api/v1",
		KeyVariable: "OPENROUTER_API_KEY", AddressVariable: "OPENROUTER_BASE_URL", dialect: model.OpenRouter,
		prefer: []string{`^anthropic/claude-sonnet-[\d.]+$`, `^openai/gpt-[\d.]+-sol$`},
	},
	{
		Name: "mistral", Label: "Mistral", Format: model.OpenAI, Address: "https://api.mistral.ai/v1",
		KeyVariable: "MISTRAL_API_KEY", AddressVariable: "MISTRAL_BASE_URL", dialect: model.Mistral,
		prefer: []string{`^mistral-medium-latest$`, `^mistral-large-latest$`, `^mistral-(medium|large)-[\d.-]+$`},
	},
	{
		Name: "deepseek", Label: "DeepSeek", Format: model.OpenAI, Address: "https://api.deepseek.com/v1",
		KeyVariable: "DEEPSEEK_API_KEY", AddressVariable: "DEEPSEEK_BASE_URL", dialect: model.DeepSeek,
		prefer: []string{`^deepseek-(v[\d.]+-)?pro$`, `^deepseek-`},
	},
	{
		Name: "groq", Label: "Groq", Format: model.OpenAI, Address: "https://api.groq.com/openai/v1",
		KeyVariable: "GROQ_API_KEY", AddressVariable: "GROQ_BASE_URL", dialect: model.Groq,
		prefer: []string{`^openai/gpt-oss-120b$`, `^qwen/`},
	},
	{
		Name: "xai", Label: "xAI", Format: model.OpenAI, Address: "https://api.x.ai/v1",
		KeyVariable: "XAI_API_KEY", AddressVariable: "XAI_BASE_URL", dialect: model.XAI,
		prefer: []string{`^grok-\d+(\.\d)?$`}, // grok-4.20 is older than grok-4.3
	},
	{
		Name: Ollama, Label: "Ollama", Format: model.OpenAI, Address: UsualOllama,
		AddressVariable: "OLLAMA_HOST", dialect: model.Ollama,
	},
}

func knownAs(name string) (Known, bool) {
	i := slices.IndexFunc(AllKnown, func(k Known) bool { return k.Name == name })
	if i < 0 {
		return Known{}, false
	}
	return AllKnown[i], true
}

// kind returns the known provider that this one is, by its address or else by its name. It is empty for any other.
func (p Provider) kind() Known {
	address, err := url.Parse(p.BaseURL)
	if err != nil {
		return Known{}
	}
	for _, k := range AllKnown {
		own, _ := url.Parse(k.Address) // they are constants
		sameHost := own.Host == address.Host || (k.Name == Ollama && address.Port() == ollamaPort)
		if k.Format == p.Format && sameHost {
			return k
		}
	}
	if k, ok := knownAs(p.Name); ok && k.Format == p.Format {
		return k
	}
	return Known{}
}

// isPublic reports whether the provider is a known one at its own address on the internet.
func (p Provider) isPublic() bool {
	k := p.kind()
	return k.KeyVariable != "" && p.BaseURL == k.Address
}
