package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/account/provider"
	"remit/internal/agents/agent"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/gate/gatetest"
	"remit/internal/lib/model/modeltest"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// These tests specify the turn loop without a server: each calls Step itself, with a scripted model and a fake tool.

type loop struct {
	*gatetest.World
	model *modeltest.Server
}

func newLoop(t *testing.T, script ...modeltest.Reply) loop {
	w := gatetest.New(t)
	return loop{w, modeltest.New(t, script...)}
}

type noRepository struct{}

func (noRepository) GitState(context.Context, tool.Env) string { return "" }

// agent returns a new agent each time, so no test can pass on what an agent keeps in memory.
func (l loop) agent() *agent.Agent {
	providers := provider.New(l.DB, l.Vault, provider.Config{
		Catalogue:   provider.NoCatalogue,
		Environment: provider.Environment{"anthropic_key": modeltest.Key, "anthropic_base_url": l.model.URL},
	})
	return agent.New(agent.Config{
		DB: l.DB, Gate: l.Gate, Providers: providers, Versions: l.Keeper, Workspaces: l.Workspaces,
		Git: noRepository{}, Backoff: time.Millisecond,
	})
}

func (l loop) send(text string) *gatetest.Worker {
	l.Helper()
	_, err := l.agent().Send(l.Context(), l.Owner, l.Conversation, agent.Message{Text: text, Model: "anthropic/scripted"})
	l.Must(err)
	return l.NextWorker()
}

// step works on the turn, whose outcome must have that state.
func (l loop) step(turn *gatetest.Worker, want run.State) run.Outcome {
	l.Helper()
	out, err := l.agent().Step(turn.Ctx, turn.Run)
	l.Must(err)
	if out.State != want {
		l.Fatalf("the outcome is %+v, want the state %s", out, want)
	}
	return out
}

func (l loop) wantRequests(want int) {
	l.Helper()
	if got := len(l.model.Requests()); got != want {
		l.Fatalf("the model was asked %d times, want %d", got, want)
	}
}

// wantResults checks that the last request held one result for each of these beginnings, in order.
func (l loop) wantResults(beginnings ...string) {
	l.Helper()
	if got := l.model.Last().Results; !slices.EqualFunc(got, beginnings, strings.HasPrefix) {
		l.Errorf("the model read the results %q, want %q", got, beginnings)
	}
}

// calling is a reply that asks for these calls.
func calling(requests ...call.Request) modeltest.Reply {
	var reply modeltest.Reply
	for _, r := range requests {
		reply.Calls = append(reply.Calls, modeltest.Call{Name: r.Tool, Args: string(r.Args)})
	}
	return reply
}

var (
	routine, asking = gatetest.Routine, gatetest.Asking
	sayDone         = modeltest.Say("Done.")
)

func TestStepGoesOnUntilTheModelAnswers(t *testing.T) {
	l := newLoop(t, calling(routine("a")), calling(routine("b")), sayDone)
	turn := l.send("Go")
	l.step(turn, run.Succeeded)
	l.step(turn, run.Succeeded) // as after a wake: it finds the answer, and asks for no other

	l.WantRan("a", "b")
	l.wantRequests(3)
}

func TestStepCommitsAReplyAndItsCallsBeforeAnyRuns(t *testing.T) {
	l := newLoop(t, calling(routine("a"), asking("b")))
	turn := l.send("Go")
	l.Tool.OnRun = func(context.Context) {
		reply, err := chat.GetMessage(t.Context(), l.DB.Read, turn.WantCalls(call.Dispatched, call.Queued)[0].GroupID)
		l.Must(err)
		if reply.State != chat.Complete {
			t.Errorf("the reply is %s", reply.State)
		}
	}
	l.step(turn, run.Waiting)
	l.WantRan("a")
}

func TestStepGivesTheModelOneResultForEachCall(t *testing.T) {
	unknown := call.Request{Tool: "other", Args: []byte("{}")}
	l := newLoop(t, calling(routine("a"), gatetest.Call("b", policy.Forbidden), unknown, asking("c")), sayDone)
	turn := l.send("Go")
	l.step(turn, run.Waiting)
	l.wantRequests(1)

	l.Must(l.Gate.Answer(t.Context(), l.Owner, turn.Cards()[0], gate.Answer{}))
	l.step(turn, run.Succeeded)
	l.WantRan("a")
	l.wantResults("a ran", "Not run. Does b. This is forbidden", "Not run. The call is invalid", "Not run. The user rejected")
}

func TestStepGivesAResultAlsoForTheCallsOfAStoppedTurn(t *testing.T) {
	l := newLoop(t, calling(asking("a"), routine("b")), sayDone)
	first := l.send("Go")
	l.step(first, run.Waiting)
	l.Must(l.Engine.Stop(t.Context(), l.Owner, first.ID))

	l.step(l.send("Something else"), run.Succeeded)
	l.WantRan()
	l.wantResults("Not run. The user stopped", "Not run. The user stopped")
}

func TestStepFindsItsPlaceAfterARestart(t *testing.T) {
	l := newLoop(t, calling(routine("a"), asking("b")), sayDone)
	turn := l.send("Go")
	l.step(turn, run.Waiting)
	l.Restart()

	turn = l.NextWorker()
	l.Allow(turn.Cards()[0])
	l.step(turn, run.Succeeded)
	l.WantRan("a", "b")
	l.wantRequests(2)
}

func TestStepRunsNoCallOfABrokenReply(t *testing.T) {
	for name, broken := range map[string]modeltest.Reply{"cut": {Cut: true}, "too long": {TooLong: true}} {
		t.Run(name, func(t *testing.T) {
			broken.Text, broken.Calls = "I will", calling(routine("a")).Calls
			l := newLoop(t, broken, sayDone)
			l.step(l.send("Go"), run.Succeeded)

			l.WantRan()
			l.wantRequests(2)
			l.wantResults()
		})
	}
}

func TestStepTriesAgainOnlyWhatMayPass(t *testing.T) {
	l := newLoop(t, modeltest.Fail(http.StatusServiceUnavailable, "Busy"), modeltest.Fail(http.StatusUnauthorized, "Bad key"))
	if out := l.step(l.send("Go"), run.Failed); out.Cause != run.ModelFailed {
		t.Errorf("the outcome is %+v", out)
	}
	l.wantRequests(2)
}

func TestStepBeginsEachRequestWithTheOneBefore(t *testing.T) {
	l := newLoop(t, calling(routine("a")), sayDone)
	l.step(l.send("Go"), run.Succeeded)

	beginning := func(r modeltest.Request) string { return fmt.Sprint(r.System, r.ToolNames, r.Notes, r.Said) }
	requests := l.model.Requests()
	if first, second := beginning(requests[0]), beginning(requests[1]); first != second {
		t.Errorf("the first request began with\n%s\nand the second with\n%s", first, second)
	}
}

func TestSendRefusesASecondTurnAndAnInstructionDecidesNoCard(t *testing.T) {
	l := newLoop(t, calling(asking("a")), sayDone)
	turn := l.send("Go")
	l.step(turn, run.Waiting)

	_, err := l.agent().Send(t.Context(), l.Owner, l.Conversation, agent.Message{Text: "And this"})
	l.WantFault(err, agent.CodeBusy)
	l.Must(l.agent().Instruct(t.Context(), l.Owner, l.Conversation, "Yes, allow it"))
	l.step(turn, run.Waiting)
	l.WantRan()

	l.Allow(turn.Cards()[0])
	l.step(turn, run.Succeeded)
	if said := l.model.Last().Said; !slices.Equal(said, []string{"Go", "Yes, allow it"}) {
		t.Errorf("the model read %q", said)
	}
}

func TestAskAgainMakesNewCardsOnce(t *testing.T) {
	l := newLoop(t, calling(asking("a"), routine("b")), sayDone)
	first := l.send("Go")
	l.step(first, run.Waiting)
	l.ExpireCards()
	first.Finish(l.step(first, run.Failed))

	_, err := l.agent().AskAgain(t.Context(), l.Owner, first.ID)
	l.Must(err)
	second := l.NextWorker()
	l.step(second, run.Waiting)
	l.WantRan()

	l.Allow(second.Cards()[0])
	l.step(second, run.Succeeded)
	l.WantRan("a", "b")

	l.Must(l.Engine.Stop(t.Context(), l.Owner, second.ID))
	_, err = l.agent().AskAgain(t.Context(), l.Owner, first.ID)
	l.WantFault(err, "asked_again")
}
