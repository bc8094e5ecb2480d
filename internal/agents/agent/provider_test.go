package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remit/internal/account/provider"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

// picked is the model that Remit should pick of those that each stand-in lists.
var picked = map[modeltest.Provider]string{
	modeltest.Anthropic: "claude-sonnet-5-5", modeltest.OpenAI: "gpt-6.1-sol", modeltest.Gemini: "gemini-4-argon",
	modeltest.Mistral: "mistral-medium-latest", modeltest.DeepSeek: "deepseek-v4-pro", modeltest.Ollama: "qwen3-vl:8b",
}

func thinking(calls ...modeltest.Call) modeltest.Reply {
	return modeltest.Reply{Thinking: "Let me see.", Text: "On it.", Calls: calls}
}

func read(path string) modeltest.Call { return modeltest.Tool("read_file", "path", path) }

func write(path, content string) modeltest.Call {
	return modeltest.Tool("write_file", "path", path, "content", content)
}

func TestALongConversationPassesOnEachProvider(t *testing.T) {
	t.Parallel()
	for i, p := range modeltest.Providers {
		t.Run(string(p), func(t *testing.T) {
			w := withOnlyAKey(t, p)
			w.Write("AGENTS.md", "Use tabs.", "a", "A", "api/AGENTS.md", "Keep routes sorted.", "api/b", "B")
			w.Write("big", strings.Repeat("an old finding\n", 1500))

			picture := wire.Upload{Name: "shot.png", Data: servertest.Picture(t)}
			first := wire.NewTurn{Text: "What is this?", Mode: "answer", Effort: "high", Files: []wire.Upload{picture}}
			firstID := w.SendTurn(first, thinking(read("a"), read("big")), thinking(read("api/b")), thinking())
			turn := w.Ends(firstID, "", "done", "done", "done")
			w.Says(textsOf(turn, "notice"), "The model is "+string(p)+"/"+picked[p])

			// The mode and the instructions change, and none of the thinking so far is lost.
			thoughts := w.Model.Last().Thinking
			w.Write("AGENTS.md", "Use spaces.")
			w.Ends(w.SendTurn(wire.NewTurn{Text: "Change it", Mode: "execute"}, thinking(write("a", "A2")), thinking()), "", "done")
			w.Says(w.Model.Last().Noted(), "The mode is execute", "Use spaces.")
			if now := w.Model.Last().Thinking; thoughts < 2 || now <= thoughts {
				t.Errorf("%d thoughts went back before the change, and %d after it", thoughts, now)
			}

			// Every other tool is loaded, so each one's schema meets the provider's rules.
			others := strings.Join(toolsToLoad(w.Model.Last()), " ")
			find, list := modeltest.Tool("find_tools", "query", others), modeltest.Tool("list_records")
			w.Ends(w.Send("Make a table", thinking(find), thinking(list), thinking()), "", "done", "done")

			undone := w.Ends(w.Send("A mistake", thinking(write("a", "wrong")), thinking()), "", "done")
			servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: undone.ID})
			w.Holds("a", "A2")

			// An instruction comes straight after a result.
			waiting := w.Send("Tidy up", thinking(modeltest.Tool("delete_file", "path", "api/b")), thinking())
			card := w.Card(waiting)
			instructions := "/conversations/" + w.Conversation + "/instructions"
			servertest.Call[servertest.None](w, "POST", instructions, wire.Instruction{Text: "And be brief"})
			w.Allow(card, wire.Allow{})
			w.Ends(waiting, "", "done")
			lacks(w, w.Model.Last().Body, "A mistake")

			crowded := thinking(read("a"))
			crowded.Tokens = 1_000_000
			w.Ends(w.Send("Go on", crowded, modeltest.Say("THE SUMMARY"), thinking(read("a")), thinking()), "", "done", "done")
			w.Says(w.Model.Last().Body, "THE SUMMARY", "Use spaces.", "The mode is execute")
			lacks(w, w.Model.Last().Body, "an old finding")

			sibling := p.Models()[slices.IndexFunc(p.Models(), func(id string) bool { return id != picked[p] })]
			w.Ends(w.SendTurn(wire.NewTurn{Text: "Now you", Model: string(p) + "/" + sibling}, thinking(read("a")), thinking()), "", "done")
			own := w.Model

			other := modeltest.Providers[(i+1)%len(modeltest.Providers)]
			w.Model = modeltest.Strict(t, other)
			servertest.Call[servertest.None](w, "PUT", "/system/environment", environmentOf(other, w.Model))
			toOther := wire.NewTurn{Text: "And you", Model: string(other) + "/" + picked[other]}
			w.Ends(w.SendTurn(toOther, thinking(read("a")), thinking()), "", "done")
			refusals := w.Model.Refusals()

			w.Model = own
			backAgain := wire.NewTurn{Text: "Back again", Model: string(p) + "/" + picked[p]}
			w.Ends(w.SendTurn(backAgain, thinking(read("a")), thinking()), "", "done")
			refusals = append(refusals, own.Refusals()...)
			if len(refusals) > 0 {
				t.Errorf("the providers refused %+v", refusals)
			}
		})
	}
}

func TestSizesAndPricesComeFromTheProviderAndTheCatalogue(t *testing.T) {
	w := withOnlyAKey(t, modeltest.OpenAI)
	models := servertest.Get[wire.List[wire.Model]](w, "/providers/openai/models").Items
	m := models[slices.IndexFunc(models, func(m wire.Model) bool { return m.Default })]
	sizesRight := m.ContextTokens == 1_050_000 && m.OutputTokens == 128_000
	if m.Name != "openai/gpt-6.1-sol" || !sizesRight || m.Price == nil || len(m.Efforts) == 0 {
		t.Fatalf("the default is %+v", m)
	}
	roomy := thinking(read("nothing"))
	roomy.Tokens = 400_000
	turn := w.Ends(w.Send("Go", roomy), "", "failed")
	if last := w.Model.Last(); last.MaxTokens != 128_000 || textsOf(turn, "summary") != "" {
		t.Errorf("the reply's limit is %d, and the summary %q", last.MaxTokens, textsOf(turn, "summary"))
	}
}

func TestTheEffortIsTheConversationsOrElseTheSettings(t *testing.T) {
	w := withOnlyAKey(t, modeltest.Anthropic)
	sent := func(effort, want string) {
		t.Helper()
		w.Ends(w.SendTurn(wire.NewTurn{Text: "Go", Effort: effort}), "")
		if got := w.Model.Last().Effort; got != want {
			t.Errorf("the effort is %q, want %q", got, want)
		}
	}
	sent("", "")
	servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{Effort: new("low")})
	sent("", "low")
	sent("max", "max")
	sent("", "max")
	sent("default", "low")
	servertest.Refused(w, "invalid", "PATCH", "/settings", wire.SettingsChange{Effort: new("hard")})
}

func TestOllamaIsNeverSentWhatItWouldCut(t *testing.T) {
	w := withOnlyAKey(t, modeltest.Ollama)
	tooMuch := strings.Repeat("word ", modeltest.OllamaContext)
	w.Says(w.Ends(w.Send(tooMuch), "model_failed").Detail, "32768 tokens", "OLLAMA_CONTEXT_LENGTH")
	w.Ends(w.Send("Something short"), "")
	if refusals := w.Model.Refusals(); len(refusals) > 0 {
		t.Errorf("Ollama would have ignored a part: %+v", refusals)
	}
}

func TestAWrongKeyIsNamedAndNoOtherProviderIsAsked(t *testing.T) {
	w := withOnlyAKey(t, modeltest.OpenAI)
	first := modeltest.Strict(t, modeltest.Anthropic)
	mistyped := provider.Environment{"anthropic_key": "mistyped", "anthropic_base_url": first.BaseURL}
	servertest.Call[servertest.None](w, "PUT", "/system/environment", mistyped)
	problem := servertest.Refused(w, "provider_failed", "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Go"})
	w.Says(problem.Detail, "anthropic refused the key")
	if asked := w.Model.Requests(); len(asked) > 0 {
		t.Errorf("the work went to another provider: %+v", asked)
	}
	servertest.Refused(w, "invalid", "PUT", "/system/environment", provider.Environment{"antropic_key": "k"})
}

func TestASmallModelReadsWhatItAskedFor(t *testing.T) {
	w := withOnlyAKey(t, modeltest.Ollama)
	w.Write("a", "START OF A\n"+strings.Repeat("a line of a\n", 3900))
	w.Write("b", "START OF B\n"+strings.Repeat("a line of b\n", 3900), "short", "SHORT")
	readFirst, readRest := modeltest.Use(read("a")), modeltest.Use(read("b"), read("short"))
	w.Ends(w.Send("Go", readFirst, readRest, modeltest.Say("THE SUMMARY")), "", "done", "done", "done")
	last := w.Model.Last()
	w.Says(strings.Join(last.Results, "\n"), "START OF B", "cut to fit your context")
	if last.Result() != "SHORT" || len(w.Model.Refusals()) > 0 {
		t.Errorf("the short result is %q, and Ollama would have ignored %+v", last.Result(), w.Model.Refusals())
	}
}

func TestTheShellsOwnKeyDecidesThePick(t *testing.T) {
	w := withOnlyAKey(t, modeltest.Gemini)
	earlier := modeltest.Strict(t, modeltest.Anthropic)
	servertest.Call[servertest.None](w, "PUT", "/system/environment", environmentOf(modeltest.Anthropic, earlier))
	turn := w.Ends(w.SendTurn(wire.NewTurn{Text: "Go", PickFrom: environmentOf(modeltest.Gemini, w.Model).First()}), "")
	if turn.Model != "gemini/gemini-4-argon" || len(earlier.Requests()) > 0 {
		t.Errorf("the model is %s", turn.Model)
	}
	lacks(w, w.Model.Last().Body, `"type":[`)
}

func TestAReplyThatNeverEndsIsChargedUpToItsLimit(t *testing.T) {
	w := withOnlyAKey(t, modeltest.Anthropic)
	endless := modeltest.Use(write("a", strings.Repeat("x", 1_400_000)))
	w.Says(w.Ends(w.Send("Go", endless), "model_failed").Detail, "past the model's limit")
	w.Holds("a", servertest.Gone)
	// 128,000 tokens at 10 dollars a million, and a little input.
	if total := servertest.Get[wire.Usage](w, "/usage").Total.Spent; !strings.HasPrefix(total, "1.28") {
		t.Errorf("it cost %s", total)
	}
	w.Ends(w.Send("Next"), "")
}

func TestAnOutageOfTheListTakesNoModelAway(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	list := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, `{"data":[{"id":"the-only-one"}]}`)
	}))
	defer list.Close()
	w := servertest.New(t, func(c *server.Config) { c.Providers.Environment = provider.Environment{"openai_base_url": list.URL} })
	servertest.Get[wire.List[wire.Model]](w, "/providers/openai/models")
	down.Store(true)
	servertest.Refused(w, "provider_failed", "GET", "/providers/openai/models", servertest.None(nil))
	if name, err := w.Server.Parts.Providers.Default(t.Context()); name != "openai/the-only-one" {
		t.Errorf("the default is %q (%v)", name, err)
	}
}
