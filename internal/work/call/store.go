package call

import (
	"context"
	"errors"
	"fmt"

	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// ErrMoved is returned when a call is no longer as it was read.
var ErrMoved = errors.New("the call has changed")

// Queue stores a group of calls, which will run in this order.
func Queue(ctx context.Context, tx *store.Tx, r run.Run, groupID string, requests []Request) error {
	before, err := Count(ctx, tx, r.TurnID)
	if err != nil {
		return err
	}
	for i, req := range requests {
		c := New(r, req)
		c.GroupID = groupID
		c.Number = before + int64(i) + 1
		if err := on(tx).insertCall(ctx, insertCallParams(c)); err != nil {
			return fmt.Errorf("queueing a call: %w", err)
		}
	}
	return nil
}

// Insert stores a new call that has its group and its number, in whatever state.
func Insert(ctx context.Context, tx *store.Tx, r run.Run, c Call) (Call, error) {
	c = c.stamped(tx)
	if err := on(tx).insertCall(ctx, insertCallParams(c)); err != nil {
		return Call{}, fmt.Errorf("storing the call: %w", err)
	}
	c.announce(ctx, tx, r)
	return c, nil
}

// Save replaces old with next, if old's state and arguments are still the stored ones, and otherwise returns
// ErrMoved. This is what lets a call be dispatched at most once, and only with the arguments that were judged.
func Save(ctx context.Context, tx *store.Tx, r run.Run, old, next Call) (Call, error) {
	next = next.stamped(tx)
	saved, err := on(tx).updateCall(ctx, updateCallParams{
		ID:       old.ID,
		OldState: old.State,
		OldArgs:  notNull(old.Args),

		Ref:       next.Ref,
		Args:      notNull(next.Args),
		Edited:    next.Edited,
		State:     next.State,
		Refusal:   next.Refusal,
		Judgement: next.Judgement,
		Result:    next.Result,
		CardID:    next.CardID,
		StartedAt: next.StartedAt,
		EndedAt:   next.EndedAt,
		Replica:   next.Replica,
	})
	if err != nil {
		return Call{}, fmt.Errorf("saving the call: %w", err)
	}
	if saved == 0 {
		return Call{}, ErrMoved
	}
	next.announce(ctx, tx, r)
	return next, nil
}

// End gives a call its result, if it is still dispatched, and otherwise returns ErrMoved.
func End(ctx context.Context, tx *store.Tx, r run.Run, c Call, result Result) (Call, error) {
	c.State = Done
	c.Result = result
	c = c.stamped(tx)
	saved, err := on(tx).endCall(ctx, endCallParams{ID: c.ID, Result: c.Result, EndedAt: c.EndedAt})
	if err != nil {
		return Call{}, fmt.Errorf("saving the call's result: %w", err)
	}
	if saved == 0 {
		return Call{}, ErrMoved
	}
	c.announce(ctx, tx, r)
	return c, nil
}

// stamped returns the call with the time, and the replica, at which it enters its state.
func (c Call) stamped(tx *store.Tx) Call {
	if c.State == Dispatched {
		c.StartedAt, c.Replica = store.Now(), tx.Replica()
	}
	if c.State.Ended() {
		c.EndedAt = store.Now()
	}
	return c
}

func (c Call) announce(ctx context.Context, tx *store.Tx, r run.Run) {
	feed.Append(ctx, tx, r.Event(feed.Call, c.ID, string(c.State)))
}
