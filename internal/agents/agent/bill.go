package agent

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/ledger"
	"remit/internal/account/provider"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// streamedBytesPerToken estimates a reply's tokens from its text, where the provider has not counted them.
const streamedBytesPerToken = 4

// unbilled holds the failures in which a provider has not taken the request up.
var unbilled = []model.Cause{
	model.RateLimited, model.Unavailable, model.Unreachable, model.ContextFull,
	model.BadKey, model.NoCredit, model.UnknownModel, model.BadRequest,
}

// A bill follows the cost of one request to a model, from the hold before it to the charge after it.
type bill struct {
	price       ledger.Price
	priceKnown  bool
	inputTokens int // our estimate

	// reserve sets these.
	charge     ledger.Charge
	replyLimit int // the most tokens that the reply may have
}

func (a *Agent) newBill(ctx context.Context, modelName string, inputTokens int) (*bill, error) {
	price, known, err := ledger.PriceOf(ctx, a.db.Read, modelName)
	if err != nil {
		return nil, fmt.Errorf("reading the price of %s: %w", modelName, err)
	}
	return &bill{price: price, priceKnown: known, inputTokens: inputTokens}, nil
}

// quote returns what the request may cost if that many agents share the room, and how long a reply that pays for.
func (b *bill) quote(agents int, room ledger.Room) (q ledger.Quote, replyTokens int) {
	q, replyTokens = b.price.Quote(b.inputTokens, agents, room)
	q.Unpriced = !b.priceKnown
	return q, replyTokens
}

// reserve holds the most that the request may cost, and limits the reply to what that pays for.
func (b *bill) reserve(ctx context.Context, tx *store.Tx, r run.Run, m provider.Model) error {
	agents, err := run.CountOpen(ctx, tx, r.TurnID)
	if err != nil {
		return fmt.Errorf("counting the turn's agents: %w", err)
	}
	b.charge, err = ledger.Reserve(ctx, tx, r.Use(r.Model), func(room ledger.Room) ledger.Quote {
		q, affordable := b.quote(int(agents), room)
		b.replyLimit = m.ReplyLimit(b.inputTokens, affordable)
		return q
	})
	return err
}

// settle replaces the hold with what the request has cost. The cause is empty unless the provider has failed.
func (b *bill) settle(ctx context.Context, tx *store.Tx, usage model.Usage, streamedBytes int, cause model.Cause) error {
	if usage.Total() > 0 {
		return b.charge.Settle(ctx, tx, b.price.Cost(usage), usage.Total())
	}
	if streamedBytes == 0 && slices.Contains(unbilled, cause) {
		return b.charge.Release(ctx, tx)
	}

	// No count came. A reply costs at least what it has shown, and one that never ended has used its whole limit.
	written := streamedBytes / streamedBytesPerToken
	if b.replyLimit != 0 && (cause == model.Endless || written > b.replyLimit) {
		written = b.replyLimit
	}
	cost := b.price.Cost(model.Usage{Input: b.inputTokens, Output: written})
	return b.charge.Settle(ctx, tx, max(b.charge.Estimate, cost), 0)
}

// mustAfford refuses a turn whose first request could not be paid for, however short it were.
func (a *Agent) mustAfford(ctx context.Context, grantID, modelName string) error {
	shortest, err := a.newBill(ctx, modelName, estimate(basePrompt))
	if err != nil {
		return err
	}
	room, err := ledger.RoomOf(ctx, a.db.Read, grantID)
	if err != nil {
		return fmt.Errorf("reading what is left to spend: %w", err)
	}
	quote, _ := shortest.quote(1, room)
	return room.Fits(modelName, quote)
}
