package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// hookCardLife is how long a card holds a hook open: until shortly before its client gives up.
const hookCardLife = 8*time.Hour - time.Minute

// callsInMessage is how many of an external agent's calls share a message. When one changes, a page reads
// its whole message again.
const callsInMessage = 20

// Submit takes one call of an external agent as far as it can go now, and returns it as it then stands.
// Fresh is set if this request is the one that dispatched or refused it.
//
// An agent may give up waiting and ask again. So if an equal request has a card, or an unused approval, this
// one joins that call. If that call has been dispatched or has ended since, joins decides.
//
// A call that the agent runs itself is left dispatched, for Report.
func (g *Gate) Submit(
	ctx context.Context, r run.Run, req call.Request, joins func(call.Call) bool,
) (c call.Call, fresh bool, err error) {
	for {
		earlier, found, err := call.LastWithCard(ctx, g.db.Read, r.ID, req.Fingerprint)
		if err != nil {
			return call.Call{}, false, err
		}
		c := call.New(r, req)
		if found && (hasCard(earlier) || joins(earlier)) {
			c = earlier
		}

		c, fresh, err := g.advance(ctx, r, c, req.Ref)
		if !errors.Is(err, call.ErrMoved) { // which means that another request, or a person, was faster
			return c, fresh, err
		}
	}
}

// advance is workOnFirst for an external agent's call, which stands in no queue. Ref is the id that this request gave it.
func (g *Gate) advance(ctx context.Context, r run.Run, c call.Call, ref string) (_ call.Call, fresh bool, err error) {
	c, err = g.ExpireIfDue(ctx, r, c)
	if err != nil {
		return call.Call{}, false, err
	}
	if c.State != call.Queued && c.State != call.Approved {
		return c, false, nil
	}

	c.Ref = ref
	admitted, err := g.admit(ctx, r, []call.Call{c})
	if err != nil {
		return call.Call{}, false, err
	}
	p := admitted.permit
	if p == nil { // refused, or on a card
		stored, err := call.Get(ctx, g.db.Read, c.ID)
		if err != nil {
			return call.Call{}, false, err
		}
		return stored, stored.State.Ended(), nil
	}
	if p.Foreign { // nobody knows when its agent will report, so the call keeps no lease
		p.guard.Lend()
		p.guard.Release()
		return p.call, true, nil
	}

	if c.State == call.Approved { // its agent may have given up on this request, and fetch the result with another
		ctx = context.WithoutCancel(ctx)
	}
	done, err := g.dispatchCancellably(ctx, r, p)
	if err != nil {
		return call.Call{}, false, err
	}
	return done, true, nil
}

// dispatchCancellably is dispatch for a call that has no worker, so that Stop and Interrupt can still cancel it.
func (g *Gate) dispatchCancellably(ctx context.Context, r run.Run, p *permit) (call.Call, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g.running.add(p.call.ID, cancel)
	defer g.running.remove(p.call.ID)

	done, err := g.dispatch(ctx, r, p)
	if errors.Is(err, call.ErrMoved) {
		// Something else has closed the call. It has run, so Submit must not see this error and try again.
		return call.Get(ctx, g.db.Read, p.call.ID)
	}
	return done, err
}

// saveCall replaces the call c with next. An external agent's call is not stored before its first verdict,
// so that an allowed one costs only two commits.
func saveCall(ctx context.Context, tx *store.Tx, r run.Run, c, next call.Call) (call.Call, error) {
	if c.Stored() {
		return call.Save(ctx, tx, r, c, next)
	}
	return insertCall(ctx, tx, r, next)
}

// insertCall stores an external agent's call at the end of its turn.
func insertCall(ctx context.Context, tx *store.Tx, r run.Run, c call.Call) (call.Call, error) {
	last, err := call.Last(ctx, tx, r.TurnID)
	if err != nil {
		return call.Call{}, err
	}
	c.GroupID, c.Number = last.GroupID, last.Number+1
	if last.Number%callsInMessage == 0 {
		m, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.External})
		if err != nil {
			return call.Call{}, err
		}
		c.GroupID = m.ID
	}
	return call.Insert(ctx, tx, r, c)
}

// insertUnlessRetried is insertCall for a call that is about to get a card. If a retry of the same request
// has raised one meanwhile, it returns call.ErrMoved, so that both share that card.
func insertUnlessRetried(ctx context.Context, tx *store.Tx, r run.Run, c call.Call) (call.Call, error) {
	retry, found, err := call.LastWithCard(ctx, tx, r.ID, c.Fingerprint)
	if err != nil {
		return call.Call{}, err
	}
	if found && hasCard(retry) {
		return call.Call{}, call.ErrMoved
	}
	return insertCall(ctx, tx, r, c)
}

// ExpireIfDue ends an external agent's call whose card, or unused approval, is too old. Its turn goes on.
// It returns the call as it then stands.
func (g *Gate) ExpireIfDue(ctx context.Context, r run.Run, c call.Call) (call.Call, error) {
	if !hasCard(c) {
		return c, nil
	}
	k, err := card.Get(ctx, g.db.Read, c.CardID)
	if err != nil {
		return call.Call{}, fmt.Errorf("reading the call's card: %w", err)
	}
	approvalTooOld := k.State == card.Allowed && time.Since(k.EndedAt.Time) >= g.cardLife
	if !k.Overdue() && !approvalTooOld {
		return c, nil
	}

	ended := notRun(c, call.Expired, "Its card, or the approval on it, has expired. Make the call again for a new card.")
	if err := g.expire(ctx, r, k, c, ended); err != nil {
		return call.Call{}, err
	}
	return ended, nil
}

// Report records the result of a call that an external agent has run itself, and saves the files after it.
func (g *Gate) Report(ctx context.Context, r run.Run, c call.Call, result tool.Result) error {
	current, err := g.conditionsOf(ctx, r.ID) // for the secrets to hide in the result
	if err != nil {
		return err
	}
	if err := g.versions.Return(ctx, r.WorkspaceID, c.ID); err != nil {
		slog.WarnContext(ctx, "the files were not saved after a call", "call", c.ID, "error", err)
	}

	_, err = g.finish(ctx, r, &permit{assessment: g.beginAssessment(current), call: c}, result)
	if errors.Is(err, call.ErrMoved) {
		return nil // its turn has ended, or it was reported twice
	}
	return err
}

// Prepare judges a call as the run's next one, and stores and runs nothing. The run need not be stored either.
func (g *Gate) Prepare(ctx context.Context, r run.Run, req call.Request) (call.Call, error) {
	current, err := g.readConditions(ctx, r)
	if err != nil {
		return call.Call{}, err
	}
	c := call.New(r, req)
	a, err := g.assessUnder(ctx, current, c, nil)
	if err != nil {
		return call.Call{}, err
	}
	c.Judgement, c.Refusal = a.Judgement, a.refusal
	return c, nil
}
