package org

import (
	"context"

	"remit/internal/audit"
	"remit/internal/feed"
	"remit/internal/store"
)

// Announce writes a change of settings to the audit log, and tells those who follow the feed.
func Announce(ctx context.Context, tx *store.Tx, act audit.Act) {
	audit.Record(ctx, tx, act)
	feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
}
