package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"database/sql/driver"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// A Narrowing is what a run may use, of all that its conversation may.
type Narrowing struct {
	Tools       []string           `json:"tools"`                 // nil for all
	Environment policy.Environment `json:"environment,omitempty"` // empty for all
	// Agent is the id of the saved agent whose turn it is.
	Agent string `json:"agent,omitempty"`
	// Unattended is nil unless a trigger started the turn.
	Unattended *Unattended `json:"unattended,omitempty"`
	Part       Part        `json:"part,omitzero"`
}

// Permits reports whether the run may use the tool.
func (n Narrowing) Permits(tool string) bool { return n.Tools == nil || slices.Contains(n.Tools, tool) }

// Value implements driver.Valuer.
func (n Narrowing) Value() (driver.Value, error) { return store.JSONValue(n) }

// Scan implements sql.Scanner.
func (n *Narrowing) Scan(column any) error { return store.ScanJSON(column, n) }

// Unattended are the terms of a turn that a trigger has started. They act as its grant.
// The model of such a turn reads no other turn.
type Unattended struct {
	Scope policy.Scope `json:"scope"`
	// Limit, if set, is the most that the turn may spend.
	Limit *money.Amount `json:"limit,omitempty"`
	// Hold is how long a card waits before it counts as rejected, unless OnAsk is Fail.
	Hold time.Duration `json:"hold,omitempty"`
	// Workflow is the id of the workflow that the turn runs, if it runs one.
	Workflow string `json:"workflow,omitempty"`
}

// A Part is the share that one agent has in a workflow's run. The zero value is all of a run.
type Part struct {
	// Step is the number of the step, which its charges carry.
	Step int64 `json:"step"`
	// From is the seq of its first message. Its model reads none before.
	From int64 `json:"from"`
}

// SaveAgent stores the name, the model, the narrowing and the limits on calls of a locked run. A workflow is one run
// that takes on each of its agents in turn, so it waits, stops and recovers as any turn does.
func (r Run) SaveAgent(ctx context.Context, tx *store.Tx) error {
	err := on(tx).assume(ctx, assumeParams{
		ID: r.ID, Name: r.Name, Model: r.Model, Narrowing: r.Narrowing, WarnCalls: r.WarnCalls, MaxCalls: r.MaxCalls,
	})
	if err != nil {
		return fmt.Errorf("storing the run's agent: %w", err)
	}
	return nil
}
