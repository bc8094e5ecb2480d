package gate

import (
	"cmp"
	"context"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// hold puts the first open call on a card. It also previews the rest of the
// group, each on top of those before it, so that all of their cards can be
// decided together. Previewing ends no call: each is assessed again in its turn.
func (g *Gate) hold(ctx context.Context, r run.Run, open []call.Call, first assessment) error {
	assessed := []assessment{first}
	for i := 1; i < len(open) && open[i].Number <= r.MaxCalls; i++ {
		a, err := g.assess(ctx, r.ID, open[i], assessed[i-1].leaves())
		if err != nil {
			return err
		}
		assessed = append(assessed, a)
	}
	for i := range assessed {
		if c := open[i]; !carded(c) || assessed[i].Digest != c.Judgement.Digest {
			if err := g.findUncovered(ctx, r, c, &assessed[i]); err != nil {
				return err
			}
		}
	}
	expires := g.expiry(r, first)
	return run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		if err := g.stillGranted(ctx, tx, r, &first); err != nil {
			return err
		}
		raised := false
		for i, a := range assessed {
			if carded(open[i]) && a.Digest == open[i].Judgement.Digest {
				continue
			}
			asks, err := show(ctx, tx, r, open[i], a, expires)
			if err != nil {
				return err
			}
			raised = raised || asks
		}
		if !raised || r.Kind == run.External {
			return nil
		}
		return run.WakeAt(ctx, tx, r.ID, expires)
	})
}

// expiry returns until when a new card waits, which is never beyond its grant.
func (g *Gate) expiry(r run.Run, a assessment) time.Time {
	life := g.cardLife
	if r.OnAsk == run.Fail {
		life = 0
	} else if u := r.Narrowing.Unattended; u != nil {
		life = u.Hold
	} else if a.Foreign {
		life = HookCardLife
	}
	if granted := a.shield.Grant; granted.ID != "" && time.Until(granted.ExpiresAt.Time) < life {
		return granted.ExpiresAt.Time
	}
	return time.Now().Add(life)
}

// show stores a call's new assessment, and raises a card if it needs one. A
// call whose card has gone stale gets a new one, whatever its verdict is now.
func show(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, a assessment, expires time.Time) (asks bool, err error) {
	if !c.Stored() {
		// A retry may have raised its card meanwhile.
		if twin, _, err := call.LastCarded(ctx, tx, r.ID, c.Fingerprint); err != nil || carded(twin) {
			return false, cmp.Or(err, call.ErrMoved)
		}
		c, err = save(ctx, tx, r, c, c)
		if err != nil { // which gives its card a position
			return false, err
		}
	}
	next := c
	next.State = call.Queued
	next.Refusal = a.refusal
	next.Judgement = a.Judgement
	asks = a.refusal == "" && (a.Verdict.Effect == policy.Ask || carded(c))
	if asks {
		deciders, err := card.Deciders(ctx, tx, r)
		if err != nil {
			return false, err
		}
		k, err := card.Raise(ctx, tx, r, card.Question{
			Kind: card.Call, SubjectID: c.ID, Digest: a.Digest, Twice: a.Input.Has(policy.Irreversible),
			Approvers: deciders, Position: c.Number, Expires: expires,
		})
		if err != nil {
			return false, err
		}
		next.State, next.CardID, next.Judgement.Renewed = call.Waiting, k.ID, carded(c)
		a.record(ctx, tx, next, "call.held", "Asked")
	}
	if _, err := call.Save(ctx, tx, r, c, next); err != nil {
		return false, err
	}
	return asks, voidIfStale(ctx, tx, c, a)
}

// carded reports whether the call has a card that waits, or an approval that is unused.
func carded(c call.Call) bool { return c.State == call.Waiting || c.State == call.Approved }

// voidIfStale ends the call's card or approval if the call is no longer what it showed.
func voidIfStale(ctx context.Context, tx *store.Tx, c call.Call, a assessment) error {
	if !carded(c) || a.Digest == c.Judgement.Digest {
		return nil
	}
	k, err := card.Get(ctx, tx, c.CardID)
	if err != nil {
		return err
	}
	return card.Void(ctx, tx, k, card.Stale)
}
