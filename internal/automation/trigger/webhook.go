package trigger

import (
	"context"
	"crypto/rand"
	"encoding/base64"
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
		case t.Kind != Webhook && t.Kind != OfWorkflow:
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
	if len(payload) > MaxPayload {
		return f, false, fault.TooLarge("a webhook holds at most %d MiB", MaxPayload>>20)
	}
	if err := ts.verify(ctx, id, header, payload); err != nil {
		return f, false, err
	}
	o := occasion{source: Webhook, key: header.Get(webhooks.HeaderWebhookID)}
	if len(o.key) > maxWebhookID || o.key != text.Storable(o.key) {
		return f, false, fault.Invalid("a webhook-id is text of at most %d bytes", maxWebhookID)
	}
	o.payload, err = text.Decode(payload)
	if err != nil {
		return f, false, fault.Invalid("the payload must be text: %v", err)
	}
	byDefault, err := ts.providers.Default(ctx)
	if err != nil {
		return f, false, err
	}
	err = ts.db.Write(ctx, func(tx *store.Tx) error {
		t, err := lock(ctx, tx, id)
		if err != nil {
			return err
		}
		f, err = on(tx).findFiring(ctx, findFiringParams{id, Webhook, o.key})
		if !store.Missing(err) {
			repeated = true
			return err
		}
		switch recent, err := on(tx).countFiringsSince(ctx, countFiringsSinceParams{id, store.At(ts.now().Add(-time.Minute))}); {
		case err != nil:
			return err
		case t.Paused:
			return fault.Conflict("paused", "this webhook is paused")
		case recent >= PerMinute:
			return fault.New(http.StatusTooManyRequests, "rate_limited", "a webhook starts at most %d runs a minute", PerMinute).WithHint("Send it again in a minute.")
		}
		f, err = ts.fire(ctx, tx, &t, o, byDefault)
		if err != nil {
			return err
		}
		return t.save(ctx, tx)
	})
	if err == nil && f.RunID == "" {
		err = fault.New(http.StatusServiceUnavailable, "cannot_start", "this webhook's run cannot start now").
			WithHint("Its owner sees why among its runs. Send it again later, with the same webhook-id.")
	}
	return f, repeated, err
}

// verify gives one answer for a wrong signature and for a webhook that does not exist.
func (ts *Triggers) verify(ctx context.Context, id string, header http.Header, payload []byte) error {
	unsigned := fault.New(http.StatusUnauthorized, "bad_signature", "the signature is missing, wrong or more than 5 minutes old").
		WithHint("Send webhook-id, webhook-timestamp and webhook-signature, as Standard Webhooks describes them.")
	t, err := on(ts.db.Read).getTrigger(ctx, id)
	if store.Missing(err) || err == nil && (t.Address("") == "" || t.Secret == "") {
		return unsigned
	}
	if err != nil {
		return err
	}
	secret, err := ts.vault.Open(t.Secret, t.ID)
	if err != nil {
		return err
	}
	hook, err := webhooks.NewWebhook(secret)
	if err == nil && hook.Verify(payload, header) != nil {
		return unsigned
	}
	return err
}

// Address returns where a webhook is sent on that server. It is empty for another kind of trigger.
func (t Trigger) Address(server string) string {
	if t.Kind != Webhook && t.Kind != OfWorkflow {
		return ""
	}
	return server + "/api/v1/triggers/" + t.ID + "/webhook"
}
