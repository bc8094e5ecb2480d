package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/lib/model"
	"remit/internal/lib/model/modeltest"
)

const key = "sk-test-1234"

func connect(t *testing.T, format model.Format, url string) model.Client {
	t.Helper()
	if format != model.Anthropic {
		url += "/v1"
	}
	client, err := model.New(model.Config{Format: format, BaseURL: url, Key: key, Silence: 2 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func eachFormat(t *testing.T, test func(*testing.T, model.Format)) {
	for _, format := range []model.Format{model.Anthropic, model.OpenAI} {
		t.Run(string(format), func(t *testing.T) { test(t, format) })
	}
}

func user(blocks ...model.Block) model.Message {
	return model.Message{Role: model.User, Blocks: blocks}
}

var hello = model.Request{
	Model: "m", System: "Be brief.", Messages: []model.Message{user(model.Block{Kind: model.Text, Text: "Hello"})},
	Tools: []model.Tool{
		{Name: "add", Description: "Adds.", Schema: json.RawMessage(`{"type":"object","properties":{"a":{"type":"number"}}}`)},
	},
}

func ignore(string) {}

func callsOf(r model.Reply) (calls []model.Block) {
	for _, b := range r.Blocks {
		if b.Kind == model.Call {
			calls = append(calls, b)
		}
	}
	return calls
}

func causeOf(err error) model.Cause {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Cause
	}
	return ""
}

func TestAReplyStreamsAndGoesBackUnchanged(t *testing.T) {
	eachFormat(t, func(t *testing.T, format model.Format) {
		server := modeltest.New(t, modeltest.Reply{
			Thinking: "Let me think it over.", Text: "Adding, with “quotes” and ☃.", Tokens: 70,
			Calls: []modeltest.Call{{Name: "add", Args: `{"a":  1}`}, {Name: "add", Args: `{"a":`}},
		}, modeltest.Say("Done."), modeltest.Say("Done."))
		client := connect(t, format, server.URL)
		var streamed strings.Builder
		reply, err := client.Stream(t.Context(), hello, func(s string) { streamed.WriteString(s) })
		if err != nil {
			t.Fatal(err)
		}
		calls := callsOf(reply)
		hasBothCalls := len(calls) == 2 && calls[0].Args == `{"a":  1}` && calls[1].Args == `{"a":`
		if streamed.String() != "Adding, with “quotes” and ☃." || !hasBothCalls {
			t.Fatalf("streamed %q, got %+v", &streamed, reply)
		}
		if want := (model.Usage{Input: 70, Output: 20}); reply.Usage != want {
			t.Errorf("usage = %+v, want %+v", reply.Usage, want)
		}
		first := server.Last()
		if first.System != "Be brief." || !strings.Contains(first.Body, `{"type":"object","properties":{"a":{"type":"number"}}}`) {
			t.Errorf("the instructions or the schema are missing: %s", first.Body)
		}

		next := hello
		next.Messages = []model.Message{
			hello.Messages[0], {Role: model.Assistant, Blocks: reply.Blocks},
			user(
				model.Block{Kind: model.Result, CallID: calls[0].CallID, Text: "1"},
				model.Block{Kind: model.Result, CallID: calls[1].CallID, Failed: true},
			),
			user(screenshot(t, 1, 1), model.Block{Kind: model.PDF, Name: "a.pdf", Data: []byte("pdf")}),
		}
		if _, err := client.Stream(t.Context(), next, ignore); err != nil {
			t.Fatal(err)
		}
		want := map[model.Format][]string{
			model.Anthropic: {
				`{"type":"thinking","thinking":"Let me think it over.","signature":"signed"}`, `"input":{}`,
				`"data":"iVBOR`, `"data":"cGRm"`, `"cache_control":{"type":"ephemeral"}`,
			},
			model.OpenAI: {
				`"reasoning_content":"Let me think it over."`, `"arguments":"{}"`,
				`data:image/png;base64,iVBOR`, `data:application/pdf;base64,cGRm`,
			},
		}
		for _, part := range want[format] {
			if !strings.Contains(server.Last().Body, part) {
				t.Errorf("%s is not in %s", part, server.Last().Body)
			}
		}

		next.Model = "another"
		if _, err := client.Stream(t.Context(), next, ignore); err != nil || strings.Contains(server.Last().Body, "think it over") {
			t.Errorf("one model's thinking went to another (%v): %s", err, server.Last().Body)
		}
	})
}

func TestFailuresHaveACause(t *testing.T) {
	limited := modeltest.Fail(429, "slow down")
	limited.RetryAfter = "7"
	const overloaded = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`
	cases := []struct {
		reply modeltest.Reply
		want  model.Error
	}{
		{limited, model.Error{Cause: model.RateLimited, Detail: "slow down", RetryAfter: 7 * time.Second}},
		{modeltest.Fail(401, "Incorrect key "+key), model.Error{Cause: model.BadKey, Detail: "Incorrect key [key]"}},
		{modeltest.Fail(400, "prompt is too long: 3 > 2"), model.Error{Cause: model.ContextFull, Detail: "prompt is too long: 3 > 2"}},
		{
			modeltest.Fail(500, "exceeds the available context size"),
			model.Error{Cause: model.ContextFull, Detail: "exceeds the available context size"},
		},
		{
			modeltest.Fail(400, "Your credit balance is too low"),
			model.Error{Cause: model.NoCredit, Detail: "Your credit balance is too low"},
		},
		{
			modeltest.Reply{Status: 429, Body: `{"error":{"message":"No quota","code":"insufficient_quota"}}`},
			model.Error{Cause: model.NoCredit, Detail: "No quota"},
		},
		{modeltest.Reply{Status: 404, Body: `{"error":"no such model"}`}, model.Error{Cause: model.UnknownModel, Detail: "no such model"}},
		{modeltest.Reply{Status: 502, Body: "<html>"}, model.Error{Cause: model.Unavailable, Detail: "502 Bad Gateway"}},
		{modeltest.Reply{Raw: "event: error\ndata: " + overloaded + "\n\n"}, model.Error{Cause: model.Unavailable, Detail: "Overloaded"}},
		{modeltest.Reply{Text: "Half", Calls: []modeltest.Call{modeltest.Shell("ls")}, Cut: true}, model.Error{Cause: model.CutShort}},
	}
	eachFormat(t, func(t *testing.T, format model.Format) {
		for _, c := range cases {
			server := modeltest.New(t, c.reply)
			reply, err := connect(t, format, server.URL).Stream(t.Context(), hello, ignore)
			got, ok := errors.AsType[*model.Error](err)
			isWanted := ok && got.Error() == c.want.Error() && got.RetryAfter == c.want.RetryAfter
			if !isWanted || len(reply.Blocks) > 0 || len(server.Requests()) != 1 {
				t.Errorf("got %#v after %d requests, want %+v after one", err, len(server.Requests()), c.want)
			}
		}
	})
}

func TestAReplyThatTricklesForEverTimesOut(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for ; r.Context().Err() == nil && http.NewResponseController(w).Flush() == nil; time.Sleep(10 * time.Millisecond) {
			fmt.Fprint(w, ": still here\n\n")
		}
	}))
	defer server.Close()
	client, err := model.New(model.Config{Format: model.OpenAI, BaseURL: server.URL, Silence: 400 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Stream(t.Context(), hello, ignore)
	if causeOf(err) != model.TimedOut || !strings.Contains(err.Error(), "more than 4.8s") {
		t.Errorf("got %v", err)
	}
}

func TestSilenceTimesOutAndStopCancels(t *testing.T) {
	eachFormat(t, func(t *testing.T, format model.Format) {
		held := modeltest.Reply{Text: "Wait", Hold: make(chan struct{})}
		server := modeltest.New(t, held, held)
		ctx, stop := context.WithCancel(t.Context())
		if _, err := connect(t, format, server.URL).Stream(ctx, hello, func(string) { stop() }); !errors.Is(err, context.Canceled) {
			t.Errorf("a stopped request gave %v", err)
		}
		url := server.URL
		if format == model.OpenAI {
			url += "/v1"
		}
		impatient, err := model.New(model.Config{Format: format, BaseURL: url, Silence: 50 * time.Millisecond})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := impatient.Stream(t.Context(), hello, ignore); causeOf(err) != model.TimedOut {
			t.Errorf("a silent provider gave %v", err)
		}
	})
}

func TestAReplyAtItsLimitHoldsNoCall(t *testing.T) {
	eachFormat(t, func(t *testing.T, format model.Format) {
		server := modeltest.New(t, modeltest.Reply{Text: "So", Calls: []modeltest.Call{modeltest.Shell("ls")}, TooLong: true})
		reply, err := connect(t, format, server.URL).Stream(t.Context(), hello, ignore)
		if err != nil || reply.Finish != model.TooLong || len(callsOf(reply)) > 0 {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	for name, ids := range map[string][2]string{"own ids": {"a", "b"}, "no ids": {"", ""}, "one id": {"a", "a"}} {
		call := func(id, name string) string {
			function := `{"name":"` + name + `","arguments":"{\"n\":1}"}`
			return `{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"` + id + `","function":` + function + `}]}}]}`
		}
		const end = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
		server := modeltest.New(t, chunks(call(ids[0], "add"), call(ids[1], "multiply"), end))
		reply, err := connect(t, model.OpenAI, server.URL).Stream(t.Context(), hello, ignore)
		calls := callsOf(reply)
		if err != nil || len(calls) != 2 || calls[1].Name != "multiply" || calls[1].Args != `{"n":1}` ||
			calls[0].CallID == calls[1].CallID || calls[0].CallID == "" {
			t.Errorf("%s: got %+v, %v", name, calls, err)
		}
	}
}

func TestAKeyGoesOnlyToItsProvider(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "from-the-environment")
	}
	eachFormat(t, func(t *testing.T, format model.Format) {
		server := modeltest.New(t, modeltest.Say("Hi"))
		redirect := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, server.URL+r.URL.Path, http.StatusTemporaryRedirect)
		}))
		defer redirect.Close()
		if _, err := connect(t, format, redirect.URL).Stream(t.Context(), hello, ignore); err == nil || len(server.Requests()) > 0 {
			t.Fatal("a redirect was followed")
		}
		client := connect(t, format, server.URL)
		if _, err := client.Stream(t.Context(), hello, ignore); err != nil {
			t.Fatal(err)
		}
		var headers strings.Builder
		err := server.Last().Header.Write(&headers)
		if err != nil || strings.Contains(headers.String(), "from-the-environment") || !strings.Contains(headers.String(), key) {
			t.Errorf("the headers are %s", &headers)
		}
		if names, err := client.Models(t.Context()); err != nil || !reflect.DeepEqual(idsOf(names), []string{"scripted", "scripted-mini"}) {
			t.Errorf("models = %v, %v", names, err)
		}
		redirect.Close()
		if _, err := connect(t, format, redirect.URL).Stream(t.Context(), hello, ignore); causeOf(err) != model.Unreachable {
			t.Errorf("a closed port gave %v", err)
		}
	})
}

func TestTurnsAtOnceKeepTheirConnections(t *testing.T) {
	const turns, rounds = 8, 5
	var arrived sync.WaitGroup
	var from sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		from.Store(r.RemoteAddr, true)
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer server.Close()
	for range rounds {
		var asking sync.WaitGroup
		arrived.Add(turns)
		for range turns {
			client := connect(t, model.OpenAI, server.URL)
			asking.Go(func() {
				if _, err := client.Stream(t.Context(), hello, ignore); err != nil {
					t.Error(err)
				}
			})
		}
		asking.Wait()
	}
	opened := 0
	for range from.Range {
		opened++
	}
	if opened >= 2*turns {
		t.Errorf("%d rounds of %d turns opened %d connections", rounds, turns, opened)
	}
}
