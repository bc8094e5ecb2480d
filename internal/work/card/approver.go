package card

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// An Approver is someone who may decide a card.
type Approver struct {
	ID, Name string
	Active   bool
	Agreed   bool // to the card as it is now
}

// Approvers returns a card's approvers, ordered by name.
func Approvers(ctx context.Context, q store.Querier, id string) ([]Approver, error) {
	rows, err := on(q).approversOf(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading the card's approvers: %w", err)
	}
	var approvers []Approver
	for _, row := range rows {
		approvers = append(approvers, Approver(row))
	}
	return approvers, nil
}

// Deciders returns who may decide a card that the run raises in this transaction: its owner and, for a trigger's
// turn, its deputies. It locks those, so none is dismissed before the transaction ends.
func Deciders(ctx context.Context, tx *store.Tx, r run.Run) ([]string, error) {
	if r.Narrowing.Unattended == nil {
		return []string{r.ActorID}, nil
	}
	deputies, err := on(tx).lockDeputies(ctx, r.TurnID)
	if err != nil {
		return nil, fmt.Errorf("reading the turn's deputies: %w", err)
	}
	return append(deputies, r.ActorID), nil
}

// Deputise makes people the deputies of a new turn: they may decide its cards, besides its owner.
func Deputise(ctx context.Context, tx *store.Tx, turnID string, people []string) error {
	for _, id := range people {
		if err := on(tx).insertDeputy(ctx, insertDeputyParams{turnID, id}); err != nil {
			return fmt.Errorf("adding a deputy: %w", err)
		}
	}
	return nil
}

// KeepDeputies dismisses all of a turn's deputies but the kept ones, also from the cards that already wait.
func KeepDeputies(ctx context.Context, tx *store.Tx, turnID string, kept []string) error {
	deputies, err := on(tx).lockDeputies(ctx, turnID)
	if err != nil {
		return fmt.Errorf("reading the turn's deputies: %w", err)
	}
	for _, id := range deputies {
		if slices.Contains(kept, id) {
			continue
		}
		if err := on(tx).deleteDeputy(ctx, deleteDeputyParams{turnID, id}); err != nil {
			return fmt.Errorf("dismissing a deputy: %w", err)
		}
		if err := on(tx).deleteApprover(ctx, deleteApproverParams{id, turnID}); err != nil {
			return fmt.Errorf("taking a deputy off the waiting cards: %w", err)
		}
	}
	return nil
}

// Involves reports whether a person is a deputy of a run, or has been asked on one of its cards.
func Involves(ctx context.Context, q store.Querier, runID, personID string) (bool, error) {
	count, err := on(q).countInvolvement(ctx, countInvolvementParams{runID, personID})
	if err != nil {
		return false, fmt.Errorf("looking up who is involved in the run: %w", err)
	}
	return count > 0, nil
}
