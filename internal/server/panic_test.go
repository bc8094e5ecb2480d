package server_test

import (
	"context"
	"sync/atomic"
	"testing"

	"remit/internal/server/servertest"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

func TestAPanicAtTheEndOfARunLeavesTheServerRunning(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	var panicked atomic.Bool
	w.Server.AtRunEnd(func(context.Context, *store.Tx, run.Run) error {
		if !panicked.Swap(true) {
			panic("a mistake in tidying up")
		}
		return nil
	})
	w.Ends(w.Send("!touch a"), "", "done")
}
