package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// scopeOf returns what a run's grant permits, or its trigger's terms. It is nil if it has neither.
func (s Shield) scopeOf(r run.Run) *policy.Scope {
	if u := r.Narrowing.Unattended; u != nil {
		return new(u.Scope)
	}
	return s.Grant.Scope()
}

// RunsCommands reports whether the organisation, the run's agent and its grant all let it run commands.
func (s Shield) RunsCommands(r run.Run) bool {
	scope := s.scopeOf(r)
	shell := tool.Spec{Name: "shell", Needs: tool.NeedsCommands}
	return barred(r, s.Org, shell) == "" && (scope == nil || slices.Contains(scope.Tools, shell.Name))
}

// confirms reports whether every call of the run is confirmed by hand. A trigger's terms stand for a required grant.
func (s Shield) confirms(r run.Run) bool {
	if r.Narrowing.Unattended != nil {
		return s.Conversation.ConfirmAll
	}
	return s.ConfirmsAll() != ""
}

// GiveUp records that the outcome of the call in which a locked run was interrupted is unknown, and returns that
// call. The run can then go on, and its model reads that.
func GiveUp(ctx context.Context, tx *store.Tx, r run.Run) (call.Call, error) {
	open, err := call.Open(ctx, tx, r.ID)
	if err != nil || len(open) == 0 || open[0].State != call.Dispatched {
		return call.Call{}, cmp.Or(err, call.ErrMoved)
	}
	return open[0], closeCall(ctx, tx, r, open[0], unknown(open[0]))
}

// lapse ends an unattended run at a card that it cannot wait for, or counts a held call whose time is up as rejected.
func (g *Gate) lapse(ctx context.Context, r run.Run, c call.Call, k card.Card) (run.Outcome, error) {
	if r.OnAsk == run.Fail {
		a, err := g.settingOf(ctx, r.ID)
		advice := "No remembered decision can let it pass: have the trigger hold such calls instead."
		if offers := policy.Offers(c.Judgement.Input, policy.Allow, g.workspaces.Place(a.shield.Workspace)); len(offers) > 0 {
			advice = "It would pass if the workspace remembered to allow " + offers[0].Words + ". Use “Ask again” in its conversation, and remember the answer."
		}
		return run.Outcome{State: run.Failed, Cause: run.NeedsApproval,
			Detail: fmt.Sprintf("“%s” needs approval, and this run is set to fail then. %s %s", c.Line(), c.Judgement.Verdict.Reason, advice)}, err
	}
	err := run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		why := "Nobody approved this call in time, so it counts as rejected. Do not try to get the same effect in another way."
		if err := closeCall(ctx, tx, r, c, notRun(c, call.Rejected, why)); err != nil {
			return err
		}
		return card.Void(ctx, tx, k, card.Expired)
	})
	if err == nil {
		err = call.ErrMoved // so the run goes on with its next call
	}
	return goOn, err
}
