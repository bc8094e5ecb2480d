package api

import (
	"context"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Money adds the routes of usage, the balance and prices.
func (a *API) Money(l *ledger.Ledger) {
	answer(a, route.GetUsage, func(ctx context.Context, who org.Actor, in route.UsagePeriod) (wire.Usage, error) {
		u, err := l.Usage(ctx, who, in.Days)
		if err != nil {
			return wire.Usage{}, err
		}
		return wire.Usage{
			Currency: u.Currency,
			Everyone: u.Everyone,
			Total:    spendingOf(u.Total),
			ByDay:    each(u.ByDay, spendingOf),
			ByPerson: each(u.ByPerson, spendingOf),
			ByAgent:  each(u.ByAgent, spendingOf),
			ByModel:  each(u.ByModel, spendingOf),
		}, nil
	})

	a.balance(l)
	a.prices(l)
}

func spendingOf(s ledger.Sum) wire.Spending {
	return wire.Spending{
		ID:       s.ID,
		Name:     s.Name,
		Spent:    s.Spent.String(),
		Held:     s.Held.String(),
		Tokens:   s.Tokens,
		Calls:    s.Calls,
		Unpriced: s.Unpriced,
	}
}

func (a *API) balance(l *ledger.Ledger) {
	read := func(ctx context.Context, who org.Actor, _ route.None) (wire.Balance, error) {
		b, err := l.Balance(ctx, who)
		if err != nil {
			return wire.Balance{}, err
		}
		return wire.Balance{
			Currency: b.Currency,
			Prepaid:  b.Prepaid,
			Locked:   b.Locked,
			ToppedUp: b.ToppedUp.String(),
			Spent:    b.Drawn.String(),
			Funds:    b.Funds.String(),
			Held:     b.Held.String(),
			Left:     b.Left().String(),
		}, nil
	}

	answer(a, route.GetBalance, read)
	answer(a, route.ConfigureBalance,
		func(ctx context.Context, who org.Actor, in route.WithBody[wire.BalanceChange]) (wire.Balance, error) {
			if err := l.Configure(ctx, who, ledger.Change(in.Body)); err != nil {
				return wire.Balance{}, err
			}
			return read(ctx, who, route.None{})
		})

	answer(a, route.TopUpBalance, func(ctx context.Context, who org.Actor, in route.WithBody[wire.TopUp]) (wire.Balance, error) {
		amount, err := ledger.ParseTopUp(in.Body.Amount)
		if err != nil {
			return wire.Balance{}, err
		}
		if err := l.TopUp(ctx, who, amount); err != nil {
			return wire.Balance{}, err
		}
		return read(ctx, who, route.None{})
	})
}

func (a *API) prices(l *ledger.Ledger) {
	answer(a, route.ListPrices, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Price], error) {
		all, err := l.Prices(ctx, who)
		if err != nil {
			return wire.List[wire.Price]{}, err
		}
		currency, err := l.Currency(ctx)
		if err != nil {
			return wire.List[wire.Price]{}, err
		}
		return listPart(all, in, func(p ledger.Listing) wire.Price { return priceOf(p, currency) })
	})

	answer(a, route.SetPrice, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewPrice]) (wire.Price, error) {
		b := in.Body
		p, err := ledger.ParsePrice(b.Model, b.Input, b.Output, b.CacheRead, b.CacheWrite)
		if err != nil {
			return wire.Price{}, err
		}
		if err := l.SetPrice(ctx, who, p); err != nil {
			return wire.Price{}, err
		}
		currency, err := l.Currency(ctx)
		if err != nil {
			return wire.Price{}, err
		}
		return priceOf(ledger.Listing{Price: p, Own: true}, currency), nil
	})

	act(a, route.RemovePrice, func(ctx context.Context, who org.Actor, in route.ByModel) error {
		return l.RemovePrice(ctx, who, in.Model)
	})
}

func priceOf(p ledger.Listing, currency string) wire.Price {
	return wire.Price{Currency: currency, ListedOn: p.ListedOn, NewPrice: wire.NewPrice{
		Model:      p.Model,
		Input:      p.Input.String(),
		Output:     p.Output.String(),
		CacheRead:  p.CacheRead.String(),
		CacheWrite: p.CacheWrite.String(),
	}}
}
