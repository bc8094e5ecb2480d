// Package call stores each use of a tool: its exact arguments, how it was
// judged, and its one result. Its writers hold the lock on the call's run.
package call

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A State is where a call is on its one way through the gate.
type State string

// The states. The last three are ends.
const (
	Queued     State = "queued" // behind the earlier calls of its group
	Waiting    State = "waiting"
	Approved   State = "approved"
	Dispatched State = "dispatched"
	Done       State = "done"
	Denied     State = "denied"  // not run; Refusal says why
	Unknown    State = "unknown" // dispatched, and never heard of again
)

// Ended reports whether the call has its result.
func (s State) Ended() bool { return s == Done || s == Denied || s == Unknown }

// A Refusal is why a call was not run. A queued call has one if it would be refused as things stand.
type Refusal string

// The refusals.
const (
	ByPolicy   Refusal = "policy"
	Invalid    Refusal = "invalid"
	Rejected   Refusal = "rejected"
	Expired    Refusal = "expired"
	OverLimit  Refusal = "limit"
	TurnEnded  Refusal = "turn_ended"
	GrantEnded Refusal = "grant_ended"
)

// A Judgement is how a call was last judged. Its Input replays its Verdict.
type Judgement struct {
	Input   policy.Input   `json:"input"`
	Verdict policy.Verdict `json:"verdict"`
	Preview tool.Preview   `json:"preview"`
	// Digest covers everything that an approval is bound to.
	Digest string `json:"digest"`
	// KeepsFiles is set if the call provably changes no file.
	KeepsFiles bool `json:"keeps_files,omitempty"`
	// Uncovered names, for a card, the files within its reach that undo does not cover.
	Uncovered []string `json:"uncovered,omitempty"`
	// Price is what the call costs, if it costs anything.
	Price money.Amount `json:"price,omitempty"`
	// Delegates is set for a call whose work is that of sub-agents.
	Delegates bool `json:"delegates,omitempty"`
	// Agent names the external agent that asked. Several may share a turn.
	Agent string `json:"agent,omitempty"`
	// Foreign is set for a call that an external agent runs itself.
	Foreign bool `json:"foreign,omitempty"`
	// Renewed is set when an earlier card for the call went stale.
	Renewed bool `json:"renewed,omitempty"`
}

// Value implements driver.Valuer.
func (j Judgement) Value() (driver.Value, error) { return store.JSONValue(j) }

// Scan implements sql.Scanner.
func (j *Judgement) Scan(column any) error { return store.ScanJSON(column, j) }

// A Result is what the caller is told.
type Result tool.Result

// Value implements driver.Valuer.
func (r Result) Value() (driver.Value, error) { return store.JSONValue(r) }

// Scan implements sql.Scanner.
func (r *Result) Scan(column any) error { return store.ScanJSON(column, r) }

// Line names the call in a few words: "Run go test ./...".
func (c Call) Line() string {
	if p := c.Judgement.Preview; p.Verb != "" {
		return text.Shorten(p.Verb+" "+p.Subject, 200)
	}
	return text.Shorten(c.Tool, 200)
}

// A Request asks for a call.
type Request struct {
	Ref  string // the caller's own id for it
	Tool string
	Args []byte
	// Fingerprint is the same for an external agent's retry.
	Fingerprint string
	Agent       string
}

// New returns a call that is not stored yet.
func New(r run.Run, req Request) Call {
	return Call{
		ID: store.NewID("call"), RunID: r.ID, TurnID: r.TurnID, Ref: text.Storable(req.Ref), Tool: text.Storable(req.Tool),
		Args: append([]byte{}, req.Args...), Fingerprint: req.Fingerprint, Judgement: Judgement{Agent: req.Agent},
		Environment: string(policy.Dev), State: Queued, CreatedAt: store.Now(),
	}
}

// Stored reports whether the call has its place in its turn.
func (c Call) Stored() bool { return c.Number > 0 }

// Insert stores a new call that has its group and its number, in whatever state.
func Insert(ctx context.Context, tx *store.Tx, r run.Run, c Call) (Call, error) {
	c = c.stamped(tx)
	feed.Append(ctx, tx, r.Event(feed.Call, c.ID, string(c.State)))
	return c, on(tx).insertCall(ctx, insertCallParams(c))
}

// Queue stores a group of calls, which will run in this order.
func Queue(ctx context.Context, tx *store.Tx, r run.Run, groupID string, requests []Request) error {
	before, err := Count(ctx, tx, r.TurnID)
	for i := 0; i < len(requests) && err == nil; i++ {
		c := New(r, requests[i])
		c.GroupID, c.Number = groupID, before+int64(i)+1
		err = on(tx).insertCall(ctx, insertCallParams(c))
	}
	return err
}

// A Place is where a call stands in its turn.
type Place struct {
	GroupID string
	Number  int64
}

// Last returns the place of a turn's last call, which is zero if it has none.
func Last(ctx context.Context, q store.Querier, turnID string) (Place, error) {
	row, err := on(q).lastInTurn(ctx, turnID)
	if store.Missing(err) {
		return Place{}, nil
	}
	return Place(row), err
}

func (c Call) stamped(tx *store.Tx) Call {
	if c.State == Dispatched {
		c.StartedAt, c.Replica = store.Now(), tx.Replica()
	}
	if c.State.Ended() {
		c.EndedAt = store.Now()
	}
	return c
}

// LastCarded returns the run's latest call with that fingerprint that has had a card, if there is one.
func LastCarded(ctx context.Context, q store.Querier, runID, fingerprint string) (c Call, ok bool, err error) {
	id, err := on(q).lastCarded(ctx, lastCardedParams{runID, fingerprint}) // most calls have none
	if store.Missing(err) {
		return c, false, nil
	} else if err == nil {
		c, err = Get(ctx, q, id)
	}
	return c, err == nil, err
}

// ErrMoved is returned when a call is no longer as it was read.
var ErrMoved = errors.New("the call has changed")

// Save replaces old with next, if old's state and arguments are still the
// stored ones. This is what lets a call be dispatched at most once.
func Save(ctx context.Context, tx *store.Tx, r run.Run, old, next Call) (Call, error) {
	next = next.stamped(tx)
	saved, err := on(tx).updateCall(ctx, updateCallParams{
		Ref: next.Ref, Args: append([]byte{}, next.Args...), Edited: next.Edited, State: next.State, Refusal: next.Refusal, Judgement: next.Judgement,
		Result: next.Result, CardID: next.CardID, StartedAt: next.StartedAt, EndedAt: next.EndedAt, Replica: next.Replica,
		ID: old.ID, OldState: old.State, OldArgs: append([]byte{}, old.Args...),
	})
	if err == nil && saved == 0 {
		return old, ErrMoved
	}
	feed.Append(ctx, tx, r.Event(feed.Call, old.ID, string(next.State)))
	return next, err
}

// End gives a call that is still dispatched its result.
func End(ctx context.Context, tx *store.Tx, r run.Run, c Call, result Result) (Call, error) {
	done := c
	done.State, done.Result, done.EndedAt = Done, result, store.Now()
	saved, err := on(tx).endCall(ctx, endCallParams{c.ID, result, done.EndedAt})
	if err == nil && saved == 0 {
		return c, ErrMoved
	}
	feed.Append(ctx, tx, r.Event(feed.Call, c.ID, string(Done)))
	return done, err
}

// Get returns a call.
func Get(ctx context.Context, q store.Querier, id string) (Call, error) {
	c, err := on(q).getCall(ctx, id)
	return c, store.Found(err, "call", id)
}

// Count returns how many calls a turn has asked for.
func Count(ctx context.Context, q store.Querier, turnID string) (int64, error) {
	last, err := Last(ctx, q, turnID)
	return last.Number, err
}

// LastActive returns when a call of the turn last started or ended.
func LastActive(ctx context.Context, q store.Querier, turnID string) (time.Time, error) {
	at, err := on(q).lastActive(ctx, turnID)
	return time.UnixMilli(at), err
}

// Open returns a run's calls that have no result yet, in order.
func Open(ctx context.Context, q store.Querier, runID string) ([]Call, error) {
	return on(q).openInRun(ctx, runID)
}

// Group returns the calls that one message asked for, in order.
func Group(ctx context.Context, q store.Querier, groupID string) ([]Call, error) {
	return on(q).callsInGroup(ctx, groupID)
}

// OfTurn returns a turn's calls, in order.
func OfTurn(ctx context.Context, q store.Querier, turnID string) ([]Call, error) {
	return on(q).callsInTurn(ctx, turnID)
}

// Adrift returns the dispatched calls whose run no worker will take up, if their replica has
// ended. With them come the external agents' calls that this replica dispatched before that time.
func Adrift(ctx context.Context, db *store.DB, before time.Time) ([]Call, error) {
	return on(db.Read).adrift(ctx, adriftParams{db.Self(), store.At(before)})
}
