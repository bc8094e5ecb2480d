package ledger

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"remit/internal/storage/store"
)

// maxPeriods bounds the sums that are kept.
const maxPeriods = 64

// pastDays keeps the sums of periods that are over, and in which nothing is held, since those never change.
type pastDays struct {
	mu   sync.Mutex
	sums map[period][]sumBetweenRow
}

type period struct {
	since, until int64
	personID     string
}

// sumSince sums a person's charges, or everyone's, from the start of a day on.
func (l *Ledger) sumSince(ctx context.Context, q store.Querier, since time.Time, personID string) ([]sumBetweenRow, error) {
	sum := func(since, until time.Time) ([]sumBetweenRow, error) {
		rows, err := on(q).sumBetween(ctx, sumBetweenParams{store.At(since), store.At(until), personID})
		if err != nil {
			return nil, fmt.Errorf("summing the charges: %w", err)
		}
		return rows, nil
	}
	over := time.Now().Add(-10 * time.Minute).UTC().Truncate(day) // a replica's clock may be behind
	if over.Before(since) {
		over = since
	}
	key := period{since.Unix(), over.Unix(), personID}
	l.past.mu.Lock()
	past, known := l.past.sums[key]
	l.past.mu.Unlock()
	if !known {
		var err error
		past, err = sum(since, over)
		if err != nil {
			return nil, err
		}
		l.past.keep(key, past)
	}
	recent, err := sum(over, over.AddDate(1, 0, 0))
	if err != nil {
		return nil, err
	}
	return slices.Concat(past, recent), nil
}

func (p *pastDays) keep(key period, rows []sumBetweenRow) {
	if slices.ContainsFunc(rows, func(row sumBetweenRow) bool { return row.Held }) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sums == nil || len(p.sums) >= maxPeriods {
		p.sums = map[period][]sumBetweenRow{}
	}
	p.sums[key] = rows
}
