package gate

import (
	"context"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/run"
)

// refuse ends a call that is invalid or denied. Its result tells the model why, and what would help.
func (g *Gate) refuse(ctx context.Context, r run.Run, c call.Call, a assessment) error {
	advice := "Do not try to get the same effect in another way. Go on without it, or tell the user what you need."
	if a.refusal == call.Invalid {
		advice = "Correct the call and try again."
	}
	next := notRun(c, a.refusal, a.Verdict.Reason+" "+advice)
	next.Judgement = a.Judgement

	return run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		if _, err := saveCall(ctx, tx, r, c, next); err != nil {
			return err
		}
		a.auditVerdict(ctx, tx, next, "call.denied", "Denied")
		return voidStaleCard(ctx, tx, c, a)
	})
}

// notRun returns the call as one that has ended without running. It stores nothing.
func notRun(c call.Call, refusal call.Refusal, why string) call.Call {
	c.State = call.Denied
	c.Refusal = refusal
	c.Result = call.Result{Text: "Not run. " + why, Failed: true}
	return c
}
