package notice

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"remit/internal/automation/deliver"
	"remit/internal/lib/pause"
	"remit/internal/storage/store"
)

// alert passes on the notices of failures, each once.
func (n *Notices) alert(ctx context.Context, sending *sync.WaitGroup) error {
	alerts, err := deliver.Untold(ctx, n.db.Read)
	if err != nil {
		return fmt.Errorf("finding the failures to tell of: %w", err)
	}
	for _, a := range alerts {
		var w wishes
		err := n.db.Write(ctx, func(tx *store.Tx) (err error) {
			w, err = n.claimAlert(ctx, tx, a)
			return err
		})
		if err != nil {
			return err
		}
		for _, way := range ways {
			if w.uses(way) && !w.queues(way) {
				sending.Go(func() { n.sendAlert(ctx, w, way, a.Notice()) })
			}
		}
	}
	return nil
}

// claimAlert queues what goes through the outbox, and returns the person's wishes if they are to be told at all.
func (n *Notices) claimAlert(ctx context.Context, tx *store.Tx, a deliver.Alert) (wishes, error) {
	ours, err := a.Claim(ctx, tx)
	if err != nil {
		return wishes{}, err
	}
	if !ours {
		return wishes{}, nil
	}
	_, w, err := n.wishesOf(ctx, tx, a.PersonID)
	if err != nil {
		return wishes{}, err
	}
	for _, way := range ways {
		if !w.queues(way) {
			continue
		}
		if err := n.outbox.Tell(ctx, tx, a.PersonID, w.target(way), a.Notice()); err != nil {
			return wishes{}, err
		}
	}
	return w, nil
}

// sendAlert sends in a way that does not go through the outbox, and tries again if the notice provably did not arrive.
func (n *Notices) sendAlert(ctx context.Context, w wishes, way Way, m deliver.Notice) {
	for try := 1; ; try++ {
		err := n.send(ctx, w, way, m)
		if err == nil {
			return
		}
		wait, again := n.nextTry(try, err)
		if again && pause.For(ctx, wait) {
			continue
		}
		if ctx.Err() == nil {
			slog.WarnContext(ctx, "the notice of a failure did not arrive", "way", way, "error", err)
		}
		return
	}
}
