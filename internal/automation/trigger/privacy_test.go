package trigger_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

const iban = "DE89370400440532013000"

// delivered waits until the outbox holds that many results, and all have ended.
func (w world) delivered(count int) (results []wire.Delivery) {
	w.Helper()
	servertest.Eventually(w.T, fmt.Sprint(count, " results to end"), func() bool {
		results = nil
		for _, d := range servertest.Get[wire.List[wire.Delivery]](w.World, "/deliveries").Items {
			if d.Purpose == "result" && d.State != "pending" && d.State != "sending" {
				results = append(results, d)
			}
		}
		return len(results) == count
	})
	return results
}

// raw returns the body of an answer of the API, whatever its status and format.
func (w world) raw(path string) string {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), http.MethodGet, w.Server.URL+"/api/v1"+path, nil)
	servertest.Must(w.T, err)
	request.Header.Set("Authorization", "Bearer "+w.Token)
	answer, err := http.DefaultClient.Do(request)
	servertest.Must(w.T, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	servertest.Must(w.T, err)
	return string(body)
}

func TestTheOwnerHearsOfBlockedResultsOnceADay(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.forWorkflows()
		servertest.Call[none](w.World, "PUT", "/protection", wire.Protection{Kinds: []string{"iban"}})
		f := w.publish(` [{id: send, deliver: {channel: ops, text: "{{ input }}"}}]`)
		for range 3 {
			w.start(f, iban)
		}
		w.Says(w.delivered(3)[0].Detail, "Its text holds IBANs")
		w.Says(w.told(1), "the workflow “flow”", "its text holds IBANs")

		w.start(w.publishFile("name: other\nsteps: [{id: send, deliver: {channel: ops, text: "+iban+"}}]"), "")
		w.delivered(4)
		w.told(2)
		w.pass(24 * time.Hour)
		w.start(f, iban)
		w.delivered(5)
		w.told(3)
	})
}

func TestABlockedResultSaysWhereItsRunMetTheData(t *testing.T) {
	w := newWorld(t)
	w.forWorkflows()
	w.answer(modeltest.Say("Done."))
	w.Write("accounts.txt", iban)
	servertest.Call[none](w.World, "PUT", "/protection", wire.Protection{Kinds: []string{"iban"}})
	w.runNow(w.task(wire.TriggerSetup{Prompt: "Pay " + iban, Schedule: "daily 08:00", Channel: "ops"}))
	w.Says(w.delivered(1)[0].Detail, "Its run's prompt holds IBANs")

	w.Model.Add(modeltest.Use(modeltest.Tool("read_file", "path", "accounts.txt")))
	w.runNow(w.task(wire.TriggerSetup{Schedule: "daily 08:00", Channel: "ops"}))
	w.Says(w.delivered(2)[0].Detail, "The result of a call in its run holds IBANs")
}

func TestOnlyItsOwnerReadsWhatAWorkflowsRunTakesAndGives(t *testing.T) {
	eachDatabase(t, func(admin world) {
		const secret = "zanzibar"
		box := admin.forWorkflows()
		ada, bo := admin.as(admin.Join("Ada", "member").NewWorkspace("Refunds")), admin.as(admin.Join("Bo", "member"))
		box.Wait(admin.T, 2)
		for _, person := range []world{ada, bo} {
			servertest.Call[none](person.World, "PATCH", "/notices", wire.NoticeChange{Mail: new("off")})
		}
		ada.agent(wire.AgentSetup{Name: "writer"})
		ada.Write(secret+".txt", "x")
		ada.Model.Add(
			modeltest.Use(modeltest.Tool("write_document", "name", "Refund for "+secret, "text", "Paid.")),
			modeltest.Use(modeltest.Tool("delete_file", "path", secret+".txt")),
		)
		f := ada.publish(`
- {id: draft, agent: writer, prompt: "{{ input }}"}
- {id: review, approval: {approvers: Bo, show: "{{ steps.draft.output }}", on_reject: continue}}
- {id: send, deliver: {channel: ops, subject: "Refund for {{ input }}", text: "{{ input }}"}}`)
		schedule := wire.WorkflowSchedule{Schedule: "0 0 29 2 *", Input: secret}
		servertest.Call[wire.JSON](ada.World, "PUT", "/workflows/"+f.ID+"/schedule", schedule)
		id := ada.start(f, secret)
		ada.Allow(ada.asked(id), wire.Allow{})
		deleting := ada.asked(id)
		ada.Reject(deleting, wire.Reject{Reason: "Keep " + secret})
		ada.went(id, "waiting", "draft", "review waiting")
		review := bo.asked(id)
		bo.Says(review.Preview.Body, secret)
		box.Refuse(550)
		bo.Reject(review, wire.Reject{Reason: "Not for " + secret})
		ada.went(id, "succeeded")
		ada.Says(ada.delivered(1)[0].Subject, secret)

		ofTheRun := []string{"/workflow-runs/" + id, "/workflow-runs/" + id + "/steps"}
		for _, path := range ofTheRun {
			ada.Says(ada.raw(path), secret)
			bo.Says(bo.raw(path), "succeeded")
			admin.Says(admin.raw(path), "succeeded")
			if strings.Contains(bo.raw(path), secret) {
				admin.Errorf("an approver reads it at %s", path)
			}
		}
		for _, path := range append(ofTheRun,
			"/workflows/"+f.ID+"/runs", "/triggers/"+f.ID, "/triggers/"+f.ID+"/runs", "/triggers?everyone=true",
			"/deliveries", "/turns/"+id,
			"/approvals/"+review.ID, "/approvals/"+deleting.ID, "/audit?limit=500", "/audit/export", "/audit/export?format=jsonl",
			"/audit/what-if?level=full", "/audit/what-if?level=ask",
		) {
			if strings.Contains(admin.raw(path), secret) {
				admin.Errorf("an admin without a share reads it at %s", path)
			}
		}
		if found := servertest.Get[wire.List[wire.AuditEntry]](admin.World, "/audit?text="+secret).Items; len(found) > 0 {
			admin.Errorf("a search of the log finds it in %d entries", len(found))
		}
		admin.Says(admin.raw("/audit?action=call.held"), "delete_file", `"class":"delete"`)
		admin.Says(admin.raw("/audit?action=record"), "Changed a record.")
		admin.Says(admin.raw("/deliveries"), "the workflow “flow”", "550")

		// With a share they see its calls, as they would its cards, and still none of its texts.
		servertest.Call[wire.JSON](ada.World, "PUT", "/workspaces/"+ada.Workspace+"/shares/"+admin.Me(), wire.NewShare{Access: "read"})
		admin.Says(admin.raw("/audit?action=call.held"), secret+".txt")
		for _, path := range append(ofTheRun, "/approvals/"+review.ID, "/deliveries", "/audit?action=card") {
			if strings.Contains(admin.raw(path), secret) {
				admin.Errorf("an admin with a share reads it at %s", path)
			}
		}
	})
}

func TestWhatAnOwnerDoesWithARunsWorkShowsNoAdminItsData(t *testing.T) {
	const secret = "zanzibar"
	eachDatabase(t, func(admin world) {
		ada := admin.as(admin.Join("Ada", "editor").NewWorkspace("Refunds"))
		ada.Document("Handbook", "Be kind.")
		admin.Says(admin.raw("/audit?action=record"), "Handbook") // while no workflow has run there

		ada.agent(wire.AgentSetup{Name: "writer"})
		ada.Write(secret+".txt", "x")
		ada.Model.Add(
			modeltest.Use(modeltest.Tool("write_document", "name", "Refund for "+secret, "text", "Paid.")),
			modeltest.Use(modeltest.Tool("delete_file", "path", secret+".txt")),
		)
		id := ada.start(ada.publish(`
- {id: draft, agent: writer, prompt: "{{ input }}"}`), secret)
		ada.Allow(ada.asked(id), wire.Allow{})
		ada.Allow(ada.asked(id), wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
		ada.went(id, "succeeded")

		place := "/workspaces/" + ada.Workspace
		records := servertest.Get[wire.List[wire.Record]](ada.World, place+"/records").Items
		refund := records[slices.IndexFunc(records, func(r wire.Record) bool { return strings.Contains(r.Name, secret) })]
		ada.Publish("live", refund.ID)
		servertest.Call[wire.JSON, none](ada.World, "POST", "/records/"+refund.ID+"/links", nil)
		guest := servertest.Call[wire.Guest](ada.World, "POST", place+"/guests", wire.NewGuest{Name: secret, Records: []string{refund.ID}})
		servertest.Call[none, none](ada.World, "DELETE", "/guests/"+guest.ID, nil)
		for _, rule := range servertest.Get[wire.List[wire.Rule]](ada.World, place+"/rules").Items {
			servertest.Call[none, none](ada.World, "DELETE", place+"/rules/"+rule.ID, nil)
		}

		for line := range strings.Lines(admin.raw("/audit/export")) {
			if strings.Contains(line, secret) {
				admin.Errorf("an admin without a share reads %s", line)
			}
		}
		servertest.Call[wire.JSON](ada.World, "PUT", place+"/shares/"+admin.Me(), wire.NewShare{Access: "read"})
		for _, action := range []string{
			"record.changed", "record.relinked", "guest.invited", "guest.revoked", "rule.added", "rule.removed",
		} {
			admin.Says(admin.raw("/audit?action="+action), secret)
		}
	})
}

func TestAnAdminNeedsAShareToReadTheResultOfAnAgentsRun(t *testing.T) {
	admin := newWorld(t)
	ada := admin.as(admin.Join("Ada", "member").NewWorkspace("Refunds"))
	daily := ada.add(ada.triggerOf("schedule", wire.TriggerSetup{Schedule: "every 1d"}))
	if seen := admin.has(daily, "succeeded"); seen.Result != "" {
		t.Errorf("without a share, an admin sees %+v", seen)
	}
	servertest.Call[wire.JSON](ada.World, "PUT", "/workspaces/"+ada.Workspace+"/shares/"+admin.Me(), wire.NewShare{Access: "read"})
	admin.Says(admin.has(daily, "succeeded").Result, "Done.")
}
