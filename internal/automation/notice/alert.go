package notice

import (
	"context"
	"log/slog"
	"sync"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/lib/fault"
	"remit/internal/lib/pause"
	"remit/internal/storage/store"
)

// alert passes on the notices of failures, each once.
func (n *Notices) alert(ctx context.Context, sending *sync.WaitGroup) error {
	alerts, err := deliver.Untold(ctx, n.db.Read)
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
			if w.uses(way) && w.target(way).IsZero() {
				sending.Go(func() { n.insist(ctx, w, way, a.Notice()) })
			}
		}
	}
	return err
}

// claimAlert queues what goes through the outbox, and returns the person's wishes if they are to be told at all.
func (n *Notices) claimAlert(ctx context.Context, tx *store.Tx, a deliver.Alert) (w wishes, _ error) {
	if ours, err := a.Claim(ctx, tx); !ours {
		return w, err
	}
	who, err := org.AgentOf(ctx, tx, a.PersonID)
	if fault.Is(err, "deactivated") {
		return w, nil
	} else if err == nil {
		w, err = n.settings(ctx, tx, who)
	}
	for _, way := range ways {
		if to := w.target(way); err == nil && !to.IsZero() {
			err = n.outbox.Tell(ctx, tx, who.ID, to, a.Notice())
		}
	}
	return w, err
}

func (n *Notices) insist(ctx context.Context, w wishes, way Way, m deliver.Notice) {
	for try := 1; ; try++ {
		err := n.send(ctx, w, way, m)
		after, again := deliver.Retry(err)
		if again && try < attempts && pause.For(ctx, max(after, n.backoff<<(try-1))) {
			continue
		}
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "the notice of a failure did not arrive", "way", way, "error", err)
		}
		return
	}
}
