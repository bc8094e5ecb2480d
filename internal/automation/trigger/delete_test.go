package trigger_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

func (w world) remove(path string) {
	w.Helper()
	servertest.Call[none, none](w.World, "DELETE", path, nil)
}

// withdrawn checks that a card can no longer be allowed, and that its turn has ended with that reason.
func (w world) withdrawn(c wire.Card, reason string, calls ...string) {
	w.Helper()
	servertest.Refused(w.World, "card_settled", "POST", "/approvals/"+c.ID+"/allow", wire.Allow{})
	w.Says(w.Ends(c.Turn, "stopped", calls...).Detail, reason)
}

// lists checks that a turn's conversation is among the person's current ones.
func (w world) lists(turnID string) {
	w.Helper()
	id := w.Rest(turnID).Conversation
	listed := servertest.Get[wire.List[wire.Conversation]](w.World, "/conversations").Items
	if !slices.ContainsFunc(listed, func(c wire.Conversation) bool { return c.ID == id }) {
		w.Errorf("the conversation of %s is not listed", turnID)
	}
}

// busyChannel adds the channel busy, for which every delivery waits an hour after its first attempt.
func (w world) busyChannel() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	w.Cleanup(site.Close)
	servertest.Call[wire.JSON](w.World, "POST", "/channels", wire.NewChannel{Name: "busy", Kind: "webhook", Address: site.URL})
}

func (w world) lastDelivery() wire.Delivery {
	all := servertest.Get[wire.List[wire.Delivery]](w.World, "/deliveries").Items
	all = slices.DeleteFunc(all, func(d wire.Delivery) bool { return d.Purpose != "result" })
	return append(all, wire.Delivery{})[0]
}

func (w world) awaitRetry() {
	w.Helper()
	servertest.Eventually(w.T, "a failed attempt", func() bool {
		d := w.lastDelivery()
		return d.State == "pending" && d.Attempts == 1
	})
}

const mailAfterReview = `
- {id: draft, agent: writer, prompt: Draft}
- {id: review, approval: {approvers: owner, show: Go}}
- {id: send, deliver: {channel: ops, text: Hello}}`

func TestDeletingAWorkflowEndsItsRunsAndListsTheirConversations(t *testing.T) {
	eachDatabase(t, func(w world) {
		box := w.forWorkflows()
		f := w.publish(mailAfterReview)
		first, second := w.asked(w.start(f, "")), w.asked(w.start(f, ""))
		other := w.start(w.publishFile("name: other\nsteps:"+mailAfterReview), "")
		w.remove("/workflows/" + f.ID)
		for _, c := range []wire.Card{first, second} {
			w.withdrawn(c, "its workflow was deleted")
			w.went(c.Turn, "stopped", "draft", "review stopped")
			w.lists(c.Turn)
		}
		w.went(other, "waiting")
		if len(box.Mails()) > 0 {
			w.Errorf("these were sent: %+v", box.Mails())
		}
	})
}

func TestDeletingAnAgentEndsAllThatWaitsWithIt(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.forWorkflows()
		writer := servertest.Get[wire.List[wire.Agent]](w.World, "/agents").Items[0]
		ada := w.colleague("Ada")
		servertest.Call[none, none](w.World, "PUT", "/agents/"+writer.ID+"/shares/Ada", nil)
		ofWorkflow := ada.asked(ada.start(ada.publish(mailAfterReview), ""))
		without := w.start(w.publish(" [{id: review, approval: {approvers: owner, show: Go}}]"), "")

		w.Write("old.log", "x")
		w.answer(deletion)
		draft := w.draft(wire.TriggerSetup{Schedule: "daily 08:00", Channel: "ops"})
		draft.Agent = writer.ID
		ofTrigger := w.Card(w.runNow(w.add(draft)))
		w.chatWith(writer)
		ofChat := w.Card(w.Send("Tidy up", deletion))

		w.remove("/agents/" + writer.ID)
		w.withdrawn(ofTrigger, "its agent was deleted", "not run")
		w.withdrawn(ofChat, "its agent was deleted", "not run")
		ada.withdrawn(ofWorkflow, "its agent was deleted")
		ada.Says(ada.told(1), "“flow”", "one of its agents was deleted")
		w.lists(ofTrigger.Turn)
		w.went(without, "waiting")
		w.Holds("old.log", "x")
	})
}

func TestDeletingATaskEndsItsRunAndWithdrawsItsResults(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.busyChannel()
		task := w.task(wire.TriggerSetup{Schedule: "daily 08:00", OnAsk: "hold", Channel: "busy"})
		w.runNow(task)
		w.awaitRetry()
		w.Write("old.log", "x")
		w.Model.Add(deletion)
		c := w.Card(w.runNow(task))

		w.remove("/triggers/" + task.ID)
		w.withdrawn(c, "its task was deleted", "not run")
		if d := w.lastDelivery(); d.State != "withdrawn" {
			w.Errorf("its result is %+v", d)
		}
		w.lists(c.Turn)
		w.told(0)
	})
}

func TestDeletingATriggerStopsARunThatIsAtWork(t *testing.T) {
	w := newWorld(t)
	w.Model.Add(modeltest.Use(modeltest.Shell("touch started; sleep 600")))
	daily := w.add(w.triggerOf("schedule", wire.TriggerSetup{Schedule: "daily 08:00"}))
	turn := w.runNow(daily)
	servertest.Eventually(t, "the command", func() bool { return w.Content("started") != servertest.Gone })
	w.remove("/triggers/" + daily.ID)
	if state := servertest.Get[wire.Turn](w.World, "/turns/"+turn).State; state != "stopped" {
		t.Fatalf("the run is %s", state)
	}
}

func TestDeletingAChannelEndsWhatIsQueuedForIt(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.busyChannel()
		w.runNow(w.task(wire.TriggerSetup{Schedule: "daily 08:00", Channel: "busy"}))
		w.awaitRetry()
		w.remove("/channels/busy")
		if d := w.lastDelivery(); d.State != "failed" {
			w.Fatalf("its result is %+v", d)
		}
		w.Says(w.told(1), "the task “Digest” could not be delivered")
	})
}

func TestARunThatAnEarlierReleaseLeftOfADeletedWorkflowSendsNothing(t *testing.T) {
	w := newWorld(t)
	w.forWorkflows()
	f := w.publish(mailAfterReview)
	c := w.asked(w.start(f, ""))
	servertest.Must(t, w.Server.DB.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.ExecContext(t.Context(), "UPDATE triggers SET deleted_at = 1 WHERE id = $1", f.ID)
		return err
	}))
	w.Allow(c, wire.Allow{})
	w.went(c.Turn, "stopped", "draft", "review stopped")
	w.delivered(0)
}
