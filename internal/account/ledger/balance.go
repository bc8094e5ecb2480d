package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/currency"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// maxFunds is the largest balance that an amount can spell.
const maxFunds = 1_000_000_000*money.Unit - 1

// A Balance is the organisation's money. Funds is ToppedUp less Drawn.
type Balance struct {
	Purse
	ToppedUp, Drawn, Held money.Amount
}

// Left returns what calls can still hold of a prepaid balance.
func (b Balance) Left() money.Amount { return Account{Limit: b.Funds, Held: b.Held}.Left() }

// Balance returns the organisation's money, for those who may see it.
func (l *Ledger) Balance(ctx context.Context, who org.Actor) (b Balance, err error) {
	if err := mustPay(who); err != nil {
		return b, err
	}
	err = l.db.View(ctx, func(q store.Querier) (err error) {
		toppedUp, err := on(q).sumTopUps(ctx)
		b.ToppedUp = money.Amount(toppedUp)
		if err != nil {
			return err
		}
		spending, err := l.sumSince(ctx, q, time.Unix(0, 0), "")
		if err != nil {
			return err
		}
		for _, row := range spending {
			if sum := sumOf(row); row.Prepaid {
				b.Drawn, b.Held = b.Drawn+sum.Spent, b.Held+sum.Held
			}
		}
		b.Purse, err = on(q).getPurse(ctx)
		return err
	})
	return b, err
}

// Currency returns the code of the currency that all amounts are in.
func (l *Ledger) Currency(ctx context.Context) (string, error) { return Currency(ctx, l.db.Read) }

// ParseTopUp reads a top-up as it was typed. A minus sign makes it a correction.
func ParseTopUp(typed string) (amount money.Amount, _ error) {
	if err := amount.UnmarshalText([]byte(strings.TrimSpace(typed))); err != nil {
		return 0, fault.Invalid("%v", err)
	}
	return amount, nil
}

func mustPay(who org.Actor) error {
	if err := who.MustBeHuman("see or change the organisation's spending"); err != nil {
		return err
	}
	return who.Role.Must(org.Pay)
}

// TopUp adds to the balance, and so makes it prepaid. An amount below 0 corrects a mistake.
func (l *Ledger) TopUp(ctx context.Context, who org.Actor, amount money.Amount) error {
	if err := mustPay(who); err != nil {
		return err
	}
	return l.change(ctx, func(tx *store.Tx, p *Purse) (audit.Act, error) {
		p.Prepaid, p.Funds = true, p.Funds+amount
		if amount == 0 || p.Funds > maxFunds || amount < 0 && p.Funds < 0 {
			return audit.Act{}, fault.Invalid("a top-up must change the balance, and leave it between 0 and a billion")
		}
		id := store.NewID("topup")
		return who.Act("balance.topped_up", "", id, fmt.Sprintf("Added %s %s to the balance, which is now %s.", amount, p.Currency, p.Funds)),
			on(tx).insertTopUp(ctx, insertTopUpParams{id, who.ID, amount, store.Now()})
	})
}

// A Change sets the fields that are not nil. A new currency converts nothing.
type Change struct {
	Currency *string
	Prepaid  *bool // without it, spending is only counted
	Locked   *bool // nothing is spent
}

// Configure changes how spending is limited, for an admin.
func (l *Ledger) Configure(ctx context.Context, who org.Actor, c Change) error {
	if err := who.MustAdminister("change how spending is limited"); err != nil {
		return err
	}
	return l.change(ctx, func(_ *store.Tx, p *Purse) (audit.Act, error) {
		if c.Currency != nil {
			unit, err := currency.ParseISO(strings.TrimSpace(*c.Currency))
			if err != nil {
				return audit.Act{}, fault.Invalid("%q is not a currency's code", *c.Currency).WithHint("Use three letters, such as USD or EUR.")
			}
			p.Currency = unit.String()
		}
		if c.Prepaid != nil {
			p.Prepaid = *c.Prepaid
		}
		if c.Locked != nil {
			p.Locked = *c.Locked
		}
		return who.Act("balance.configured", "", "", fmt.Sprintf("Set the currency to %s; prepaid: %t; locked: %t.", p.Currency, p.Prepaid, p.Locked)), nil
	})
}

func (l *Ledger) change(ctx context.Context, f func(*store.Tx, *Purse) (audit.Act, error)) error {
	return l.db.Write(ctx, func(tx *store.Tx) error {
		p, err := on(tx).lockPurse(ctx)
		if err != nil {
			return err
		}
		act, err := f(tx, &p)
		if err != nil {
			return err
		}
		org.Announce(ctx, tx, act)
		return on(tx).setPurse(ctx, setPurseParams{p.Currency, p.Prepaid, p.Locked, p.Funds})
	})
}
