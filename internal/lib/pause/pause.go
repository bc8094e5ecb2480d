// Package pause sleeps until a context ends.
package pause

import (
	"context"
	"time"
)

// For sleeps, and reports whether the time has passed before ctx ended.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
