package card

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// The kinds of a card that shows a text, and is about a step of a workflow.
const (
	// Approval asks its approvers, who can correct the text.
	Approval SubjectKind = "approval"
	// Unknown asks whether a run goes on after a call whose outcome is unknown.
	Unknown SubjectKind = "unknown"
)

// maxBody bounds the bytes of a corrected text.
const maxBody = 256 << 10

// Digest identifies exactly what is asked.
func (t Text) Digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.Title+"\x00"+t.Body))) }

// Show stores a waiting card with its text.
func Show(
	ctx context.Context, tx *store.Tx, r run.Run, kind SubjectKind, stepID string, t Text,
	approvers []string, quorum int, expires time.Time,
) (Card, error) {
	c, err := Raise(ctx, tx, r, Question{
		Kind: kind, SubjectID: stepID, Digest: t.Digest(), Approvers: approvers, Quorum: quorum, Expires: expires,
	})
	if err != nil {
		return Card{}, err
	}
	t.CardID = c.ID
	if err := on(tx).putText(ctx, putTextParams(t)); err != nil {
		return Card{}, fmt.Errorf("storing the card's text: %w", err)
	}
	return c, nil
}

// TextOf returns the text of a card that is not about a call.
func TextOf(ctx context.Context, q store.Querier, id string) (Text, error) {
	return on(q).getText(ctx, id)
}

// Correct gives a card that Open returned another text, which voids its answers so far. The same text changes nothing.
func Correct(ctx context.Context, tx *store.Tx, who org.Actor, c Card, body string) (Card, error) {
	if c.SubjectKind != Approval {
		return Card{}, fault.Conflict("not_editable", "this card has no text to correct")
	}
	t, err := TextOf(ctx, tx, c.ID)
	if err != nil {
		return Card{}, fmt.Errorf("reading the card's text: %w", err)
	}
	body = normalised(body)
	switch {
	case body == normalised(t.Body):
		return c, nil
	case body == "":
		return Card{}, fault.Invalid("the corrected text is empty").WithHint("Reject the card instead.")
	case len(body) > maxBody:
		return Card{}, fault.TooLarge("a text holds at most %d KiB", maxBody>>10)
	}

	t.Body, t.EditorID = body, who.ID
	if err := on(tx).putText(ctx, putTextParams(t)); err != nil {
		return Card{}, fmt.Errorf("storing the corrected text: %w", err)
	}
	c.Digest = t.Digest()
	auditAnswer(ctx, tx, who, c, "card.corrected", "Corrected the card's text.")
	if err := Revise(ctx, tx, c, c.Digest, false); err != nil {
		return Card{}, err
	}
	return c, nil
}

// normalised removes the differences that a browser's form makes to a text that nobody has changed.
func normalised(s string) string { return strings.TrimSpace(text.LineEnds(text.Storable(s))) }
