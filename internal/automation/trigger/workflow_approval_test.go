package trigger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

const reviewed = `
- {id: draft, agent: writer, prompt: "{{ input }}"}
- id: review
  approval: {show: "{{ steps.draft.output }}", %s}
- {id: last, agent: writer, prompt: "{{ steps.review.output }} {{ steps.review.approved }} ` +
	`{{ steps.review.timed_out }} {{ steps.review.reason }}"}`

func TestTwoOfThreeApproveAndOneCorrects(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.forWorkflows()
		ada, bo, cy, stranger := w.as(w.Join("Ada", "member")), w.as(w.Join("Bo", "member")), w.as(w.Join("Cy",
			"member")), w.as(w.Join("Dee", "member"))
		id := w.start(w.publish(fmt.Sprintf(reviewed, "approvers: [Ada, bo, "+servertest.Email("Cy")+", Ada], quorum: 2")), "one")
		w.went(id, "waiting", "draft", "review waiting")
		first := ada.asked(id)
		if first.Kind != "approval" || first.Preview.Body != "Re one" || len(first.Approvers) != 3 {
			w.Fatalf("the card is %+v", first)
		}
		servertest.Refused(stranger.World, "not_found", "POST", "/approvals/"+first.ID+"/allow", wire.Allow{})
		servertest.Refused[none](stranger.World, "not_found", "GET", "/workflow-runs/"+id, nil)
		servertest.Refused(ada.Agent(), "person_required", "POST", "/approvals/"+first.ID+"/allow", wire.Allow{})
		servertest.Refused(ada.World, "invalid", "POST", "/approvals/"+first.ID+"/allow",
			wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
		if seen := ada.steps(id); seen[0].Input+seen[0].Output+ada.rest(id).Input != "" {
			w.Errorf("an approver sees %+v", seen)
		}

		ada.Allow(first, wire.Allow{})
		ada.Allow(first, wire.Allow{}) // which is still one
		if c := bo.Allow(first, wire.Allow{Text: new("Mended {{ input }}\r\n")}); c.State != "waiting" ||
			c.Approvers[0].Agreed || !c.Approvers[1].Agreed {
			w.Fatalf("after a correction the card is %+v", c)
		}
		servertest.Refused(cy.World, "card_changed", "POST", "/approvals/"+first.ID+"/allow",
			wire.Allow{Decision: wire.Decision{Digest: first.Digest}})
		w.went(id, "waiting", "draft", "review waiting")
		cy.Allow(cy.asked(id), wire.Allow{})
		w.gave(w.went(id, "succeeded", "draft", "review", "last"), "Re Mended {{ input }} true false ")
		w.Says(w.steps(id)[1].Detail, "Approved by Bo and Cy. Bo corrected the text.")
		servertest.Refused(ada.World, "card_settled", "POST", "/approvals/"+first.ID+"/reject", wire.Reject{})
	})
}

func TestTheStarterCanBeBarredFromApproving(t *testing.T) {
	w := newWorld(t)
	w.forWorkflows()
	admin := w.as(w.Join("Ada", "admin"))
	f := w.publish(fmt.Sprintf(reviewed, "approvers: [owner, Ada], allow_starter: false"))
	id := w.start(f, "one")
	c := admin.asked(id)
	if inbox := servertest.Get[wire.List[wire.Card]](w.World, "/approvals").Items; len(inbox) != 0 {
		t.Errorf("the starter's inbox holds %+v", inbox)
	}
	servertest.Refused(w.World, "not_responsible", "POST", "/approvals/"+c.ID+"/allow", wire.Allow{})
	servertest.Refused(w.World, "not_responsible", "POST", "/approvals/"+c.ID+"/edit", wire.Edit{Arguments: wire.JSON(`{"text":"Mine"}`)})
	servertest.Refused(w.World, "not_responsible", "POST", "/approvals/allow", wire.Batch{Cards: []wire.Seen{{ID: c.ID}}})
	w.went(id, "waiting", "draft", "review waiting")

	id = admin.start(f, "two")
	c = w.asked(id)
	servertest.Refused(admin.World, "not_found", "POST", "/approvals/"+c.ID+"/allow", wire.Allow{})
	w.Allow(c, wire.Allow{})
	w.went(id, "succeeded")

	servertest.Call[wire.Person](w.World, "PATCH", "/people/"+admin.Me(), wire.PersonChange{Role: new("viewer")})
	w.Says(w.went(w.start(f, "three"), "failed", "draft", "review failed").Detail, "only 0 of its approvers may")
}

func TestARejectionEndsTheRunWithItsReason(t *testing.T) {
	w := newWorld(t)
	w.forWorkflows()
	id := w.start(w.publish(fmt.Sprintf(reviewed, "approvers: owner")), "one")
	w.Reject(w.asked(id), wire.Reject{Reason: "Too long"})
	if r := w.went(id, "stopped", "draft", "review rejected"); r.Cause != "rejected" ||
		!strings.HasSuffix(r.Detail, "rejected the step review: Too long") {
		t.Errorf("the run is %+v", r)
	}
	w.Says(w.told(1), "“flow” has ended, since a step was rejected")

	id = w.start(w.publish(fmt.Sprintf(reviewed, "approvers: owner, on_reject: continue")), "one")
	w.Reject(w.asked(id), wire.Reject{Reason: "Too long"})
	w.gave(w.went(id, "succeeded", "draft", "review rejected", "last"), "Re  false false Too long")
}

func TestSilenceEndsTheRunOrLetsItGoOn(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.forWorkflows()
		for _, hours := range []int{1, 8760} {
			for _, choice := range []string{"end", "continue"} {
				id := w.start(w.publish(fmt.Sprintf(reviewed,
					fmt.Sprintf("approvers: owner, hours: %d, on_timeout: %s", hours, choice))), "one")
				c := w.asked(id)
				servertest.Call[wire.Card](w.World, "POST", "/approvals/"+c.ID+"/edit",
					wire.Edit{Arguments: wire.JSON(`{"text":"Never approved"}`)})
				w.pass(time.Duration(hours)*time.Hour - time.Second)
				w.restart()
				w.went(id, "waiting", "draft", "review waiting")
				w.pass(time.Second)
				if choice == "end" {
					w.Says(w.went(id, "stopped", "draft", "review timed_out").Detail, "was not approved within")
				} else {
					w.gave(w.went(id, "succeeded", "draft", "review timed_out", "last"), "Re Re one false true ")
				}
				servertest.Refused(w.World, "card_settled", "POST", "/approvals/"+c.ID+"/allow", wire.Allow{})
			}
		}
	})
}

func TestAnApprovalAllowsNoLaterCall(t *testing.T) {
	w := newWorld(t)
	w.forWorkflows()
	w.Write("old.log", "x")
	f := w.publish(`
- {id: review, approval: {approvers: owner, show: "Delete old.log?", hours: 1, on_timeout: continue}}
- {id: tidy, agent: writer, prompt: Tidy}`)
	for _, decide := range []func(wire.Card){func(wire.Card) { w.pass(time.Hour) }, func(c wire.Card) { w.Allow(c, wire.Allow{}) }} {
		w.Model.Add(deletion)
		id := w.start(f, "")
		decide(w.asked(id))
		if c := w.asked(id); c.Kind != "call" || c.Agent != "writer" {
			t.Fatalf("the card is %+v", c)
		}
		w.Reject(w.asked(id), wire.Reject{})
		w.went(id, "succeeded")
		w.Holds("old.log", "x")
	}
}

func TestManyWaitingRunsComeInPagesAndEachHasItsSnapshot(t *testing.T) {
	eachDatabase(t, func(w world) {
		f := w.publish(` [{id: review, approval: {approvers: [owner], show: "{{ input }}"}}]`)
		var started []string
		for i := range 7 {
			started = append(started, w.start(f, fmt.Sprint(i)))
		}
		for _, id := range started {
			w.went(id, "waiting", "review waiting")
		}
		page := servertest.Get[wire.List[wire.Card]](w.World, "/approvals?limit=3")
		paged := page.Items
		for page.Next != "" {
			page = servertest.Get[wire.List[wire.Card]](w.World, "/approvals?limit=3&cursor="+page.Next)
			paged = append(paged, page.Items...)
		}
		all := servertest.Get[wire.List[wire.Card]](w.World, "/approvals").Items
		if len(all) != len(started) || !slices.EqualFunc(all, paged, func(a, b wire.Card) bool { return a.ID == b.ID }) {
			w.Errorf("the inbox holds %d cards, and its pages %d or in another order", len(all), len(paged))
		}
		servertest.Eventually(w.T, "a snapshot before each", func() bool {
			return len(servertest.Get[wire.List[wire.Snapshot]](w.World, "/workspaces/"+w.Workspace+"/snapshots").Items) == len(started)
		})
	})
}
