package gate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/gate/gatetest"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

var allow = gate.Answer{Allow: true}

func TestACardHoldsItsCallAndThoseBehindIt(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(routine("a"), asking("b"), routine("c"), asking("d"))
	turn.Work(run.Waiting)
	turn.Work(run.Waiting)

	w.WantRan("a")
	calls := turn.WantCalls(call.Done, call.Waiting, call.Queued, call.Waiting)
	wantAudited(w, calls[1].ID, "call.held")
}

func TestAnsweringWakesTheRunAndRunsNothing(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	seen := turn.Hold()
	turn.Finish(run.Outcome{State: run.Waiting})

	w.Allow(seen)
	turn = w.NextWorker()
	turn.WantCalls(call.Approved)
	w.WantRan()

	turn.Work(run.Running)
	w.WantRan("a")
}

func TestAnApprovalOutlivesARestart(t *testing.T) {
	w := gatetest.New(t)
	w.Allow(w.Start(asking("a")).Hold())
	w.Restart()

	w.NextWorker().Work(run.Running)
	w.WantRan("a")
}

func TestARejectedCallNeverRunsAndTheModelReadsWhy(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	seen := turn.Hold()
	w.Must(w.Gate.Answer(t.Context(), w.Owner, seen, gate.Answer{Reason: "Not today"}))
	w.WantFault(w.Gate.Answer(t.Context(), w.Owner, seen, allow), card.CodeSettled)
	turn.Work(run.Running)

	w.WantRan()
	rejected := turn.WantCalls(call.Denied)[0]
	wantRefused(w, rejected, call.Rejected)
	if !strings.HasSuffix(rejected.Result.Text, "Not today") {
		t.Errorf("the result is %q", rejected.Result.Text)
	}
}

func TestAnAgentCannotAllowItsOwnCall(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	seen := turn.Hold()

	w.WantFault(w.Gate.Answer(t.Context(), w.Agent, seen, allow), "person_required")
	turn.Work(run.Waiting)
	w.WantRan()
}

func TestOnlyWhatWasApprovedRuns(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	first := turn.Hold()
	w.Allow(first)
	w.Tool.Version = "changed since"

	second := turn.Hold()
	w.WantRan()
	w.WantCard(first.ID, card.Stale)

	w.Allow(second)
	turn.Work(run.Running)
	w.WantRan("a")
}

func TestTheCallIsJudgedOnceMoreUnderTheLease(t *testing.T) {
	w := gatetest.New(t)
	w.Tool.ChangesFiles = true
	turn := w.Start(asking("a"))
	first := turn.Hold()
	w.Allow(first)

	judged := 0
	w.Tool.OnPrepare = func() {
		judged++
		if judged == 2 {
			w.Tool.Version = "changed while the run waited for the lease"
		}
	}
	second := turn.Hold()
	w.WantRan()
	w.WantCard(first.ID, card.Stale)

	// This takes the lease again, so the card cannot have kept it.
	w.Allow(second)
	turn.Work(run.Running)
	w.WantRan("a")
}

func TestAnEditVoidsWhatWasSeenAndTheEditedCallRuns(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	before := turn.Hold()

	forbidden := gatetest.Call("b", policy.Forbidden)
	w.WantFault(w.Gate.Edit(t.Context(), w.Owner, before, forbidden.Args), "denied")
	w.Must(w.Gate.Edit(t.Context(), w.Owner, before, asking("c").Args))
	w.WantFault(w.Gate.Answer(t.Context(), w.Owner, before, allow), card.CodeChanged)

	w.Allow(turn.Hold())
	turn.Work(run.Running)
	w.WantRan("c")
}

func TestAnIrreversibleCallTakesTwoSteps(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(gatetest.Call("a", policy.Irreversible))
	seen := turn.Hold()

	w.Allow(seen)
	turn.Work(run.Waiting)
	w.WantRan()

	w.Must(w.Gate.Answer(t.Context(), w.Owner, seen, gate.Answer{Allow: true, Confirm: true}))
	turn.Work(run.Running)
	w.WantRan("a")
}

func TestAllowAllSkipsWhatMustBeDecidedAlone(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"), gatetest.Call("b", policy.Bulk))
	turn.Work(run.Waiting)
	cards := turn.Cards()

	skipped, err := w.Gate.AnswerAll(t.Context(), w.Owner, cards, true, "")
	w.Must(err)
	if !slices.Equal(skipped, []string{cards[1].ID}) {
		t.Errorf("skipped %v, want the second card", skipped)
	}
	turn.Work(run.Waiting)
	w.WantRan("a")
}

func TestARememberedAllowCoversTheSameCallAndNoOther(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"), asking("a"), asking("b"))
	turn.Work(run.Waiting)
	cards := turn.Cards()

	w.Must(w.Gate.Answer(t.Context(), w.Owner, cards[0], gate.Answer{Allow: true, Remember: gate.InConversation}))
	w.WantCard(cards[1].ID, card.Covered)
	turn.Work(run.Waiting)
	w.WantRan("a", "a")
}

func TestAnExpiredCardEndsTheTurn(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"), routine("b"))
	seen := turn.Hold()
	w.ExpireCards()

	w.WantFault(w.Gate.Answer(t.Context(), w.Owner, seen, allow), card.CodeSettled)
	out := turn.Work(run.Failed)
	wantCause(w, out, run.CardExpired)
	turn.Finish(out)

	w.WantRan()
	w.WantCard(seen.ID, card.Expired)
	wantRefused(w, turn.WantCalls(call.Denied, call.Denied)[0], call.Expired)
}

func TestATurnThatCannotWaitFailsAtItsFirstCard(t *testing.T) {
	w := gatetest.New(t)
	draft := w.Draft()
	draft.OnAsk = run.Fail
	turn := w.StartAs(draft, asking("a"))

	wantCause(w, turn.Work(run.Failed), run.NeedsApproval)
	w.WantRan()
}

func TestAnUnattendedTurnTakesAnExpiredCardAsARejection(t *testing.T) {
	w := gatetest.New(t)
	draft := w.Draft()
	draft.Narrowing.Unattended = &run.Unattended{Scope: scopeWith(w, gatetest.ToolName), Hold: time.Hour}
	turn := w.StartAs(draft, asking("a"), routine("b"))
	turn.Hold()
	w.ExpireCards()

	turn.Work(run.Running)
	w.WantRan("b")
	wantRefused(w, turn.WantCalls(call.Denied, call.Done)[0], call.Rejected)
}

func TestWithdrawingAToolTakesItsApprovalsBack(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	seen := turn.Hold()
	w.Allow(seen)
	w.Write(func(tx *store.Tx) error { return gate.WithdrawTool(t.Context(), tx, gatetest.ToolName, "It is gone.") })

	turn.Work(run.Running)
	w.WantRan()
	w.WantCard(seen.ID, card.Withdrawn)
}
