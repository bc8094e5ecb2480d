package call

import (
	"context"
	"fmt"
	"time"

	"remit/internal/storage/store"
)

// Get returns a call.
func Get(ctx context.Context, q store.Querier, id string) (Call, error) {
	c, err := on(q).getCall(ctx, id)
	return c, store.Found(err, "call", id)
}

// Open returns a run's calls that have no result yet, in order.
func Open(ctx context.Context, q store.Querier, runID string) ([]Call, error) {
	open, err := on(q).openInRun(ctx, runID)
	if err != nil {
		return nil, fmt.Errorf("reading the run's open calls: %w", err)
	}
	return open, nil
}

// Group returns the calls that one message asked for, in order.
func Group(ctx context.Context, q store.Querier, groupID string) ([]Call, error) {
	return on(q).callsInGroup(ctx, groupID)
}

// OfTurn returns a turn's calls, in order.
func OfTurn(ctx context.Context, q store.Querier, turnID string) ([]Call, error) {
	return on(q).callsInTurn(ctx, turnID)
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
	if err != nil {
		return Place{}, fmt.Errorf("finding the turn's last call: %w", err)
	}
	return Place(row), nil
}

// Count returns how many calls a turn has asked for.
func Count(ctx context.Context, q store.Querier, turnID string) (int64, error) {
	last, err := Last(ctx, q, turnID)
	if err != nil {
		return 0, err
	}
	return last.Number, nil
}

// LastWithCard returns the run's latest call with that fingerprint that has ever had a card, if there is one.
func LastWithCard(ctx context.Context, q store.Querier, runID, fingerprint string) (c Call, ok bool, err error) {
	// It asks only for the id at first, since most calls have no such match.
	id, err := on(q).lastWithCard(ctx, lastWithCardParams{RunID: runID, Fingerprint: fingerprint})
	if store.Missing(err) {
		return Call{}, false, nil
	}
	if err != nil {
		return Call{}, false, fmt.Errorf("looking for an equal call: %w", err)
	}
	c, err = Get(ctx, q, id)
	if err != nil {
		return Call{}, false, err
	}
	return c, true, nil
}

// LastActive returns when a call of the turn last started or ended.
func LastActive(ctx context.Context, q store.Querier, turnID string) (time.Time, error) {
	at, err := on(q).lastActive(ctx, turnID)
	if err != nil {
		return time.Time{}, fmt.Errorf("reading when the turn was last active: %w", err)
	}
	return time.UnixMilli(at), nil
}

// Orphaned returns the dispatched calls whose replica has ended, and whose run no worker will take up.
// With them come the external agents' calls that this replica dispatched before that time.
func Orphaned(ctx context.Context, db *store.DB, before time.Time) ([]Call, error) {
	return on(db.Read).orphaned(ctx, orphanedParams{db.Self(), store.At(before)})
}
