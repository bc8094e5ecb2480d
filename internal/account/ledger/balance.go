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
func (l *Ledger) Balance(ctx context.Context, who org.Actor) (Balance, error) {
	if err := mustPay(who); err != nil {
		return Balance{}, err
	}
	var b Balance
	err := l.db.View(ctx, func(q store.Querier) error {
		purse, err := readPurse(ctx, q)
		if err != nil {
			return err
		}
		toppedUp, err := on(q).sumTopUps(ctx)
		if err != nil {
			return fmt.Errorf("summing the top-ups: %w", err)
		}
		spending, err := l.sumSince(ctx, q, time.Unix(0, 0), "")
		if err != nil {
			return err
		}
		b = Balance{Purse: purse, ToppedUp: money.Amount(toppedUp)}
		for _, row := range spending {
			if row.Prepaid {
				b.Drawn += sumOf(row).Spent
				b.Held += sumOf(row).Held
			}
		}
		return nil
	})
	return b, err
}

func readPurse(ctx context.Context, q store.Querier) (Purse, error) {
	p, err := on(q).getPurse(ctx)
	if err != nil {
		return Purse{}, fmt.Errorf("reading the balance: %w", err)
	}
	return p, nil
}

// lockBalance takes the one lock under which money is held, spent and added.
func lockBalance(ctx context.Context, tx *store.Tx) (Purse, error) {
	p, err := on(tx).lockPurse(ctx)
	if err != nil {
		return Purse{}, fmt.Errorf("locking the balance: %w", err)
	}
	return p, nil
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
		p.Prepaid = true
		p.Funds += amount
		overdraws := amount < 0 && p.Funds < 0
		if amount == 0 || p.Funds > maxFunds || overdraws {
			return audit.Act{}, fault.Invalid("a top-up must change the balance, and leave it between 0 and a billion")
		}
		id := store.NewID("topup")
		if err := on(tx).insertTopUp(ctx, insertTopUpParams{id, who.ID, amount, store.Now()}); err != nil {
			return audit.Act{}, fmt.Errorf("storing the top-up: %w", err)
		}
		summary := fmt.Sprintf("Added %s %s to the balance, which is now %s.", amount, p.Currency, p.Funds)
		return who.Act("balance.topped_up", "", id, summary), nil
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
				return audit.Act{}, fault.Invalid("%q is not a currency's code", *c.Currency).
					WithHint("Use three letters, such as USD or EUR.")
			}
			p.Currency = unit.String()
		}
		if c.Prepaid != nil {
			p.Prepaid = *c.Prepaid
		}
		if c.Locked != nil {
			p.Locked = *c.Locked
		}
		summary := fmt.Sprintf("Set the currency to %s; prepaid: %t; locked: %t.", p.Currency, p.Prepaid, p.Locked)
		return who.Act("balance.configured", "", "", summary), nil
	})
}

// change has f change the locked balance, and stores that with the act which f returns.
func (l *Ledger) change(ctx context.Context, f func(*store.Tx, *Purse) (audit.Act, error)) error {
	return l.db.Write(ctx, func(tx *store.Tx) error {
		p, err := lockBalance(ctx, tx)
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
