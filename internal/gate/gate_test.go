package gate_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate/gatetest"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

var routine, asking = gatetest.Routine, gatetest.Asking

// audited returns the actions that the audit log has about a subject, in order.
func audited(w *gatetest.World, subject string) []string {
	w.Helper()
	var actions []string
	w.Must(audit.Each(w.Context(), w.DB.Read, audit.Filter{}, func(e audit.Entry) error {
		if e.Subject == subject {
			actions = append(actions, e.Action)
		}
		return nil
	}))
	return actions
}

func wantAudited(w *gatetest.World, subject string, want ...string) {
	w.Helper()
	if got := audited(w, subject); !slices.Equal(got, want) {
		w.Errorf("the audit log has %v, want %v", got, want)
	}
}

func wantRefused(w *gatetest.World, c call.Call, want call.Refusal) {
	w.Helper()
	if c.Refusal != want || !strings.HasPrefix(c.Result.Text, "Not run.") {
		w.Errorf("the call has the refusal %q and the result %q, want %q and “Not run.”", c.Refusal, c.Result.Text, want)
	}
}

func wantCause(w *gatetest.World, out run.Outcome, want run.Cause) {
	w.Helper()
	if out.Cause != want {
		w.Fatalf("the outcome is %+v, want the cause %s", out, want)
	}
}

// crashDuring calls f, whose call of the tool never returns: nothing after it is recorded.
func crashDuring(w *gatetest.World, f func()) {
	w.Tool.OnRun = func(context.Context) { panic("crash") }
	defer func() {
		w.Tool.OnRun = nil
		if recover() == nil {
			w.Fatal("the tool did not run")
		}
	}()
	f()
}

// meetWhileJudging has the next n judgements of a call wait for each other. So each has read the call before any claims it.
func meetWhileJudging(w *gatetest.World, n int32) {
	var arrived atomic.Int32
	all := make(chan struct{})
	w.Tool.OnPrepare = func() {
		if arrived.Add(1) == n {
			close(all)
		}
		<-all
	}
}

func TestAllowedCallsRunOnceAndInOrder(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(routine("a"), routine("b"))
	turn.Work(run.Running)
	turn.Work(run.Running)

	w.WantRan("a", "b")
	calls := turn.WantCalls(call.Done, call.Done)
	if calls[0].Result.Text != "a ran" {
		t.Errorf("the result is %q", calls[0].Result.Text)
	}
	wantAudited(w, calls[0].ID, "call.dispatched", "call.done")
}

func TestACallIsCommittedAndAuditedBeforeItsToolStarts(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(routine("a"))
	w.Tool.OnRun = func(context.Context) {
		wantAudited(w, turn.WantCalls(call.Dispatched)[0].ID, "call.dispatched")
	}
	turn.Work(run.Running)
	w.WantRan("a")
}

func TestNothingRunsIfTheAuditEntryCannotBeWritten(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(routine("a"))
	storetest.Exec(t, w.DB, `CREATE TRIGGER broken BEFORE INSERT ON audit_entries BEGIN SELECT RAISE(ABORT, 'broken'); END`)

	if _, err := w.Gate.Work(turn.Ctx, turn.Run); err == nil {
		t.Error("the gate reported no error")
	}
	w.WantRan()
	turn.WantCalls(call.Queued)
}

func TestARefusedCallNeverRunsAndTheTurnGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		request call.Request
		refusal call.Refusal
	}{
		"forbidden":           {gatetest.Call("a", policy.Forbidden), call.ByPolicy},
		"denied at the level": {gatetest.Call("a", policy.System), call.ByPolicy},
		"no such tool":        {call.Request{Tool: "other", Args: []byte(`{}`)}, call.Invalid},
		"unfit arguments":     {call.Request{Tool: gatetest.ToolName, Args: []byte(`{"name":1}`)}, call.Invalid},
		"a hidden token":      {routine(tool.HiddenToken), call.Invalid},
	} {
		t.Run(name, func(t *testing.T) {
			w := gatetest.New(t)
			turn := w.Start(c.request, routine("next"))
			turn.Work(run.Running)

			w.WantRan("next")
			refused := turn.WantCalls(call.Denied, call.Done)[0]
			wantRefused(w, refused, c.refusal)
			wantAudited(w, refused.ID, "call.denied")
		})
	}
}

func TestWorkersThatRaceForACallRunItOnce(t *testing.T) {
	const workers = 4
	w := gatetest.New(t)
	turn := w.Start(routine("a"))
	meetWhileJudging(w, workers)

	var racing sync.WaitGroup
	for range workers {
		racing.Go(func() {
			if _, err := w.Gate.Work(turn.Ctx, turn.Run); err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	w.WantRan("a")
	wantAudited(w, turn.WantCalls(call.Done)[0].ID, "call.dispatched", "call.done")
}

func TestACallThatACrashInterruptedIsNeverRepeated(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(routine("a"), routine("b"))
	crashDuring(w, func() { turn.Work(run.Running) })
	w.Restart()

	turn = w.NextWorker()
	out := turn.Work(run.Failed)
	wantCause(w, out, run.OutcomeUnknown)
	turn.Finish(out)
	w.WantRan("a")
	turn.WantCalls(call.Unknown, call.Denied)
}

func TestAWorkerThatHasLostItsRunRunsNothing(t *testing.T) {
	w := gatetest.New(t)
	old := w.Start(routine("a"))
	w.Restart()
	w.NextWorker()

	if _, err := w.Gate.Work(t.Context(), old.Run); !errors.Is(err, run.ErrLost) {
		t.Errorf("got %v, want ErrLost", err)
	}
	w.WantRan()
}

func TestTheTurnEndsAtItsLimitOnCalls(t *testing.T) {
	w := gatetest.New(t)
	draft := w.Draft()
	draft.MaxCalls = 1
	turn := w.StartAs(draft, routine("a"), routine("b"))

	out := turn.Work(run.Failed)
	wantCause(w, out, run.CallLimit)
	turn.Finish(out)
	w.WantRan("a")
	wantRefused(w, turn.WantCalls(call.Done, call.Denied)[1], call.OverLimit)
}

func TestStopCancelsTheRunningCallAndRunsNoOther(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(routine("a"), routine("b"))
	w.Tool.OnRun = func(ctx context.Context) {
		w.Must(w.Engine.Stop(t.Context(), w.Owner, turn.ID))
		if ctx.Err() == nil {
			t.Error("the tool's context goes on")
		}
	}

	if _, err := w.Gate.Work(turn.Ctx, turn.Run); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	w.WantRan("a")
	wantRefused(w, turn.WantCalls(call.Done, call.Denied)[1], call.TurnEnded)
}

func TestStopWithdrawsTheCards(t *testing.T) {
	w := gatetest.New(t)
	turn := w.Start(asking("a"))
	seen := turn.Hold()
	w.Must(w.Engine.Stop(t.Context(), w.Owner, turn.ID))

	w.WantCard(seen.ID, card.Withdrawn)
	wantRefused(w, turn.WantCalls(call.Denied)[0], call.TurnEnded)
	w.WantRan()
}

func TestSecretsAreHiddenFromResultsAndFromTheAuditLog(t *testing.T) {
	w := gatetest.New(t)
	secret := workspace.Variable{WorkspaceID: w.Workspace.ID, Name: "PIN", Value: "hunter-22", Secret: true}
	w.Must(w.Workspaces.SetVariable(t.Context(), w.Owner, secret))
	turn := w.Start(routine(secret.Value))
	turn.Work(run.Running)

	if got := turn.WantCalls(call.Done)[0].Result.Text; got != "[secret PIN] ran" {
		t.Errorf("the result is %q", got)
	}
	w.Must(audit.Each(t.Context(), w.DB.Read, audit.Filter{Text: secret.Value}, func(e audit.Entry) error {
		t.Errorf("the entry %s holds the secret", e.Action)
		return nil
	}))
}

func TestACallThatDelegatesWaitsForItsSubAgentAndGetsItsReport(t *testing.T) {
	w := gatetest.New(t)
	w.Tool.Tasks = []tool.Task{{Name: "Reader", Text: "Read it"}}
	turn := w.Start(routine("a"))
	turn.Work(run.Waiting)

	child := w.NextWorker()
	w.Write(func(tx *store.Tx) error {
		_, err := chat.Append(t.Context(), tx, child.Run, chat.Message{Kind: chat.Reply, Text: "All is well."})
		return err
	})
	child.Finish(run.Outcome{State: run.Succeeded})

	turn.Work(run.Running)
	if got := turn.WantCalls(call.Done)[0].Result.Text; got != "## Reader\nAll is well." {
		t.Errorf("the result is %q", got)
	}
}
