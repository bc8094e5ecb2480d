package agent_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/internal/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/wire"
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
			turn := w.Ends(start(w, wire.NewTurn{Text: "THE TASK", Files: []wire.Upload{{Name: "a.png", Data: servertest.Picture(t)}}}), "", "done")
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
