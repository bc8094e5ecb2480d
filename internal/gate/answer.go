package gate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// A Seen names a card and, if Digest is set, the version of it that the person saw.
type Seen struct {
	ID, Digest string
	// Own is what the person set on this card, for an answer to several.
	Own CardOptions
}

// CardOptions are the parts of an Answer that differ between cards which are decided together.
type CardOptions struct {
	Reason   string // replaces the common one
	Remember Scope
	Reach    policy.Reach
}

// A Scope is where a decision is remembered.
type Scope string

// The scopes.
const (
	InConversation Scope = "conversation"
	InWorkspace    Scope = "workspace"
)

// An Answer is a person's decision on a card. The zero value rejects.
type Answer struct {
	Allow bool
	// Confirm is the second step of an irreversible call, or the confirmation of Raise.
	Confirm bool
	// Reason goes to the model with a rejection.
	Reason string
	// Remember, if set, stores the decision. Reach picks one of policy.Offers; it is exact if empty.
	Remember Scope
	Reach    policy.Reach
	// Raise, if set, raises the level as well as allowing, and lifts the paused turn to it.
	Raise policy.Level
	// Text, if set, corrects what a workflow's approval step shows, and the answer is then to that.
	Text *string
}

// maxCards bounds the cards that one request decides.
const maxCards = 500

// Answer settles a waiting card, and wakes its run. It never runs a tool: the run judges the call again, and goes
// on only if the call is still what was approved.
//
// The first answer wins and later ones get a conflict, so two open tabs cannot release the same call twice.
// After the first of two steps the card still waits.
func (g *Gate) Answer(ctx context.Context, who org.Actor, seen Seen, a Answer) error {
	return g.db.Write(ctx, func(tx *store.Tx) error {
		locked, err := lockCard(ctx, tx, who, seen)
		if err != nil {
			return err
		}
		if a.Text != nil {
			locked.card, err = card.Correct(ctx, tx, who, locked.card, *a.Text)
			if err != nil {
				return err
			}
		}
		return g.applyAnswer(ctx, tx, who, locked, a)
	})
}

// AnswerAll allows or rejects the cards that the person saw, in one transaction. It returns the ids of those
// that it skipped: the cards that are no longer as seen and, when allowing, those that must be decided alone.
func (g *Gate) AnswerAll(ctx context.Context, who org.Actor, cards []Seen, allow bool, reason string) ([]string, error) {
	var skipped []string
	err := g.db.Write(ctx, func(tx *store.Tx) (err error) {
		skipped, err = g.answerAll(ctx, tx, who, cards, Answer{Allow: allow, Reason: reason})
		return err
	})
	if err != nil {
		return nil, err
	}
	return skipped, nil
}

func (g *Gate) answerAll(ctx context.Context, tx *store.Tx, who org.Actor, cards []Seen, common Answer) ([]string, error) {
	if err := who.MustBeHuman("decide a card"); err != nil {
		return nil, err
	}
	if len(cards) > maxCards {
		return nil, fault.TooLarge("at most %d cards can be decided at once", maxCards)
	}

	var skipped []string
	for _, seen := range cards {
		locked, err := lockCard(ctx, tx, who, seen)
		if fault.Is(err, card.CodeSettled) || fault.Is(err, card.CodeChanged) {
			skipped = append(skipped, seen.ID)
			continue
		}
		if err != nil {
			return nil, err
		}
		if common.Allow && locked.mustBeDecidedAlone() {
			skipped = append(skipped, seen.ID)
			continue
		}

		own := seen.Own
		a := Answer{Allow: common.Allow, Reason: cmp.Or(own.Reason, common.Reason), Remember: own.Remember, Reach: own.Reach}
		if err := g.applyAnswer(ctx, tx, who, locked, a); err != nil {
			return nil, err
		}
	}
	return skipped, nil
}

// A lockedCard is a waiting card that was read under the lock of its run.
type lockedCard struct {
	card card.Card
	run  run.Run
	call call.Call // zero unless the card is about a call
}

func (l lockedCard) mustBeDecidedAlone() bool { return l.call.Judgement.Input.NeedsOwnCard() }

// lockCard returns a card that the person can answer, and that nobody else can change until the transaction ends.
func lockCard(ctx context.Context, tx *store.Tx, who org.Actor, seen Seen) (lockedCard, error) {
	k, err := card.Open(ctx, tx, who, seen.ID, seen.Digest)
	if err != nil {
		return lockedCard{}, err
	}
	if err := mayAnswer(ctx, tx, who, k); err != nil {
		return lockedCard{}, err
	}
	r, err := run.Lock(ctx, tx, k.RunID)
	if err != nil {
		return lockedCard{}, err
	}

	// Another answer may have been committed while this one waited for the lock.
	k, err = card.Open(ctx, tx, who, seen.ID, seen.Digest)
	if err != nil {
		return lockedCard{}, err
	}
	if k.SubjectKind != card.Call {
		return lockedCard{card: k, run: r}, nil
	}
	c, err := call.Get(ctx, tx, k.SubjectID)
	if err != nil {
		return lockedCard{}, fmt.Errorf("reading the card's call: %w", err)
	}
	return lockedCard{card: k, run: r, call: c}, nil
}

// mayAnswer checks that one of a card's approvers still has the right to work where the card is.
func mayAnswer(ctx context.Context, q store.Querier, who org.Actor, k card.Card) error {
	if k.SubjectKind == card.Approval { // a workflow's approvers need no share in the workspace
		return who.Role.Must(org.Work)
	}
	_, err := workspace.ForWork(ctx, q, who, k.WorkspaceID)
	return err
}

// applyAnswer raises the level and remembers the decision, if the answer says so, and then answers the card.
func (g *Gate) applyAnswer(ctx context.Context, tx *store.Tx, who org.Actor, locked lockedCard, a Answer) error {
	isCall := locked.card.SubjectKind == card.Call
	if !isCall && (a.Raise != "" || a.Remember != "") {
		return fault.Invalid("a workflow's step is decided each time, whatever the level and whatever is remembered")
	}
	if a.Raise != "" {
		if err := raiseFromCard(ctx, tx, who, locked, a); err != nil {
			return err
		}
	}
	if a.Remember != "" {
		if err := g.remember(ctx, tx, who, locked, a); err != nil {
			return err
		}
	}

	answered, err := answerCard(ctx, tx, who, locked.card, a)
	if err != nil {
		return err
	}
	if answered.State == card.Waiting { // for its second step, or for more approvers
		return nil
	}
	if isCall {
		if err := settleCall(ctx, tx, locked.run, locked.call, answered); err != nil {
			return err
		}
	}
	return run.Wake(ctx, tx, locked.run.ID)
}

func answerCard(ctx context.Context, tx *store.Tx, who org.Actor, k card.Card, a Answer) (card.Card, error) {
	if a.Allow {
		return card.Allow(ctx, tx, who, k, a.Confirm)
	}
	return card.Reject(ctx, tx, who, k, strings.TrimSpace(a.Reason))
}

// settleCall approves or rejects a call, as its card has been answered.
func settleCall(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, answered card.Card) error {
	next := c
	next.State = call.Approved
	if answered.State != card.Allowed {
		why := "The user rejected this call. Do not try to get the same effect in another way."
		if answered.Reason != "" {
			why = "The user rejected this call, and said: " + answered.Reason
		}
		next = notRun(c, call.Rejected, why)
		countCall(tx, next)
	}
	_, err := call.Save(ctx, tx, r, c, next)
	return err
}
