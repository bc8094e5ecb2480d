package ledger

import (
	"context"
	"fmt"
	"math"
	"slices"

	"remit/internal/account/catalog"
	"remit/internal/lib/model"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// ListCurrency is the currency of list prices.
const ListCurrency = "USD"

// maxPrice keeps tokens times a price within an amount.
const maxPrice = 10_000_000 * money.Unit

// listPrice returns a model's list price, if it has one that holds in that currency. What is free is so in all.
func listPrice(entry catalog.Entry, currency string) (_ Listing, known bool) {
	p := entry.Price
	if p == nil {
		return Listing{}, false
	}
	if free := *p == (model.Price{}); currency != ListCurrency && !free {
		return Listing{}, false
	}
	amount := func(dollars float64) money.Amount {
		return money.Amount(math.Round(min(dollars*float64(money.Unit), float64(maxPrice))))
	}
	price := Price{
		Model: entry.Name, Input: amount(p.Input), Output: amount(p.Output),
		CacheRead: amount(p.CacheRead), CacheWrite: amount(p.CacheWrite),
	}
	return Listing{Price: price, ListedOn: entry.PricedOn}, true
}

// PriceOf returns the price of PROVIDER/MODEL: an admin's, or else the list's. A dated version costs what its model does.
func PriceOf(ctx context.Context, q store.Querier, name string) (p Price, known bool, err error) {
	l, known, err := listingOf(ctx, q, name)
	return l.Price, known, err
}

func listingOf(ctx context.Context, q store.Querier, name string) (_ Listing, known bool, err error) {
	for _, name := range slices.Compact([]string{name, catalog.Undated(name)}) {
		p, err := on(q).getPrice(ctx, name)
		if err == nil {
			return Listing{Price: p, Own: true}, true, nil
		}
		if !store.Missing(err) {
			return Listing{}, false, fmt.Errorf("reading the price of %s: %w", name, err)
		}
	}
	currency, err := Currency(ctx, q)
	if err != nil {
		return Listing{}, false, err
	}
	entry, err := catalog.Find(ctx, q, name)
	if err != nil {
		return Listing{}, false, err
	}
	l, known := listPrice(entry, currency)
	return l, known, nil
}

// Cost returns what the tokens cost, rounded up.
func (p Price) Cost(u model.Usage) money.Amount {
	return cost(u.Input, p.Input) + cost(u.Output, p.Output) + cost(u.CacheRead, p.CacheRead) + cost(u.CacheWrite, p.CacheWrite)
}

// cost takes a provider's count as it comes, so it bounds it first.
func cost(tokens int, perMillion money.Amount) money.Amount {
	const million = 1_000_000
	n := money.Amount(min(max(tokens, 0), 1000*million))
	return perMillion/million*n + (perMillion%million*n+million-1)/million
}

// The tokens of a reply under a limit: the fewest worth asking for, the usual, and the most that every model takes.
const (
	leastReply = 1024
	usualReply = 500
	mostReply  = 16_000
)

// Quote prices a request of about that many tokens, and returns the cap on its reply, or 0 for none.
// The input has a margin of a quarter. The reply gets a share of what is then left, at most a third,
// so that the agents beside it find room.
func (p Price) Quote(tokens, agents int, room Room) (q Quote, reply int) {
	input := cost(tokens+tokens/4, max(p.Input, p.CacheWrite))
	if room.Limited() && p.Output > 0 {
		affords := float64(room.Left()-input) / float64(max(agents, 3)) / float64(p.Output) * 1e6
		reply = int(max(min(affords, mostReply), leastReply))
	}
	q.Estimate = cost(tokens, p.Input) + cost(usualReply, p.Output)
	q.Most = max(input+cost(reply, p.Output), q.Estimate)
	return q, reply
}
