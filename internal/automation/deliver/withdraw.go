package deliver

import (
	"context"
	"fmt"

	"remit/internal/storage/store"
)

// Withdraw ends the results of a deleted source that have not been sent. The reason is a sentence.
// One that is on its way at this moment cannot be called back, and is recorded as sent if it arrives.
func (o *Outbox) Withdraw(ctx context.Context, tx *store.Tx, sourceID, reason string) error {
	ended, err := on(tx).withdrawOfSource(ctx, withdrawOfSourceParams{sourceID, reason, store.Now()})
	if err != nil {
		return fmt.Errorf("withdrawing unsent results: %w", err)
	}
	return o.allChanged(ctx, tx, ended)
}

func (o *Outbox) failForChannel(ctx context.Context, tx *store.Tx, channelID string) error {
	ended, err := on(tx).failOfChannel(ctx, failOfChannelParams{channelID, "The channel has been deleted.", store.Now()})
	if err != nil {
		return fmt.Errorf("ending a channel's deliveries: %w", err)
	}
	return o.allChanged(ctx, tx, ended)
}

func (o *Outbox) failMails(ctx context.Context, tx *store.Tx) error {
	ended, err := on(tx).failMails(ctx, failMailsParams{"The mail server has been removed.", store.Now()})
	if err != nil {
		return fmt.Errorf("ending the unsent mails: %w", err)
	}
	return o.allChanged(ctx, tx, ended)
}

func (o *Outbox) allChanged(ctx context.Context, tx *store.Tx, all []Delivery) error {
	for _, d := range all {
		if err := o.changed(ctx, tx, d, ""); err != nil {
			return err
		}
	}
	return nil
}
