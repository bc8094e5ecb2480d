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
func (l *Ledger) Prices(ctx context.Context, _ org.Actor) ([]Listing, error) {
	own, err := on(l.db.Read).listPrices(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the admins' prices: %w", err)
	}
	var all []Listing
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
		overridden := slices.ContainsFunc(own, func(p Price) bool {
			return p.Model == entry.Name || p.Model == catalog.Undated(entry.Name)
		})
		if known && !overridden {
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
	p := Price{Model: strings.TrimSpace(name)}
	for _, part := range []struct {
		what, typed string
		to          *money.Amount
	}{
		{"input", input, &p.Input},
		{"output", output, &p.Output},
		{"reading the cache", cmp.Or(strings.TrimSpace(cacheRead), input), &p.CacheRead},
		{"writing the cache", cmp.Or(strings.TrimSpace(cacheWrite), input), &p.CacheWrite},
	} {
		amount, err := money.Parse(part.typed)
		if err != nil {
			return Price{}, fault.Invalid("the price of %s: %v", part.what, err)
		}
		*part.to = amount
	}
	return p, nil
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
		summary := fmt.Sprintf("Priced %s at %s for input and %s for output, per million tokens.", p.Model, p.Input, p.Output)
		org.Announce(ctx, tx, who.Act("price.set", "", p.Model, summary))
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
		if err != nil {
			return fmt.Errorf("removing the price: %w", err)
		}
		if removed == 0 {
			return fault.NotFound("price set by an admin for", name)
		}
		org.Announce(ctx, tx, who.Act("price.removed", "", name, "Removed the price of "+name+"."))
		return nil
	})
}
