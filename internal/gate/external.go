package gate

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// HookCardLife is how long a card holds a hook open: until shortly before its client gives up.
const HookCardLife = 8*time.Hour - time.Minute

// callsInMessage is how many of an external agent's calls share a message, which is what a page reads again when one changes.
const callsInMessage = 20

// save moves a call on. An external agent's is stored with its first verdict, so that an allowed one costs two commits.
func save(ctx context.Context, tx *store.Tx, r run.Run, c, next call.Call) (call.Call, error) {
	if c.Stored() {
		return call.Save(ctx, tx, r, c, next)
	}
	last, err := call.Last(ctx, tx, r.TurnID)
	if err == nil && last.Number%callsInMessage == 0 {
		var m chat.Message
		m, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.External})
		last.GroupID = m.ID
	}
	if err != nil {
		return c, err
	}
	next.GroupID, next.Number = last.GroupID, last.Number+1
	return call.Insert(ctx, tx, r, next)
}

// Submit takes one call of an external agent as far as it can go now, and returns it as it then stands.
// If the same request has had a card before, and joins agrees, that call is taken instead of a new one.
// A call that the agent runs itself is left dispatched, for Report. Fresh is set if this request dispatched or refused it.
func (g *Gate) Submit(ctx context.Context, r run.Run, req call.Request, joins func(call.Call) bool) (c call.Call, fresh bool, err error) {
	for {
		twin, found, err := g.twin(ctx, r, req)
		if err != nil {
			return twin, false, err
		}
		c = call.New(r, req)
		if found && (carded(twin) || joins(twin)) {
			c = twin
		}
		c, fresh, err = g.advance(ctx, r, c, req.Ref)
		if !errors.Is(err, call.ErrMoved) {
			return c, fresh, err
		}
	}
}

// twin returns the run's latest call with the same request that has had a card, if there is one.
func (g *Gate) twin(ctx context.Context, r run.Run, req call.Request) (call.Call, bool, error) {
	return call.LastCarded(ctx, g.db.Read, r.ID, req.Fingerprint)
}

func (g *Gate) advance(ctx context.Context, r run.Run, c call.Call, ref string) (_ call.Call, fresh bool, err error) {
	c, err = g.Lapse(ctx, r, c)
	if err != nil || c.State != call.Queued && c.State != call.Approved {
		return c, false, err
	}
	c.Ref = ref
	pass, _, err := g.admit(ctx, r, []call.Call{c})
	switch {
	case err != nil:
		return c, false, err
	case pass == nil:
		c, err = call.Get(ctx, g.db.Read, c.ID)
		return c, c.State.Ended(), err
	case pass.Foreign:
		pass.guard.Lend()
		pass.guard.Release()
		return pass.call, true, nil
	}
	if c.State == call.Approved { // its agent may have given up on this request, and fetch the result with another
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g.running.Store(c.ID, cancel)
	defer g.running.Delete(c.ID)
	id := c.ID
	c, err = g.dispatch(ctx, r, pass)
	if errors.Is(err, call.ErrMoved) { // it has a result, and must not be submitted again
		c, err = call.Get(ctx, g.db.Read, id)
	}
	return c, true, err
}

// Busy reports whether a call of an external agent is running here.
func (g *Gate) Busy() bool {
	for range g.running.Range {
		return true
	}
	return false
}

// Interrupt cancels the external agents' calls that are running.
func (g *Gate) Interrupt() {
	for id := range g.running.Range {
		g.cancel(id.(string))
	}
}

func (g *Gate) cancel(callID string) {
	if cancel, ok := g.running.Load(callID); ok {
		cancel.(context.CancelFunc)()
	}
}

// Lapse ends an external agent's call whose card, or unused approval, is too old. Its turn goes on.
func (g *Gate) Lapse(ctx context.Context, r run.Run, c call.Call) (call.Call, error) {
	if !carded(c) {
		return c, nil
	}
	k, err := card.Get(ctx, g.db.Read, c.CardID)
	if err != nil || !k.Overdue() && (k.State != card.Allowed || time.Since(k.EndedAt.Time) < g.cardLife) {
		return c, err
	}
	next := notRun(c, call.Expired, "Its card, or the approval on it, has expired. Make the call again for a new card.")
	return next, run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		if err := closeCall(ctx, tx, r, c, next); err != nil {
			return err
		}
		return card.Void(ctx, tx, k, card.Expired)
	})
}

// Report records the result of a call that an external agent has run itself, and saves the files after it.
func (g *Gate) Report(ctx context.Context, r run.Run, c call.Call, result tool.Result) error {
	in, err := g.settingOf(ctx, r.ID)
	if err != nil {
		return err
	}
	if err := g.versions.Return(ctx, r.WorkspaceID, c.ID); err != nil {
		slog.WarnContext(ctx, "the files were not saved after a call", "call", c.ID, "error", err)
	}
	if _, err = g.finish(ctx, r, &permit{assessment: g.surroundings(in), call: c}, result); errors.Is(err, call.ErrMoved) {
		return nil // its turn has ended, or it was reported twice
	}
	return err
}

// Prepare judges a call as the run's next one, and stores and runs nothing. The run need not be stored either.
func (g *Gate) Prepare(ctx context.Context, r run.Run, req call.Request) (call.Call, error) {
	c := call.New(r, req)
	in, err := g.readSetting(ctx, r)
	if err != nil {
		return c, err
	}
	a, err := g.assessIn(ctx, in, c, nil)
	c.Judgement, c.Refusal = a.Judgement, a.refusal
	return c, err
}
