package gatetest

import (
	"context"
	"slices"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// Turn is the kind of run that the world's engine hands to the test. It is that of a chat's turn.
const Turn run.Kind = "turn"

// A Worker is one call of a run's Step, which the test carries out. The run is running until Return.
type Worker struct {
	run.Run
	// Ctx is the context that the engine gave the step.
	Ctx context.Context

	world  *World
	ending chan func() (run.Outcome, error)
}

func (w *World) step(ctx context.Context, r run.Run) (run.Outcome, error) {
	worker := &Worker{Run: r, Ctx: ctx, world: w, ending: make(chan func() (run.Outcome, error), 1)}
	select {
	case w.workers <- worker:
	case <-ctx.Done():
		return run.Outcome{}, ctx.Err()
	}
	select {
	case end := <-worker.ending:
		return end()
	case <-ctx.Done():
		return run.Outcome{}, ctx.Err()
	}
}

// NextWorker waits until the engine calls a step.
func (w *World) NextWorker() *Worker {
	w.Helper()
	select {
	case worker := <-w.workers:
		return worker
	case <-time.After(patience):
		w.Fatal("the engine started no worker")
		return nil
	}
}

// Draft returns a turn of the owner's conversation, for Enqueue.
func (w *World) Draft() run.Run {
	w.Helper()
	shield, err := w.Gate.Shield(w.Context(), w.Owner, w.Workspace.ID, w.Conversation)
	w.Must(err)
	return run.Run{
		Kind: Turn, ActorID: w.Owner.ID, WorkspaceID: w.Workspace.ID, ConversationID: w.Conversation,
		GrantID: shield.Grant.ID, Level: shield.InForce, Mode: policy.Execute, OnAsk: run.Wait, MaxCalls: 100,
	}
}

// Enqueue starts a turn whose first message has these calls.
func (w *World) Enqueue(draft run.Run, calls ...call.Request) run.Run {
	w.Helper()
	var r run.Run
	w.Write(func(tx *store.Tx) error {
		var err error
		r, err = run.Start(w.Context(), tx, draft)
		if err != nil {
			return err
		}
		m, err := chat.Append(w.Context(), tx, r, chat.Message{Kind: chat.Prompt, Text: "Go"})
		if err != nil {
			return err
		}
		return call.Queue(w.Context(), tx, r, m.ID, calls)
	})
	return r
}

// Start starts an ordinary turn with these calls, and returns its worker.
func (w *World) Start(calls ...call.Request) *Worker {
	w.Helper()
	return w.StartAs(w.Draft(), calls...)
}

// StartAs is Start for a draft that the test has changed.
func (w *World) StartAs(draft run.Run, calls ...call.Request) *Worker {
	w.Helper()
	w.Enqueue(draft, calls...)
	return w.NextWorker()
}

// Work takes the run's open calls through the gate, whose outcome must have that state.
func (k *Worker) Work(want run.State) run.Outcome {
	k.world.Helper()
	out, err := k.world.Gate.Work(k.Ctx, k.Run)
	k.world.Must(err)
	if out.State != want {
		k.world.Fatalf("the gate's outcome is %+v, want the state %s", out, want)
	}
	return out
}

// Return ends the step with that outcome. It does not wait for the engine to store it.
func (k *Worker) Return(out run.Outcome) {
	k.EndWith(func() (run.Outcome, error) { return out, nil })
}

// EndWith ends the step with what f returns. It calls f on the engine's goroutine.
func (k *Worker) EndWith(f func() (run.Outcome, error)) { k.ending <- f }

// Finish is Return, and waits until the run has the outcome's state.
func (k *Worker) Finish(out run.Outcome) run.Run {
	k.world.Helper()
	k.Return(out)
	return k.world.Await(k.ID, out.State)
}

// Await returns a run once it has that state.
func (w *World) Await(runID string, want run.State) run.Run {
	w.Helper()
	timeout := time.After(patience)
	for {
		committed := w.DB.Committed()
		r := w.Stored(runID)
		if r.State == want {
			return r
		}
		if r.State.Ended() {
			w.Fatalf("the run has ended as %s (%s), want %s", r.State, r.Detail, want)
		}
		select {
		case <-committed:
		case <-timeout:
			w.Fatalf("the run stays %s, want %s", r.State, want)
		}
	}
}

// Stored returns a run as it is now.
func (w *World) Stored(runID string) run.Run {
	w.Helper()
	r, err := run.Get(w.Context(), w.DB.Read, runID)
	w.Must(err)
	return r
}

// WantCalls returns the turn's calls, and ends the test unless they have these states.
func (k *Worker) WantCalls(want ...call.State) []call.Call {
	w := k.world
	w.Helper()
	calls, err := call.OfTurn(w.Context(), w.DB.Read, k.TurnID)
	w.Must(err)
	var states []call.State
	for _, c := range calls {
		states = append(states, c.State)
	}
	if !slices.Equal(states, want) {
		w.Fatalf("the calls are %v, want %v", states, want)
	}
	return calls
}

// Cards returns the run's waiting cards, of which there must be one at least, in the order of their calls.
func (k *Worker) Cards() []gate.Seen {
	w := k.world
	w.Helper()
	cards, err := card.OfRun(w.Context(), w.DB.Read, k.ID)
	w.Must(err)
	if len(cards) == 0 {
		w.Fatal("no card waits")
	}
	slices.SortFunc(cards, func(a, b card.Card) int { return int(a.Position - b.Position) })
	var seen []gate.Seen
	for _, c := range cards {
		seen = append(seen, gate.Seen{ID: c.ID, Digest: c.Digest})
	}
	return seen
}

// Hold has the gate put the run's next call on a card, and returns that card.
func (k *Worker) Hold() gate.Seen {
	k.world.Helper()
	k.Work(run.Waiting)
	return k.Cards()[0]
}

// Allow has the owner allow a card.
func (w *World) Allow(seen gate.Seen) {
	w.Helper()
	w.Must(w.Gate.Answer(w.Context(), w.Owner, seen, gate.Answer{Allow: true}))
}

// WantCard returns a card, and ends the test unless it has that state.
func (w *World) WantCard(id string, want card.State) card.Card {
	w.Helper()
	c, err := card.Get(w.Context(), w.DB.Read, id)
	w.Must(err)
	if c.State != want {
		w.Fatalf("the card is %s, want %s", c.State, want)
	}
	return c
}
