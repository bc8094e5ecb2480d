package run

import (
	"context"

	"remit/internal/storage/store"
)

// Rejected is the cause of a workflow's end when a person has rejected one of its steps.
const Rejected Cause = "rejected"

// A Part is the share that one agent has in a workflow's run. The zero value is all of a run.
type Part struct {
	// Step is the number of the step, which its charges carry.
	Step int64 `json:"step"`
	// From is the seq of its first message. Its model reads none before.
	From int64 `json:"from"`
}

// Assume stores the name, the model, the narrowing and the limits on calls of a locked run. A workflow's
// run takes on each of its agents in turn, so it parks, stops and recovers as any turn does.
func (r Run) Assume(ctx context.Context, tx *store.Tx) error {
	return on(tx).assume(ctx, assumeParams{r.ID, r.Name, r.Model, r.Narrowing, r.WarnCalls, r.MaxCalls})
}

// StepFailed is the cause of a workflow's run whose step could not be done as it is written.
const StepFailed Cause = "step_failed"
