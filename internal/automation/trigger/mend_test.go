package trigger_test

import (
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

// backOff lets a trigger that is due every 10 minutes fail until it waits far longer.
func (w world) backOff(t wire.Trigger) {
	w.Helper()
	for range 6 {
		w.at(w.next(t))
	}
	if wait := w.next(t).Sub(w.now()); wait < time.Hour {
		w.Fatalf("it waits only %s", wait)
	}
}

func (w world) isMended(t wire.Trigger) {
	w.Helper()
	if wait := w.next(t).Sub(w.now()); wait > 10*time.Minute || w.read(t).Failures != 0 {
		w.Errorf("it still waits %s, after %d failures", wait, w.read(t).Failures)
	}
}

func TestMendingEndsABackOff(t *testing.T) {
	often := wire.TriggerSetup{Schedule: "every 10m"}
	t.Run("a task is edited", func(t *testing.T) {
		w := newWorld(t)
		w.answer(refusal)
		task := w.task(often)
		w.backOff(task)
		task.Prompt = "Sum up, briefly"
		servertest.Call[wire.Trigger](w.World, "PUT", "/triggers/"+task.ID, task.TriggerSetup)
		w.isMended(task)
	})
	t.Run("its agent is edited", func(t *testing.T) {
		w := newWorld(t)
		w.answer(refusal)
		trigger := w.add(w.triggerOf("schedule", often))
		w.backOff(trigger)
		servertest.Call[wire.Agent](w.World, "PUT", "/agents/"+trigger.Agent, wire.AgentSetup{Name: "Clerk", Instructions: "File less."})
		w.isMended(trigger)
	})
	t.Run("a workflow is published", func(t *testing.T) {
		w := newWorld(t)
		w.forWorkflows()
		f := w.publish(` [{id: a, deliver: {channel: ops, text: "{{ input_json }}"}}]`)
		schedule := wire.WorkflowSchedule{Schedule: often.Schedule}
		trigger := servertest.Call[wire.Trigger](w.World, "PUT", "/workflows/"+f.ID+"/schedule", schedule)
		w.backOff(trigger)
		w.publish(` [{id: a, deliver: {channel: ops, text: Hello}}]`)
		w.isMended(trigger)
	})
	t.Run("its call is asked for again", func(t *testing.T) {
		w := newWorld(t)
		w.Write("old.log", "x")
		w.answer(deletion)
		task := w.task(often)
		w.backOff(task)
		w.answer(modeltest.Say("Done."))
		again := servertest.Call[wire.Turn, none](w.World, "POST", "/turns/"+w.read(task).Last.Turn+"/again", nil).ID
		w.Allow(w.Card(again), wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
		w.Ends(again, "", "done")
		w.isMended(task)
	})
}

func TestATriggerGetsItsAgentsNewToolsUnlessItWasNarrowed(t *testing.T) {
	eachDatabase(t, func(w world) {
		ada := w.colleague("Ada")
		a := ada.agent(wire.AgentSetup{Tools: []string{"read_file", "write_file"}})
		add := func(by world, tools ...string) wire.Trigger {
			draft := by.draft(wire.TriggerSetup{Schedule: "daily 08:00", Tools: tools})
			draft.Agent = a.ID
			return by.add(draft)
		}
		equip := func(tools ...string) {
			setup := wire.AgentSetup{Name: a.Name, Instructions: "File it.", Tools: tools}
			servertest.Call[wire.Agent](ada.World, "PUT", "/agents/"+a.ID, setup)
		}
		whole, ticked, narrowed, admins := add(ada), add(ada, "write_file", "read_file"), add(ada, "read_file"), add(w)
		equip("read_file") // the narrowed one now has all of its agent's tools, and still gets no more
		equip("read_file", "list_files")

		lists := func(by world, t wire.Trigger, status string) {
			w.Model.Add(modeltest.Use(modeltest.Tool("list_files")))
			by.Ends(by.runNow(t), "", status)
		}
		lists(ada, whole, "done")
		lists(ada, ticked, "done")
		lists(ada, narrowed, "denied")
		lists(w, admins, "denied") // nobody widens what runs with another's rights
		w.Says(ada.raw("/triggers/"+narrowed.ID), `"withheld_tools":["list_files"]`)

		narrowed.Tools = []string{"read_file", "list_files"}
		servertest.Call[wire.Trigger](ada.World, "PUT", "/triggers/"+narrowed.ID, narrowed.TriggerSetup)
		equip("read_file", "list_files", "write_file")
		if tools := ada.read(narrowed).Tools; len(tools) != 3 {
			w.Errorf("once it was given every tool, it has %q", tools)
		}
	})
}

func TestARunWhoseResultDidNotArriveIsNotListedAsASuccess(t *testing.T) {
	w := newWorld(t)
	deputy := w.colleague("Dee")
	box := w.forWorkflows()
	w.busyChannel()
	box.Refuse(550)
	task := w.task(wire.TriggerSetup{Schedule: "daily 08:00", Channel: "ops", Deputies: []string{"Dee"}})
	w.runNow(task)
	w.delivered(1)
	for _, person := range []world{w, deputy} {
		w.Says(person.raw("/triggers/"+task.ID), `"outcome":"undelivered"`, `"delivery":"failed"`)
	}

	// A later delivery that arrives does not cover for it.
	servertest.Call[wire.JSON](w.World, "POST", "/channels", wire.NewChannel{Name: "strict", Kind: "email", Address: "strict@example.test"})
	servertest.Call[none](w.World, "PUT", "/protection", wire.Protection{Kinds: []string{"iban"}})
	f := w.publish(` [{id: a, deliver: {channel: strict, text: "{{ input }}"}}, {id: b, deliver: {channel: ops, text: Hello}}]`)
	id := w.start(f, iban)
	w.delivered(3)
	w.went(id, "succeeded")
	run := "/workflow-runs/" + id
	for _, path := range []string{run, run + "/steps", "/workflows/" + f.ID + "/runs", "/triggers/" + f.ID} {
		w.Says(w.raw(path), `"outcome":"undelivered"`)
	}

	slow := w.task(wire.TriggerSetup{Schedule: "daily 08:00", Channel: "busy"})
	w.runNow(slow)
	w.awaitRetry()
	w.Says(w.raw("/triggers/"+slow.ID), `"outcome":"delayed"`)
}

func TestATriggerIsHandedOverAtALevelThatItsNewOwnerCouldChoose(t *testing.T) {
	w := newWorld(t)
	ada := w.colleague("Ada")
	w.SetLevel("full")
	task := w.task(wire.TriggerSetup{Schedule: "daily 08:00", Level: "full"})
	w.SetLevel("auto")
	servertest.Call[none](w.World, "PUT", "/triggers/"+task.ID+"/owner", wire.HandingOver{Person: "Ada"})
	if level := ada.read(task).Level; level != "auto" {
		t.Errorf("it is at %s", level)
	}
}
