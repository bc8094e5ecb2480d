package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/edge/wire"
)

func spending(a huma.API, l *ledger.Ledger) {
	type period struct {
		Days int `query:"days" doc:"Up to 366, and 30 if left out. Today is the last."`
	}
	answer(a, "GET /usage", "Sum the spending", func(ctx context.Context, who org.Actor, in *period) (wire.Usage, error) {
		u, err := l.Usage(ctx, who, in.Days)
		return wire.Usage{
			Currency: u.Currency, Everyone: u.Everyone, Total: spendingOf(u.Total),
			ByDay: each(u.ByDay, spendingOf), ByPerson: each(u.ByPerson, spendingOf), ByAgent: each(u.ByAgent, spendingOf), ByModel: each(u.ByModel, spendingOf),
		}, err
	})
	balance(a, l)
	prices(a, l)
}

func spendingOf(s ledger.Sum) wire.Spending {
	return wire.Spending{ID: s.ID, Name: s.Name, Spent: s.Spent.String(), Held: s.Held.String(), Tokens: s.Tokens, Calls: s.Calls, Unpriced: s.Unpriced}
}

func balance(a huma.API, l *ledger.Ledger) {
	read := func(ctx context.Context, who org.Actor, _ *nothing) (wire.Balance, error) {
		b, err := l.Balance(ctx, who)
		return wire.Balance{
			Currency: b.Currency, Prepaid: b.Prepaid, Locked: b.Locked,
			ToppedUp: b.ToppedUp.String(), Spent: b.Drawn.String(), Funds: b.Funds.String(), Held: b.Held.String(), Left: b.Left().String(),
		}, err
	}
	answer(a, "GET /balance", "Get the balance", read)
	answer(a, "PATCH /balance", "Configure the balance", func(ctx context.Context, who org.Actor, in *body[wire.BalanceChange]) (wire.Balance, error) {
		if err := l.Configure(ctx, who, ledger.Change(in.Body)); err != nil {
			return wire.Balance{}, err
		}
		return read(ctx, who, nil)
	})
	answer(a, "POST /balance/top-ups", "Top up the balance", func(ctx context.Context, who org.Actor, in *body[wire.TopUp]) (wire.Balance, error) {
		amount, err := ledger.ParseTopUp(in.Body.Amount)
		if err == nil {
			err = l.TopUp(ctx, who, amount)
		}
		if err != nil {
			return wire.Balance{}, err
		}
		return read(ctx, who, nil)
	})
}

func prices(a huma.API, l *ledger.Ledger) {
	answer(a, "GET /prices", "List prices", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Price], error) {
		all, err := l.Prices(ctx, who)
		currency, noCurrency := l.Currency(ctx)
		return list(all, "", func(p ledger.Listing) wire.Price { return priceOf(p, currency) }), cmp.Or(err, noCurrency)
	})
	// A model's name holds slashes, which some proxies decode in a path.
	answer(a, "PUT /prices", "Set a price", func(ctx context.Context, who org.Actor, in *body[wire.NewPrice]) (wire.Price, error) {
		b := in.Body
		p, err := ledger.ParsePrice(b.Model, b.Input, b.Output, b.CacheRead, b.CacheWrite)
		if err == nil {
			err = l.SetPrice(ctx, who, p)
		}
		currency, noCurrency := l.Currency(ctx)
		return priceOf(ledger.Listing{Price: p, Own: true}, currency), cmp.Or(err, noCurrency)
	})
	type named struct {
		Model string `query:"model" required:"true" doc:"PROVIDER/MODEL"`
	}
	act(a, "DELETE /prices", "Remove a price", func(ctx context.Context, who org.Actor, in *named) error {
		return l.RemovePrice(ctx, who, in.Model)
	})
}

func priceOf(p ledger.Listing, currency string) wire.Price {
	return wire.Price{Currency: currency, ListedOn: p.ListedOn, NewPrice: wire.NewPrice{
		Model: p.Model, Input: p.Input.String(), Output: p.Output.String(), CacheRead: p.CacheRead.String(), CacheWrite: p.CacheWrite.String(),
	}}
}
