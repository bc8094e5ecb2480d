package gate_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"remit/internal/gate"
	"remit/internal/gate/gatetest"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

func externalTurn(w *gatetest.World) run.Run {
	draft := w.Draft()
	draft.Kind = run.External
	return w.Enqueue(draft)
}

// joinAlways takes each request for a retry of the equal one that had a card.
func joinAlways(call.Call) bool { return true }

func submit(w *gatetest.World, r run.Run, req call.Request, want call.State) call.Call {
	w.Helper()
	c, _, err := w.Gate.Submit(w.Context(), r, req, joinAlways)
	w.Must(err)
	if c.State != want {
		w.Fatalf("the call is %s (%s), want %s", c.State, c.Result.Text, want)
	}
	return c
}

func TestAnExternalCallThatNeedsNoCardRunsEachTime(t *testing.T) {
	w := gatetest.New(t)
	turn := externalTurn(w)
	submit(w, turn, routine("a"), call.Done)
	submit(w, turn, routine("a"), call.Done)
	w.WantRan("a", "a")
}

func TestRetriesShareOneCardAndRunOnce(t *testing.T) {
	const retries = 4
	w := gatetest.New(t)
	turn := externalTurn(w)
	held := submit(w, turn, asking("a"), call.Waiting)
	if again := submit(w, turn, asking("a"), call.Waiting); again.CardID != held.CardID {
		t.Fatal("the retry has a card of its own")
	}
	w.Allow(gate.Seen{ID: held.CardID})
	w.WantRan()

	meetWhileJudging(w, retries)
	var dispatched atomic.Int32
	var racing sync.WaitGroup
	for range retries {
		racing.Go(func() {
			_, fresh, err := w.Gate.Submit(t.Context(), turn, asking("a"), joinAlways)
			if err != nil {
				t.Error(err)
			}
			if fresh {
				dispatched.Add(1)
			}
		})
	}
	racing.Wait()
	w.WantRan("a")
	if n := dispatched.Load(); n != 1 {
		t.Errorf("%d requests were told that they dispatched the call", n)
	}
}

func TestAnExpiredCardEndsOnlyItsExternalCall(t *testing.T) {
	w := gatetest.New(t)
	turn := externalTurn(w)
	held := submit(w, turn, asking("a"), call.Waiting)
	w.ExpireCards()

	wantRefused(w, submit(w, turn, asking("a"), call.Denied), call.Expired)
	w.WantCard(held.CardID, card.Expired)
	submit(w, turn, routine("b"), call.Done)
	w.WantRan("b")
}

func TestAnExternalCallThatACrashInterruptedIsNeverRepeated(t *testing.T) {
	w := gatetest.New(t)
	turn := externalTurn(w)
	w.Allow(gate.Seen{ID: submit(w, turn, asking("a"), call.Waiting).CardID})
	crashDuring(w, func() { submit(w, turn, asking("a"), call.Done) })
	w.Restart()

	submit(w, turn, asking("a"), call.Unknown)
	w.WantRan("a")
}

func TestPrepareStoresAndRunsNothing(t *testing.T) {
	w := gatetest.New(t)
	turn := externalTurn(w)
	judged, err := w.Gate.Prepare(t.Context(), turn, routine("a"))
	w.Must(err)

	count, err := call.Count(t.Context(), w.DB.Read, turn.ID)
	w.Must(err)
	if count != 0 || judged.Judgement.Digest == "" {
		t.Errorf("%d calls are stored, and the judgement is %+v", count, judged.Judgement)
	}
	w.WantRan()
}
