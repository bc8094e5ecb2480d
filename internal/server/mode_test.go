package server_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

var plan = modeltest.Call{Name: "todo", Args: `{"items":[{"text":"Think","status":"doing"}]}`}

func TestAnswerAndPlanOnlyRead(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "A", "build.py", "open('made', 'w').write('x')")
	w.SetLevel("full")
	tries := modeltest.Use(
		modeltest.Tool("read_file", "path", "a"), modeltest.Shell("cat a"), plan,
		modeltest.Tool("write_file", "path", "b", "content", "B"), modeltest.Shell("rm a"), modeltest.Shell("python3 build.py"),
	)
	w.SetMode("answer")
	w.Ends(w.Send("Go", tries), "", "done", "done", "denied", "denied", "denied", "failed")
	w.Says(w.Model.Last().Noted(), "only read")
	w.SetMode("plan")
	w.Ends(w.Send("Go", tries), "", "done", "done", "done", "denied", "denied", "failed")
	w.Holds("a", "A", "b", gone, "made", gone)

	w.Ends(w.SendTurn(wire.NewTurn{Text: "Carry it out", Mode: "execute"}, tries, delegating("no")),
		"", "done", "done", "done", "done", "done", "done", "denied")
	w.Holds("a", gone, "b", "B", "made", "x")
}

func TestWithoutASandboxCommandsAreForAdminsAndForChanges(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config) { c.Tier = sandbox.None })
	w.SetMode("answer")
	w.Ends(w.Send("Go", shell("ls", "make")), "", "done", "denied")
	member := w.Join("Member", "member").NewWorkspace("Theirs")
	member.Says(servertest.Calls(member.Ends(member.Send("!ls"), "denied", "denied"))[0].Result, "no working sandbox")
	member.Ends(member.Send("Go", use("write_file", "path", "a", "content", "A")), "", "done")
}

func TestANarrowerModeBitesAtTheNextCall(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "A")
	turn := w.Send("Go", shell("rm a"), shell("touch b"))
	card := w.Card(turn)
	w.SetMode("answer")
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "", "denied", "denied")
	w.Holds("a", "A", "b", gone)
}

// subAgents answers each sub-agent's first request with what first returns for its name, and its second with a report.
func subAgents(w *world, first func(name string) modeltest.Reply) {
	w.Model.Handle(func(r modeltest.Request) modeltest.Reply {
		switch name, isTask := strings.CutPrefix(r.Said[0], "Task "); {
		case !isTask:
			return modeltest.Say("All done.")
		case len(r.Results) == 0:
			return first(name)
		default:
			return modeltest.Say("Report of " + name)
		}
	})
}

func coordinate(w *world, text string, reply modeltest.Reply) (turnID string) {
	w.Helper()
	w.Model.Add(reply)
	return servertest.Call[wire.Turn](w, "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: text, Mode: "coordinate"}).ID
}

func TestThreeSubAgentsWorkAtOnceAndAreUndoneTogether(t *testing.T) {
	servertest.Each(t, func(w *world) {
		names := []string{"api", "docs", "tests"}
		w.Write("api.old", "1", "docs.old", "2", "tests.old", "3")
		w.SetLevel("full")
		var arrived sync.WaitGroup
		arrived.Add(len(names))
		together := make(chan struct{})
		go func() { arrived.Wait(); close(together) }()
		subAgents(w, func(name string) modeltest.Reply {
			arrived.Done() // none is answered until all three have asked
			reply := modeltest.Use(modeltest.Tool("write_file", "path", name+".new", "content", name), modeltest.Shell("rm "+name+".old"))
			reply.Text, reply.Hold = "Starting", together
			return reply
		})
		turn := coordinate(w, "PARENT-HISTORY", delegating(names...))
		cards := w.Cards(turn, 3)
		shield := servertest.Get[wire.Shield](w, "/conversations/"+w.Conversation+"/level")
		if shield.Level != "ask" || !strings.Contains(shield.Barred["auto"], "coordinate") {
			w.Errorf("the shield is %+v", shield)
		}

		servertest.Must(w.T, w.Server.Close())
		w.Start()
		for _, c := range cards {
			if !slices.Contains(names, c.Agent) || c.Summary != "Run rm "+c.Agent+".old" || c.RaiseTo != "" {
				w.Errorf("the card is %+v", c)
			}
			w.Allow(c, wire.Allow{})
		}
		w.Ends(turn, "", slices.Repeat([]string{"done"}, 7)...)
		w.Holds("api.new", "api", "docs.new", "docs", "tests.new", "tests", "api.old", gone, "docs.old", gone, "tests.old", gone)
		for _, r := range w.Model.Requests() {
			if strings.HasPrefix(r.Said[0], "Task ") &&
				(strings.Contains(r.Body, "PARENT-HISTORY") || strings.Contains(r.Body, `"name":"delegate"`) || len(r.Said) > 1) {
				w.Errorf("a sub-agent was sent %s", r.Body)
			}
		}
		if last := w.Model.Last(); len(last.Results) != 1 {
			w.Errorf("the parent read %q", last.Results)
		}
		w.Says(w.Model.Last().Result(), "## api\nReport of api", "## docs\nReport of docs", "## tests\nReport of tests")

		servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: turn})
		w.Holds("api.new", gone, "docs.new", gone, "tests.new", gone, "api.old", "1", "docs.old", "2", "tests.old", "3")
	})
}

func TestASubAgentCanBeNarrower(t *testing.T) {
	w := newWorld(t)
	subAgents(w, func(name string) modeltest.Reply {
		return modeltest.Use(modeltest.Tool("write_file", "path", name, "content", "x"), modeltest.Shell("touch "+name+"2"))
	})
	w.Rest(coordinate(w, "Go", modeltest.Use(modeltest.Call{Name: "delegate", Args: `{"agents":[
		{"name":"reader","task":"Task reader","read_only":true}, {"name":"writer","task":"Task writer","tools":["write_file"]}]}`})))
	w.Holds("reader", gone, "reader2", gone, "writer", "x", "writer2", gone)
}

func TestStopAndTheLimitOnCallsEndEverySubAgent(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "A")
		subAgents(w, func(name string) modeltest.Reply {
			return shell(map[string]string{"asks": "rm a", "sleeps": "cat a; sleep 300"}[name])
		})
		turn := coordinate(w, "Go", delegating("asks", "sleeps"))
		servertest.Eventually(w.T, "a card beside a running command", func() bool {
			var states []string
			for _, c := range servertest.Calls(servertest.Get[wire.Turn](w, "/turns/"+turn))[min(1, len(w.Model.Requests())/3):] {
				states = append(states, c.State)
			}
			return slices.Contains(states, "waiting") && len(states) == 2 && slices.Contains(states, "dispatched")
		})
		servertest.Call[none, none](w, "POST", "/turns/"+turn+"/stop", nil)
		for _, c := range servertest.Calls(w.Rest(turn)) {
			if c.State != "done" && c.State != "denied" {
				w.Errorf("after Stop: %+v", c)
			}
		}
		w.Holds("a", "A")
		if len(servertest.Get[wire.List[wire.Card]](w, "/approvals").Items) > 0 {
			w.Error("a card still waits")
		}

		subAgents(w, func(string) modeltest.Reply { return shell("true", "true") })
		w.Model.Add(delegating("one", "two"))
		turn = servertest.Call[wire.Turn](w, "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Again", MaxCalls: 4}).ID
		ended := w.Rest(turn)
		over := slices.DeleteFunc(servertest.Calls(ended), func(c wire.Call) bool { return c.Refusal != "limit" })
		if ended.Cause != "call_limit" || len(servertest.Calls(ended)) != 5 || len(over) != 1 {
			w.Errorf("the turn is %+v", ended)
		}
	})
}

func TestAnInstructionReachesTheSubAgents(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "A")
	subAgents(w, func(string) modeltest.Reply { return shell("rm a") })
	turn := coordinate(w, "Go", delegating("one"))
	card := w.Card(turn)
	servertest.Call[none](w, "POST", "/conversations/"+w.Conversation+"/instructions", wire.Instruction{Text: "Keep the rest"})
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "", "done", "done")
	for _, r := range w.Model.Requests()[2:] {
		w.Says(r.Body, "Keep the rest")
	}
}

func TestManySmallSubAgentsFitOneLimit(t *testing.T) {
	w := newWorld(t)
	price(w, "10", "30")
	w.Grant(wire.NewGrant{Limit: "1", Scope: wire.Scope{Tools: []string{"delegate"}}})
	held := modeltest.Reply{Text: "Done", Hold: make(chan struct{})}
	subAgents(w, func(string) modeltest.Reply { return held })
	turn := coordinate(w, "Go", delegating(numbered(10)...))
	servertest.Eventually(t, "ten requests at once", func() bool { return len(w.Model.Requests()) == 11 })
	close(held.Hold)
	w.Ends(turn, "", "done")
}
