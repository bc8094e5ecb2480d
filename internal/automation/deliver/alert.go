package deliver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remit/internal/lib/text"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// TellEvery is how often at most a person hears of one kind of trouble with one Source.
const TellEvery = 24 * time.Hour

// Notify tells each of the people once, in the ways that they chose.
func Notify(ctx context.Context, tx *store.Tx, people []string, n Notice) error {
	words := text.Line(text.Storable(n.text))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(people))) {
		if err := on(tx).insertAlert(ctx, insertAlertParams{store.NewID("alr"), id, words, n.path, store.Now()}); err != nil {
			return fmt.Errorf("storing a notice: %w", err)
		}
	}
	feed.Append(ctx, tx, feed.Event{Kind: feed.Alert})
	return nil
}

// notifyOfLoss tells a result's owner that it is lost, unless they have lately heard the same of its source.
func (o *Outbox) notifyOfLoss(ctx context.Context, tx *store.Tx, d Delivery, found string) error {
	now := o.now()
	claimed, err := on(tx).claimTopic(ctx, claimTopicParams{
		PersonID: d.PersonID, Topic: string(d.State) + " " + d.SourceID,
		ToldAt: store.At(now), LatestAt: store.At(now.Add(-TellEvery)),
	})
	if err != nil {
		return fmt.Errorf("checking when the owner was last told: %w", err)
	}
	if claimed == 0 {
		return nil
	}
	return Notify(ctx, tx, []string{d.PersonID}, lossNotice(d, found))
}

// Notice returns the notice that the alert was stored from.
func (a Alert) Notice() Notice { return Notice{a.Text, a.Path} }

// Untold returns the alerts that nobody has claimed.
func Untold(ctx context.Context, q store.Querier) ([]Alert, error) { return on(q).untoldAlerts(ctx) }

// Claim reports whether the caller is the one to pass the alert on.
func (a Alert) Claim(ctx context.Context, tx *store.Tx) (bool, error) {
	n, err := on(tx).claimAlert(ctx, claimAlertParams{a.ID, store.Now()})
	if err != nil {
		return false, fmt.Errorf("claiming a notice: %w", err)
	}
	return n > 0, nil
}

// Alerts returns a person's last 20 alerts, the latest first.
func Alerts(ctx context.Context, q store.Querier, personID string) ([]Alert, error) {
	return on(q).latestAlerts(ctx, personID)
}
