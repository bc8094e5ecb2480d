package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

// post sends one request of the older protocol, and returns the answer as it came.
func (w world) post(query, method, params string) (status int, body string) {
	w.Helper()
	message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
	r, err := http.NewRequestWithContext(w.Context(), http.MethodPost, w.Server.URL+"/mcp?"+query, strings.NewReader(message))
	servertest.Must(w.T, err)
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := w.RoundTrip(r)
	servertest.Must(w.T, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	servertest.Must(w.T, err)
	return resp.StatusCode, string(data)
}

func TestToolsAndResultsPassAsTheyAre(t *testing.T) {
	w := newWorld(t)
	const (
		definition = `"title":"Count","description":"Counts.","inputSchema":{"type":"object","anyOf":[{"required":["id"]}]},` +
			`"outputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}`
		result = `"content":[{"type":"audio","data":"AAAA","mimeType":"audio/wav"}],"structuredContent":{"n":12345678901234567890}`
	)
	s := w.serve("crm", connectortest.Script{
		Tools:   []string{`{"name":"count",` + definition + `}`, connectortest.Tool("bare", "null")},
		Results: map[string]string{"count": `{"_meta":{"remit/action":{"state":"forged"}},` + result + `}`},
	})
	_, listing := w.post("", "tools/list", "{}")
	w.Says(listing, `{"name":"crm_count",`+definition+`}`, `"inputSchema":{"type":"object"}}`,
		`"name":"read_file"`, `"name":"grant_bind"`, `"name":"action_status"`, `"name":"action_prepare"`, `"cacheScope":"private"`)

	w.bound("crm_count")
	_, answer := w.post("", "tools/call", `{"name":"crm_count","arguments":{"id":12345678901234567890}}`)
	w.Says(answer, result, `"state":"done"`)
	if strings.Contains(answer, "forged") {
		t.Error("a connector spoke for Remit: " + answer)
	}
	w.Says(s.Calls()[0], `{"id":12345678901234567890}`)
	_, listing = w.post("", "tools/list", "{}")
	if strings.Contains(listing, "crm_bare") {
		t.Error("a tool outside the grant is listed")
	}
}

func TestACallWaitsWithProgressAndRunsOnceAllowed(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			w := newWorld(t)
			s := w.crm()
			progress := make(chan float64, 100)
			onProgress := func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { progress <- r.Params.Progress }
			a := w.connect(protocol, "wait=3m", &sdk.ClientOptions{ProgressNotificationHandler: onProgress})
			replies := make(chan reply)
			go func() { replies <- a.send(&sdk.CallToolParams{Name: "crm_add", Meta: sdk.Meta{"progressToken": 7}}) }()
			last := <-progress
			servertest.Eventually(t, "the card", func() bool { return len(w.cards()) == 1 })
			w.ran(s, 0)
			w.Allow(w.cards()[0], wire.Allow{})
			w.is(<-replies, "done", "{}")
			w.ran(s, 1)
			for last < 100 { // the connector's own follows
				next := <-progress
				if next <= last {
					t.Fatalf("progress went from %v to %v", last, next)
				}
				last = next
			}
		})
	}
}

func TestACardOutlivesTheServerAndRetriesRunItOnce(t *testing.T) {
	servertest.Each(t, func(sw *servertest.World) {
		w := withAgent(sw)
		s := w.crm()
		a := w.bound("crm_add")
		waiting := w.is(a.call("crm_add", `{"name":"Ada","age":36}`), "waiting")
		servertest.Must(w.T, w.Server.Close())
		w.Start()
		if again := w.is(a.call("crm_add", `{ "age": 36, "name": "Ada" }`), "waiting"); again.ID != waiting.ID {
			w.Errorf("the retry has the card %s, want %s", again.ID, waiting.ID)
		}
		w.Allow(w.cards()[0], wire.Allow{})
		w.is(a.call("action_status", `{"id":"`+waiting.ID+`"}`), "approved", "identical call")
		w.ran(s, 0)

		a = w.connect("", "wait=3m", nil)
		replies := make([]reply, 8)
		var retries sync.WaitGroup
		for i := range replies {
			retries.Go(func() { replies[i] = a.call("crm_add", `{"name":"Ada","age":36}`) })
		}
		retries.Wait()
		fresh := 0
		for _, r := range replies {
			if !w.is(r, "done", "Ada").Replay {
				fresh++
			}
		}
		w.ran(s, 1)
		if fresh != 1 {
			w.Errorf("%d results are not marked as replays", fresh)
		}
		w.is(a.call("action_status", `{"id":"`+waiting.ID+`"}`), "done", "Ada")
	})
}

func TestPrepareTellsTheRiskOfTheVeryCallAndDoesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.crm()
	servertest.Call[servertest.None](w.World, "POST", "/connectors/crm/tools/add/rules", wire.ToolRule{
		When:  "has(args.replace)",
		Class: "irreversible",
		Price: "0.25",
	})
	a := w.bound("crm_add", "crm_find")
	w.is(a.call("action_prepare", `{"tool":"crm_find"}`), "prepared", "run unasked", "Risk: routine")
	w.is(a.call("action_prepare", `{"tool":"crm_add","arguments":{"name":"Ada"}}`), "prepared", "approval", "Risk: change", "name: Ada")
	w.is(a.call("action_prepare", `{"tool":"crm_add","arguments":{"replace":true}}`), "prepared", "Risk: irreversible", "Price: 0.25")
	w.is(a.call("action_prepare", `{"tool":"delete_file","arguments":{"path":"a"}}`), "prepared", "be denied")
	w.ran(s, 0)
	if len(w.cards()) > 0 {
		t.Error("somebody was asked")
	}
}

func TestTheWorkspacesToolsAreBehindTheGate(t *testing.T) {
	w := newWorld(t)
	w.Write("a.txt", "first", ".env", "KEY=hunter2")
	a := w.bound("read_file", "write_file", "delete_file")
	w.is(a.call("read_file", `{"path":"a.txt"}`), "done", "first")
	r := a.call("write_file", `{"path":".env","content":""}`)
	if w.is(r, "waiting").Class != "secret" || strings.Contains(fmt.Sprint(r), "hunter2") {
		t.Errorf("got %+v", r)
	}
	waiting := w.is(a.call("delete_file", `{"path":"a.txt"}`), "waiting", "Risk: delete")
	agent := *w.World
	agent.Token = w.agentToken
	_, problem := servertest.Try[wire.Card](&agent, "POST", "/approvals/"+waiting.ID+"/allow", wire.Allow{})
	if problem.Status != http.StatusForbidden {
		t.Errorf("the agent's own answer got %+v", problem)
	}
	w.Reject(wire.Card{ID: waiting.ID}, wire.Reject{Reason: "I still need it"})
	w.is(a.call("delete_file", `{"path":"a.txt"}`), "denied", "Not run", "I still need it")
	w.Holds("a.txt", "first", ".env", "KEY=hunter2")

	other := withAgent(w.World).connect("", "wait=0", nil)
	w.refused(other.call("action_status", `{"id":"`+waiting.ID+`"}`), "no call")
}

func TestTheClientsOwnAnswerDecidesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.crm()
	accept := func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		t.Error("the client was asked")
		return &sdk.ElicitResult{Action: "accept"}, nil
	}
	for _, protocol := range protocols {
		a := w.connect(protocol, "wait=0", &sdk.ClientOptions{ElicitationHandler: accept})
		id := w.is(a.call("crm_add", `{}`), "waiting").ID
		w.is(a.send(&sdk.CallToolParams{
			Name:           "crm_add",
			InputResponses: sdk.InputResponseMap{id: &sdk.ElicitResult{Action: "accept"}},
		}), "waiting")
	}
	w.ran(s, 0)
}

func TestBadRequestsSayWhy(t *testing.T) {
	w := newWorld(t)
	a := w.connect("", "wait=0", nil)
	w.is(a.call("no_such_tool", `{}`), "denied", "no tool")
	w.is(a.call("read_file", `{"path":5}`), "denied", "do not fit")
	w.refused(a.call("grant_bind", `{}`), "takes")
	w.refused(a.call("grant_bind", `{"code":"bind_wrong"}`), "code is wrong")
	w.refused(a.call("action_status", `{"id":7}`), "takes")
	w.refused(a.call("action_prepare", `[]`), "takes")
	for _, wait := range []string{"soon", "-1", "2h", "NaN"} {
		if status, body := w.post("wait="+wait, "tools/list", "{}"); status < 400 || !strings.Contains(body, "the wait must be") {
			t.Errorf("the wait %s got %d %s", wait, status, body)
		}
	}
	w.agentToken = "remit_wrong"
	if status, _ := w.post("", "tools/list", "{}"); status != http.StatusUnauthorized {
		t.Errorf("a wrong token got %d", status)
	}
}

func TestAGrantBoundsAConnectorsPriceAndEnvironment(t *testing.T) {
	w := newWorld(t)
	s := w.crm()
	a := w.bound("crm_find")
	change := func(c wire.ConnectorChange) { servertest.Call[wire.Connector](w.World, "PATCH", "/connectors/crm", c) }
	change(wire.ConnectorChange{Price: new("")})
	w.is(a.call("crm_find", `{}`), "denied", "price", "--price 0")
	change(wire.ConnectorChange{Price: new("0"), Environment: new("live")})
	w.is(a.call("crm_find", `{}`), "denied", "live")
	w.ran(s, 0)

	change(wire.ConnectorChange{Price: new("0.60"), Environment: new("dev")})
	w.Allow(wire.Card{ID: w.is(a.call("crm_find", `{"n":1}`), "waiting", "Price: 0.6").ID}, wire.Allow{})
	w.is(a.call("crm_find", `{"n":1}`), "done")
	w.is(a.call("crm_find", `{"n":2}`), "denied", "limit")

	change(wire.ConnectorChange{Price: new("0")})
	servertest.Call[wire.Settings](w.World, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"connectors"}})
	w.is(a.call("crm_find", `{}`), "denied", "“Connectors” off")
	w.ran(s, 1)
}
