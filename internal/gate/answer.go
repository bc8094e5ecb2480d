package gate

import (
	"cmp"
	"context"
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
	Own Particulars
}

// Particulars are the parts of an Answer that differ between cards which are decided together.
type Particulars struct {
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

// Answer settles a waiting card, and wakes its run; it never runs a tool. The
// first answer wins and later ones get a conflict, so two open tabs cannot
// release the same call twice. After the first of two steps the card still waits.
func (g *Gate) Answer(ctx context.Context, who org.Actor, seen Seen, a Answer) error {
	return g.db.Write(ctx, func(tx *store.Tx) error {
		h, err := lockCard(ctx, tx, who, seen)
		if err != nil {
			return err
		}
		if a.Text != nil {
			h.card, err = card.Correct(ctx, tx, who, h.card, *a.Text)
			if err != nil {
				return err
			}
		}
		return g.decide(ctx, tx, who, h, a)
	})
}

// decide answers a card, and raises or remembers as the answer says.
func (g *Gate) decide(ctx context.Context, tx *store.Tx, who org.Actor, h held, a Answer) error {
	if h.card.SubjectKind != card.Call && (a.Raise != "" || a.Remember != "") {
		return fault.Invalid("a workflow's step is decided each time, whatever the level and whatever is remembered")
	}
	if a.Raise != "" {
		if err := h.raise(ctx, tx, who, a); err != nil {
			return err
		}
	}
	if a.Remember != "" {
		if err := g.remember(ctx, tx, who, h, a); err != nil {
			return err
		}
	}
	return h.answer(ctx, tx, who, a)
}

// maxCards bounds the cards that one request decides.
const maxCards = 500

// AnswerAll allows or rejects the cards that the person saw, in one step. It
// skips, and returns, those that are no longer as seen and, when allowing,
// those that must be decided alone.
func (g *Gate) AnswerAll(ctx context.Context, who org.Actor, cards []Seen, allow bool, reason string) (skipped []string, err error) {
	err = g.db.Write(ctx, func(tx *store.Tx) error {
		skipped, err = g.answerAll(ctx, tx, who, cards, Answer{Allow: allow, Reason: reason})
		return err
	})
	return skipped, err
}

func (g *Gate) answerAll(ctx context.Context, tx *store.Tx, who org.Actor, cards []Seen, a Answer) (skipped []string, err error) {
	if err := who.MustBeHuman("decide a card"); err != nil {
		return nil, err
	}
	if len(cards) > maxCards {
		return nil, fault.TooLarge("at most %d cards can be decided at once", maxCards)
	}
	for _, seen := range cards {
		h, err := lockCard(ctx, tx, who, seen)
		if fault.Is(err, card.CodeSettled) || fault.Is(err, card.CodeChanged) || err == nil && a.Allow && h.call.Judgement.Input.Alone() {
			skipped = append(skipped, seen.ID)
			continue
		}
		if err != nil {
			return nil, err
		}
		own := Answer{Allow: a.Allow, Reason: cmp.Or(seen.Own.Reason, a.Reason), Remember: seen.Own.Remember, Reach: seen.Own.Reach}
		if err := g.decide(ctx, tx, who, h, own); err != nil {
			return nil, err
		}
	}
	return skipped, nil
}

// A held is a waiting card with its run and, if it is about one, its call.
type held struct {
	card card.Card
	call call.Call
	run  run.Run
}

// lockCard returns a card that the person can answer, read under its run's lock.
func lockCard(ctx context.Context, tx *store.Tx, who org.Actor, seen Seen) (h held, err error) {
	h.card, err = card.Open(ctx, tx, who, seen.ID, seen.Digest)
	if err != nil {
		return h, err
	}
	if h.card.SubjectKind == card.Approval { // its approvers need no share in the workspace
		err = who.Role.Must(org.Work)
	} else {
		_, err = workspace.ForWork(ctx, tx, who, h.card.WorkspaceID)
	}
	if err != nil {
		return h, err
	}
	h.run, err = run.Lock(ctx, tx, h.card.RunID)
	if err != nil {
		return h, err
	}
	h.card, err = card.Open(ctx, tx, who, seen.ID, seen.Digest)
	if err != nil || h.card.SubjectKind != card.Call {
		return h, err
	}
	h.call, err = call.Get(ctx, tx, h.card.SubjectID)
	return h, err
}

func (h held) answer(ctx context.Context, tx *store.Tx, who org.Actor, a Answer) (err error) {
	if a.Allow {
		h.card, err = card.Allow(ctx, tx, who, h.card, a.Confirm)
	} else {
		h.card, err = card.Reject(ctx, tx, who, h.card, strings.TrimSpace(a.Reason))
	}
	if err != nil || h.card.State == card.Waiting {
		return err
	}
	if h.card.SubjectKind == card.Call {
		if err := h.settleCall(ctx, tx); err != nil {
			return err
		}
	}
	return run.Wake(ctx, tx, h.run.ID)
}

func (h held) settleCall(ctx context.Context, tx *store.Tx) error {
	next := h.call
	next.State = call.Approved
	if h.card.State != card.Allowed {
		why := "The user rejected this call. Do not try to get the same effect in another way."
		if h.card.Reason != "" {
			why = "The user rejected this call, and said: " + h.card.Reason
		}
		next = notRun(next, call.Rejected, why)
		count(tx, next)
	}
	_, err := call.Save(ctx, tx, h.run, h.call, next)
	return err
}

func (h held) raise(ctx context.Context, tx *store.Tx, who org.Actor, a Answer) error {
	if !a.Allow || h.call.Judgement.Input.Alone() {
		return fault.Invalid("raising the level does not decide this card").WithHint("Decide the card by itself.")
	}
	s, err := ReadShield(ctx, tx, who, h.run.WorkspaceID, h.run.ConversationID)
	if err != nil {
		return err
	}
	if _, err := policy.ParseLevel(string(a.Raise)); err != nil || !a.Raise.Looser(s.LevelOf(h.run)) {
		return fault.Invalid("%q is not a level looser than this turn's", a.Raise)
	}
	if why := s.BarredForCard(a.Raise); why != "" {
		return errBarred(a.Raise, why)
	}
	if !a.Confirm {
		return s.unconfirmed(a.Raise)
	}
	change := s.forCard(a.Raise)
	if err := s.change(ctx, tx, who, change); err != nil {
		return err
	}
	return run.Lift(ctx, tx, h.run.ID, a.Raise)
}
