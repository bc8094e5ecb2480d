package gate

import (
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
func (g *Gate) remember(ctx context.Context, tx *store.Tx, who org.Actor, h held, a Answer) error {
	conversationID := h.run.ConversationID
	switch a.Remember {
	case InWorkspace:
		conversationID = ""
	case InConversation:
	default:
		return fault.Invalid("%q is not where a decision can be remembered: use conversation or workspace", a.Remember)
	}
	w, err := workspace.Get(ctx, tx, who, h.run.WorkspaceID)
	if err != nil {
		return err
	}
	effect := policy.Deny
	if a.Allow {
		effect = policy.Allow
	}
	offers := policy.Offers(h.call.Judgement.Input, effect, g.workspaces.Place(w))
	if len(offers) == 0 {
		return fault.Invalid("this decision cannot be remembered, so the card still waits").
			WithHint("Changes to the system, irreversible calls, and targets or code known only at run time are asked about each time.")
	}
	if a.Reach == "" {
		a.Reach = policy.ReachExact
	}
	i := slices.IndexFunc(offers, func(o policy.Offer) bool { return o.Reach == a.Reach })
	if i < 0 {
		return fault.Invalid("this decision cannot be remembered with the reach %q, so the card still waits", a.Reach).
			WithHint("The reach %s covers %s.", offers[0].Reach, offers[0].Words)
	}
	if err := workspace.Remember(ctx, tx, who, w.ID, conversationID, offers[i].Rules); err != nil {
		return err
	}
	return h.coverOthers(ctx, tx, who, offers[i].Rules)
}

// coverOthers ends the turn's other cards that new rules decide. Their calls are not
// approved: they go back into the queue, and each is judged afresh when its time comes.
func (h held) coverOthers(ctx context.Context, tx *store.Tx, who org.Actor, rules []policy.Rule) error {
	if h.run.Kind == run.External { // it has no queue, and its equal calls share one card
		return nil
	}
	calls, err := call.OfTurn(ctx, tx, h.run.TurnID)
	if err != nil {
		return fmt.Errorf("reading the turn's calls: %w", err)
	}
	for _, c := range calls {
		if c.ID == h.call.ID || c.State != call.Waiting || !decides(rules, c.Judgement.Input) {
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
