package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/internal/account/provider"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
	"remit/internal/work/call"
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

// send is the one place where anything goes to a model. Before the request it masks personal data and holds the
// price. Afterwards it puts the data back and charges what was used, also if the request has failed.
// Tokens is our estimate of the request's size.
func (a *Agent) send(
	ctx context.Context, r run.Run, m provider.Model, req model.Request, tokens int, onText func(string),
) (model.Reply, error) {
	masked, err := a.maskPersonalData(ctx, r, &req)
	if err != nil {
		return model.Reply{}, err
	}
	bill, err := a.newBill(ctx, r.Model, tokens)
	if err != nil {
		return model.Reply{}, err
	}
	err = run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error {
		if masked.found {
			if err := run.MarkPersonal(ctx, tx, r); err != nil {
				return err
			}
		}
		return bill.reserve(ctx, tx, r, m)
	})
	if err != nil {
		return model.Reply{}, err
	}
	req.MaxTokens = bill.replyLimit

	streamedBytes := 0
	show, flush := masked.restoreStream(onText)
	reply, failure := stream(ctx, m, req, func(more string) {
		streamedBytes += len(more)
		show(more)
	})
	flush()
	personalArgs := masked.restoreBlocks(reply.Blocks)

	// The money is spent, so this is no checkpoint: it is recorded also if the run has been stopped.
	err = a.db.WriteUntilDone(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		for _, args := range personalArgs {
			if err := call.MarkPersonal(ctx, tx, r.ConversationID, []byte(args)); err != nil {
				return err
			}
		}
		return bill.settle(ctx, tx, reply.Usage, streamedBytes, causeOf(failure))
	})
	if failure != nil {
		return model.Reply{}, failure
	}
	if err != nil {
		return model.Reply{}, fmt.Errorf("charging for the model's reply: %w", err)
	}
	return reply, nil
}

// stream makes the request, and counts it in the metrics. Even with an error, the reply may say what was used.
func stream(ctx context.Context, m provider.Model, req model.Request, onText func(string)) (model.Reply, error) {
	req.Model, req.Facts = m.Name, m.Facts
	start := time.Now()
	reply, err := m.Client.Stream(ctx, req, onText)

	result := cmp.Or(string(reply.Finish), string(causeOf(err)), "stopped")
	requestSeconds.WithLabelValues(result).Observe(time.Since(start).Seconds())
	count := func(kind string, n int) { tokensTotal.WithLabelValues(kind).Add(float64(max(n, 0))) }
	count("input", reply.Usage.Input)
	count("output", reply.Usage.Output)
	count("cache_read", reply.Usage.CacheRead)
	count("cache_write", reply.Usage.CacheWrite)
	return reply, err
}

// causeOf returns why a provider's request has failed, or "" for nil and for any other error.
func causeOf(err error) model.Cause {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Cause
	}
	return ""
}
