package card

import (
	"cmp"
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

const maxBody = 256 << 10

// Digest identifies exactly what is asked.
func (t Text) Digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.Title+"\x00"+t.Body))) }

// Show stores a waiting card with its text.
func Show(ctx context.Context, tx *store.Tx, r run.Run, kind SubjectKind, stepID string, t Text, approvers []string, quorum int, expires time.Time) (Card, error) {
	c, err := Raise(ctx, tx, r, Question{Kind: kind, SubjectID: stepID, Digest: t.Digest(), Approvers: approvers, Quorum: quorum, Expires: expires})
	t.CardID = c.ID
	if err != nil {
		return c, err
	}
	return c, on(tx).putText(ctx, putTextParams(t))
}

// TextOf returns what a card shows that is not about a call.
func TextOf(ctx context.Context, q store.Querier, id string) (Text, error) {
	return on(q).getText(ctx, id)
}

// Correct gives a card that Open returned another text, which voids its answers so far. The same text changes nothing.
func Correct(ctx context.Context, tx *store.Tx, who org.Actor, c Card, body string) (Card, error) {
	tidy := func(s string) string { return strings.TrimSpace(text.LineEnds(text.Storable(s))) }
	t, err := TextOf(ctx, tx, c.ID)
	body = tidy(body)
	switch {
	case c.SubjectKind != Approval:
		return c, fault.Conflict("not_editable", "this card has no text to correct")
	case err != nil || body == tidy(t.Body):
		return c, err
	case body == "":
		return c, fault.Invalid("the corrected text is empty").WithHint("Reject the card instead.")
	case len(body) > maxBody:
		return c, fault.TooLarge("a text holds at most %d KiB", maxBody>>10)
	}
	t.Body, t.EditorID = body, who.ID
	c.Digest = t.Digest()
	record(ctx, tx, who, c, "card.corrected", "Corrected the card's text.")
	return c, cmp.Or(on(tx).putText(ctx, putTextParams(t)), Revise(ctx, tx, c, c.Digest, false))
}

// An Approver is someone who may decide a card.
type Approver struct {
	ID, Name string
	Active   bool
	Agreed   bool // to the card as it is now
}

// Approvers returns them by name.
func Approvers(ctx context.Context, q store.Querier, id string) (all []Approver, _ error) {
	rows, err := on(q).approversOf(ctx, id)
	for _, row := range rows {
		all = append(all, Approver(row))
	}
	return all, err
}

// OfRun returns a run's waiting cards.
func OfRun(ctx context.Context, q store.Querier, runID string) ([]Card, error) {
	return on(q).waitingInRun(ctx, runID)
}

// Involves reports whether a person is a deputy of a run, or has been asked on one of its cards.
func Involves(ctx context.Context, q store.Querier, runID, personID string) (bool, error) {
	count, err := on(q).countInvolvement(ctx, countInvolvementParams{runID, personID})
	return count > 0, err
}
