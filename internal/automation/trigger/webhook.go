package trigger

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// The limits of a webhook.
const (
	MaxPayload   = 1 << 20
	PerMinute    = 60
	maxWebhookID = 256
)

// Rotate gives a webhook a new secret, and returns it this once. The one before stops working.
func (ts *Triggers) Rotate(ctx context.Context, who org.Actor, id string) (string, error) {
	key := make([]byte, 32)
	rand.Read(key)
	secret := "whsec_" + base64.StdEncoding.EncodeToString(key)
	err := ts.manage(ctx, who, id, "make a secret for", func(tx *store.Tx, t *Trigger) error {
		switch {
		case t.OwnerID != who.ID:
			return fault.Forbidden("not_owner", "only its owner can make a webhook's secret, since it starts runs with their rights")
		case !t.takesWebhooks():
			return fault.Invalid("this %s is not a webhook", t.Noun())
		}
		t.Secret = ts.vault.Seal(secret, t.ID)
		t.record(ctx, tx, who, "rotated", "Made a new secret for", "")
		return nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Receive starts the run for a webhook that is signed as Standard Webhooks says, unless its id has been seen.
func (ts *Triggers) Receive(ctx context.Context, id string, header http.Header, payload []byte) (f Firing, repeated bool, err error) {
	o, err := ts.webhookOccasion(ctx, id, header, payload)
	if err != nil {
		return Firing{}, false, err
	}
	defaultModel, err := ts.providers.Default(ctx)
	if err != nil {
		return Firing{}, false, err
	}
	err = ts.db.Write(ctx, func(tx *store.Tx) error {
		t, err := lock(ctx, tx, id)
		if err != nil {
			return err
		}
		f, repeated, err = earlierFiring(ctx, tx, id, o)
		if err != nil {
			return err
		}
		if repeated { // it gets its answer even if the trigger would now refuse it
			return nil
		}
		if err := ts.mustTakeWebhook(ctx, tx, t); err != nil {
			return err
		}
		f, err = ts.fire(ctx, tx, &t, o, defaultModel)
		if err != nil {
			return err
		}
		return t.save(ctx, tx)
	})
	if err != nil {
		return Firing{}, false, err
	}
	if f.RunID == "" {
		return Firing{}, false, fault.New(http.StatusServiceUnavailable, "cannot_start", "this webhook's run cannot start now").
			WithHint("Its owner sees why among its runs. Send it again later, with the same webhook-id.")
	}
	return f, repeated, nil
}

// webhookOccasion checks a request, and returns the occasion that it is.
func (ts *Triggers) webhookOccasion(ctx context.Context, id string, header http.Header, payload []byte) (occasion, error) {
	if len(payload) > MaxPayload {
		return occasion{}, fault.TooLarge("a webhook holds at most %d MiB", MaxPayload>>20)
	}
	if err := ts.verify(ctx, id, header, payload); err != nil {
		return occasion{}, err
	}
	key := header.Get(webhooks.HeaderWebhookID)
	if len(key) > maxWebhookID || key != text.Storable(key) {
		return occasion{}, fault.Invalid("a webhook-id is text of at most %d bytes", maxWebhookID)
	}
	decoded, err := text.Decode(payload)
	if err != nil {
		return occasion{}, fault.Invalid("the payload must be text: %v", err)
	}
	return occasion{source: Webhook, key: key, payload: decoded}, nil
}

// mustTakeWebhook refuses a new webhook while the trigger is paused, or has had too many.
func (ts *Triggers) mustTakeWebhook(ctx context.Context, q store.Querier, t Trigger) error {
	if t.Paused {
		return fault.Conflict("paused", "this webhook is paused")
	}
	recent, err := on(q).countFiringsSince(ctx, countFiringsSinceParams{t.ID, store.At(ts.now().Add(-time.Minute))})
	if err != nil {
		return fmt.Errorf("counting the last minute's webhooks: %w", err)
	}
	if recent >= PerMinute {
		return fault.New(http.StatusTooManyRequests, "rate_limited", "a webhook starts at most %d runs a minute", PerMinute).
			WithHint("Send it again in a minute.")
	}
	return nil
}

// verify gives one answer for a wrong signature and for a webhook that does not exist.
func (ts *Triggers) verify(ctx context.Context, id string, header http.Header, payload []byte) error {
	unsigned := fault.New(http.StatusUnauthorized, "bad_signature", "the signature is missing, wrong or more than 5 minutes old").
		WithHint("Send webhook-id, webhook-timestamp and webhook-signature, as Standard Webhooks describes them.")
	t, err := read(ctx, ts.db.Read, id)
	if store.Missing(err) {
		return unsigned
	}
	if err != nil {
		return err
	}
	if !t.takesWebhooks() || t.Secret == "" {
		return unsigned
	}
	secret, err := ts.vault.Open(t.Secret, t.ID)
	if err != nil {
		return fmt.Errorf("opening the webhook's secret: %w", err)
	}
	hook, err := webhooks.NewWebhook(secret)
	if err != nil {
		return fmt.Errorf("reading the webhook's secret: %w", err)
	}
	if err := hook.Verify(payload, header); err != nil {
		return unsigned
	}
	return nil
}

func (t Trigger) takesWebhooks() bool { return t.Kind == Webhook || t.Kind == OfWorkflow }

// Address returns where a webhook is sent on that server. It is empty for another kind of trigger.
func (t Trigger) Address(server string) string {
	if !t.takesWebhooks() {
		return ""
	}
	return server + "/api/v1/triggers/" + t.ID + "/webhook"
}
