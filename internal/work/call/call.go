// Package call stores each use of a tool: its exact arguments, how it was judged, and its one result.
//
// It decides nothing: the gate moves a call from state to state. Each move is a conditional update, which is why
// a call is dispatched at most once. Start reading at State, and then at Save in store.go.
// Whoever writes a call holds the lock on its run.
package call

import (
	"database/sql/driver"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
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
	// Agent names the external agent that asks.
	Agent string
}

// New returns a call that is not stored yet.
func New(r run.Run, req Request) Call {
	return Call{
		ID:          store.NewID("call"),
		RunID:       r.ID,
		TurnID:      r.TurnID,
		Ref:         text.Storable(req.Ref),
		Tool:        text.Storable(req.Tool),
		Args:        notNull(req.Args),
		Fingerprint: req.Fingerprint,
		Judgement:   Judgement{Agent: req.Agent},
		Environment: string(policy.Dev),
		State:       Queued,
		CreatedAt:   store.Now(),
	}
}

// notNull returns a copy that is never nil, which would be stored as NULL.
func notNull(args []byte) []byte { return append([]byte{}, args...) }

// Stored reports whether the call has its place in its turn.
func (c Call) Stored() bool { return c.Number > 0 }
