package gate_test

import (
	"context"
	"sync"
	"testing"

	"remit/internal/account/grant"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/gate/gatetest"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

func scopeWith(w *gatetest.World, tools ...string) policy.Scope {
	return policy.Scope{Workspaces: []string{w.Workspace.ID}, Tools: tools, Outside: true}
}

// issue gives the world's conversation a grant, and returns its id.
func issue(w *gatetest.World, terms grant.Terms) string {
	w.Helper()
	issued, err := w.Gate.Issue(w.Context(), w.Owner, gate.GrantRequest{ConversationID: w.Conversation, Terms: terms})
	w.Must(err)
	return issued.ID
}

func TestLoweringTheLevelBitesAtTheNextCall(t *testing.T) {
	w := gatetest.New(t)
	w.SetLevel(policy.LevelAuto)
	turn := w.Start(asking("a"), asking("b"))
	w.Tool.OnRun = func(context.Context) { w.SetLevel(policy.LevelAsk) }

	turn.Work(run.Waiting)
	w.WantRan("a")
}

func TestRaisingTheLevelWaitsForTheNextTurn(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	w.SetLevel(policy.LevelAuto)

	turn.Work(run.Waiting)
	w.WantRan()
}

func TestOnlyAPersonDecidesAWaitingCardWhateverTheLevelBecomes(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"), asking("b"))
	first := turn.Hold()

	raise := gate.Answer{Allow: true, Raise: policy.LevelAuto}
	w.WantFault(w.Gate.Answer(t.Context(), w.Owner, first, raise), gate.CodeUnconfirmed)
	raise.Confirm = true
	w.Must(w.Gate.Answer(t.Context(), w.Owner, first, raise))

	turn.Work(run.Waiting)
	w.WantRan("a")
	if level := w.Stored(turn.ID).Level; level != policy.LevelAuto {
		t.Errorf("the turn's level is %s", level)
	}
}

func TestANarrowerModeDeniesWhatWasAlreadyApproved(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	w.Allow(turn.Hold())
	_, err := chat.NewChats(w.DB).Update(t.Context(), w.Owner, w.Conversation, chat.Change{Mode: new(policy.Answer)})
	w.Must(err)

	turn.Work(run.Running)
	w.WantRan()
	wantRefused(w, turn.WantCalls(call.Denied)[0], call.ByPolicy)
}

func TestARunCannotCallAToolThatItWasNotGiven(t *testing.T) {
	w := gatetest.New(t)
	draft := w.Draft()
	draft.Narrowing.Tools = []string{"other"}
	turn := w.StartAs(draft, routine("a"))

	turn.Work(run.Running)
	w.WantRan()
	wantRefused(w, turn.WantCalls(call.Denied)[0], call.ByPolicy)
}

func TestAGrantDeniesAToolThatItDoesNotName(t *testing.T) {
	w := gatetest.New(t)
	issue(w, grant.Terms{Scope: scopeWith(w)})
	turn := w.Start(routine("a"))

	turn.Work(run.Running)
	w.WantRan()
	wantRefused(w, turn.WantCalls(call.Denied)[0], call.ByPolicy)
}

func TestAGrantDeniesTheCallThatWouldPassItsLimit(t *testing.T) {
	w := gatetest.New(t)
	w.Tool.Price = 60
	issue(w, grant.Terms{Scope: scopeWith(w, gatetest.ToolName), Limit: 100})
	turn := w.Start(routine("a"), routine("b"))

	turn.Work(run.Running)
	w.WantRan("a")
	wantRefused(w, turn.WantCalls(call.Done, call.Denied)[1], call.ByPolicy)
}

func TestAGrantThatIsRevokedAfterTheVerdictStillStopsTheCall(t *testing.T) {
	w := gatetest.New(t)
	grantID := issue(w, grant.Terms{Scope: scopeWith(w, gatetest.ToolName)})
	turn := w.Start(routine("a"))
	// The gate has read the grant by the time that it has the tool plan the call.
	w.Tool.OnPrepare = sync.OnceFunc(func() { w.Must(w.Gate.Revoke(t.Context(), w.Owner, grantID)) })

	wantCause(w, turn.Work(run.Failed), run.GrantEnded)
	w.WantRan()
}

func TestRevokingAGrantVoidsItsCardsAndApprovals(t *testing.T) {
	w := gatetest.New(t)
	grantID := issue(w, grant.Terms{Scope: scopeWith(w, gatetest.ToolName)})
	turn := w.Start(asking("a"), asking("b"))
	w.Allow(turn.Hold())
	second := turn.Cards()[0]
	w.Must(w.Gate.Revoke(t.Context(), w.Owner, grantID))

	turn.Work(run.Running)
	w.WantRan()
	w.WantCard(second.ID, card.Revoked)
	wantRefused(w, turn.WantCalls(call.Denied, call.Denied)[0], call.GrantEnded)
}
