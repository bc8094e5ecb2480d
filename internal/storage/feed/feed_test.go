package feed_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func TestCommitsWithoutEventsHoldNoHeartbeatBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var writer sync.WaitGroup
		writer.Go(func() {
			for feed.Prune(ctx, db) == nil {
				time.Sleep(10 * time.Millisecond)
			}
		})
		heard := errors.New("heard")
		err := feed.Follow(ctx, db, 0, 2*time.Second, func([]feed.Event) error { return heard })
		cancel()
		writer.Wait()
		if !errors.Is(err, heard) {
			t.Errorf("no empty batch came: %v", err)
		}
	})
}
