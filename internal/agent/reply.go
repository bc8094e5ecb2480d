package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/call"
	"remit/internal/chat"
	"remit/internal/model"
	"remit/internal/provider"
	"remit/internal/run"
	"remit/internal/store"
)

const (
	// saveEvery is how often streamed text is saved, and so shown.
	saveEvery = 80 * time.Millisecond
	// maxSummaries bounds how often one reply's context is shortened.
	maxSummaries = 3
	// maxTooLong bounds how often a turn's replies may be cut off and asked for again.
	maxTooLong = 2
)

// errCrowded means that the context should be summarised before it is sent.
var errCrowded = errors.New("the context is nearly full")

// reply gets the model's next reply, and commits it with its calls before any of them runs.
func (a *Agent) reply(ctx context.Context, r run.Run) error {
	m, err := a.Providers.Resolve(ctx, r.Model)
	if err != nil {
		return err
	}
	for summaries, force := 0, false; ; summaries++ {
		err := a.retry(ctx, r, func() error { return a.stream(ctx, r, m, force || summaries == maxSummaries) })
		full := causeOf(err) == model.ContextFull
		if !full && !errors.Is(err, errCrowded) || summaries == maxSummaries {
			return err
		}
		shortened, failed := a.summarise(ctx, r, m)
		switch {
		case failed != nil:
			return failed
		case !shortened && full:
			return err
		}
		force = !shortened // the size is only our estimate, so let the provider decide
	}
}

// stream makes one attempt at a reply. Unless forced, it sends no context that looks too large.
func (a *Agent) stream(ctx context.Context, r run.Run, m provider.Model, force bool) error {
	// The reply takes its place first, so that an instruction is either in its context or after it.
	var reply chat.Message
	err := run.Checkpoint(ctx, a.DB, r, func(tx *store.Tx) (err error) {
		if err := chat.Cut(ctx, tx, r); err != nil {
			return err
		}
		reply, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.Reply, State: chat.Streaming})
		return err
	})
	if err != nil {
		return err
	}
	req, tokens, err := a.request(ctx, r, reply.Seq)
	if err != nil {
		return err
	}
	if !force && tokens > m.ContextTokens*4/5 {
		return errCrowded
	}

	saver := a.saveText(ctx, r, reply.ID)
	answer, err := a.send(ctx, r, m, req, tokens, saver.add)
	rest, failed := saver.close()
	if failed != nil || err != nil && rest == "" {
		return cmp.Or(failed, err)
	}
	whole := err == nil // otherwise only what has come stays, for the user
	return cmp.Or(run.Checkpoint(ctx, a.DB, r, func(tx *store.Tx) (err error) {
		if rest != "" {
			err = chat.Extend(ctx, tx, r, reply.ID, rest)
		}
		if err != nil || !whole {
			return err
		}
		return commit(ctx, tx, r, reply.ID, answer)
	}), err)
}

func commit(ctx context.Context, tx *store.Tx, r run.Run, id string, answer model.Reply) error {
	before, err := call.Count(ctx, tx, r.TurnID)
	if err != nil {
		return err
	}
	calls := requests(answer.Blocks)
	if err := errors.Join(chat.Finish(ctx, tx, r, id, answer), call.Queue(ctx, tx, r, id, calls)); err != nil {
		return err
	}
	var nudge string
	if after := before + int64(len(calls)); before < r.WarnCalls && r.WarnCalls <= after && after <= r.MaxCalls {
		nudge = fmt.Sprintf("This turn has reached %d of its %d calls. If much remains, it is better to report and split the task.", after, r.MaxCalls)
	}
	if answer.Finish == model.TooLong {
		if nudge, err = tooLongNudge(ctx, tx, r); err != nil {
			return err
		}
	}
	if nudge != "" {
		_, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.Nudge, Text: nudge})
	}
	return err
}

func tooLongNudge(ctx context.Context, tx *store.Tx, r run.Run) (string, error) {
	messages, err := chat.OfPart(ctx, tx, r)
	if cut := slices.DeleteFunc(messages, func(m chat.Message) bool { return m.RunID != r.ID || m.Content.Finish != model.TooLong }); len(cut) > maxTooLong {
		return "", err
	}
	return "The reply reached its limit on length, and no call in it was run. The work should go on in smaller steps.", err
}

// requests returns the calls among a reply's blocks.
func requests(blocks []model.Block) []call.Request {
	var calls []call.Request
	for _, b := range blocks {
		if b.Kind == model.Call {
			calls = append(calls, call.Request{Ref: b.CallID, Tool: b.Name, Args: []byte(b.Args)})
		}
	}
	return calls
}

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
		return run.Checkpoint(ctx, a.DB, r, func(tx *store.Tx) error { return chat.Extend(ctx, tx, r, id, more) })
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
