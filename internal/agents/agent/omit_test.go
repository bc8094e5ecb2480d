package agent_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

// refuses has the provider refuse each request that holds that text, and otherwise give the replies, and then "Done.".
func refuses(w *world, text string, replies ...modeltest.Reply) {
	w.Model.Handle(func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Body, text) {
			return modeltest.Fail(http.StatusBadRequest, "not that")
		}
		if len(replies) == 0 {
			return modeltest.Say("Done.")
		}
		next := replies[0]
		replies = replies[1:]
		return next
	})
}

func start(w *world, turn wire.NewTurn) string {
	return servertest.Call[wire.Turn](w, "POST", "/conversations/"+w.Conversation+"/turns", turn).ID
}

func TestWhatAProviderRefusesIsLeftOutAndTheRestStays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ refused, notice, stays string }{
		"thinking":    {"Let me see.", "without the model's earlier thinking", `"type":"image"`},
		"a picture":   {`"type":"image"`, "without the pictures", "THE CONTENT"},
		"a result":    {"THE CONTENT", "without the latest results", `"type":"image"`},
		"a past call": {`"tool_use"`, "earlier calls told in words", "THE CONTENT"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Write("a", "THE CONTENT")
			w.Model.Add(thinking(read("a")))
			refuses(w, c.refused)
			picture := wire.Upload{Name: "a.png", Data: servertest.Picture(t)}
			turn := w.Ends(start(w, wire.NewTurn{Text: "THE TASK", Files: []wire.Upload{picture}}), "", "done")
			w.Says(textsOf(turn, "notice"), "not that", c.notice)

			before := len(w.Model.Requests())
			next := w.Ends(start(w, wire.NewTurn{Text: "Next"}), "")
			w.Says(w.Model.Last().Body, "THE TASK", c.stays)
			if requests := len(w.Model.Requests()) - before; requests != 1 || textsOf(next, "notice") != "" {
				t.Errorf("the next turn took %d requests, and says %q", requests, textsOf(next, "notice"))
			}

			w.Ends(w.SendTurn(wire.NewTurn{Text: "And you", Model: "openai/scripted"}), "")
			w.Says(w.Model.Last().Body, "THE CONTENT", "image_url", "tool_calls")
		})
	}
}

func TestARefusedMessageFailsOnlyItsOwnTurn(t *testing.T) {
	w := newWorld(t)
	refuses(w, "FORBIDDEN")
	w.Ends(start(w, wire.NewTurn{Text: "The first"}), "")
	w.Says(w.Ends(start(w, wire.NewTurn{Text: "FORBIDDEN"}), "model_failed").Detail, "not that")
	if requests := len(w.Model.Requests()); requests != 2 {
		t.Errorf("a request that nothing could be left out of was made again: %d in all", requests)
	}
	w.Ends(start(w, wire.NewTurn{Text: "In other words"}), "")
	w.Says(w.Model.Last().Body, "The first", "In other words")
}

func TestWhatAFilterEndedIsNotSentAgain(t *testing.T) {
	w := newWorld(t)
	w.Ends(w.SendTurn(wire.NewTurn{Text: "The first", Model: "openai/scripted"}), "")
	filtered := modeltest.Reply{Raw: `data: {"choices":[{"delta":{"content":"HALF"},"finish_reason":"content_filter"}]}` + "\n\n"}
	w.Says(w.Ends(w.Send("FORBIDDEN", filtered), "model_failed").Detail, "filter")
	w.Ends(w.Send("In other words"), "")
	w.Says(w.Model.Last().Body, "The first", "In other words")
	lacks(w, w.Model.Last().Body, "FORBIDDEN", "HALF")
}

func TestAToolThatAProviderRefusesIsUnloaded(t *testing.T) {
	w := newWorld(t)
	refuses(w, `"name":"create_table"`, use("find_tools", "query", "create_table"))
	w.Says(textsOf(w.Ends(start(w, wire.NewTurn{Text: "Go"}), "", "done"), "notice"), "with fewer tools")
	w.Ends(start(w, wire.NewTurn{Text: "Next"}), "")
	if names := w.Model.Last().ToolNames; !slices.Contains(names, "shell") {
		t.Errorf("the tools are %v", names)
	}
}

func TestWhatWasRefusedBreaksNoSummary(t *testing.T) {
	w := newWorld(t)
	w.Write("bad", "FORBIDDEN", "big", strings.Repeat("an old finding\n", 1500))
	w.Ends(w.Send("Before the provider minded: OBJECTIONABLE"), "")
	refuses(w, "FORBIDDEN", use("read_file", "path", "bad"), use("read_file", "path", "big"))
	w.Ends(start(w, wire.NewTurn{Text: "The first"}), "", "done", "done")

	before := len(w.Model.Requests())
	w.Model.Add(modeltest.Fail(http.StatusBadRequest, "prompt is too long"))
	refuses(w, "OBJECTIONABLE")
	turn := w.Ends(start(w, wire.NewTurn{Text: "The second"}), "")
	w.Says(textsOf(turn, "summary"), "A part of the conversation is missing")
	for _, r := range w.Model.Requests()[before:] {
		lacks(w, r.Body, "FORBIDDEN")
	}
}

func TestAGuideThatAProviderRefusesIsLeftOut(t *testing.T) {
	w := newWorld(t)
	w.Write("AGENTS.md", "THE GUIDE", "api/AGENTS.md", "FORBIDDEN", "api/a", "THE CONTENT")
	refuses(w, "FORBIDDEN", use("read_file", "path", "api/a"))
	w.Says(textsOf(w.Ends(start(w, wire.NewTurn{Text: "Go"}), "", "done"), "notice"), "without the instructions")
	w.Ends(start(w, wire.NewTurn{Text: "Next"}), "")
	w.Says(w.Model.Last().Body, "THE GUIDE", "THE CONTENT")
}

func TestALimitOnTheReplyThatIsRefusedIsLowered(t *testing.T) {
	t.Parallel()
	for status, message := range map[int]string{
		http.StatusBadRequest:            "max_tokens: 128000 > 8192, which is the maximum allowed",
		http.StatusPaymentRequired:       "This request requires more credits, or fewer max_tokens.",
		http.StatusRequestEntityTooLarge: "Request too large for model on tokens per minute (TPM): Limit 12000",
		http.StatusTooManyRequests:       "Request too large for model in organization on tokens per min (TPM): Limit 12000",
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := withOnlyAKey(t, modeltest.Anthropic)
			w.Model.Handle(func(r modeltest.Request) modeltest.Reply {
				if r.MaxTokens > 8192 {
					return modeltest.Fail(status, message)
				}
				return modeltest.Say("Done.")
			})
			w.Says(textsOf(w.Ends(start(w, wire.NewTurn{Text: "Go"}), ""), "notice"), "at most 8000 tokens")
			w.Ends(start(w, wire.NewTurn{Text: "Next"}), "")
			if requests := len(w.Model.Requests()); requests != 4 {
				t.Errorf("the two turns took %d requests, want three and then one", requests)
			}
		})
	}
}
