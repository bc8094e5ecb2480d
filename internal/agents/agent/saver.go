package agent

import (
	"context"
	"strings"
	"sync"
	"time"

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

// saveText starts saving the text of the reply with that id. Close the saver afterwards.
func (a *Agent) saveText(ctx context.Context, r run.Run, id string) *textSaver {
	s := &textSaver{closing: make(chan struct{}), result: make(chan error, 1)}
	go func() {
		s.result <- s.saveUntilClosed(func(more string) error { return a.extendReply(ctx, r, id, more) })
	}()
	return s
}

func (s *textSaver) saveUntilClosed(save func(more string) error) error {
	for {
		select {
		case <-s.closing:
			return nil
		case <-time.After(saveEvery):
		}
		if err := save(s.take()); err != nil {
			return err
		}
	}
}

func (s *textSaver) add(more string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending.WriteString(more)
}

func (s *textSaver) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	more := s.pending.String()
	s.pending.Reset()
	return more
}

// close waits for the saver to end. It returns the text that is not saved yet, or the failure to save.
func (s *textSaver) close() (unsaved string, err error) {
	close(s.closing)
	if err := <-s.result; err != nil {
		return "", err
	}
	return s.take(), nil
}
