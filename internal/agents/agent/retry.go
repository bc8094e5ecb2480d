package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remit/internal/account/provider"
	"remit/internal/lib/model"
	"remit/internal/lib/pause"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// maxAttempts says how often a request is made in all, for the failures that may pass.
var maxAttempts = map[model.Cause]int{
	model.RateLimited: 6,
	model.Unavailable: 4,
	model.CutShort:    3,
	model.Unreachable: 2,
	model.TimedOut:    2,
}

// longestWait is the longest that a turn waits because a provider asks it to.
const longestWait = 2 * time.Minute

// triggerRetries reports whether the run's trigger tries it again after a failure that may pass, so that the run need not.
func triggerRetries(r run.Run) bool { return r.Kind == Triggered && r.ParentID == "" }

// retry tries a request again while its failure may pass, and tells the user each time.
func (a *Agent) retry(ctx context.Context, r run.Run, try func() error) error {
	for attempt := 1; ; attempt++ {
		err := try()
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || triggerRetries(r) {
			return err
		}
		if attempt >= maxAttempts[failure.Cause] || failure.RetryAfter > longestWait {
			return err
		}

		wait := max(failure.RetryAfter, a.backoff<<(attempt-1))
		what, _ := provider.Explain(r.Model, failure)
		notice := fmt.Sprintf("%s Trying again in %s.", text.Sentence(what), max(wait.Round(time.Second), time.Second))
		if err := a.abandonReply(ctx, r, notice); err != nil {
			return err
		}
		if !pause.For(ctx, wait) {
			return ctx.Err()
		}
	}
}

// abandonReply closes the reply that could not be finished, and tells the user what happens instead.
func (a *Agent) abandonReply(ctx context.Context, r run.Run, notice string) error {
	return run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error {
		if err := chat.Cut(ctx, tx, r); err != nil {
			return err
		}
		return appendNotice(ctx, tx, r, notice)
	})
}
