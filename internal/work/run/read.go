package run

import (
	"context"
	"fmt"

	"remit/internal/storage/store"
)

// Get returns a run.
func Get(ctx context.Context, q store.Querier, id string) (Run, error) {
	r, err := on(q).getRun(ctx, id)
	return r, store.Found(err, "turn", id)
}

// OpenTurn returns the conversation's turn that has not ended, if there is one.
func OpenTurn(ctx context.Context, q store.Querier, conversationID string) (r Run, ok bool, err error) {
	r, err = on(q).openTurn(ctx, conversationID)
	if store.Missing(err) {
		return Run{}, false, nil
	}
	if err != nil {
		return Run{}, false, fmt.Errorf("reading the conversation's open turn: %w", err)
	}
	return r, true, nil
}

// OpenRuns returns a turn's runs that have not ended.
func OpenRuns(ctx context.Context, q store.Querier, turnID string) ([]Run, error) {
	return on(q).openRunsOfTurn(ctx, turnID)
}

// CountOpen counts a turn's runs that have not ended.
func CountOpen(ctx context.Context, q store.Querier, turnID string) (int64, error) {
	return on(q).countOpenOfTurn(ctx, turnID)
}

// Children returns the runs that a call has started, ordered by name.
func Children(ctx context.Context, q store.Querier, turnID, callID string) ([]Run, error) {
	return on(q).runsOfCall(ctx, runsOfCallParams{TurnID: turnID, CallID: callID})
}

// OpenUnder returns the runs under a grant that have not ended, each turn before its children.
func OpenUnder(ctx context.Context, q store.Querier, grantID string) ([]Run, error) {
	return on(q).openUnderGrant(ctx, grantID)
}

// OpenExternal returns the external agents' turns that have not ended.
func OpenExternal(ctx context.Context, q store.Querier) ([]Run, error) {
	return on(q).openExternal(ctx)
}

// Turns returns a person's turns in a workspace or, for an empty id, everyone's, the latest first.
func Turns(ctx context.Context, q store.Querier, workspaceID, personID string, page store.Page) (store.List[Run], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Run]{}, err
	}
	rows, err := on(q).turnsBefore(ctx, turnsBeforeParams{
		WorkspaceID: workspaceID, ActorID: personID, CreatedAt: at, ID: id, MaxRows: page.Rows(),
	})
	if err != nil {
		return store.List[Run]{}, fmt.Errorf("listing the turns: %w", err)
	}
	return store.Paged(page, rows, func(r Run) (int64, string) { return r.CreatedAt.UnixMilli(), r.ID }), nil
}

// AskedAgain reports whether another turn has asked for this one's expired calls.
func AskedAgain(ctx context.Context, q store.Querier, turnID string) (bool, error) {
	_, err := on(q).findAgain(ctx, turnID)
	if store.Missing(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("looking for a turn that asks again: %w", err)
	}
	return true, nil
}

// HadWorkflow reports whether a workflow has ever run in a workspace.
func HadWorkflow(ctx context.Context, q store.Querier, workspaceID string) (bool, error) {
	return on(q).hadWorkflow(ctx, workspaceID)
}
