// Package card stores questions to people, and their answers.
//
// A card names its subject and a digest of exactly what is asked, and knows nothing else of it. Acting on an
// answer is up to the gate. Start reading at Raise, and then at Open and Allow in answer.go.
// Whoever writes a card holds the lock on its run.
package card

import (
	"context"
	"fmt"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A SubjectKind says what a card is about.
type SubjectKind string

// Call is the kind of a card about one use of a tool.
const Call SubjectKind = "call"

// A State is what became of a card.
type State string

// The states.
const (
	Waiting   State = "waiting"
	Allowed   State = "allowed"
	Rejected  State = "rejected"
	Expired   State = "expired"
	Stale     State = "stale"     // what it showed has changed
	Withdrawn State = "withdrawn" // its run ended, or its tool is gone
	Revoked   State = "revoked"   // its grant was revoked
	Covered   State = "covered"   // by a decision that was remembered on another card
)

// A Question is what a new card asks.
type Question struct {
	Kind      SubjectKind
	SubjectID string
	Digest    string // of exactly what is asked
	Twice     bool   // allowing takes two steps
	Approvers []string
	Quorum    int   // how many of them must allow it, or 0 for one
	Position  int64 // orders the cards that are raised together
	Expires   time.Time
}

// Raise stores a waiting card.
func Raise(ctx context.Context, tx *store.Tx, r run.Run, q Question) (Card, error) {
	c := Card{
		ID:             store.NewID("card"),
		RunID:          r.ID,
		TurnID:         r.TurnID,
		WorkspaceID:    r.WorkspaceID,
		ConversationID: r.ConversationID,
		SubjectKind:    q.Kind,
		SubjectID:      q.SubjectID,
		Digest:         q.Digest,
		Steps:          steps(q.Twice),
		Quorum:         int64(max(q.Quorum, 1)),
		State:          Waiting,
		Position:       q.Position,
		CreatedAt:      store.Now(),
		ExpiresAt:      store.At(q.Expires),
	}
	if err := on(tx).insertCard(ctx, insertCardParams(c)); err != nil {
		return Card{}, fmt.Errorf("storing the card: %w", err)
	}
	for _, personID := range q.Approvers {
		if err := on(tx).insertApprover(ctx, insertApproverParams{c.ID, personID}); err != nil {
			return Card{}, fmt.Errorf("storing the card's approvers: %w", err)
		}
	}
	c.announce(ctx, tx)
	return c, nil
}

func steps(twice bool) int64 {
	if twice {
		return 2
	}
	return 1
}

// Get returns any card.
func Get(ctx context.Context, q store.Querier, id string) (Card, error) {
	c, err := on(q).getCard(ctx, id)
	return c, store.Found(err, "card", id)
}

// For returns a card of which the actor's person is an approver. Any other does not exist for them.
func For(ctx context.Context, q store.Querier, who org.Actor, id string) (Card, error) {
	c, err := on(q).cardFor(ctx, cardForParams{id, who.ID})
	return c, store.Found(err, "card", id)
}

// OfRun returns a run's waiting cards.
func OfRun(ctx context.Context, q store.Querier, runID string) ([]Card, error) {
	return on(q).waitingInRun(ctx, runID)
}

// OfTool returns the cards whose calls of that tool still wait: for an answer, or for their turn after an approval.
func OfTool(ctx context.Context, q store.Querier, tool string) ([]Card, error) {
	return on(q).holdingTool(ctx, tool)
}

// Overdue reports whether a waiting card's time is up. It can no longer be answered.
func (c Card) Overdue() bool { return c.State == Waiting && !time.Now().Before(c.ExpiresAt.Time) }

// Void ends a card without an answer, or takes an unused approval back.
func Void(ctx context.Context, tx *store.Tx, c Card, to State) error {
	audit.Record(ctx, tx, audit.Act{
		Actor: audit.System, Action: "card." + string(to), WorkspaceID: c.WorkspaceID, Subject: c.ID,
		Summary: "The card is " + string(to) + ", and nothing was run.",
	})
	_, err := c.move(ctx, tx, to)
	return err
}

// VoidAll ends the waiting cards of a run.
func VoidAll(ctx context.Context, tx *store.Tx, runID string, to State) error {
	cards, err := OfRun(ctx, tx, runID)
	if err != nil {
		return fmt.Errorf("reading the run's cards: %w", err)
	}
	for _, c := range cards {
		if err := Void(ctx, tx, c, to); err != nil {
			return err
		}
	}
	return nil
}

// Revise makes a waiting card ask about something else, and voids its answers so far.
func Revise(ctx context.Context, tx *store.Tx, c Card, digest string, twice bool) error {
	if err := on(tx).deleteAnswers(ctx, c.ID); err != nil {
		return fmt.Errorf("voiding the card's answers: %w", err)
	}
	if err := on(tx).reviseCard(ctx, reviseCardParams{c.ID, digest, steps(twice)}); err != nil {
		return fmt.Errorf("revising the card: %w", err)
	}
	c.announce(ctx, tx)
	return nil
}

// move changes the state only if it is still the one that was read, so a card is settled once.
func (c Card) move(ctx context.Context, tx *store.Tx, to State) (Card, error) {
	was := c.State
	c.State, c.EndedAt = to, store.Now()
	moved, err := on(tx).moveCard(ctx, moveCardParams{c.ID, c.State, c.DecidedBy, c.Reason, c.EndedAt, was})
	if err != nil {
		return Card{}, fmt.Errorf("saving the card: %w", err)
	}
	if moved == 0 {
		return Card{}, fault.Conflict(CodeSettled, "this card has already been decided")
	}
	c.announce(ctx, tx)
	return c, nil
}

func (c Card) announce(ctx context.Context, tx *store.Tx) {
	feed.Append(ctx, tx, feed.Event{
		Kind: feed.Card, WorkspaceID: c.WorkspaceID, ConversationID: c.ConversationID, TurnID: c.TurnID,
		Subject: c.ID, State: string(c.State),
	})
}
