package server_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

func TestATurnWorksInEitherFormat(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("AGENTS.md", "\xef\xbb\xbfUse tabs.\r\nCaf\xe9\r\n")
		for _, name := range []string{"anthropic/scripted", "openai/scripted"} {
			w.Write("f", "one\n")
			first := modeltest.Reply{Thinking: "Hm.", Text: "Looking.", Calls: []modeltest.Call{
				{Name: "todo", Args: `{"items":[{"text":"Edit","status":"doing"}]}`}, modeltest.Tool("read_file", "path", "f"),
			}}
			turn := w.Ends(w.SendTurn(wire.NewTurn{Text: "Go", Model: name},
				first, use("edit_file", "path", "f", "old", "one", "new", "two"), shell("cat f")),
				"", "done", "done", "done", "done")
			last := w.Model.Last()
			w.Says(last.System+last.Noted(), "\nUse tabs.\n", w.Dir)
			if !strings.HasPrefix(last.Result(), "two") || last.Model != "scripted" || turn.Messages[1].Text != "Looking." {
				w.Errorf("%s: the model read %q, and the turn is %+v", name, last.Results, turn)
			}
		}
	})
}

func TestInvalidCallsAreExplainedToTheModel(t *testing.T) {
	w := newWorld(t)
	w.Ends(w.Send("Go", modeltest.Use(
		modeltest.Call{Name: "shell", Args: `{"command": "echo x > f`}, modeltest.Call{Name: "shell", Args: `{"command": 7}`},
		modeltest.Call{Name: "bash", Args: `{}`}, modeltest.Call{Name: "todo", Args: `{"items":[{"text":"a","status":"later"}]}`},
	)), "", "invalid", "invalid", "invalid", "invalid")
	for i, want := range []string{"not valid JSON", "do not fit shell", `no tool "bash"`, "pending, doing or done"} {
		w.Says(w.Model.Last().Results[i], "Not run", want)
	}
	w.Holds("f", gone)
}

func TestFailuresOfTheModelAreRetriedAndExplained(t *testing.T) {
	w := newWorld(t)
	cut := modeltest.Reply{Text: "I will", Calls: []modeltest.Call{modeltest.Shell("echo x > f")}, Cut: true}
	tooLong := modeltest.Reply{Calls: cut.Calls, TooLong: true}
	turn := w.Ends(w.Send("Go", modeltest.Fail(429, "slow down"), cut, tooLong), "")
	var told []string
	for _, m := range turn.Messages {
		if m.Kind == "notice" || m.Kind == "nudge" {
			told = append(told, m.Text)
		}
	}
	w.Says(strings.Join(told, "\n"), "limiting how fast", "slow down", "broke off its reply", "limit on length")
	if strings.Contains(w.Model.Last().Body, "I will") {
		t.Error("the model read its own cut reply")
	}
	w.Says(w.Ends(w.Send("Go", cut, cut, cut), "model_failed").Detail, "nothing in it was run", "Try again")
	w.Says(w.Ends(w.Send("Go", modeltest.Fail(401, "invalid x-api-key")), "model_failed").Detail, "refused the key", "Settings")
	w.Holds("f", gone)
	servertest.Refused(w, "no_provider", "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Go", Model: "other/m"})
}

func TestRecordedStreamsReachTheGateWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	dir := testenv.Shared(t, "streams")
	data, err := os.ReadFile(filepath.Join(dir, "calls.json"))
	servertest.Must(t, err)
	var recorded map[string][]struct{ Name string }
	servertest.Must(t, json.Unmarshal(data, &recorded))
	for name, want := range recorded {
		stream, err := os.ReadFile(filepath.Join(dir, name))
		servertest.Must(t, err)
		turn := wire.NewTurn{
			Text: "Go", Model: map[bool]string{true: "anthropic/m", false: "openai/m"}[strings.HasPrefix(name, "anthropic")],
		}
		cut := modeltest.Reply{Raw: string(stream[:regexp.MustCompile(`(?m)^.*"(finish|stop)_reason":"`).FindIndex(stream)[0]])}
		w.NewConversation()
		w.Ends(w.SendTurn(turn, cut, cut, cut), "model_failed")
		// Their tools are not ours, so each call is invalid.
		calls := servertest.Calls(w.Ends(w.SendTurn(turn, modeltest.Reply{Raw: string(stream)}),
			"", slices.Repeat([]string{"invalid"}, len(want))...))
		if calls[0].Tool != want[0].Name {
			t.Errorf("%s: %+v", name, calls)
		}
	}
}

func TestAFullContextIsSummarised(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("big", strings.Repeat("an old finding\n", 2000))
		w.Ends(w.Send("The first task", use("read_file", "path", "big")), "", "done")
		w.Ends(w.Send("The second task", modeltest.Fail(400, "prompt is too long"), modeltest.Say("NOTES ONE")), "")
		last := w.Model.Last()
		w.Says(strings.Join(last.Said, "\n"), "NOTES ONE", "The second task")
		if strings.Contains(last.Body, "an old finding") {
			w.Error("the summarised part is still sent")
		}

		// The provider's own count brings the next summary on before it refuses.
		crowded := use("read_file", "path", "big")
		crowded.Tokens = 190_000
		w.Ends(w.Send("The third task", crowded, modeltest.Say("NOTES TWO")), "", "done")
		w.Says(strings.Join(w.Model.Last().Said, "\n"), "NOTES TWO", "The third task")

		w.NewConversation()
		w.Says(w.Ends(w.Send("Too much at once", modeltest.Fail(400, "prompt is too long")), "model_failed").Detail,
			"too long for the model")
	})
}

func TestATurnStopsAtItsLimit(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1")
		list := use("list_files")
		turn := w.SendTurn(wire.NewTurn{Text: "Go", MaxCalls: 4}, list, list, shell("rm a"), shell("echo x > fourth", "echo x > fifth"))
		w.Allow(w.Card(turn), wire.Allow{})
		w.Says(w.Ends(turn, "call_limit", "done", "done", "done", "done", "over the limit").Detail, "limit of 4 calls", "Split")
		w.Says(strings.Join(w.Model.Last().Said, "\n"), "reached 2 of its 4 calls")
		w.Holds("fourth", "x\n", "fifth", gone)
		w.Ends(w.Send("Continue.", list), "", "done")
	})
}

func TestATurnWithoutCommandsHasALowerLimit(t *testing.T) {
	w := newWorld(t)
	price(w, "0", "0")
	many := modeltest.Use(slices.Repeat([]modeltest.Call{modeltest.Tool("list_files")}, 21)...)
	w.Grant(servertest.Tools("list_files"))
	statuses := append(slices.Repeat([]string{"done"}, 40), "over the limit", "over the limit")
	w.Says(w.Ends(w.Send("Go", many, many), "call_limit", statuses...).Detail, "limit of 40 calls")
	w.Says(strings.Join(w.Model.Last().Said, "\n"), "reached 21 of its 40 calls")

	w.Grant(servertest.Tools("list_files", "shell"))
	w.Ends(w.Send("Go", many, many), "", slices.Repeat([]string{"done"}, 42)...)
}

func TestStopEndsATurnWhereverItIs(t *testing.T) {
	servertest.Each(t, func(w *world) {
		stop := func(turn string) { servertest.Call[none, none](w, "POST", "/turns/"+turn+"/stop", nil) }
		w.Write("a", "1")
		turn := w.Send("Go", shell("rm a"))
		card := w.Card(turn)
		stop(turn)
		w.Ends(turn, "stopped", "not run")
		w.Says(servertest.Refused(w, "card_settled", "POST", "/approvals/"+card.ID+"/allow", wire.Allow{}).Detail, "withdrawn")

		turn = w.Send("Go", shell("echo x > started; sleep 300; echo x > late", "echo x > next"))
		servertest.Eventually(w.T, "the command", func() bool { return w.Content("started") != gone })
		stop(turn)
		w.Ends(turn, "stopped", "failed", "not run")

		turn = w.Send("Go", modeltest.Reply{
			Text: "Half a thought", Calls: []modeltest.Call{modeltest.Shell("echo x > next")}, Hold: make(chan struct{}),
		})
		servertest.Eventually(w.T, "streamed text", func() bool {
			return slices.ContainsFunc(servertest.Get[wire.Turn](w, "/turns/"+turn).Messages, func(m wire.Message) bool {
				return m.Text == "Half a thought"
			})
		})
		stop(turn)
		w.Ends(turn, "stopped")
		w.Ends(w.Send("Go on"), "")
		w.Holds("a", "1", "late", gone, "next", gone)
		if len(w.Model.Last().Results) != 3 {
			w.Errorf("the results in the history are %q", w.Model.Last().Results)
		}
	})
}

func TestACommandNeedsNoModel(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("some-file", "1")
		servertest.Refused(w, "no_model", "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Hello"})
		turn := w.Send("!rm some-file")
		w.Allow(w.Card(turn), wire.Allow{})
		w.Ends(turn, "", "done")
		w.Ends(w.Send("!cat some-file"), "command_failed", "failed")
		w.Ends(w.Send("!cat ~/.remit/token"), "denied", "denied")
	}, servertest.NoModel)
}

func TestAMessageCarriesFiles(t *testing.T) {
	servertest.Each(t, func(w *world) {
		turn := w.Ends(w.SendTurn(wire.NewTurn{Files: []wire.Upload{
			{Name: `C:\notes.txt`, Data: []byte("\xff\xfeh\x00\xe9\x00\r\x00\n\x00")}, {Name: "shot",
				Data: servertest.Picture(w.T)}, {Name: "empty", Data: []byte{}},
		}}), "")
		w.Says(w.Model.Last().Said[0], `"notes.txt"`, "hé\n")
		w.Says(w.Model.Last().Body, `"media_type":"image/png"`)
		if got := fetch(w, "GET", "/api/v1/files/"+turn.Messages[0].Files[0].ID, bearer(w)); got.body != "hé\n" ||
			!strings.HasPrefix(got.header.Get("Content-Disposition"), "attachment") {
			w.Errorf("the file is served as %+v", got)
		}
		turns := "/conversations/" + w.Conversation + "/turns"
		servertest.Refused(w, "invalid", "POST", turns, wire.NewTurn{Files: []wire.Upload{{Name: "a.zip", Data: []byte("PK\x03\x04\x00")}}})
		servertest.Refused(w, "too_large", "POST", turns, wire.NewTurn{Text: strings.Repeat("a", 300<<10)})
	})
}

func TestARestartResumesTurnsAndRepeatsNoCall(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1")
		waiting := w.Send("Go", shell("rm a"))
		card := w.Card(waiting)
		w.NewConversation()
		running := w.Send("Go", shell("echo ran >> log; sleep 300"))
		servertest.Eventually(w.T, "the command", func() bool { return w.Content("log") != gone })
		w.NewConversation()
		streaming := w.Send("Go", modeltest.Reply{Text: "Half", Hold: make(chan struct{})})
		servertest.Eventually(w.T, "the request", func() bool { return len(w.Model.Requests()) == 3 })

		servertest.Must(w.T, w.Server.Close())
		w.Start()
		w.Ends(streaming, "")
		w.Ends(running, "", "failed")
		w.Allow(card, wire.Allow{})
		w.Ends(waiting, "", "done")
		w.Holds("a", gone, "log", "ran\n")
	})
}
