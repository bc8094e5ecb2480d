package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/catalog"
	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// A Listing is a price, and where it comes from.
type Listing struct {
	Price
	Own      bool   // an admin has set it
	ListedOn string // or else the day on which it was the list price
}

// Prices lists the prices in force, the admins' first.
func (l *Ledger) Prices(ctx context.Context, _ org.Actor) (all []Listing, _ error) {
	own, err := on(l.db.Read).listPrices(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range own {
		all = append(all, Listing{Price: p, Own: true})
	}
	currency, err := Currency(ctx, l.db.Read)
	if err != nil {
		return nil, err
	}
	entries, err := catalog.All(ctx, l.db.Read)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		listed, known := listPrice(entry, currency)
		if known && !slices.ContainsFunc(own, func(p Price) bool { return p.Model == entry.Name || p.Model == catalog.Undated(entry.Name) }) {
			all = append(all, listed)
		}
	}
	return all, nil
}

// Price returns the price in force for one model.
func (l *Ledger) Price(ctx context.Context, _ org.Actor, name string) (_ Listing, known bool, _ error) {
	return listingOf(ctx, l.db.Read, text.Storable(name))
}

// ParsePrice reads a price as it was typed. Cached tokens cost what other input does, unless theirs is given.
func ParsePrice(name, input, output, cacheRead, cacheWrite string) (Price, error) {
	var bad error
	read := func(what, typed string) money.Amount {
		amount, err := money.Parse(typed)
		if err != nil && bad == nil {
			bad = fault.Invalid("the price of %s: %v", what, err)
		}
		return amount
	}
	p := Price{
		Model: strings.TrimSpace(name), Input: read("input", input), Output: read("output", output),
		CacheRead:  read("reading the cache", cmp.Or(strings.TrimSpace(cacheRead), input)),
		CacheWrite: read("writing the cache", cmp.Or(strings.TrimSpace(cacheWrite), input)),
	}
	return p, bad
}

// SetPrice sets a model's price, for an admin.
func (l *Ledger) SetPrice(ctx context.Context, who org.Actor, p Price) error {
	if err := who.MustAdminister("set a price"); err != nil {
		return err
	}
	if _, _, err := org.SplitModel(p.Model); err != nil {
		return err
	}
	if min(p.Input, p.Output, p.CacheRead, p.CacheWrite) < 0 || max(p.Input, p.Output, p.CacheRead, p.CacheWrite) > maxPrice {
		return fault.Invalid("a price lies between 0 and %s per million tokens", maxPrice)
	}
	return l.db.Write(ctx, func(tx *store.Tx) error {
		org.Announce(ctx, tx, who.Act("price.set", "", p.Model, fmt.Sprintf("Priced %s at %s for input and %s for output, per million tokens.", p.Model, p.Input, p.Output)))
		return on(tx).putPrice(ctx, putPriceParams(p))
	})
}

// RemovePrice takes an admin's price away. The list's holds again, if it has one.
func (l *Ledger) RemovePrice(ctx context.Context, who org.Actor, name string) error {
	if err := who.MustAdminister("remove a price"); err != nil {
		return err
	}
	return l.db.Write(ctx, func(tx *store.Tx) error {
		removed, err := on(tx).deletePrice(ctx, text.Storable(name))
		if err == nil && removed == 0 {
			return fault.NotFound("price set by an admin for", name)
		}
		org.Announce(ctx, tx, who.Act("price.removed", "", name, "Removed the price of "+name+"."))
		return err
	})
}
