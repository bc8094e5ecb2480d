package run

import (
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
)

// Unavailable is the cause of an unattended run's failure that may be gone at its next attempt.
const Unavailable Cause = "unavailable"

// Unattended are the terms of a turn that a trigger has started. They act as its grant, and its model reads no other turn.
type Unattended struct {
	Scope policy.Scope `json:"scope"`
	// Limit, if set, is the most that the turn may spend.
	Limit *money.Amount `json:"limit,omitempty"`
	// Hold is how long a card waits before it counts as rejected, unless OnAsk is Fail.
	Hold time.Duration `json:"hold,omitempty"`
	// Workflow is the id of the workflow whose run it is, if it is one's.
	Workflow string `json:"workflow,omitempty"`
}
