package agent

import (
	"context"
	"strings"
	"sync"
	"time"

	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// saveEvery is how often streamed text is saved, and so shown.
const saveEvery = 80 * time.Millisecond

// A textSaver saves streamed text in batches, so that a slow disk never slows the stream.
type textSaver struct {
	mu      sync.Mutex
	pending strings.Builder
	closing chan struct{}
	result  chan error
}

func (a *Agent) saveText(ctx context.Context, r run.Run, id string) *textSaver {
	s := &textSaver{closing: make(chan struct{}), result: make(chan error, 1)}
	flush := func() error {
		more := s.take()
		if more == "" {
			return nil
		}
		return run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error { return chat.Extend(ctx, tx, r, id, more) })
	}
	go func() {
		var err error
		for ; err == nil; err = flush() {
			select {
			case <-time.After(saveEvery):
			case <-s.closing:
				s.result <- nil
				return
			}
		}
		s.result <- err
	}()
	return s
}

func (s *textSaver) add(more string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending.WriteString(more)
}

func (s *textSaver) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.pending.Reset()
	return s.pending.String()
}

// close returns what it has not saved, and the first failure to save.
func (s *textSaver) close() (rest string, _ error) {
	close(s.closing)
	err := <-s.result
	return s.take(), err
}
