package deliver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

const (
	// maxAttempts, with a first wait of two seconds, spread over about a day.
	maxAttempts = 14
	longestWait = 4 * time.Hour
	// sendTime bounds one mail or request, and attemptTime all those of one attempt.
	sendTime    = 30 * time.Second
	attemptTime = 5 * time.Minute
	senders     = 8
	// idleWait is how soon the outbox sees what another server has queued.
	idleWait = 30 * time.Second
	// troubleWait is how soon it asks a database again that has failed.
	troubleWait = 5 * time.Second
)

// later is a failure that may pass.
type later struct {
	error
	after time.Duration // if the other side said
}

// Retry reports whether an error is one after which nothing has arrived and a later attempt may, and the least wait before that.
func Retry(err error) (after time.Duration, again bool) {
	passing, again := errors.AsType[later](err)
	return passing.after, again
}

func (o *Outbox) nudge() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// Work sends what is due, until ctx ends.
func (o *Outbox) Work(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	busy := make(chan struct{}, senders)
	for ctx.Err() == nil {
		busy <- struct{}{}
		d, wait, err := o.claim(ctx)
		warn(ctx, err)
		if d != nil {
			sending.Go(func() {
				warn(ctx, o.attempt(ctx, *d))
				<-busy
			})
			continue
		}
		<-busy
		select {
		case <-ctx.Done():
		case <-o.wake:
		case <-time.After(wait):
		}
	}
}

// Recover has what ended replicas were sending go out again.
func (o *Outbox) Recover(ctx context.Context) error {
	return o.db.Write(ctx, func(tx *store.Tx) error {
		tx.After(o.nudge)
		return on(tx).resumeDeliveries(ctx, store.Now())
	})
}

func warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "the outbox is held up", "error", err)
	}
}

// claim counts an attempt at the next delivery, or says how long to wait for one.
// A claimed one falls due again after the attempt's time, in case its end is never recorded.
func (o *Outbox) claim(ctx context.Context) (*Delivery, time.Duration, error) {
	d, err := on(o.db.Read).nextDelivery(ctx)
	if store.Missing(err) {
		return nil, idleWait, nil
	}
	if err != nil {
		return nil, troubleWait, fmt.Errorf("finding the next delivery: %w", err)
	}
	if wait := time.Until(d.DueAt.Time); wait > 0 {
		return nil, min(wait, idleWait), nil
	}
	var claimed int64
	d.DueAt = store.At(time.Now().Add(attemptTime + time.Minute))
	err = o.db.Write(ctx, func(tx *store.Tx) (err error) {
		claimed, err = on(tx).claimDelivery(ctx, claimDeliveryParams{d.ID, d.Attempts, d.DueAt, tx.Replica()})
		return err
	})
	if err != nil {
		return nil, troubleWait, fmt.Errorf("claiming the delivery %s: %w", d.ID, err)
	}
	if claimed == 0 { // another server was first
		return nil, 0, nil
	}
	d.State = Sending
	d.Attempts++
	return &d, 0, nil
}

func (o *Outbox) attempt(ctx context.Context, d Delivery) error {
	limited, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	failure := o.send(limited, &d)
	if failure != nil && ctx.Err() != nil {
		d.State, d.DueAt = Pending, store.Now() // the next start sends it
	} else {
		d.conclude(failure, o.backoff)
	}
	refusal, _ := errors.AsType[blocked](failure)
	ctx = context.WithoutCancel(ctx)
	return o.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		settled, err := on(tx).settleDelivery(ctx, settleDeliveryParams{
			d.ID, d.Attempts, d.State, d.Detail, d.SealedText, d.PartsSent, d.DueAt, d.EndedAt,
		})
		if err != nil {
			return fmt.Errorf("recording how the delivery %s went: %w", d.ID, err)
		}
		if settled == 0 { // another attempt has begun, or this one is recorded already
			return nil
		}
		tx.After(o.nudge)
		return o.changed(ctx, tx, d, refusal.found)
	})
}

// conclude gives the delivery the state that follows from an attempt.
func (d *Delivery) conclude(failure error, backoff time.Duration) {
	d.State, d.Detail = Sent, ""
	if failure != nil {
		d.State, d.Detail = Failed, explain(failure)
	}
	if _, ok := errors.AsType[blocked](failure); ok {
		d.State = Blocked
	}
	if passing, ok := errors.AsType[later](failure); ok {
		for range d.Attempts - 1 {
			backoff = min(3*backoff, longestWait)
		}
		if d.Attempts < maxAttempts && passing.after <= 24*time.Hour {
			d.State, d.DueAt = Pending, store.At(time.Now().Add(max(backoff, passing.after)+time.Millisecond))
			return
		}
		d.Detail += " Remit gave up after " + text.Count(int(d.Attempts), "attempt") + "."
	}
	d.SealedText, d.EndedAt = "", store.Now()
}

func explain(failure error) string {
	if f, ok := errors.AsType[*fault.Error](failure); ok {
		return f.Sentences()
	}
	return text.Sentence(text.Line(text.Shorten(text.Storable(failure.Error()), 400)))
}

// send reads the channel afresh, since hours may have passed.
func (o *Outbox) send(ctx context.Context, d *Delivery) error {
	m, err := o.clear(ctx, *d)
	if err != nil {
		return err
	}
	if d.ChannelID == "" {
		return o.mail(ctx, m, d.Email)
	}
	c, err := on(o.db.Read).findChannel(ctx, d.ChannelID)
	if store.Missing(err) {
		return errors.New("the channel has been deleted")
	}
	if err != nil {
		return later{error: err}
	}
	if c.Kind == Email {
		return o.mail(ctx, m, c.Place)
	}
	return o.post(ctx, m, c, &d.PartsSent)
}

// Try sends a test at once and once, past the outbox. Its fault says why it did not arrive.
func (o *Outbox) Try(ctx context.Context, to Target, n Notice) error {
	d := o.draft(ForTest, "", to, Message{Subject: "A test from Remit", Text: n.text, Path: n.path})
	if err := o.send(ctx, &d); err != nil {
		return fault.Conflict("not_delivered", "%s", explain(err))
	}
	return nil
}
