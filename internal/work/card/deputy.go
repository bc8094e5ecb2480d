package card

import (
	"context"
	"slices"

	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// Deputise lets people decide the cards of a new turn, besides its owner.
func Deputise(ctx context.Context, tx *store.Tx, turnID string, people []string) error {
	for _, id := range people {
		if err := on(tx).insertDeputy(ctx, insertDeputyParams{turnID, id}); err != nil {
			return err
		}
	}
	return nil
}

// KeepDeputies dismisses a turn's deputies but those, also from the cards that already wait.
func KeepDeputies(ctx context.Context, tx *store.Tx, turnID string, kept []string) error {
	deputies, err := on(tx).lockDeputies(ctx, turnID)
	for _, id := range deputies {
		if slices.Contains(kept, id) {
			continue
		}
		if err := on(tx).deleteDeputy(ctx, deleteDeputyParams{turnID, id}); err != nil {
			return err
		}
		if err := on(tx).deleteApprover(ctx, deleteApproverParams{id, turnID}); err != nil {
			return err
		}
	}
	return err
}

// Deciders returns who decides a card that the run raises in this transaction. None of them is dismissed before that ends.
func Deciders(ctx context.Context, tx *store.Tx, r run.Run) ([]string, error) {
	if r.Narrowing.Unattended == nil {
		return []string{r.ActorID}, nil
	}
	deputies, err := on(tx).lockDeputies(ctx, r.TurnID)
	return append(deputies, r.ActorID), err
}
