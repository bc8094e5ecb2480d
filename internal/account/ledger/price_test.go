package ledger_test

import (
	"math"
	"testing"

	"remit/internal/account/ledger"
	"remit/internal/lib/model"
	"remit/internal/lib/money"
)

func TestTokensCostTheirPriceRoundedUp(t *testing.T) {
	price := ledger.Price{Input: 2 * unit, Output: 10 * unit, CacheRead: unit / 10, CacheWrite: 1}
	for name, c := range map[string]struct {
		usage model.Usage
		want  money.Amount
	}{
		"nothing":                        {model.Usage{}, 0},
		"each kind at its price":         {model.Usage{Input: 1_000_000, Output: 500_000, CacheRead: 10_000_000}, 8 * unit},
		"less than the least coin":       {model.Usage{CacheWrite: 1}, 1},
		"a count below 0":                {model.Usage{Output: -5_000_000}, 0},
		"a count that would wrap around": {model.Usage{Output: math.MaxInt}, 10_000 * unit},
	} {
		if got := price.Cost(c.usage); got != c.want {
			t.Errorf("%s costs %s, want %s", name, got, c.want)
		}
	}
}

func TestAnAdminsPriceComesBeforeTheListsAndCoversDatedVersions(t *testing.T) {
	each(t, func(b books) {
		const name = "anthropic/claude-opus-5-5"
		inputOf := func(name string) (money.Amount, bool) {
			price, known, err := ledger.PriceOf(b.Context(), b.db.Read, name)
			b.must(err)
			return price.Input, known
		}
		listed, known := inputOf(name)
		if !known || listed == 0 {
			b.Fatalf("the list has no price for %s", name)
		}
		b.must(b.SetPrice(b.Context(), b.owner, ledger.Price{Model: name, Input: listed + 1}))
		if got, _ := inputOf(name + "-20270101"); got != listed+1 {
			b.Errorf("a dated version costs %s", got)
		}
		b.must(b.RemovePrice(b.Context(), b.owner, name))
		if got, _ := inputOf(name); got != listed {
			b.Errorf("without the admin's price it costs %s", got)
		}

		b.must(b.Configure(b.Context(), b.owner, ledger.Change{Currency: new("EUR")}))
		if got, known := inputOf(name); known {
			b.Errorf("a price in dollars counts as %s euros", got)
		}
	})
}

func TestUnderALimitAReplyIsCappedToWhatCanBePaid(t *testing.T) {
	each(t, func(b books) {
		price := ledger.Price{Input: 2 * unit, Output: 100 * unit}
		free, err := b.use().Room(b.Context(), b.db.Read)
		b.must(err)
		if _, reply := price.Quote(1000, 1, free); reply != 0 {
			b.Errorf("without a limit, a reply is capped at %d", reply)
		}
		limited, err := b.limited(unit).Room(b.Context(), b.db.Read)
		b.must(err)
		quote, reply := price.Quote(1000, 1, limited)
		worst := price.Cost(model.Usage{Input: 1000, Output: reply})
		if reply == 0 || worst > quote.Most || quote.Most > unit/2 {
			b.Errorf("a reply of %d tokens may cost %s, and %s is held", reply, worst, quote.Most)
		}
	})
}
