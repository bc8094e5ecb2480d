package gate

import (
	"context"
	"fmt"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// hold puts the first open call on a card, unless it already waits on one that shows what it would do.
//
// It also previews the calls behind that one, so that all of their cards can be decided together.
// A preview ends no call and permits none: each is assessed again when its turn comes.
func (g *Gate) hold(ctx context.Context, r run.Run, open []call.Call, first assessment) error {
	previews, err := g.previewAll(ctx, r, open, first)
	if err != nil {
		return err
	}
	expires := g.cardDeadline(r, first)

	return run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		if err := recheckGrant(ctx, tx, first); err != nil {
			return err
		}
		raised := false
		for i, a := range previews {
			c := open[i]
			if a.matchesCard(c) {
				continue
			}
			if err := savePreview(ctx, tx, r, c, a, expires); err != nil {
				return err
			}
			raised = raised || a.needsCard(c)
		}
		if !raised || r.Kind == run.External { // an external agent's turn has no worker to wake
			return nil
		}
		return run.WakeAt(ctx, tx, r.ID, expires)
	})
}

// previewAll returns an assessment for each open call within the run's limit. Each is made on top of the files
// that those before it would leave.
func (g *Gate) previewAll(ctx context.Context, r run.Run, open []call.Call, first assessment) ([]assessment, error) {
	previews := []assessment{first}
	for _, c := range open[1:] {
		if c.Number > r.MaxCalls {
			break
		}
		a, err := g.assess(ctx, r.ID, c, previews[len(previews)-1].filesAfter())
		if err != nil {
			return nil, err
		}
		previews = append(previews, a)
	}

	for i := range previews {
		if previews[i].matchesCard(open[i]) {
			continue
		}
		if err := g.addUndoWarnings(ctx, &previews[i], open[i]); err != nil {
			return nil, err
		}
	}
	return previews, nil
}

// cardDeadline returns until when a new card waits, which is never beyond the end of its grant.
func (g *Gate) cardDeadline(r run.Run, a assessment) time.Time {
	life := g.cardLife
	switch {
	case r.OnAsk == run.Fail:
		life = 0
	case r.Narrowing.Unattended != nil:
		life = r.Narrowing.Unattended.Hold
	case a.Foreign:
		life = hookCardLife
	}
	if granted := a.shield.Grant; granted.ID != "" && time.Until(granted.ExpiresAt.Time) < life {
		return granted.ExpiresAt.Time
	}
	return time.Now().Add(life)
}

// needsCard reports whether a person must decide the call. One that has been put before a person goes before
// a person again when it changes, even if its verdict has become allow.
func (a assessment) needsCard(c call.Call) bool {
	return !a.refused() && (a.Verdict.Effect == policy.Ask || hasCard(c))
}

// savePreview stores a call's new assessment, raises a card if the call needs one, and voids the card that it had.
func savePreview(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, a assessment, expires time.Time) (err error) {
	if !c.Stored() { // a card needs the call's position
		c, err = insertUnlessRetried(ctx, tx, r, c)
		if err != nil {
			return err
		}
	}

	next := c
	next.State = call.Queued
	next.Refusal = a.refusal
	next.Judgement = a.Judgement
	if a.needsCard(c) {
		k, err := raiseCard(ctx, tx, r, c, a, expires)
		if err != nil {
			return err
		}
		next.State = call.Waiting
		next.CardID = k.ID
		next.Judgement.Renewed = hasCard(c)
		a.auditVerdict(ctx, tx, next, "call.held", "Asked")
	}
	if _, err := call.Save(ctx, tx, r, c, next); err != nil {
		return err
	}
	return voidStaleCard(ctx, tx, c, a)
}

func raiseCard(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, a assessment, expires time.Time) (card.Card, error) {
	deciders, err := card.Deciders(ctx, tx, r)
	if err != nil {
		return card.Card{}, err
	}
	return card.Raise(ctx, tx, r, card.Question{
		Kind:      card.Call,
		SubjectID: c.ID,
		Digest:    a.Digest,
		Twice:     a.Input.Has(policy.Irreversible),
		Approvers: deciders,
		Position:  c.Number,
		Expires:   expires,
	})
}

// voidStaleCard ends the call's card or approval, if the call is no longer what that showed.
func voidStaleCard(ctx context.Context, tx *store.Tx, c call.Call, a assessment) error {
	if !hasCard(c) || a.matchesCard(c) {
		return nil
	}
	return voidCardOf(ctx, tx, c, card.Stale)
}

func voidCardOf(ctx context.Context, tx *store.Tx, c call.Call, to card.State) error {
	k, err := card.Get(ctx, tx, c.CardID)
	if err != nil {
		return fmt.Errorf("reading the call's card: %w", err)
	}
	return card.Void(ctx, tx, k, to)
}
