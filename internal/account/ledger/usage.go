package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// The periods that usage is summed over, in days.
const (
	DefaultDays = 30
	MaxDays     = 366
)

const day = 24 * time.Hour

// A Sum is the spending under one name.
type Sum struct {
	ID, Name      string // only a person has an id
	Spent, Held   money.Amount
	Tokens, Calls int64 // of what is spent
	Unpriced      int64 // the calls whose price was unknown
}

// Usage is what was spent in the last days, which are those of UTC.
type Usage struct {
	Currency string
	Everyone bool // and not only the person who asks
	Total    Sum
	// ByDay has every day, the earliest first. The others start with the largest sum.
	ByDay, ByPerson, ByAgent, ByModel []Sum
}

// Usage sums the organisation's spending for those who may see it, and their own for all others.
func (l *Ledger) Usage(ctx context.Context, who org.Actor, days int) (Usage, error) {
	if err := who.MustBeHuman("see the spending"); err != nil {
		return Usage{}, err
	}
	days = cmp.Or(days, DefaultDays)
	if days < 1 || days > MaxDays {
		return Usage{}, fault.Invalid("usage is summed over 1 to %d days", MaxDays)
	}
	currency, err := Currency(ctx, l.db.Read)
	if err != nil {
		return Usage{}, err
	}
	u := Usage{Currency: currency, Everyone: who.Role.May(org.Pay)}
	whose := who.ID
	if u.Everyone {
		whose = ""
	}
	first := time.Now().UTC().Truncate(day).AddDate(0, 0, 1-days)
	rows, err := l.sumSince(ctx, l.db.Read, first, whose)
	if err != nil {
		return Usage{}, err
	}

	byDay, byPerson, byAgent, byModel := sums{}, sums{}, sums{}, sums{}
	for _, row := range rows {
		sum := sumOf(row)
		u.Total.Add(sum)
		byDay.of(time.Unix(0, 0).UTC().AddDate(0, 0, int(row.Day)).Format(time.DateOnly)).Add(sum)
		byPerson.of(row.PersonID).Add(sum)
		byAgent.of(cmp.Or(row.Agent, "Chat")).Add(sum)
		byModel.of(row.Item).Add(sum)
	}
	for i := range days {
		u.ByDay = append(u.ByDay, *byDay.of(first.AddDate(0, 0, i).Format(time.DateOnly)))
	}
	for id, sum := range byPerson {
		sum.ID = id
		sum.Name, err = org.Name(ctx, l.db.Read, id)
		if err != nil {
			return Usage{}, err
		}
	}
	u.ByPerson, u.ByAgent, u.ByModel = byPerson.sorted(), byAgent.sorted(), byModel.sorted()
	return u, nil
}

// Unpriced names the models that have no price: that one, and those that were called without one in the last days.
func (l *Ledger) Unpriced(ctx context.Context, who org.Actor, also string) ([]string, error) {
	if err := who.MustBeHuman("see the spending"); err != nil {
		return nil, err
	}
	filter := unpricedSinceParams{store.At(time.Now().Add(-DefaultDays * day)), who.ID}
	if who.Role.May(org.Pay) {
		filter.PersonID = ""
	}
	used, err := on(l.db.Read).unpricedSince(ctx, filter)
	if err != nil {
		return nil, fmt.Errorf("finding the calls without a price: %w", err)
	}
	var names []string
	for _, name := range append([]string{also}, used...) {
		if _, _, notModel := org.SplitModel(name); notModel != nil || slices.Contains(names, name) {
			continue
		}
		_, known, err := PriceOf(ctx, l.db.Read, name)
		if err != nil {
			return nil, err
		}
		if !known {
			names = append(names, name)
		}
	}
	return names, nil
}

func sumOf(row sumBetweenRow) Sum {
	if row.Held {
		return Sum{Held: money.Amount(row.Total)}
	}
	s := Sum{Spent: money.Amount(row.Total), Tokens: row.Tokens, Calls: row.Calls}
	if !row.Priced {
		s.Unpriced = row.Calls
	}
	return s
}

// Add adds the other's figures.
func (s *Sum) Add(other Sum) {
	s.Spent += other.Spent
	s.Held += other.Held
	s.Tokens += other.Tokens
	s.Calls += other.Calls
	s.Unpriced += other.Unpriced
}

type sums map[string]*Sum

func (all sums) of(name string) *Sum {
	if all[name] == nil {
		all[name] = &Sum{Name: name}
	}
	return all[name]
}

func (all sums) sorted() (list []Sum) {
	for sum := range maps.Values(all) {
		list = append(list, *sum)
	}
	slices.SortFunc(list, func(a, b Sum) int {
		return cmp.Or(cmp.Compare(b.Spent, a.Spent), cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Name+a.ID, b.Name+b.ID))
	})
	return list
}
