// Package run is the life of a piece of work, whatever started it: it is
// enqueued, works in stretches, parks while it waits, and ends.
//
// A transaction that changes a run, or its calls, cards or messages, locks the
// run's row before any other, and its turn's before that.
package run

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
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
	// These are also the codes of the faults that a message meets, if it is clear from the start.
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

// A Narrowing is what a run may use, of all that its conversation may.
type Narrowing struct {
	Tools       []string           `json:"tools"`                 // nil for all
	Environment policy.Environment `json:"environment,omitempty"` // empty for all
	// Agent is the saved agent whose turn it is.
	Agent string `json:"agent,omitempty"`
	// Unattended is nil unless a trigger started the turn.
	Unattended *Unattended `json:"unattended,omitempty"`
	Part       Part        `json:"part,omitzero"`
}

// Value implements driver.Valuer.
func (n Narrowing) Value() (driver.Value, error) { return store.JSONValue(n) }

// Scan implements sql.Scanner.
func (n *Narrowing) Scan(column any) error { return store.ScanJSON(column, n) }

// childPrefix starts the id of a run that has a parent.
const childPrefix = "run"

// ErrLost is returned to a worker whose run was stopped, or given to another.
var ErrLost = errors.New("the run was stopped or taken over")

// Start stores a run that starts a turn, and enqueues it.
func Start(ctx context.Context, tx *store.Tx, r Run) (Run, error) {
	r.ID = store.NewID("turn")
	r.TurnID = r.ID
	return r.start(ctx, tx)
}

// Fork starts a child for one of the run's calls. It shares the turn, and inherits all that bounds the run, so it is never wider.
func (r Run) Fork(ctx context.Context, tx *store.Tx, callID, name string, mode policy.Mode, tools []string) (Run, error) {
	now, err := Get(ctx, tx, r.ID)
	if err != nil {
		return Run{}, err
	}
	child := r
	child.PersonalData = now.PersonalData
	child.ID = store.NewID(childPrefix)
	child.ParentID = r.ID
	child.CallID = callID
	child.Name = name
	child.Mode = policy.Narrowest(r.Mode, mode)
	child.Epoch = 0
	child.Wakes = 0
	child.AgainOf = ""
	if tools != nil {
		child.Narrowing.Tools = slices.DeleteFunc(slices.Clone(tools), func(name string) bool { return !r.Narrowing.Permits(name) })
	}
	return child.start(ctx, tx)
}

// Permits reports whether the run may use the tool.
func (n Narrowing) Permits(tool string) bool { return n.Tools == nil || slices.Contains(n.Tools, tool) }

// Children returns the runs that a call has started, by name.
func Children(ctx context.Context, q store.Querier, turnID, callID string) ([]Run, error) {
	return on(q).runsOfCall(ctx, runsOfCallParams{turnID, callID})
}

// OpenRuns returns a turn's runs that have not ended.
func OpenRuns(ctx context.Context, q store.Querier, turnID string) ([]Run, error) {
	return on(q).openRunsOfTurn(ctx, turnID)
}

// CountOpen counts those.
func CountOpen(ctx context.Context, q store.Querier, turnID string) (int64, error) {
	return on(q).countOpenOfTurn(ctx, turnID)
}

// Use describes the run's spending on a model or a tool.
func (r Run) Use(item string) ledger.Use {
	use := ledger.Use{RunID: r.ID, PersonID: r.ActorID, WorkspaceID: r.WorkspaceID, GrantID: r.GrantID, Agent: r.Name, Item: item, Step: r.Narrowing.Part.Step}
	if u := r.Narrowing.Unattended; u != nil && u.Limit != nil {
		use.GrantID, use.Limit = r.TurnID, u.Limit
	}
	if r.CallID != "" { // a model has made its name up
		use.Agent = "Sub-agents"
	}
	return use
}

func (r Run) start(ctx context.Context, tx *store.Tx) (Run, error) {
	r.State, r.CreatedAt = Ready, store.Now()
	if r.Kind == External {
		r.State = Running
	}
	r.announce(ctx, tx)
	if err := on(tx).insertRun(ctx, insertRunParams(r)); err != nil || r.Kind == External {
		return r, err
	}
	return r, r.enqueue(ctx, tx)
}

// OpenUnder returns the runs under a grant that have not ended, each turn before its children.
func OpenUnder(ctx context.Context, q store.Querier, grantID string) ([]Run, error) {
	return on(q).openUnderGrant(ctx, grantID)
}

// OpenExternal returns the external agents' turns that have not ended.
func OpenExternal(ctx context.Context, q store.Querier) ([]Run, error) {
	return on(q).openExternal(ctx)
}

// Get returns a run.
func Get(ctx context.Context, q store.Querier, id string) (Run, error) {
	r, err := on(q).getRun(ctx, id)
	return r, store.Found(err, "turn", id)
}

// HadWorkflow reports whether a workflow has ever run in a workspace.
func HadWorkflow(ctx context.Context, q store.Querier, workspaceID string) (bool, error) {
	return on(q).hadWorkflow(ctx, workspaceID)
}

// OpenTurn returns the conversation's turn that has not ended, if there is one.
func OpenTurn(ctx context.Context, q store.Querier, conversationID string) (r Run, ok bool, err error) {
	r, err = on(q).openTurn(ctx, conversationID)
	if store.Missing(err) {
		return r, false, nil
	}
	return r, err == nil, err
}

// OpenTurns returns a person's turns that have not ended.
func OpenTurns(ctx context.Context, q store.Querier, personID string) ([]Run, error) {
	return on(q).openTurnsOf(ctx, personID)
}

// Turns returns a person's turns in a workspace or, for an empty id, everyone's, the latest first.
func Turns(ctx context.Context, q store.Querier, workspaceID, personID string, page store.Page) (store.List[Run], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Run]{}, err
	}
	rows, err := on(q).turnsBefore(ctx, turnsBeforeParams{workspaceID, personID, at, id, page.Rows()})
	return store.Paged(page, rows, func(r Run) (int64, string) { return r.CreatedAt.UnixMilli(), r.ID }), err
}

// AskedAgain reports whether another turn has asked for this one's expired calls.
func AskedAgain(ctx context.Context, q store.Querier, turnID string) (bool, error) {
	_, err := on(q).findAgain(ctx, turnID)
	if store.Missing(err) {
		return false, nil
	}
	return err == nil, err
}

// Lock returns a run, and keeps other transactions from changing it.
func Lock(ctx context.Context, tx *store.Tx, id string) (Run, error) {
	if tx.Alone() {
		return Get(ctx, tx, id)
	}
	if err := lockTurnFirst(ctx, tx, id); err != nil {
		return Run{}, err
	}
	r, err := on(tx).lockRun(ctx, id)
	return r, store.Found(err, "turn", id)
}

// Checkpoint commits what f does, unless the worker has lost the run.
func Checkpoint(ctx context.Context, db *store.DB, r Run, f func(*store.Tx) error) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		if err := r.hold(ctx, tx); err != nil {
			return err
		}
		return f(tx)
	})
}

// hold is Lock for the worker that has the run, which needs nothing of its row.
func (r Run) hold(ctx context.Context, tx *store.Tx) (err error) {
	var held int64
	if tx.Alone() {
		held, err = on(tx).countHeld(ctx, countHeldParams{r.ID, r.Epoch})
	} else if err = lockTurnFirst(ctx, tx, r.ID); err == nil {
		held, err = on(tx).lockHeld(ctx, lockHeldParams{r.ID, r.Epoch})
	}
	if err == nil && held == 0 {
		return ErrLost
	}
	return err
}

func lockTurnFirst(ctx context.Context, tx *store.Tx, id string) error {
	if !strings.HasPrefix(id, childPrefix) {
		return nil
	}
	return on(tx).lockTurnOf(ctx, id)
}

// Wake tells a run that something it may be waiting for has happened. It is the
// only way in which control goes upward. A working run cannot park or succeed
// without looking again, so no wake is lost; a waiting one is enqueued, once.
func Wake(ctx context.Context, tx *store.Tx, id string) error {
	r, err := Lock(ctx, tx, id)
	if err != nil || r.State.Ended() {
		return err
	}
	r.Wakes++
	if r.State != Waiting {
		return r.save(ctx, tx)
	}
	r.State = Ready
	r.announce(ctx, tx)
	if err := r.save(ctx, tx); err != nil {
		return err
	}
	return r.enqueue(ctx, tx)
}

// WakeAt wakes a run at that time, or a few seconds later, also after a restart.
func WakeAt(ctx context.Context, tx *store.Tx, id string, at time.Time) error {
	return tx.Enqueue(ctx, alarmJob{id}, at)
}

// Lift gives a run a looser level than it started with. Only a person's confirmed raise may.
func Lift(ctx context.Context, tx *store.Tx, id string, level policy.Level) error {
	r, err := Lock(ctx, tx, id)
	if err != nil || !level.Looser(r.Level) {
		return err
	}
	r.Level = level
	return r.save(ctx, tx)
}

// MarkPersonal notes that a locked run has met personal data. The mark passes to all
// of its turn that is still at work, and so to its parents and to whatever they start later.
func MarkPersonal(ctx context.Context, tx *store.Tx, r Run) error {
	return on(tx).markTurn(ctx, r.TurnID)
}

// Event returns an event about something that belongs to the run.
func (r Run) Event(kind feed.Kind, subject, state string) feed.Event {
	return feed.Event{Kind: kind, WorkspaceID: r.WorkspaceID, ConversationID: r.ConversationID, TurnID: r.TurnID, Subject: subject, State: state}
}

func (r Run) announce(ctx context.Context, tx *store.Tx) {
	feed.Append(ctx, tx, r.Event(feed.Turn, r.ID, string(r.State)))
}

func (r Run) save(ctx context.Context, tx *store.Tx) error {
	return on(tx).updateRun(ctx, updateRunParams{r.ID, r.Level, r.State, r.Cause, r.Detail, r.Epoch, r.Wakes, r.EndedAt, r.Replica})
}

func (r Run) enqueue(ctx context.Context, tx *store.Tx) error {
	return tx.Enqueue(ctx, stretchJob{Run: r.ID, Epoch: r.Epoch}, time.Time{})
}
