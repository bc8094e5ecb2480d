package deliver

import (
	"context"
	"slices"

	"remit/internal/feed"
	"remit/internal/store"
	"remit/internal/text"
)

// Notify tells each of the people once, in the ways that they chose, of a failure or a skip.
// The notice holds a name and never arguments or output. The path is that of a page.
func Notify(ctx context.Context, tx *store.Tx, people []string, notice, path string) error {
	notice = text.Line(text.Shorten(text.Storable(notice), 400))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(people))) {
		if err := on(tx).insertAlert(ctx, insertAlertParams{store.NewID("alr"), id, notice, path, store.Now()}); err != nil {
			return err
		}
	}
	feed.Append(ctx, tx, feed.Event{Kind: feed.Alert})
	return nil
}

// Untold returns the alerts that nobody has claimed.
func Untold(ctx context.Context, q store.Querier) ([]Alert, error) { return on(q).untoldAlerts(ctx) }

// Claim reports whether the caller is the one to pass the alert on.
func (a Alert) Claim(ctx context.Context, tx *store.Tx) (bool, error) {
	n, err := on(tx).claimAlert(ctx, claimAlertParams{a.ID, store.Now()})
	return n > 0, err
}

// Alerts returns a person's last 20 alerts, the latest first.
func Alerts(ctx context.Context, q store.Querier, personID string) ([]Alert, error) {
	return on(q).latestAlerts(ctx, personID)
}
