package card

import (
	"context"
	"fmt"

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

// maxReason bounds the bytes of a rejection's reason.
const maxReason = 4000

// The steps under which a person's answers are stored.
const (
	stepReject  = 0
	stepAllow   = 1
	stepConfirm = 2
)

// Open returns a card that the actor can answer now, or a fault that says why they cannot.
// If seen is not empty, the card must still have that digest.
func Open(ctx context.Context, q store.Querier, who org.Actor, id, seen string) (Card, error) {
	if err := who.MustBeHuman("decide a card"); err != nil {
		return Card{}, err
	}
	if err := who.Role.Must(org.Chat); err != nil {
		return Card{}, err
	}

	c, err := For(ctx, q, who, id)
	if fault.Is(err, "not_found") {
		return Card{}, errNotTheirs(ctx, q, who, id)
	}
	if err != nil {
		return Card{}, err
	}
	if c.State != Waiting || c.Overdue() {
		return Card{}, errSettled(ctx, q, c)
	}
	if seen != "" && seen != c.Digest {
		return Card{}, fault.Conflict(CodeChanged, "this card was edited since you saw it").WithHint("Look at it again.")
	}
	return c, nil
}

// errSettled says what has become of a card that can no longer be answered.
func errSettled(ctx context.Context, q store.Querier, c Card) error {
	state := c.State
	if c.Overdue() {
		state = Expired
	}
	switch state {
	case Allowed, Rejected:
		name, err := org.Name(ctx, q, c.DecidedBy)
		if err != nil {
			return fmt.Errorf("reading who decided the card: %w", err)
		}
		return fault.Conflict(CodeSettled, "%s has already %s this card", name, state)
	case Expired:
		if c.SubjectKind != Call {
			return fault.Conflict(CodeSettled, "this card's time is up")
		}
		return fault.Conflict(CodeSettled, "this card has expired, and nothing was run").
			WithHint("Use “Ask again” in its conversation.")
	case Revoked:
		return fault.Conflict(CodeSettled, "this card's grant was revoked, and nothing was run")
	case Stale:
		return fault.Conflict(CodeSettled, "what this card showed has changed, and nothing was run").
			WithHint("Look for its new card.")
	case Covered:
		return fault.Conflict(CodeSettled, "a remembered decision has settled this card")
	default:
		return fault.Conflict(CodeSettled, "this card was withdrawn, and nothing was run").
			WithHint("Its turn has ended, or its tool is gone.")
	}
}

// errNotTheirs says why a person who is no approver cannot decide a card. Unless they may see its workspace,
// they do not learn that it exists.
func errNotTheirs(ctx context.Context, q store.Querier, who org.Actor, id string) error {
	c, err := Get(ctx, q, id)
	if err != nil {
		return fault.NotFound("card", id)
	}
	if _, err := workspace.Get(ctx, q, who, c.WorkspaceID); err != nil {
		return fault.NotFound("card", id)
	}
	if c.SubjectKind == Approval {
		return fault.Forbidden("not_responsible", "you are not an approver of this step").
			WithHint("A step names its approvers, and can bar whoever started the run.")
	}
	return fault.Forbidden("not_responsible", "only the person responsible for its turn can decide this card")
}

// Allow records one step of allowing a card that Open returned. The card is
// Allowed once enough people have taken every step. Repeating the first step
// never counts as the second, so a double click cannot confirm.
func Allow(ctx context.Context, tx *store.Tx, who org.Actor, c Card, confirm bool) (Card, error) {
	step := int64(stepAllow)
	if confirm && c.Steps == stepConfirm {
		if err := mustHaveBegun(ctx, tx, who, c); err != nil {
			return Card{}, err
		}
		step = stepConfirm
	}
	added, err := on(tx).insertAnswer(ctx, insertAnswerParams{c.ID, who.ID, step, store.Now()})
	if err != nil {
		return Card{}, fmt.Errorf("storing the answer: %w", err)
	}
	if added == 0 { // they had taken this step before
		return c, nil
	}

	agreed, err := on(tx).countAnswers(ctx, countAnswersParams{CardID: c.ID, Step: c.Steps})
	if err != nil {
		return Card{}, fmt.Errorf("counting the card's answers: %w", err)
	}
	if agreed < c.Quorum {
		auditAnswer(ctx, tx, who, c, "card.answered", "Took a step toward allowing the card.")
		c.announce(ctx, tx)
		return c, nil
	}
	c.DecidedBy = who.ID
	auditAnswer(ctx, tx, who, c, "card.allowed", "Allowed the card.")
	return c.move(ctx, tx, Allowed)
}

func mustHaveBegun(ctx context.Context, q store.Querier, who org.Actor, c Card) error {
	begun, err := Begun(ctx, q, who, c)
	if err != nil {
		return err
	}
	if !begun {
		return fault.Conflict(codeConfirmFirst, "this cannot be undone, so it takes two steps").
			WithHint("Allow it first, and then confirm.")
	}
	return nil
}

// Begun reports whether the person has taken the first of a waiting card's two steps.
func Begun(ctx context.Context, q store.Querier, who org.Actor, c Card) (bool, error) {
	if c.State != Waiting || c.Steps < stepConfirm {
		return false, nil
	}
	count, err := on(q).countAnswers(ctx, countAnswersParams{c.ID, stepAllow, who.ID})
	if err != nil {
		return false, fmt.Errorf("looking for the person's first step: %w", err)
	}
	return count > 0, nil
}

// Reject ends a card that Open returned. One approver's rejection is enough.
func Reject(ctx context.Context, tx *store.Tx, who org.Actor, c Card, reason string) (Card, error) {
	if len(reason) > maxReason {
		return Card{}, fault.TooLarge("a reason holds at most %d bytes", maxReason)
	}
	if _, err := on(tx).insertAnswer(ctx, insertAnswerParams{c.ID, who.ID, stepReject, store.Now()}); err != nil {
		return Card{}, fmt.Errorf("storing the rejection: %w", err)
	}
	c.DecidedBy, c.Reason = who.ID, text.Storable(reason)
	auditAnswer(ctx, tx, who, c, "card.rejected", "Rejected the card.")
	return c.move(ctx, tx, Rejected)
}

// Cover ends a waiting card whose question the person has answered by remembering another decision.
func Cover(ctx context.Context, tx *store.Tx, who org.Actor, c Card) error {
	c.DecidedBy = who.ID
	auditAnswer(ctx, tx, who, c, "card.covered", "Remembered a decision that covers the card.")
	_, err := c.move(ctx, tx, Covered)
	return err
}

// answerDetails is what the audit log keeps of an answer.
type answerDetails struct {
	Subject string `json:"subject"`
	Digest  string `json:"digest"`
	Reason  string `json:"reason,omitempty"`
}

func auditAnswer(ctx context.Context, tx *store.Tx, who org.Actor, c Card, action, summary string) {
	details := answerDetails{Subject: c.SubjectID, Digest: c.Digest, Reason: c.Reason}
	audit.RecordWith(ctx, tx, who.Act(action, c.WorkspaceID, c.ID, summary), details)
}
