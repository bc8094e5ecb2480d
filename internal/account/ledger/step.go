package ledger

import (
	"context"
	"fmt"

	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// A Cost is what something has spent.
type Cost struct {
	Amount money.Amount
	Tokens int64
}

// OfSteps returns what the steps of a workflow's run have cost so far, by their numbers.
func OfSteps(ctx context.Context, q store.Querier, runID string) (map[int64]Cost, error) {
	rows, err := on(q).sumBySteps(ctx, runID)
	if err != nil {
		return nil, fmt.Errorf("summing the steps' charges: %w", err)
	}
	costs := make(map[int64]Cost, len(rows))
	for _, row := range rows {
		costs[row.Step] = Cost{money.Amount(row.Total), row.Tokens}
	}
	return costs, nil
}
