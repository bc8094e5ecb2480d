package ledger

import (
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"remit/internal/model"
	"remit/internal/money"
	"remit/internal/store"
)

// The shipped list holds in this currency, and was taken on this day.
const (
	ListCurrency = "USD"
	ListDate     = "2026-10-28"
)

// maxPrice keeps tokens times a price within an amount.
const maxPrice = 10_000_000 * money.Unit

//go:embed prices.csv
var listFile string

var list = sync.OnceValues(func() (prices []Price, _ error) {
	reader := csv.NewReader(strings.NewReader(listFile))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	for _, row := range rows {
		p := Price{Model: row[0]}
		for i, amount := range []*money.Amount{&p.Input, &p.Output, &p.CacheRead, &p.CacheWrite} {
			err = errors.Join(err, amount.UnmarshalText([]byte(row[i+1])))
		}
		prices = append(prices, p)
	}
	return prices, err
})

// listed returns the shipped prices, if they are in the organisation's currency.
func listed(ctx context.Context, q store.Querier) ([]Price, error) {
	if currency, err := Currency(ctx, q); err != nil || currency != ListCurrency {
		return nil, err
	}
	return list()
}

var dateSuffix = regexp.MustCompile(`-(\d{8}|\d{4}-\d\d-\d\d)$`)

// PriceOf returns the price of PROVIDER/MODEL: an admin's, or else the list's. A dated version costs what its model does.
func PriceOf(ctx context.Context, q store.Querier, name string) (p Price, known bool, err error) {
	l, known, err := listingOf(ctx, q, name)
	return l.Price, known, err
}

func listingOf(ctx context.Context, q store.Querier, name string) (_ Listing, known bool, err error) {
	undated := dateSuffix.ReplaceAllString(name, "")
	for _, name := range slices.Compact([]string{name, undated}) {
		if p, err := on(q).getPrice(ctx, name); !store.Missing(err) {
			return Listing{p, true}, err == nil, err
		}
	}
	prices, err := listed(ctx, q)
	if i := slices.IndexFunc(prices, func(p Price) bool { return p.Model == undated }); i >= 0 {
		return Listing{Price: prices[i]}, true, err
	}
	return Listing{}, false, err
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
// The input has a margin of a quarter. The reply gets a share of what is then left, at most a third, so that the agents beside it find room.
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
