package card

import (
	"cmp"
	"context"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// The codes of the faults that an answer can meet.
const (
	CodeSettled      = "card_settled"
	CodeChanged      = "card_changed"
	codeConfirmFirst = "confirm_first"
)

const maxReason = 4000

var errSettled = fault.Conflict(CodeSettled, "this card has already been decided")

// Open returns a card that the actor can answer now. If seen is not empty, the
// card must still have that digest.
func Open(ctx context.Context, q store.Querier, who org.Actor, id, seen string) (Card, error) {
	if err := cmp.Or(who.MustBeHuman("decide a card"), who.Role.Must(org.Chat)); err != nil {
		return Card{}, err
	}
	c, err := For(ctx, q, who, id)
	switch {
	case fault.Is(err, "not_found"):
		return c, notTheirs(ctx, q, who, id)
	case err != nil:
		return c, err
	case c.State == Revoked:
		return c, fault.Conflict(CodeSettled, "this card's grant was revoked, and nothing was run")
	case c.State == Allowed || c.State == Rejected:
		name, err := org.Name(ctx, q, c.DecidedBy)
		if err != nil {
			return c, err
		}
		return c, fault.Conflict(CodeSettled, "%s has already %s this card", name, c.State)
	case (c.State == Expired || c.Overdue()) && c.SubjectKind != Call:
		return c, fault.Conflict(CodeSettled, "this card's time is up")
	case c.State == Expired || c.Overdue():
		return c, fault.Conflict(CodeSettled, "this card has expired, and nothing was run").WithHint("Use “Ask again” in its conversation.")
	case c.State == Stale:
		return c, fault.Conflict(CodeSettled, "what this card showed has changed, and nothing was run").WithHint("Look for its new card.")
	case c.State == Covered:
		return c, fault.Conflict(CodeSettled, "a remembered decision has settled this card")
	case c.State != Waiting:
		return c, fault.Conflict(CodeSettled, "this card was withdrawn, and nothing was run").
			WithHint("Its turn has ended, or its tool is gone.")
	case seen != "" && seen != c.Digest:
		return c, fault.Conflict(CodeChanged, "this card was edited since you saw it").WithHint("Look at it again.")
	}
	return c, nil
}

// notTheirs says why a person cannot decide a card, if they may know of it: it lies in a workspace that they may see.
func notTheirs(ctx context.Context, q store.Querier, who org.Actor, id string) error {
	c, err := Get(ctx, q, id)
	if err == nil {
		_, err = workspace.Get(ctx, q, who, c.WorkspaceID)
	}
	switch {
	case err != nil:
		return fault.NotFound("card", id)
	case c.SubjectKind == Approval:
		return fault.Forbidden("not_responsible", "you are not an approver of this step").WithHint("A step names its approvers, and can bar whoever started the run.")
	}
	return fault.Forbidden("not_responsible", "only the person responsible for its turn can decide this card")
}

// Allow records one step of allowing a card that Open returned. The card is
// Allowed once enough people have taken every step. Repeating the first step
// never counts as the second, so a double click cannot confirm.
func Allow(ctx context.Context, tx *store.Tx, who org.Actor, c Card, confirm bool) (Card, error) {
	step := int64(1)
	if confirm && c.Steps == 2 {
		begun, err := Begun(ctx, tx, who, c)
		if err != nil {
			return c, err
		}
		if !begun {
			return c, fault.Conflict(codeConfirmFirst, "this cannot be undone, so it takes two steps").
				WithHint("Allow it first, and then confirm.")
		}
		step = 2
	}
	added, err := on(tx).insertAnswer(ctx, insertAnswerParams{c.ID, who.ID, step, store.Now()})
	if err != nil || added == 0 {
		return c, err
	}
	agreed, err := on(tx).countAnswers(ctx, countAnswersParams{CardID: c.ID, Step: c.Steps})
	if err != nil {
		return c, err
	}
	if agreed < c.Quorum {
		record(ctx, tx, who, c, "card.answered", "Took a step toward allowing the card.")
		c.announce(ctx, tx)
		return c, nil
	}
	record(ctx, tx, who, c, "card.allowed", "Allowed the card.")
	c.DecidedBy = who.ID
	return c.move(ctx, tx, Allowed)
}

// Reject ends a card that Open returned. One approver's rejection is enough.
func Reject(ctx context.Context, tx *store.Tx, who org.Actor, c Card, reason string) (Card, error) {
	if len(reason) > maxReason {
		return c, fault.TooLarge("a reason holds at most %d bytes", maxReason)
	}
	if _, err := on(tx).insertAnswer(ctx, insertAnswerParams{c.ID, who.ID, 0, store.Now()}); err != nil {
		return c, err
	}
	c.DecidedBy, c.Reason = who.ID, text.Storable(reason)
	record(ctx, tx, who, c, "card.rejected", "Rejected the card.")
	return c.move(ctx, tx, Rejected)
}

// Cover ends a waiting card whose question the person has answered by remembering another decision.
func Cover(ctx context.Context, tx *store.Tx, who org.Actor, c Card) error {
	c.DecidedBy = who.ID
	record(ctx, tx, who, c, "card.covered", "Remembered a decision that covers the card.")
	_, err := c.move(ctx, tx, Covered)
	return err
}

// Begun reports whether the person has taken the first of a waiting card's two steps.
func Begun(ctx context.Context, q store.Querier, who org.Actor, c Card) (bool, error) {
	if c.State != Waiting || c.Steps < 2 {
		return false, nil
	}
	count, err := on(q).countAnswers(ctx, countAnswersParams{c.ID, 1, who.ID})
	return count > 0, err
}

type answerDetails struct {
	Subject string `json:"subject"`
	Digest  string `json:"digest"`
	Reason  string `json:"reason,omitempty"`
}

func record(ctx context.Context, tx *store.Tx, who org.Actor, c Card, action, summary string) {
	audit.RecordWith(ctx, tx, who.Act(action, c.WorkspaceID, c.ID, summary), answerDetails{c.SubjectID, c.Digest, c.Reason})
}
