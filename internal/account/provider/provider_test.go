package provider

import (
	"strings"
	"testing"

	"remit/internal/lib/model"
)

func TestThePickIsTheNewestOfAGoodKind(t *testing.T) {
	for _, c := range []struct{ provider, listed, want string }{
		{"anthropic", "claude-opus-9 claude-sonnet-4-5-20250929 claude-sonnet-5-10 claude-sonnet-5-5 claude-haiku-9", "claude-sonnet-5-10"},
		{"openai", "gpt-4.1 gpt-6-luna gpt-6-sol gpt-6.1-sol gpt-6-astra", "gpt-6.1-sol"},
		{"gemini", "gemini-3.8-flash gemini-3.8-pro gemini-3.9-flash-lite", "gemini-3.8-pro"},
		{"openrouter", "a/b anthropic/claude-sonnet-5.5 anthropic/claude-sonnet-4.6", "anthropic/claude-sonnet-5.5"},
		{"xai", "grok-4.20 grok-4.7 grok-code", "grok-4.7"},
		{"a gateway", "house-model claude-sonnet-5-5", "claude-sonnet-5-5"},
		{"a local server", "the-only-one", "the-only-one"},
		{"a local server", "one another", ""},
	} {
		var models []model.Listed
		for id := range strings.FieldsSeq(c.listed) {
			models = append(models, model.Listed{ID: id})
		}
		kind, _ := knownAs(c.provider)
		if got := pick(kind, models); got != c.want {
			t.Errorf("%s: picked %q of %s, want %q", c.provider, got, c.listed, c.want)
		}
	}
}

func TestAKnownProviderNeedsOnlyItsKey(t *testing.T) {
	for variable, host := range map[string]string{
		"GEMINI_API_KEY": "generativelanguage.googleapis.com", "OPENROUTER_API_KEY": "openrouter.ai", "MISTRAL_API_KEY": "api.mistral.ai",
		"DEEPSEEK_API_KEY": "api.deepseek.com", "GROQ_API_KEY": "api.groq.com", "XAI_API_KEY": "api.x.ai",
	} {
		env := ReadEnvironment(func(name string) string { return map[string]string{variable: " the-key\r\n"}[name] })
		name := strings.ToLower(strings.TrimSuffix(variable, "_API_KEY"))
		a, err := env.find(name)
		if err != nil || a.key != "the-key" || !strings.HasPrefix(a.BaseURL, "https://"+host+"/") || string(a.kind().dialect) != name {
			t.Errorf("%s gives %+v, %v", variable, a, err)
		}
		if _, err := env.find("openai"); err == nil {
			t.Errorf("%s also sets up OpenAI", variable)
		}
	}
}

func TestAKeyNeverMovesToANewerAddress(t *testing.T) {
	env := Environment{"openai_key": "old", "gemini_key": "kept"}.with(Environment{
		"openai_base_url": "http://gateway.test", "gemini_base_url": "http://x.test",
	})
	if env["openai_key"] != "" || env["gemini_key"] != "kept" || env["gemini_base_url"] != "" {
		t.Errorf("got %v", env)
	}
}

func TestOllamasAddressMayBeWrittenInPart(t *testing.T) {
	for written, want := range map[string]string{
		"": "http://127.0.0.1:11434/v1", "0.0.0.0": "http://127.0.0.1:11434/v1", ":8000": "http://127.0.0.1:8000/v1",
		"box.test": "http://box.test:11434/v1", "https://box.test/": "https://box.test/v1", "http://box.test:1/v1": "http://box.test:1/v1",
	} {
		if got := ollamaAddress(written); got != want {
			t.Errorf("%q gives %s, want %s", written, got, want)
		}
	}
}

func TestAReplyFitsTheModelTheContextAndTheMoney(t *testing.T) {
	for _, c := range []struct{ output, tokens, affords, want int }{
		{64_000, 1000, 0, 64_000}, {64_000, 1000, 5000, 5000}, {4000, 1000, 5000, 4000},
		{64_000, 64_000, 0, 20_000}, {64_000, 99_000, 0, leastReply}, {0, 1000, 0, 0}, {0, 1000, 5000, 5000},
	} {
		m := Model{Facts: model.Facts{Context: 100_000, Output: c.output}}
		if got := m.ReplyLimit(c.tokens, c.affords); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
