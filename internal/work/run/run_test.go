package run_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/gate/gatetest"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

var (
	waiting   = run.Outcome{State: run.Waiting}
	succeeded = run.Outcome{State: run.Succeeded}
)

func wake(w *gatetest.World, id string) {
	w.Helper()
	w.Write(func(tx *store.Tx) error { return run.Wake(w.Context(), tx, id) })
}

func fork(w *gatetest.World, parent run.Run, mode policy.Mode, tools []string) *gatetest.Worker {
	w.Helper()
	w.Write(func(tx *store.Tx) error {
		_, err := parent.Fork(w.Context(), tx, "call", "Child", mode, tools)
		return err
	})
	return w.NextWorker()
}

// wantLost checks that a worker can commit nothing more.
func wantLost(w *gatetest.World, r run.Run) {
	w.Helper()
	err := run.Checkpoint(w.Context(), w.DB, r, func(*store.Tx) error {
		w.Error("the checkpoint went ahead")
		return nil
	})
	if !errors.Is(err, run.ErrLost) {
		w.Errorf("got %v, want ErrLost", err)
	}
}

func TestARunEndsAsItsStepSays(t *testing.T) {
	w := gatetest.New(t)
	r := w.Start().Finish(run.Outcome{State: run.Failed, Cause: run.CallLimit, Detail: "Too many."})
	if r.Cause != run.CallLimit || r.Detail != "Too many." || r.EndedAt.IsZero() {
		t.Errorf("the run is %+v", r)
	}

	wake(w, r.ID)
	if state := w.Stored(r.ID).State; state != run.Failed {
		t.Errorf("after a wake, the ended run is %s", state)
	}
}

func TestAWaitingRunGoesOnWhenItIsWokenAlsoAfterARestart(t *testing.T) {
	w := gatetest.New(t)
	r := w.Start().Finish(waiting)
	w.Restart()
	if state := w.Stored(r.ID).State; state != run.Waiting {
		t.Fatalf("after the restart, the run is %s", state)
	}

	wake(w, r.ID)
	w.NextWorker().Finish(succeeded)
}

func TestNoWakeIsLost(t *testing.T) {
	for _, out := range []run.Outcome{waiting, succeeded} {
		t.Run(string(out.State), func(t *testing.T) {
			w := gatetest.New(t)
			worker := w.Start()
			wake(w, worker.ID) // after the step has looked, and before it returns
			worker.Return(out)

			w.NextWorker().Finish(out)
		})
	}
}

func TestAnAlarmWakesARun(t *testing.T) {
	w := gatetest.New(t)
	r := w.Start().Finish(waiting)
	w.Write(func(tx *store.Tx) error { return run.WakeAt(t.Context(), tx, r.ID, time.Time{}) })
	w.NextWorker().Finish(succeeded)
}

func TestAnErrorOrAPanicFailsTheRunAndNotTheEngine(t *testing.T) {
	w := gatetest.New(t)
	for _, step := range []func() (run.Outcome, error){
		func() (run.Outcome, error) { panic("it broke") },
		func() (run.Outcome, error) { return run.Outcome{}, errors.New("it broke") },
	} {
		worker := w.Start()
		worker.EndWith(step)
		if r := w.Await(worker.ID, run.Failed); r.Cause != run.Fault || !strings.Contains(r.Detail, "it broke") {
			t.Errorf("the run failed with %s: %s", r.Cause, r.Detail)
		}
	}
}

func TestAnOutageIsNoResultAndKeepsTheEpoch(t *testing.T) {
	w := gatetest.New(t)
	first := w.Start()
	first.EndWith(func() (run.Outcome, error) { return run.Outcome{}, store.ErrFenced })

	next := w.NextWorker()
	if next.Epoch != first.Epoch {
		t.Errorf("the epoch went from %d to %d", first.Epoch, next.Epoch)
	}
	next.Finish(succeeded)
}

func TestAfterACrashTheRunGoesOnAndItsOldWorkerCommitsNothing(t *testing.T) {
	w := gatetest.New(t)
	old := w.Start()
	w.Restart()

	next := w.NextWorker()
	if next.ID != old.ID || next.Epoch != old.Epoch+1 {
		t.Fatalf("the next worker has %s in the epoch %d", next.ID, next.Epoch)
	}
	wantLost(w, old.Run)
	w.Must(run.Checkpoint(t.Context(), w.DB, next.Run, func(*store.Tx) error { return nil }))
}

func TestReclaimLeavesARunThatHasItsWorker(t *testing.T) {
	w := gatetest.New(t)
	worker := w.Start()
	w.Must(w.Engine.Reclaim(t.Context()))
	if r := worker.Finish(succeeded); r.Epoch != worker.Epoch {
		t.Errorf("the epoch went from %d to %d", worker.Epoch, r.Epoch)
	}
}

func TestAHandoverLetsAToolFinishAndKeepsTheEpoch(t *testing.T) {
	w := gatetest.New(t)
	first := w.Start()
	busy := make(chan struct{})
	first.EndWith(func() (run.Outcome, error) {
		close(busy)
		<-first.Ctx.Done()
		if run.Uninterruptible(first.Ctx).Err() != nil {
			t.Error("the handover has cancelled the context in which tools run")
		}
		return run.Outcome{}, first.Ctx.Err()
	})
	<-busy
	w.Engine.HandOver(t.Context())
	w.Await(first.ID, run.Ready)
	w.Restart()

	if next := w.NextWorker(); next.Epoch != first.Epoch {
		t.Errorf("the epoch went from %d to %d", first.Epoch, next.Epoch)
	}
}

func TestStopEndsATurnWithItsSubAgents(t *testing.T) {
	w := gatetest.New(t)
	parent := w.Start()
	child := fork(w, parent.Run, policy.Execute, nil)
	w.Must(w.Engine.Stop(t.Context(), w.Owner, parent.ID))

	for _, worker := range []*gatetest.Worker{parent, child} {
		if r := w.Stored(worker.ID); r.State != run.Stopped || r.Cause != run.ByPerson {
			t.Errorf("the run is %s, with the cause %q", r.State, r.Cause)
		}
		if !errors.Is(run.Uninterruptible(worker.Ctx).Err(), context.Canceled) {
			t.Error("its work goes on")
		}
		wantLost(w, worker.Run)
	}
}

func TestStopLeavesOtherPeoplesTurnsAndEndedOnes(t *testing.T) {
	w := gatetest.New(t)
	worker := w.Start()
	w.WantFault(w.Engine.Stop(t.Context(), w.NewPerson(), worker.ID), "not_found")
	worker.Finish(succeeded)

	w.Must(w.Engine.Stop(t.Context(), w.Owner, worker.ID))
	if state := w.Stored(worker.ID).State; state != run.Succeeded {
		t.Errorf("the turn is %s", state)
	}
}

func TestASubAgentIsNeverWiderThanItsParent(t *testing.T) {
	w := gatetest.New(t)
	draft := w.Draft()
	draft.Mode = policy.Plan
	draft.Narrowing.Tools = []string{"a", "b"}
	parent := w.StartAs(draft)

	child := fork(w, parent.Run, policy.Execute, []string{"b", "c"})
	if child.Mode != policy.Plan || child.Level != parent.Level || !slices.Equal(child.Narrowing.Tools, []string{"b"}) {
		t.Errorf("the child has the mode %s, the level %s and the tools %v", child.Mode, child.Level, child.Narrowing.Tools)
	}
}

func TestTheEndOfASubAgentWakesItsParent(t *testing.T) {
	w := gatetest.New(t)
	parent := w.Start()
	child := fork(w, parent.Run, policy.Execute, nil)
	parent.Finish(waiting)
	child.Finish(succeeded)

	if next := w.NextWorker(); next.ID != parent.ID {
		t.Errorf("%s was woken, want the parent", next.ID)
	}
}

func TestARunThatWaitsForOthersGivesItsSlotUp(t *testing.T) {
	w := gatetest.NewWithSlots(t, 1)
	first := w.Start()
	w.NewConversation()
	w.Enqueue(w.Draft())

	done := run.BeginWait(first.Ctx)
	second := w.NextWorker()
	done()

	run.RequeueIfSlotGivenUp(first.Ctx)
	w.Await(first.ID, run.Ready)
	second.Finish(succeeded)
	if next := w.NextWorker(); next.ID != first.ID {
		t.Errorf("%s got the slot, want the run that gave it up", next.ID)
	}
}
