package ledger

import (
	"context"
	"fmt"
	"math"
	"net/http"

	"remit/internal/account/grant"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// The codes of the faults for what does not fit.
const (
	CodeQuota    = "quota_exceeded"
	CodeUsedUp   = "grant_used_up"
	CodeUnpriced = "price_unknown"
)

// An Account is how far a limit is used.
type Account struct{ Limit, Spent, Held money.Amount }

// Left returns what can still be held.
func (a Account) Left() money.Amount { return max(a.Limit-a.Spent-a.Held, 0) }

// AccountOf returns how far a grant's limit is used.
func AccountOf(ctx context.Context, q store.Querier, g grant.Grant) (Account, error) {
	sums, err := on(q).sumOfGrant(ctx, g.ID)
	if err != nil {
		return Account{}, fmt.Errorf("summing the grant's charges: %w", err)
	}
	return Account{g.Limit, money.Amount(sums.Spent), money.Amount(sums.Held)}, nil
}

// Currency returns the code of the currency that all amounts are in.
func Currency(ctx context.Context, q store.Querier) (string, error) {
	p, err := readPurse(ctx, q)
	return p.Currency, err
}

// A Room is what a grant, or no grant, and the balance leave to spend.
type Room struct {
	grant            grant.Grant
	purse            Purse
	granted, balance Account
	ofTurn           bool // the grant is only a turn's limit, which does not end
}

// RoomOf returns the room under a grant or, for an empty id, under the balance alone.
func RoomOf(ctx context.Context, q store.Querier, grantID string) (Room, error) {
	g, err := grant.Get(ctx, q, grantID)
	if err != nil {
		return Room{}, err
	}
	return roomUnder(ctx, q, g)
}

// Room returns what is left for the use.
func (u Use) Room(ctx context.Context, q store.Querier) (Room, error) {
	if u.Limit == nil {
		return RoomOf(ctx, q, u.GrantID)
	}
	r, err := roomUnder(ctx, q, grant.Grant{ID: u.GrantID, Limit: *u.Limit})
	if err != nil {
		return Room{}, err
	}
	r.ofTurn = true
	return r, nil
}

func roomUnder(ctx context.Context, q store.Querier, g grant.Grant) (Room, error) {
	purse, err := readPurse(ctx, q)
	if err != nil {
		return Room{}, err
	}
	r := Room{purse: purse, grant: g}
	if purse.Prepaid {
		held, err := on(q).sumHeld(ctx)
		if err != nil {
			return Room{}, fmt.Errorf("summing what is held: %w", err)
		}
		r.balance = Account{Limit: purse.Funds, Held: money.Amount(held)}
	}
	if g.ID != "" {
		r.granted, err = AccountOf(ctx, q, g)
		if err != nil {
			return Room{}, err
		}
	}
	return r, nil
}

// Limited reports whether any limit is in force.
func (r Room) Limited() bool { return r.purse.Prepaid || r.grant.ID != "" }

// Left returns the most that can be held.
func (r Room) Left() money.Amount {
	left := money.Amount(math.MaxInt64)
	if r.purse.Prepaid {
		left = r.balance.Left()
	}
	if r.grant.ID != "" {
		left = min(left, r.granted.Left())
	}
	return left
}

// Fits returns the fault that keeps a call of the model or tool from being made, if there is one.
func (r Room) Fits(item string, q Quote) error {
	const topUp = "An admin, or someone with the finance role, can change that under Usage."
	if err := r.grant.Ended(); err != nil && !r.ofTurn {
		return err
	}
	switch {
	case r.purse.Locked:
		return overQuota("the organisation's balance is locked").WithHint("An admin can unlock it under Usage.")
	case r.purse.Prepaid && r.purse.Funds <= 0:
		return overQuota("the organisation's balance is empty").WithHint(topUp)
	case q.Unpriced && r.Limited():
		return fault.Forbidden(CodeUnpriced, "the price of %s is unknown, and a spending limit is in force", item).
			WithHint("An admin can set it: a model's under Settings, Prices, or with `remit model price`, " +
				"and a tool's under Connectors or with `remit connector set NAME --price 0`.")
	case r.ofTurn && q.Most > r.granted.Left():
		return r.usedUp("this run's", item, q).WithHint("Raise the limit of its task or trigger.")
	case r.grant.ID != "" && q.Most > r.granted.Left():
		return r.usedUp("the grant's", item, q).WithHint("%s", r.granted.advice(q, "Go on in a new conversation, with a new grant."))
	case r.purse.Prepaid && q.Most > r.balance.Left():
		return overQuota("the organisation's balance does not cover %s: %s", item, r.gap(q, r.balance)).
			WithHint("%s", r.balance.advice(q, topUp))
	}
	return nil
}

func overQuota(format string, args ...any) *fault.Error {
	return fault.New(http.StatusTooManyRequests, CodeQuota, format, args...)
}

func (r Room) usedUp(whose, item string, q Quote) *fault.Error {
	return fault.New(http.StatusPaymentRequired, CodeUsedUp, "%s limit of %s does not cover %s: %s",
		whose, r.say(r.grant.Limit), item, r.gap(q, r.granted))
}

// advice says what would help a call that does not fit.
func (a Account) advice(q Quote, ifSpent string) string {
	if q.Most <= a.Limit-a.Spent {
		return "It may fit once those have ended."
	}
	return ifSpent
}

func (r Room) gap(q Quote, a Account) string {
	words := "it needs up to " + r.say(q.Most) + ", and " + r.say(a.Left()) + " is left"
	if a.Held > 0 {
		words += " while " + r.say(a.Held) + " is held for other calls"
	}
	return words
}

func (r Room) say(a money.Amount) string { return a.Rounded() + " " + r.purse.Currency }
