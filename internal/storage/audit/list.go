package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Filter narrows a listing. An empty field matches everything.
type Filter struct {
	PersonID    string // what they or their agents did, and what was done to them
	WorkspaceID string
	Action      string    // "card.allowed", or "card" for all of a noun's
	Since       time.Time // from then on
	Until       time.Time // before then
	Text        string    // in the summary, the details or the subject, in any case
	// Reach is how many entries of the log a search for Text goes through before it ends its page, or 0 for all that it takes.
	Reach int64
	// Show, if set, returns an entry as its reader may see it. Text is found only in that.
	Show func(context.Context, Entry) (Entry, error)
}

// batch is how many entries a search reads at a time. It holds no transaction between batches.
const batch = 500

var actionName = regexp.MustCompile(`^[a-z_.]*$`)

// Check refuses a filter that makes no sense.
func (f Filter) Check() error {
	switch {
	case !actionName.MatchString(f.Action):
		return fault.Invalid("%q is not an action", f.Action).WithHint("Write one such as card.allowed, or card for all of a noun's.")
	case !f.Until.IsZero() && !f.Since.Before(f.Until):
		return fault.Invalid("the period ends before it starts")
	}
	return nil
}

// List returns entries, the newest first.
func List(ctx context.Context, q store.Querier, f Filter, page store.Page) (store.List[Entry], error) {
	before, _, err := page.Before()
	if err != nil {
		return store.List[Entry]{}, err
	}
	span, err := f.span(ctx, q)
	span.LastSeq = min(span.LastSeq, max(before, 1)-1)
	if f.Text == "" {
		span.MaxRows = page.Rows()
	}
	var further string
	if end := span.LastSeq - f.Reach + 1; f.Text != "" && f.Reach > 0 && end > max(span.FirstSeq, 1) {
		span.FirstSeq, further = end, fmt.Sprint(end, ".")
	}
	var lanes []lane
	if err == nil && f.Text == "" { // a search reads batch after batch, and a lane would be read again for each
		lanes, err = f.lanes(ctx, q)
	}
	var found []Entry
	for more := true; err == nil && more && len(found) <= page.Size(); {
		var rows []Entry
		if lanes != nil {
			rows, err = newestIn(ctx, q, lanes, span)
		} else {
			rows, err = on(q).newestEntries(ctx, span)
		}
		more = len(rows) == int(span.MaxRows)
		if more {
			span.LastSeq = rows[len(rows)-1].Seq - 1
		}
		if err == nil {
			rows, err = f.shown(ctx, rows)
			found = append(found, rows...)
		}
	}
	list := store.Paged(page, found, func(e Entry) (int64, string) { return e.Seq, "" })
	list.Next = cmp.Or(list.Next, further)
	return list, err
}

// CountSince returns how many entries the log has from a time on.
func CountSince(ctx context.Context, q store.Querier, since time.Time) (int64, error) {
	span, err := Filter{Since: since}.span(ctx, q)
	return max(span.LastSeq-span.FirstSeq+1, 0), err
}

// Each hands f the entries that exist now, the oldest first, in bounded memory.
func Each(ctx context.Context, q store.Querier, filter Filter, f func(Entry) error) error {
	span, err := filter.span(ctx, q)
	if err != nil {
		return err
	}
	for {
		rows, err := on(q).oldestEntries(ctx, oldestEntriesParams(span))
		if err != nil || len(rows) == 0 {
			return err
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
	head, err := on(q).getHead(ctx)
	span := newestEntriesParams{LastSeq: head.AuditSeq, WorkspaceID: f.WorkspaceID, Action: f.Action, PersonID: f.PersonID, MaxRows: batch}
	if err = cmp.Or(f.Check(), err); err == nil && !f.Since.IsZero() {
		span.FirstSeq, err = on(q).firstSince(ctx, store.At(f.Since))
	}
	if err == nil && !f.Until.IsZero() {
		span.LastSeq, err = endOf(ctx, q, store.At(f.Until), head.AuditSeq)
	}
	if store.Missing(err) {
		span.LastSeq, err = 0, nil
	}
	return span, err
}

// endOf returns the last entry before a time. It looks only at the later ones, unless a clock was set back across it.
func endOf(ctx context.Context, q store.Querier, until store.Time, last int64) (int64, error) {
	later, err := on(q).countSince(ctx, countSinceParams{until, last})
	if err != nil || later.Entries == 0 || later.First+later.Entries == last+1 {
		return last - later.Entries, err
	}
	return on(q).lastBefore(ctx, until)
}

// shown returns the rows that the filter keeps, as their reader may see them. Only those that match as they are stored are looked at twice.
func (f Filter) shown(ctx context.Context, rows []Entry) ([]Entry, error) {
	rows = f.keep(rows)
	if f.Show == nil {
		return rows, nil
	}
	for i, e := range rows {
		seen, err := f.Show(ctx, e)
		if err != nil {
			return nil, err
		}
		rows[i] = seen
	}
	return f.keep(rows), nil
}

// keep applies what the query does not: the text, and the period too, since a clock can be set back.
func (f Filter) keep(rows []Entry) []Entry {
	words := strings.ToLower(strings.TrimSpace(f.Text))
	quoted, _ := json.Marshal(words) // a string always can be
	stored := quoted[1 : len(quoted)-1]
	return slices.DeleteFunc(rows, func(e Entry) bool {
		if e.CreatedAt.Before(store.At(f.Since).Time) || !f.Until.IsZero() && !e.CreatedAt.Before(f.Until) {
			return true
		}
		return words != "" && e.Subject != words && (!bytes.Contains(bytes.ToLower(e.Payload), stored) || !e.says(words))
	})
}

// says reports whether a value of the payload holds the words, which are in lower case. The names of fields do not count.
func (e Entry) says(words string) bool {
	for d := json.NewDecoder(bytes.NewReader(e.Payload)); ; {
		token, err := d.Token()
		if err != nil {
			return false
		}
		if s, ok := token.(string); ok && !bytes.HasPrefix(e.Payload[d.InputOffset():], []byte(":")) && strings.Contains(strings.ToLower(s), words) {
			return true
		}
	}
}
