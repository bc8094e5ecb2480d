package notice

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/lib/fault"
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
		cursor, err := feed.Cursor(ctx, n.db.Read)
		if err == nil {
			err = n.announce(ctx, &sending, store.Time{})
		}
		if err == nil {
			err = feed.Follow(ctx, n.db, cursor, time.Minute, func(events []feed.Event) error {
				defer pause.For(ctx, 100*time.Millisecond) // rather than wake at every commit of a busy server
				if since, due := n.dueSince(ctx, events); due {
					return n.announce(ctx, &sending, since)
				}
				return nil
			})
		}
		if ctx.Err() == nil {
			slog.WarnContext(ctx, "notices are held up", "error", err)
		}
		if !pause.For(ctx, 5*time.Second) {
			return
		}
	}
}

// dueSince returns the time of the oldest card that the events may have made due, so that the older ones cost no work however many wait.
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
			due = true
			if err != nil {
				return store.Time{}, true
			}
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
			return err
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
	who, err := org.AgentOf(ctx, n.db.Read, first.PersonID)
	if fault.Is(err, "deactivated") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s, err := n.settings(ctx, n.db.Read, who)
	if err != nil || !s.uses(way) {
		return nil, err
	}
	place := ""
	if w, err := workspace.Get(ctx, n.db.Read, who, first.WorkspaceID); err == nil { // an approver may not be let in
		place = w.Settings.Name
	}
	d := &delivery{to: s, way: way}
	err = n.db.Write(ctx, func(tx *store.Tx) error {
		for _, c := range cards {
			claimed, err := on(tx).claim(ctx, claimParams{c.ID, c.PersonID, way, store.Now()})
			if err != nil {
				return err
			}
			if claimed > 0 {
				d.cards = append(d.cards, c)
			}
		}
		if len(d.cards) == 0 {
			return nil
		}
		d.message = deliver.CardsWait(len(d.cards), place, d.cards[0].ID)
		if to := s.target(way); !to.IsZero() {
			return n.outbox.Tell(ctx, tx, who.ID, to, d.message)
		}
		return nil
	})
	if err != nil || len(d.cards) == 0 || !s.target(way).IsZero() {
		return nil, err
	}
	return d, nil
}

// attempts bounds how often a notice that provably did not arrive is sent.
const attempts = 6

func (n *Notices) deliver(ctx context.Context, d delivery) {
	lasting := context.WithoutCancel(ctx)
	for try := 1; ; try++ {
		err := n.send(ctx, d.to, d.way, d.message)
		if err == nil && try == 1 {
			return
		}
		n.record(lasting, d, err)
		after, again := deliver.Retry(err)
		if !again || try == attempts {
			return
		}
		wait := max(after, n.backoff<<(try-1))
		if time.Until(d.cards[0].ExpiresAt.Time) < wait {
			return
		}
		if !pause.For(ctx, wait) { // the next start sends it
			n.each(lasting, d, func(tx *store.Tx, c untoldRow) error {
				return on(tx).release(lasting, releaseParams{c.ID, c.PersonID, d.way})
			})
			return
		}
		if !slices.ContainsFunc(d.cards, func(c untoldRow) bool {
			now, err := card.Get(ctx, n.db.Read, c.ID)
			return err != nil || now.State == card.Waiting
		}) {
			return
		}
	}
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
