package trigger_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

// handToAda shares a trigger's agent with her, and hands it over.
func (w world) handToAda(t wire.Trigger) {
	servertest.Call[none, none](w.World, "PUT", "/agents/"+t.Agent+"/shares/Ada", nil)
	servertest.Call[none](w.World, "PUT", "/triggers/"+t.ID+"/owner", wire.HandingOver{Person: "Ada"})
}

func (w world) makeRole(id, role string) {
	servertest.Call[wire.JSON](w.World, "PATCH", "/people/"+id, wire.PersonChange{Role: &role})
}

func TestAWebhookThatIsHandedOverWaitsForItsOwnerAndLosesNothing(t *testing.T) {
	w := newWorld(t)
	ada, old := w.colleague("Ada"), w.add(w.triggerOf("webhook", wire.TriggerSetup{}))
	path, adaID := "/triggers/"+old.ID, ada.Me()
	w.handToAda(old)
	w.Says(ada.told(1), "has handed you")
	servertest.Refused[none](w.World, "not_accepted", "POST", path+"/runs", nil)
	servertest.Refused[none](w.World, "not_accepted", "POST", path+"/resume", nil)
	ada.post(old, "resume")
	w.hook(old, "a", "{}", time.Now(), http.StatusUnauthorized)

	hers := servertest.Call[wire.Trigger, none](ada.World, "POST", path+"/secret", nil)
	w.makeRole(adaID, "viewer")
	w.hook(hers, "b", "{}", time.Now(), http.StatusServiceUnavailable)
	w.makeRole(adaID, "member")
	w.pass(time.Second)
	w.hook(hers, "b", "{}", time.Now(), http.StatusOK)
	w.runNow(hers)
	ada.has(hers, "failed", "succeeded", "succeeded")

	servertest.Call[none, none](w.World, "DELETE", "/agents/"+old.Agent+"/shares/Ada", nil)
	w.hook(hers, "c", "{}", time.Now(), http.StatusConflict)
}

func TestAMailboxNeedsItsNewOwnersPasswordAndAMailWaitsForItsRun(t *testing.T) {
	w := newWorld(t)
	user, mailbox := imapServer(t)
	servertest.Call[wire.JSON](w.World, "PATCH", "/settings", wire.SettingsChange{Hosts: &[]string{fmt.Sprint("127.0.0.1:", mailbox.Port)}})
	ada, inbox := w.colleague("Ada"), w.add(w.triggerOf("mail", wire.TriggerSetup{Mailbox: mailbox}))
	w.handToAda(inbox)
	servertest.Refused[none](ada.World, "no_password", "POST", "/triggers/"+inbox.ID+"/resume", nil)
	inbox.Mailbox = mailbox
	servertest.Call[wire.Trigger](ada.World, "PUT", "/triggers/"+inbox.ID, inbox.TriggerSetup)
	ada.post(inbox, "resume")

	adaID := ada.Me()
	w.makeRole(adaID, "viewer")
	_, err := user.Append("INBOX", strings.NewReader("Subject: Tea\r\n\r\nPlease"), &imap.AppendOptions{Time: time.Now()})
	servertest.Must(t, err)
	servertest.Eventually(t, "the problem", func() bool {
		w.pass(time.Minute)
		return strings.Contains(w.read(inbox).Problem, "A mail waits")
	})
	w.makeRole(adaID, "member")
	servertest.Eventually(t, "the run", func() bool { w.pass(time.Minute); return len(w.Model.Requests()) > 0 })
	ada.has(inbox, "succeeded")
}

func TestARemovedDeputyDecidesNoMore(t *testing.T) {
	eachDatabase(t, func(w world) {
		dee := w.colleague("Dee")
		w.Write("old.log", "x", "older.log", "x")
		w.Model.Add(deletion, modeltest.Use(modeltest.Tool("delete_file", "path", "older.log")))
		task := w.task(wire.TriggerSetup{Schedule: "every 1d", OnAsk: "hold", Deputies: []string{"Dee"}})
		turn := w.has(task, "waiting").Turn
		task.Deputies = nil
		servertest.Call[wire.Trigger](w.World, "PUT", "/triggers/"+task.ID, task.TriggerSetup)
		for range 2 { // the card that waited, and the run's next
			waiting := w.Card(turn)
			servertest.Refused(dee.World, "not_responsible", "POST", "/approvals/"+waiting.ID+"/allow", wire.Allow{})
			w.Allow(waiting, wire.Allow{})
		}
		w.Ends(turn, "", "done", "done")
	})
}

func TestAModelNeedsItsProvider(t *testing.T) {
	w := newWorld(t)
	servertest.Refused(w.World, "no_provider", "POST", "/triggers", w.draft(wire.TriggerSetup{Schedule: "every 1d", Model: "nosuch/x"}))
	servertest.Refused(w.World, "no_provider", "POST", "/agents", wire.AgentSetup{Name: "Clerk", Instructions: "Go", Model: "nosuch/x"})
}
