package audit

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"remit/internal/storage/store"
)

// batch is how many entries a search reads at a time. It holds no transaction between batches.
const batch = 500

// List returns entries, the newest first.
func List(ctx context.Context, q store.Querier, f Filter, page store.Page) (store.List[Entry], error) {
	before, _, err := page.Before()
	if err != nil {
		return store.List[Entry]{}, err
	}
	span, err := f.span(ctx, q)
	if err != nil {
		return store.List[Entry]{}, err
	}
	span.LastSeq = min(span.LastSeq, max(before, 1)-1)

	var lanes []lane
	var beyondReach string // the cursor from which a search that ends early goes on
	if f.Text == "" {
		span.MaxRows = page.Rows()
		// A search uses no lanes: it reads batch after batch, and would read each lane again for every one.
		lanes, err = f.lanes(ctx, q)
		if err != nil {
			return store.List[Entry]{}, err
		}
	} else if end := span.LastSeq - f.Reach + 1; f.Reach > 0 && end > max(span.FirstSeq, 1) {
		span.FirstSeq = end
		beyondReach = fmt.Sprint(end, ".")
	}

	found, err := f.newest(ctx, q, span, lanes, page.Size()+1)
	if err != nil {
		return store.List[Entry]{}, err
	}
	list := store.Paged(page, found, func(e Entry) (int64, string) { return e.Seq, "" })
	list.Next = cmp.Or(list.Next, beyondReach)
	return list, nil
}

// newest reads a span backwards, batch by batch, until the filter has kept as many entries as are wanted.
func (f Filter) newest(ctx context.Context, q store.Querier, span newestEntriesParams, lanes []lane, wanted int) ([]Entry, error) {
	var found []Entry
	for more := true; more && len(found) < wanted; {
		rows, err := newestIn(ctx, q, lanes, span)
		if err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		more = len(rows) == int(span.MaxRows)
		if more {
			span.LastSeq = rows[len(rows)-1].Seq - 1
		}
		kept, err := f.shown(ctx, rows)
		if err != nil {
			return nil, err
		}
		found = append(found, kept...)
	}
	return found, nil
}

// CountSince returns how many entries the log has from a time on.
func CountSince(ctx context.Context, q store.Querier, since time.Time) (int64, error) {
	span, err := Filter{Since: since}.span(ctx, q)
	if err != nil {
		return 0, err
	}
	return max(span.LastSeq-span.FirstSeq+1, 0), nil
}

// Each hands f the entries that exist now, the oldest first, in bounded memory.
func Each(ctx context.Context, q store.Querier, filter Filter, f func(Entry) error) error {
	span, err := filter.span(ctx, q)
	if err != nil {
		return err
	}
	for {
		rows, err := on(q).oldestEntries(ctx, oldestEntriesParams(span))
		if err != nil {
			return fmt.Errorf("reading the audit log: %w", err)
		}
		if len(rows) == 0 {
			return nil
		}
		span.FirstSeq = rows[len(rows)-1].Seq + 1
		rows, err = filter.shown(ctx, rows)
		if err != nil {
			return err
		}
		for _, e := range rows {
			if err := f(e); err != nil {
				return err
			}
		}
	}
}

// Workspaces returns the ids of the workspaces that the log knows.
func Workspaces(ctx context.Context, q store.Querier) ([]string, error) {
	return on(q).createdWorkspaces(ctx)
}

// span turns the period into the numbers of its first and last entries, so that reading it takes no longer as the log grows.
func (f Filter) span(ctx context.Context, q store.Querier) (newestEntriesParams, error) {
	if err := f.Check(); err != nil {
		return newestEntriesParams{}, err
	}
	first, last, err := f.period(ctx, q)
	if store.Missing(err) { // no entry lies in the period
		first, last = 0, 0
	} else if err != nil {
		return newestEntriesParams{}, fmt.Errorf("finding a period in the audit log: %w", err)
	}
	return newestEntriesParams{
		FirstSeq: first, LastSeq: last, WorkspaceID: f.WorkspaceID, Action: f.Action, PersonID: f.PersonID, MaxRows: batch,
	}, nil
}

func (f Filter) period(ctx context.Context, q store.Querier) (first, last int64, err error) {
	head, err := on(q).getHead(ctx)
	if err != nil {
		return 0, 0, err
	}
	if !f.Since.IsZero() {
		first, err = on(q).firstSince(ctx, store.At(f.Since))
		if err != nil {
			return 0, 0, err
		}
	}
	if f.Until.IsZero() {
		return first, head.AuditSeq, nil
	}
	last, err = endOf(ctx, q, store.At(f.Until), head.AuditSeq)
	return first, last, err
}

// endOf returns the last entry before a time. It looks only at the later ones, unless a clock was set back across it.
func endOf(ctx context.Context, q store.Querier, until store.Time, last int64) (int64, error) {
	later, err := on(q).countSince(ctx, countSinceParams{until, last})
	if err != nil {
		return 0, err
	}
	if unbroken := later.Entries == 0 || later.First+later.Entries == last+1; unbroken {
		return last - later.Entries, nil
	}
	return on(q).lastBefore(ctx, until)
}
