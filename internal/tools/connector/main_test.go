package connector_test

import (
	"slices"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func TestMain(m *testing.M) {
	connectortest.Main()
	sandbox.Main()
	m.Run()
}

type (
	script = connectortest.Script
	none   = servertest.None
)

const (
	reads    = connectortest.Reads
	changes  = connectortest.Changes
	destroys = connectortest.Destroys
)

var define = connectortest.Tool

// look is a script with one tool, which only reads.
var look = script{Tools: []string{define("look", reads)}}

type world struct{ *servertest.World }

func newWorld(t *testing.T) world {
	t.Parallel()
	return world{servertest.New(t)}
}

func (w world) add(n wire.NewConnector) wire.Connector {
	w.Helper()
	return servertest.Call[wire.Connector](w.World, "POST", "/connectors", n)
}

// serve adds a trusted connector that follows the script.
func (w world) serve(name string, s script) connectortest.Server {
	w.Helper()
	server := connectortest.New(w.T, s)
	w.add(server.Named(name))
	return server
}

func (w world) configure(name string, change wire.ConnectorChange) {
	w.Helper()
	servertest.Call[wire.Connector](w.World, "PATCH", "/connectors/"+name, change)
}

func (w world) check(name string) wire.Connector {
	w.Helper()
	return servertest.Call[wire.Connector, none](w.World, "POST", "/connectors/"+name+"/check", nil)
}

func (w world) rule(name, tool string, r wire.ToolRule) {
	w.Helper()
	servertest.Call[none](w.World, "POST", "/connectors/"+name+"/tools/"+tool+"/rules", r)
}

// tools returns a connector's tools by their own names.
func (w world) tools(name string) map[string]wire.ConnectorTool {
	w.Helper()
	tools := map[string]wire.ConnectorTool{}
	for _, t := range servertest.Get[wire.List[wire.ConnectorTool]](w.World, "/connectors/"+name+"/tools").Items {
		tools[t.OwnName] = t
	}
	return tools
}

// classes checks tools. Their own names and their classes come in turn.
func (w world) classes(name string, toolsAndClasses ...string) {
	w.Helper()
	tools := w.tools(name)
	for pair := range slices.Chunk(toolsAndClasses, 2) {
		if t := tools[pair[0]]; t.Class != pair[1] || t.Status == "unusable" {
			w.Errorf("%s has the class %q, want %s. %s", pair[0], t.Class, pair[1], t.Problem)
		}
	}
}

// start begins a turn in which the model makes one call.
func (w world) start(tool, args string) (turnID string) {
	w.Helper()
	return w.Send("Go", modeltest.Use(modeltest.Call{Name: tool, Args: args}))
}

// ends checks the status of the turn's one call, and returns its result.
func (w world) ends(turnID, status string) string {
	w.Helper()
	return servertest.Calls(w.Ends(turnID, "", status))[0].Result
}

// runs checks that a call runs unasked and succeeds, and returns its result.
func (w world) runs(tool, args string) string {
	w.Helper()
	return w.ends(w.start(tool, args), "done")
}

// fails is runs for a call that fails.
func (w world) fails(tool, args string) string {
	w.Helper()
	return w.ends(w.start(tool, args), "failed")
}

// asks checks that a call waits on a card of that class.
func (w world) asks(tool, args, class string) wire.Card {
	w.Helper()
	card := w.Card(w.start(tool, args))
	if card.Class != class {
		w.Errorf("%s %s has the class %s, want %s", tool, args, card.Class, class)
	}
	return card
}

// allow takes each step of a card, and checks that its call succeeds.
func (w world) allow(card wire.Card) {
	w.Helper()
	for step := range card.Steps {
		w.Allow(card, wire.Allow{Confirm: step > 0})
	}
	w.ends(card.Turn, "done")
}

func (w world) reject(card wire.Card) {
	w.Helper()
	w.Reject(card, wire.Reject{})
	w.ends(card.Turn, "rejected")
}

// got checks all the calls that have reached a server.
func (w world) got(s connectortest.Server, calls ...string) {
	w.Helper()
	if got := s.Calls(); !slices.Equal(got, calls) {
		w.Errorf("the connector got %q, want %q", got, calls)
	}
}
