package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// remember stores an answer as rules, and applies them to the turn's other cards.
func (g *Gate) remember(ctx context.Context, tx *store.Tx, who org.Actor, locked lockedCard, a Answer) error {
	var conversationID string // empty for the whole workspace
	switch a.Remember {
	case InWorkspace:
	case InConversation:
		conversationID = locked.run.ConversationID
	default:
		return fault.Invalid("%q is not where a decision can be remembered: use conversation or workspace", a.Remember)
	}

	w, err := workspace.Get(ctx, tx, who, locked.run.WorkspaceID)
	if err != nil {
		return err
	}
	rules, err := rulesFor(a, locked.call.Judgement.Input, g.workspaces.Place(w))
	if err != nil {
		return err
	}
	if err := workspace.Remember(ctx, tx, who, w.ID, conversationID, rules); err != nil {
		return err
	}
	return coverOtherCards(ctx, tx, who, locked, rules)
}

// rulesFor returns the rules that repeat an answer to a call, with the reach that the person chose.
func rulesFor(a Answer, in policy.Input, place policy.Place) ([]policy.Rule, error) {
	effect := policy.Deny
	if a.Allow {
		effect = policy.Allow
	}
	offers := policy.Offers(in, effect, place)
	if len(offers) == 0 {
		return nil, fault.Invalid("this decision cannot be remembered, so the card still waits").
			WithHint("Changes to the system, irreversible calls, and targets or code known only at run time are asked about each time.")
	}

	reach := cmp.Or(a.Reach, policy.ReachExact)
	for _, offer := range offers {
		if offer.Reach == reach {
			return offer.Rules, nil
		}
	}
	return nil, fault.Invalid("this decision cannot be remembered with the reach %q, so the card still waits", reach).
		WithHint("The reach %s covers %s.", offers[0].Reach, offers[0].Words)
}

// coverOtherCards ends the turn's other cards that new rules decide. Their calls are not
// approved: they go back into the queue, and each is judged afresh when its time comes.
func coverOtherCards(ctx context.Context, tx *store.Tx, who org.Actor, answered lockedCard, rules []policy.Rule) error {
	if answered.run.Kind == run.External { // it has no queue, and its equal calls share one card
		return nil
	}
	calls, err := call.OfTurn(ctx, tx, answered.run.TurnID)
	if err != nil {
		return fmt.Errorf("reading the turn's calls: %w", err)
	}
	for _, c := range calls {
		if c.ID == answered.call.ID || c.State != call.Waiting || !decides(rules, c.Judgement.Input) {
			continue
		}
		if err := requeue(ctx, tx, who, c); err != nil {
			return fmt.Errorf("applying the remembered decision to another card: %w", err)
		}
	}
	return nil
}

// decides reports whether new rules are what allows or denies a call. A card that waits
// although its call would pass, as after an edit, still waits for a person.
func decides(rules []policy.Rule, in policy.Input) bool {
	before := policy.Decide(in).Effect
	in.Rules = slices.Concat(in.Rules, rules)
	after := policy.Decide(in).Effect
	return after != before && after != policy.Ask
}

// requeue ends a call's card as covered, and puts the call back into its run's queue.
func requeue(ctx context.Context, tx *store.Tx, who org.Actor, c call.Call) error {
	r, err := run.Lock(ctx, tx, c.RunID) // it may be another sub-agent's
	if err != nil {
		return err
	}
	k, err := card.Get(ctx, tx, c.CardID)
	if err != nil {
		return err
	}
	if k.Overdue() {
		return nil // its run is about to end for that
	}
	if err := card.Cover(ctx, tx, who, k); err != nil {
		return err
	}
	next := c
	next.State = call.Queued
	if _, err := call.Save(ctx, tx, r, c, next); err != nil {
		return err
	}
	return run.Wake(ctx, tx, r.ID)
}
