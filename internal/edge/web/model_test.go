package web_test

import (
	"testing"

	"remit/internal/account/provider"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

func TestARunningOllamaIsOfferedOnTheFirstPage(t *testing.T) {
	t.Parallel()
	ollama := modeltest.Strict(t, modeltest.Ollama, modeltest.Say("Hello from here."))
	b := browse(servertest.New(t, servertest.NoModel, func(c *server.Config) { c.Providers.Ollama = ollama.BaseURL }))
	b.sees("#ollama", "Ollama is running here")
	b.until(`!find("#ollama").innerHTML.includes("gemma3")`) // which cannot use tools
	b.look("ollama-offered")
	b.choose("#ollama select", "ollama/qwen3:8b")
	b.click("button", "Use this model")
	b.sees("#ollama-context", "ollama/qwen3:8b runs with a context of 32768 tokens")
	b.look("ollama-connected")
	b.say("Hello")
	b.sees(".prose", "Hello from here.")
}

func TestEveryModelFieldIsAList(t *testing.T) {
	t.Parallel()
	claude := modeltest.Strict(t, modeltest.Anthropic)
	w := servertest.New(t, func(c *server.Config) {
		c.Providers.Environment = provider.Environment{"anthropic_key": modeltest.Key, "anthropic_base_url": claude.BaseURL}
	})
	w.Model = claude
	b := browse(w)
	b.sees(".model", "anthropic/claude-sonnet-5-5")
	for _, path := range []string{"/agents/new", "/scheduled/new", "/settings/prices", "/settings/models"} {
		b.open(path)
		b.choose("select[name=model]", "anthropic/claude-opus-5-5")
	}
	b.choose("[name=effort]", "low")
	b.look("model-settings")
	b.click("button", "Use this model")
	b.sees(".model", "anthropic/claude-opus-5-5")
	b.Ends(b.Send("Go"), "")
	if last := claude.Last(); last.Model != "claude-opus-5-5" || last.Effort != "low" {
		t.Errorf("%s was asked with the effort %q", last.Model, last.Effort)
	}

	b.open("/chats/" + b.Conversation)
	b.click("#chat-menu summary", "")
	b.choose("[name=model]", "anthropic/claude-fable-5-1")
	b.choose("[name=effort]", "max")
	b.look("chat-model")
	b.click("#chat-menu button", "Save")
	b.sees(".model", "anthropic/claude-fable-5-1")
	b.Ends(b.Send("Again"), "")
	if last := claude.Last(); last.Model != "claude-fable-5-1" || last.Effort != "max" {
		t.Errorf("%s was asked with the effort %q", last.Model, last.Effort)
	}
}
