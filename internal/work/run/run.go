// Package run keeps track of work that outlives a request or a process: a chat's turn, a sub-agent, a trigger's
// turn, a workflow. A run is a row, and the Engine gives it a worker whenever it is ready:
//
//	Start ─► ready ─► running ─► succeeded, failed or stopped
//	           ▲         │
//	           └ waiting ◄      (Wake makes it ready again)
//
// A waiting run has no goroutine. The package knows nothing of what the work is: a Step does that.
// Start reading at Engine.work, in worker.go, and then at Wake and Checkpoint.
//
// A transaction that changes a run, or its calls, cards or messages, locks the
// run's row before any other, and its turn's before that.
package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remit/internal/account/grant"
	"remit/internal/account/ledger"
	"remit/internal/decide/policy"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// A Kind says what works on a run.
type Kind string

// External is the kind of a run that another program's agent drives with its requests.
// No worker has it: it is Running from its start to its end.
const External Kind = "external"

// A State is where a run is in its life.
type State string

// The states. The last three are ends.
const (
	Ready     State = "ready"
	Running   State = "running"
	Waiting   State = "waiting"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Stopped   State = "stopped"
)

// Ended reports whether the state is an end.
func (s State) Ended() bool { return s == Succeeded || s == Failed || s == Stopped }

// A Cause says, for programs, why a run did not succeed.
type Cause string

// The causes.
const (
	ByPerson       Cause = "stopped"
	CallLimit      Cause = "call_limit"
	CardExpired    Cause = "expired"
	NeedsApproval  Cause = "needs_approval"
	OutcomeUnknown Cause = "outcome_unknown"
	CommandDenied  Cause = "denied"
	CommandFailed  Cause = "command_failed"
	ModelFailed    Cause = "model_failed"
	Fault          Cause = "fault"
	// Interrupted is for an external agent's turn that was broken off in its own program.
	Interrupted Cause = "interrupted"
	// Unavailable is for an unattended run's failure that may be gone at its next attempt.
	Unavailable Cause = "unavailable"
	// Rejected is for a workflow in which a person has rejected a step.
	Rejected Cause = "rejected"
	// StepFailed is for a workflow whose step could not be done as it is written.
	StepFailed Cause = "step_failed"

	// These are also the codes of the faults with which a message is refused, if the cause is clear from the start.
	GrantEnded Cause = grant.CodeEnded
	UsedUp     Cause = ledger.CodeUsedUp
	NoQuota    Cause = ledger.CodeQuota
	Unpriced   Cause = ledger.CodeUnpriced
)

// OnAsk says what happens when a call needs a card.
type OnAsk string

// The choices for OnAsk.
const (
	Wait OnAsk = "wait"
	Fail OnAsk = "fail" // the card expires at once, and the run fails
)

// childPrefix starts the id of a run that has a parent.
const childPrefix = "run"

// Start stores a run that starts a turn, and enqueues it.
func Start(ctx context.Context, tx *store.Tx, r Run) (Run, error) {
	r.ID = store.NewID("turn")
	r.TurnID = r.ID
	return r.start(ctx, tx)
}

// Fork starts a sub-agent for one of the run's calls. The child shares the turn and copies all that bounds
// the run. The mode and the tools can only narrow that, and with nil tools it has the run's.
func (r Run) Fork(ctx context.Context, tx *store.Tx, callID, name string, mode policy.Mode, tools []string) (Run, error) {
	stored, err := Get(ctx, tx, r.ID) // the run may have met personal data since its worker read it
	if err != nil {
		return Run{}, err
	}
	child := r
	child.ID = store.NewID(childPrefix)
	child.ParentID = r.ID
	child.CallID = callID
	child.Name = name
	child.PersonalData = stored.PersonalData
	child.Epoch = 0
	child.Wakes = 0
	child.AgainOf = ""

	child.Mode = policy.Narrowest(r.Mode, mode)
	if tools != nil {
		child.Narrowing.Tools = slices.DeleteFunc(slices.Clone(tools), func(name string) bool { return !r.Narrowing.Permits(name) })
	}
	return child.start(ctx, tx)
}

func (r Run) start(ctx context.Context, tx *store.Tx) (Run, error) {
	r.CreatedAt = store.Now()
	r.State = Ready
	if r.Kind == External {
		r.State = Running
	}
	r.announce(ctx, tx)
	if err := on(tx).insertRun(ctx, insertRunParams(r)); err != nil {
		return Run{}, fmt.Errorf("storing the new run: %w", err)
	}

	if r.State == Ready {
		if err := r.enqueue(ctx, tx); err != nil {
			return Run{}, err
		}
	}
	return r, nil
}

// Lift gives a run a looser level than it started with. Only a raise that a person has confirmed may call it.
func Lift(ctx context.Context, tx *store.Tx, id string, level policy.Level) error {
	r, err := Lock(ctx, tx, id)
	if err != nil {
		return err
	}
	if !level.Looser(r.Level) {
		return nil
	}
	r.Level = level
	return r.save(ctx, tx)
}

// MarkPersonal notes that a locked run has met personal data. The mark passes to all
// of its turn that is still at work, and so to its parents and to whatever they start later.
func MarkPersonal(ctx context.Context, tx *store.Tx, r Run) error {
	if err := on(tx).markTurn(ctx, r.TurnID); err != nil {
		return fmt.Errorf("noting that the turn has met personal data: %w", err)
	}
	return nil
}

// Use describes the run's spending on a model or a tool.
func (r Run) Use(item string) ledger.Use {
	use := ledger.Use{
		RunID: r.ID, PersonID: r.ActorID, WorkspaceID: r.WorkspaceID, GrantID: r.GrantID,
		Agent: r.Name, Item: item, Step: r.Narrowing.Part.Step,
	}
	if terms := r.Narrowing.Unattended; terms != nil && terms.Limit != nil { // the turn is its own grant
		use.GrantID, use.Limit = r.TurnID, terms.Limit
	}
	if r.CallID != "" { // a model has made a sub-agent's name up, so the ledger lists them together
		use.Agent = "Sub-agents"
	}
	return use
}

// Event returns an event about something that belongs to the run.
func (r Run) Event(kind feed.Kind, subject, state string) feed.Event {
	return feed.Event{
		Kind: kind, WorkspaceID: r.WorkspaceID, ConversationID: r.ConversationID, TurnID: r.TurnID,
		Subject: subject, State: state,
	}
}

func (r Run) announce(ctx context.Context, tx *store.Tx) {
	feed.Append(ctx, tx, r.Event(feed.Turn, r.ID, string(r.State)))
}

func (r Run) save(ctx context.Context, tx *store.Tx) error {
	err := on(tx).updateRun(ctx, updateRunParams{
		ID: r.ID, Level: r.Level, State: r.State, Cause: r.Cause, Detail: r.Detail,
		Epoch: r.Epoch, Wakes: r.Wakes, EndedAt: r.EndedAt, Replica: r.Replica,
	})
	if err != nil {
		return fmt.Errorf("saving the run: %w", err)
	}
	return nil
}

func (r Run) enqueue(ctx context.Context, tx *store.Tx) error {
	if err := tx.Enqueue(ctx, workJob{Run: r.ID, Epoch: r.Epoch}, time.Time{}); err != nil {
		return fmt.Errorf("enqueueing the run: %w", err)
	}
	return nil
}
