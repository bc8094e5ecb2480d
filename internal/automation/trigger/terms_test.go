package trigger_test

import (
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

func (w world) exec(statement, id string) {
	w.Helper()
	servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
		_, err := tx.ExecContext(w.Context(), statement, id)
		return err
	}))
}

func TestADeletionFailsTheRunUntilItIsRemembered(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.Write("old.log", "x")
		w.Model.Add(deletion)
		task := w.task(wire.TriggerSetup{Schedule: "every 1d"})
		failed := w.has(task, "failed")
		w.Says(failed.Detail, "needs approval", "if the workspace remembered to allow deleting", "old.log")
		w.Holds("old.log", "x")
		if notice := w.told(1); strings.Contains(notice, "old.log") ||
			len(servertest.Get[wire.List[wire.Card]](w.World, "/approvals").Items) > 0 {
			w.Errorf("the notice is %q, or a card waits", notice)
		}
		again := servertest.Call[wire.Turn, none](w.World, "POST", "/turns/"+failed.Turn+"/again", nil).ID
		w.Allow(w.Card(again), wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
		w.Ends(again, "", "done")

		w.Write("old.log", "x")
		w.Model.Add(deletion)
		w.Ends(w.runNow(task), "", "done")
		w.Holds("old.log", servertest.Gone)
	})
}

func TestAHeldDeletionWaitsAcrossARestartAndThenCountsAsRejected(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.Write("old.log", "x")
		w.Model.Add(deletion)
		task := w.task(wire.TriggerSetup{Schedule: "every 2d", OnAsk: "hold", HoldFor: "1d"})
		turn := w.has(task, "waiting").Turn
		before := w.Card(turn)
		w.restart()
		if after := w.Card(turn); after.ID != before.ID ||
			after.ExpiresAt.Sub(after.CreatedAt).Round(time.Minute) != 24*time.Hour || task.Warning != "" {
			w.Fatalf("the card was %+v, and is %+v; the task warns %q", before, after, task.Warning)
		}
		// The card's day passes, and its alarm rings.
		w.exec("UPDATE cards SET expires_at = 1 WHERE id = $1", before.ID)
		servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error { return run.Wake(w.Context(), tx, turn) }))
		w.Ends(turn, "", "rejected")
		if w.has(task, "succeeded").Attempts != 1 {
			w.Error("waiting counted as an attempt")
		}
		w.Says(w.Model.Last().Result(), "counts as rejected")
		w.Holds("old.log", "x")
		servertest.Refused(w.World, "card_settled", "POST", "/approvals/"+before.ID+"/allow", wire.Allow{})
	})
}

func TestADeputyDecidesItsCards(t *testing.T) {
	w := newWorld(t)
	deputy, bystander := w.colleague("Dee"), w.colleague("Bo")
	w.Join("Stranger", "member")
	servertest.Refused(w.World, "invalid", "POST", "/triggers",
		w.draft(wire.TriggerSetup{Schedule: "every 1d", Deputies: []string{"Stranger"}}))
	w.Write("old.log", "x")
	w.Model.Add(deletion)
	task := w.task(wire.TriggerSetup{Schedule: "every 1d", OnAsk: "hold", Deputies: []string{servertest.Email("Dee")}})
	w.has(task, "waiting")
	cards := servertest.Get[wire.List[wire.Card]](deputy.World, "/approvals").Items
	if len(cards) != 1 || cards[0].Whose != "" {
		t.Fatalf("the deputy's inbox holds %+v", cards)
	}
	servertest.Refused(bystander.World, "not_responsible", "POST", "/approvals/"+cards[0].ID+"/allow", wire.Allow{})
	servertest.Refused[none](bystander.World, "not_found", "DELETE", "/triggers/"+task.ID, nil)
	servertest.Refused[none](deputy.World, "not_owner", "DELETE", "/triggers/"+task.ID, nil)
	deputy.Allow(cards[0], wire.Allow{})
	if seen := deputy.has(task, "succeeded"); seen.Result != "" {
		t.Errorf("the deputy reads %+v", seen)
	}
	w.Holds("old.log", servertest.Gone)
}

func TestItsTermsActAsEachRunsGrant(t *testing.T) {
	w := newWorld(t)
	servertest.Refused(w.World, "level_barred", "POST", "/triggers", w.draft(wire.TriggerSetup{Schedule: "daily 08:00", Level: "full"}))
	w.SetLevel("full")
	servertest.Call[wire.JSON](w.World, "PATCH", "/settings", wire.SettingsChange{RequireGrants: new(true)})
	w.Write("old.log", "x", "../outside", "x")

	narrow := w.task(wire.TriggerSetup{Schedule: "daily 08:00", Tools: []string{"read_file"}})
	w.Model.Add(modeltest.Use(modeltest.Tool("read_file", "path", "old.log"), modeltest.Tool("read_file", "path", "../outside")), deletion)
	w.Ends(w.runNow(narrow), "", "done", "denied", "denied")
	if w.Model.Last().Tools != 1 {
		t.Errorf("the model was offered %d tools", w.Model.Last().Tools)
	}
	w.Model.Add(deletion)
	w.Ends(w.runNow(w.task(wire.TriggerSetup{Schedule: "daily 08:00", Level: "ask"})), "needs_approval", "expired")
	loose := w.task(wire.TriggerSetup{Schedule: "daily 08:00"})
	w.SetLevel("ask")
	w.Model.Add(deletion)
	w.Ends(w.runNow(loose), "needs_approval", "expired")
	w.Holds("old.log", "x")

	w.PriceInCents("anthropic/scripted")
	limited := w.task(wire.TriggerSetup{Schedule: "daily 08:00", Tools: []string{"list_files"}, Limit: "1"})
	costly := modeltest.Reply{Calls: []modeltest.Call{modeltest.Tool("list_files")}, Tokens: 9900}
	for range 2 { // each run has the whole limit
		w.Model.Add(costly)
		w.Says(w.Ends(w.runNow(limited), "grant_used_up", "done").Detail, "This run's limit of 1.00")
	}
}

func TestPausedTasksDoNotCountTowardTheLimit(t *testing.T) {
	eachDatabase(t, func(w world) {
		servertest.Call[wire.JSON](w.World, "PATCH", "/settings", wire.SettingsChange{ActiveTasks: new(1)})
		draft := w.draft(wire.TriggerSetup{Schedule: "daily 13:00"})
		first := w.add(draft)
		w.Says(servertest.Refused(w.World, "task_limit", "POST", "/triggers", draft).Hint, "Paused tasks do not count")
		w.post(first, "pause")
		second := w.add(draft)
		servertest.Refused[none](w.World, "task_limit", "POST", "/triggers/"+first.ID+"/resume", nil)
		servertest.Call[none, none](w.World, "DELETE", "/triggers/"+second.ID, nil)
		w.pass(time.Hour)
		w.post(first, "resume")
		w.pass(time.Minute)
		w.has(first)
		if len(w.Model.Requests()) > 0 {
			w.Error("a deleted task ran")
		}
		first.Schedule, first.Prompt = "daily 14:00", "Count"
		servertest.Call[wire.Trigger](w.World, "PUT", "/triggers/"+first.ID, first.TriggerSetup)
		w.at(noon.Add(2 * time.Hour))
		if ran := w.has(first, "succeeded"); ran.Conversation != first.Conversation || w.Model.Last().Said[0] != "Count" {
			w.Errorf("after the edit: %+v", ran)
		}
	})
}

func TestRunsHaveTheirOwnersRightsOfThatMoment(t *testing.T) {
	eachDatabase(t, func(w world) {
		ada, bo := w.colleague("Ada"), w.colleague("Bo")
		task, adaID := ada.task(wire.TriggerSetup{Schedule: "0 * * * *"}), ada.Me()
		servertest.Call[wire.JSON](w.World, "PATCH", "/people/"+adaID, wire.PersonChange{Role: new("viewer")})
		w.pass(time.Hour)
		ada.Says(ada.has(task, "failed").Detail, "could not start", "viewer")
		ada.told(1)

		servertest.Call[wire.JSON](w.World, "PATCH", "/people/"+adaID, wire.PersonChange{Active: new(false)})
		w.pass(time.Hour)
		w.has(task, "failed")
		servertest.Refused[none](w.World, "deactivated", "POST", "/triggers/"+task.ID+"/resume", nil)

		w.Join("Stranger", "member")
		servertest.Refused(w.World, "cannot_own", "PUT", "/triggers/"+task.ID+"/owner", wire.HandingOver{Person: "Stranger"})
		servertest.Call[none](w.World, "PUT", "/triggers/"+task.ID+"/owner", wire.HandingOver{Person: "Bo"})
		bo.post(task, "resume")
		w.pass(time.Hour)
		if ran := bo.has(task, "failed", "succeeded"); ran.Conversation == task.Conversation ||
			bo.Ends(ran.Turn, "").Workspace != w.Workspace {
			w.Errorf("Bo's run is %+v", ran)
		}
	})
}
