package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/internal/account/ledger"
	"remit/internal/account/provider"
	"remit/internal/lib/model"
	"remit/internal/lib/pause"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

var (
	requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "remit_model_request_seconds", Help: "Requests to models, by how they ended.",
		Buckets: prometheus.ExponentialBuckets(0.25, 2, 12),
	}, []string{"result"})
	tokensTotal = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "remit_model_tokens_total", Help: "Tokens that providers reported.",
	}, []string{"kind"})
)

// send is the one place where anything goes to a model. It masks personal data and holds the request's price first, and
// afterwards restores and settles.
func (a *Agent) send(ctx context.Context, r run.Run, m provider.Model, req model.Request, tokens int, onText func(string)) (model.Reply, error) {
	price, known, err := ledger.PriceOf(ctx, a.db.Read, r.Model)
	if err != nil {
		return model.Reply{}, err
	}
	veil, err := a.protect(ctx, r, &req)
	if err != nil {
		return model.Reply{}, err
	}
	var charge ledger.Charge
	err = run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) (err error) {
		if veil.met {
			if err := run.MarkPersonal(ctx, tx, r); err != nil {
				return err
			}
		}
		agents, err := run.CountOpen(ctx, tx, r.TurnID)
		if err != nil {
			return err
		}
		charge, err = ledger.Reserve(ctx, tx, r.Use(r.Model), func(room ledger.Room) ledger.Quote {
			q, affords := price.Quote(tokens, int(agents), room)
			q.Unpriced, req.MaxTokens = !known, m.ReplyLimit(tokens, affords)
			return q
		})
		return err
	})
	if err != nil {
		return model.Reply{}, err
	}
	streamed := 0 // bytes
	show, end := veil.stream(onText)
	reply, failure := ask(ctx, m, req, func(more string) { streamed += len(more); show(more) })
	end()
	personal := veil.restore(reply.Blocks)
	err = a.db.WriteUntilDone(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		for _, args := range personal {
			if err := call.MarkPersonal(ctx, tx, r.ConversationID, []byte(args)); err != nil {
				return err
			}
		}
		switch {
		case reply.Usage.Total() > 0:
			return charge.Settle(ctx, tx, price.Cost(reply.Usage), reply.Usage.Total())
		case streamed == 0 && slices.Contains(unbilled, causeOf(failure)):
			return charge.Release(ctx, tx)
		}
		// No count came, but a reply costs at least what it has shown, and one that never ended has used its whole limit.
		written := streamed / streamedBytesPerToken
		if causeOf(failure) == model.Endless {
			written = cmp.Or(req.MaxTokens, written)
		}
		written = min(written, cmp.Or(req.MaxTokens, written))
		return charge.Settle(ctx, tx, max(charge.Estimate, price.Cost(model.Usage{Input: tokens, Output: written})), 0)
	})
	return reply, cmp.Or(failure, err)
}

const streamedBytesPerToken = 4

// unbilled holds the failures in which a provider has not taken the request up.
var unbilled = []model.Cause{
	model.RateLimited, model.Unavailable, model.Unreachable, model.ContextFull, model.BadKey, model.NoCredit, model.UnknownModel, model.BadRequest,
}

// affordable refuses a turn whose first request could not be paid, however short it were.
func (a *Agent) affordable(ctx context.Context, grantID, name string) error {
	price, known, err := ledger.PriceOf(ctx, a.db.Read, name)
	if err != nil {
		return err
	}
	room, err := ledger.RoomOf(ctx, a.db.Read, grantID)
	if err != nil {
		return err
	}
	quote, _ := price.Quote(estimate(standing), 1, room)
	quote.Unpriced = !known
	return room.Fits(name, quote)
}

func ask(ctx context.Context, m provider.Model, req model.Request, onText func(string)) (model.Reply, error) {
	req.Model, req.Facts = m.Name, m.Facts
	start := time.Now()
	reply, err := m.Client.Stream(ctx, req, onText)
	requestSeconds.WithLabelValues(cmp.Or(string(reply.Finish), string(causeOf(err)), "stopped")).Observe(time.Since(start).Seconds())
	for kind, n := range map[string]int{
		"input": reply.Usage.Input, "output": reply.Usage.Output, "cache_read": reply.Usage.CacheRead, "cache_write": reply.Usage.CacheWrite,
	} {
		tokensTotal.WithLabelValues(kind).Add(float64(max(n, 0)))
	}
	return reply, err
}

// attempts says how often a request is made in all, for the failures that may pass.
var attempts = map[model.Cause]int{
	model.RateLimited: 6,
	model.Unavailable: 4,
	model.CutShort:    3,
	model.Unreachable: 2,
	model.TimedOut:    2,
}

// longestWait is the longest that a turn waits because a provider asks it to.
const longestWait = 2 * time.Minute

// retry tries a request again while its failure may pass, and tells the user each time.
func (a *Agent) retry(ctx context.Context, r run.Run, try func() error) error {
	leftToTrigger := r.Kind == Triggered && r.ParentID == ""
	for attempt := 1; ; attempt++ {
		err := try()
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || attempt >= attempts[failure.Cause] || failure.RetryAfter > longestWait || leftToTrigger {
			return err
		}
		wait := max(failure.RetryAfter, a.backoff<<(attempt-1))
		what, _ := provider.Explain(r.Model, failure)
		if err := a.notify(ctx, r, fmt.Sprintf("%s Trying again in %s.", text.Sentence(what), max(wait.Round(time.Second), time.Second))); err != nil {
			return err
		}
		if !pause.For(ctx, wait) {
			return ctx.Err()
		}
	}
}

// notify closes the reply that has failed, and tells the user something that the model need not know.
func (a *Agent) notify(ctx context.Context, r run.Run, notice string) error {
	return run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error {
		if err := chat.Cut(ctx, tx, r); err != nil {
			return err
		}
		_, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Notice, Text: notice})
		return err
	})
}

func causeOf(err error) model.Cause {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Cause
	}
	return ""
}
