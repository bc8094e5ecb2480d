package trigger_test

import (
	"slices"
	"strings"
	"time"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

// forWorkflows adds the agent writer, which repeats its prompt, and the channels ops and team, which lead to a mailbox.
func (w world) forWorkflows() *delivertest.Mailbox {
	w.agent(wire.AgentSetup{Name: "writer"})
	w.Model.Handle(func(r modeltest.Request) modeltest.Reply { return modeltest.Say("Re " + r.Said[0]) })
	box := delivertest.NewMailbox(w.T)
	servertest.Call[wire.JSON](w.World, "PUT", "/mail", box.Server())
	for _, name := range []string{"ops", "team"} {
		servertest.Call[wire.JSON](w.World, "POST", "/channels", wire.NewChannel{
			Name: name, Kind: "email", Address: name + "@example.test",
		})
	}
	return box
}

// publish makes a version of the workflow called flow, with these steps.
func (w world) publish(steps string) wire.Workflow {
	return w.publishFile("name: flow\nsteps:" + steps)
}

func (w world) publishFile(source string) wire.Workflow {
	w.Helper()
	f := servertest.Call[wire.Workflow](w.World, "POST", "/workflows", wire.WorkflowFile{YAML: source, Workspace: w.Workspace})
	return servertest.Call[wire.Workflow, none](w.World, "POST", "/workflows/"+f.ID+"/versions", nil)
}

func (w world) start(f wire.Workflow, input string) (runID string) {
	w.Helper()
	w.pass(time.Millisecond)
	return servertest.Call[wire.WorkflowRun](w.World, "POST", "/workflows/"+f.ID+"/runs", wire.WorkflowInput{Input: input}).ID
}

func (w world) rest(runID string) (r wire.WorkflowRun) {
	w.Helper()
	servertest.Eventually(w.T, "the run to rest", func() bool {
		r = servertest.Get[wire.WorkflowRun](w.World, "/workflow-runs/"+runID)
		return r.State != "ready" && r.State != "running"
	})
	return r
}

// went checks where a run comes to rest and, if they are given, its steps, each as "id@pass" and any state but succeeded.
func (w world) went(runID, state string, steps ...string) wire.WorkflowRun {
	w.Helper()
	r := w.rest(runID)
	var got []string
	for _, s := range w.steps(runID) {
		got = append(got, strings.TrimSuffix(strings.TrimSuffix(s.Step+"@"+s.Pass, "@")+" "+s.State, " succeeded"))
	}
	if r.State != state || steps != nil && !slices.Equal(got, steps) {
		w.Fatalf("the run is %s after %q, want %s after %q. %s", r.State, got, state, steps, r.Detail)
	}
	return r
}

func (w world) steps(runID string) []wire.WorkflowStep {
	return servertest.Get[wire.List[wire.WorkflowStep]](w.World, "/workflow-runs/"+runID+"/steps?limit=500").Items
}

// asked returns the person's one waiting card of a run that rests.
func (w world) asked(runID string) wire.Card {
	w.Helper()
	r := w.rest(runID)
	cards := slices.DeleteFunc(servertest.Get[wire.List[wire.Card]](w.World, "/approvals").Items, func(c wire.Card) bool {
		return c.Turn != runID
	})
	if len(cards) != 1 {
		w.Fatalf("%d cards wait in %+v", len(cards), r)
	}
	return cards[0]
}

func (w world) gave(r wire.WorkflowRun, output string) {
	w.Helper()
	if r.Output != output {
		w.Errorf("the run gave %q, want %q", r.Output, output)
	}
}
