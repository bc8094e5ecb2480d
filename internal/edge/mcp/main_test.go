package mcp_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/edge/wire"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func TestMain(m *testing.M) {
	connectortest.Main()
	sandbox.Main()
	m.Run()
}

var protocols = []string{"2025-11-25", "2026-07-28"}

// A world has one external agent.
type world struct {
	*servertest.World
	agentToken string
}

func withAgent(w *servertest.World) world {
	return world{w, servertest.Call[wire.Credential](w, "POST", "/credentials", wire.NewToken{Name: "Agent", Kind: "agent"}).Secret}
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return withAgent(servertest.New(t))
}

// serve adds a connector that is trusted and free.
func (w world) serve(name string, script connectortest.Script) connectortest.Server {
	w.Helper()
	s := connectortest.New(w.T, script)
	n := s.Named(name)
	n.Price = "0"
	servertest.Call[wire.Connector](w.World, "POST", "/connectors", n)
	return s
}

func (w world) crm() connectortest.Server {
	tools := []string{connectortest.Tool("find", connectortest.Reads), connectortest.Tool("add", connectortest.Changes)}
	return w.serve("crm", connectortest.Script{Tools: tools})
}

func (w world) grant(tools ...string) wire.Grant {
	w.Helper()
	return servertest.Call[wire.Grant](w.World, "POST", "/grants", wire.NewGrant{
		NewConversation: wire.NewConversation{Workspace: w.Workspace}, Limit: "1", BindCode: true,
		Scope: wire.Scope{Tools: tools, Environments: []string{"dev"}},
	})
}

func (w world) cards() []wire.Card {
	return servertest.Get[wire.List[wire.Card]](w.World, "/approvals").Items
}

func (w world) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+w.agentToken)
	r.Close = true // the server may be restarted
	return http.DefaultTransport.RoundTrip(r)
}

// An agent is a client of the official Go SDK.
type agent struct {
	world
	session *sdk.ClientSession
}

func (w world) connect(protocol, query string, options *sdk.ClientOptions) agent {
	w.Helper()
	transport := &sdk.StreamableClientTransport{
		Endpoint:   w.Server.URL + "/mcp?" + query,
		HTTPClient: &http.Client{Transport: w},
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "Tester"}, options)
	session, err := client.Connect(w.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	servertest.Must(w.T, err)
	w.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; protocol != "" && got != protocol {
		w.Fatalf("it speaks %s, want %s", got, protocol)
	}
	return agent{w, session}
}

// bound returns an agent with a grant for those tools, whose calls do not wait.
func (w world) bound(tools ...string) agent {
	w.Helper()
	a := w.connect("", "wait=0", nil)
	a.is(a.call("grant_bind", `{"code":"`+w.grant(tools...).BindCode+`"}`), "", "Bound")
	return a
}

// A reply is a call's result, as it travels.
type reply struct {
	Content []struct{ Type, Text string }
	IsError bool
	Meta    struct {
		Action wire.Action `json:"remit/action"`
	} `json:"_meta"`
}

func (r reply) text() string {
	var parts []string
	for _, c := range r.Content {
		parts = append(parts, c.Text)
	}
	return strings.Join(parts, "\n")
}

func (a agent) send(params *sdk.CallToolParams) (r reply) {
	a.Helper()
	result, err := a.session.CallTool(a.Context(), params)
	if err != nil {
		a.Error(err)
	} else if data, err := json.Marshal(result); err != nil || json.Unmarshal(data, &r) != nil {
		a.Errorf("the result is %s", data)
	}
	return r
}

func (a agent) call(tool, args string) reply {
	a.Helper()
	return a.send(&sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
}

// is checks a call's state and words, and that it is an error if it waits or was denied. It returns the call's status.
func (w world) is(r reply, state string, says ...string) wire.Action {
	w.Helper()
	if r.Meta.Action.State != state || r.IsError != (state == "waiting" || state == "denied") {
		w.Fatalf("want the state %q, got %+v", state, r)
	}
	w.Says(r.text(), says...)
	return r.Meta.Action
}

// refused checks that Remit did not take a request, and said why.
func (w world) refused(r reply, why string) {
	w.Helper()
	w.Says(r.text(), why)
	if !r.IsError {
		w.Errorf("%+v is no error", r)
	}
}

func (w world) ran(s connectortest.Server, times int) {
	w.Helper()
	if calls := s.Calls(); len(calls) != times {
		w.Errorf("the connector got %q, want %d calls", calls, times)
	}
}
