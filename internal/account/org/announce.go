package org

import (
	"context"

	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// Announce writes a change of settings to the audit log, and tells those who follow the feed.
func Announce(ctx context.Context, tx *store.Tx, act audit.Act) {
	audit.Record(ctx, tx, act)
	feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
}
