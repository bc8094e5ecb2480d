package notice

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/lib/pause"
	"remit/internal/lib/text"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/card"
)

// Follow announces the cards that wait, until ctx ends. The feed only wakes it:
// what is due follows from the stored rows, so a restart neither loses nor repeats a notice.
func (n *Notices) Follow(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	for {
		err := n.followFeed(ctx, &sending)
		if ctx.Err() == nil {
			slog.WarnContext(ctx, "notices are held up", "error", err)
		}
		if !pause.For(ctx, 5*time.Second) {
			return
		}
	}
}

// followFeed announces all that is due, and then whatever the feed brings, until something fails.
func (n *Notices) followFeed(ctx context.Context, sending *sync.WaitGroup) error {
	cursor, err := feed.Cursor(ctx, n.db.Read)
	if err != nil {
		return fmt.Errorf("finding the end of the feed: %w", err)
	}
	if err := n.announce(ctx, sending, store.Time{}); err != nil {
		return err
	}
	return feed.Follow(ctx, n.db, cursor, time.Minute, func(events []feed.Event) error {
		defer pause.For(ctx, 100*time.Millisecond) // rather than wake at every commit of a busy server
		since, due := n.dueSince(ctx, events)
		if !due {
			return nil
		}
		return n.announce(ctx, sending, since)
	})
}

// dueSince returns the time of the oldest card that the events may have made due,
// so that the older ones cost no work however many wait.
func (n *Notices) dueSince(ctx context.Context, events []feed.Event) (since store.Time, due bool) {
	since = store.Now()
	for _, e := range events {
		switch {
		case e.Kind == feed.Reset || e.Kind == feed.Settings:
			return store.Time{}, true
		case e.Kind == feed.Alert:
			due = true
		case e.Kind == feed.Card && e.State == string(card.Waiting):
			k, err := card.Get(ctx, n.db.Read, e.Subject)
			if err != nil { // then all are looked at
				return store.Time{}, true
			}
			due = true
			if k.CreatedAt.Before(since.Time) {
				since = k.CreatedAt
			}
		}
	}
	return since, due
}

// A delivery is one notice, about the cards of one turn that began to wait together.
type delivery struct {
	to      wishes
	way     Way
	cards   []untoldRow
	message deliver.Notice
}

func (n *Notices) announce(ctx context.Context, sending *sync.WaitGroup, since store.Time) error {
	for _, way := range ways {
		if way == ByDesktop && !n.desktop {
			continue
		}
		rows, err := on(n.db.Read).untold(ctx, untoldParams{store.Now(), way, since})
		if err != nil {
			return fmt.Errorf("finding the cards to announce: %w", err)
		}
		groups := map[[2]string][]untoldRow{}
		for _, row := range rows {
			key := [2]string{row.PersonID, row.TurnID}
			groups[key] = append(groups[key], row)
		}
		for _, cards := range groups {
			d, err := n.claim(ctx, way, cards)
			if err != nil {
				return err
			}
			if d != nil {
				sending.Go(func() { n.deliver(ctx, *d) })
			}
		}
	}
	return n.alert(ctx, sending)
}

// claim returns the notice about these cards, unless their person wants none, or another server or the outbox has it.
func (n *Notices) claim(ctx context.Context, way Way, cards []untoldRow) (*delivery, error) {
	first := cards[0]
	who, w, err := n.wishesOf(ctx, n.db.Read, first.PersonID)
	if err != nil {
		return nil, err
	}
	if !w.uses(way) {
		return nil, nil
	}
	place := ""
	if ws, err := workspace.Get(ctx, n.db.Read, who, first.WorkspaceID); err == nil { // an approver may not be let in
		place = ws.Settings.Name
	}
	d := &delivery{to: w, way: way}
	err = n.db.Write(ctx, func(tx *store.Tx) error {
		for _, c := range cards {
			claimed, err := on(tx).claim(ctx, claimParams{c.ID, c.PersonID, way, store.Now()})
			if err != nil {
				return fmt.Errorf("claiming the notice of a card: %w", err)
			}
			if claimed > 0 {
				d.cards = append(d.cards, c)
			}
		}
		if len(d.cards) == 0 {
			return nil
		}
		d.message = deliver.CardsWait(len(d.cards), place, d.cards[0].ID)
		if w.queues(way) {
			return n.outbox.Tell(ctx, tx, who.ID, w.target(way), d.message)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(d.cards) == 0 || w.queues(way) {
		return nil, nil
	}
	return d, nil
}

// attempts bounds how often a notice that provably did not arrive is sent.
const attempts = 6

// nextTry reports whether to send a notice again after a try has ended so, and how long to wait first.
func (n *Notices) nextTry(try int, outcome error) (wait time.Duration, again bool) {
	asked, again := deliver.Retry(outcome)
	return max(asked, n.backoff<<(try-1)), again && try < attempts
}

// deliver sends a claimed notice, and tries again for as long as one of its cards waits.
func (n *Notices) deliver(ctx context.Context, d delivery) {
	lasting := context.WithoutCancel(ctx)
	for try := 1; ; try++ {
		err := n.send(ctx, d.to, d.way, d.message)
		if err == nil && try == 1 { // a claim without a failure stands for a notice that was sent
			return
		}
		n.record(lasting, d, err)
		wait, again := n.nextTry(try, err)
		if !again || time.Until(d.cards[0].ExpiresAt.Time) < wait {
			return
		}
		if !pause.For(ctx, wait) { // the next start sends it
			n.each(lasting, d, func(tx *store.Tx, c untoldRow) error {
				return on(tx).release(lasting, releaseParams{c.ID, c.PersonID, d.way})
			})
			return
		}
		if !n.anyWaits(ctx, d.cards) {
			return
		}
	}
}

// anyWaits counts a card that cannot be read as waiting.
func (n *Notices) anyWaits(ctx context.Context, cards []untoldRow) bool {
	return slices.ContainsFunc(cards, func(c untoldRow) bool {
		now, err := card.Get(ctx, n.db.Read, c.ID)
		return err != nil || now.State == card.Waiting
	})
}

func (n *Notices) record(ctx context.Context, d delivery, outcome error) {
	failure := ""
	if outcome != nil {
		failure = text.Storable(outcome.Error())
	}
	n.each(ctx, d, func(tx *store.Tx, c untoldRow) error {
		return on(tx).fail(ctx, failParams{c.ID, c.PersonID, d.way, failure})
	})
}

// each changes the row of each of a delivery's cards.
func (n *Notices) each(ctx context.Context, d delivery, change func(*store.Tx, untoldRow) error) {
	err := n.db.Write(ctx, func(tx *store.Tx) error {
		for _, c := range d.cards {
			if err := change(tx, c); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		slog.WarnContext(ctx, "what became of a notice was not recorded", "error", err)
	}
}
