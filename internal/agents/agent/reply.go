package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/internal/account/provider"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

const (
	// maxSummaries bounds how often one reply's context is shortened.
	maxSummaries = 3
	// maxTooLong bounds how often a turn's replies may be cut off and asked for again.
	maxTooLong = 2
)

// errCrowded means that the context should be summarised before it is sent.
var errCrowded = errors.New("the context is nearly full")

// reply gets the model's next reply, and commits it with its calls before any of them runs.
func (a *Agent) reply(ctx context.Context, r run.Run) error {
	m, err := a.providers.Load(ctx, r.Model)
	if err != nil {
		return err
	}
	for summaries, force := 0, false; ; summaries++ {
		err := a.retry(ctx, r, func() error { return a.stream(ctx, r, m, force || summaries == maxSummaries) })
		full := causeOf(err) == model.ContextFull
		if !full && !errors.Is(err, errCrowded) || summaries == maxSummaries {
			return err
		}
		shortened, failed := a.summarise(ctx, r, m, full)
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
	err := run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) (err error) {
		if err := chat.Cut(ctx, tx, r); err != nil {
			return err
		}
		reply, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.Reply, State: chat.Streaming})
		return err
	})
	if err != nil {
		return err
	}
	b, err := a.brief(ctx, r, m, reply.Seq)
	if err != nil {
		return err
	}
	tokens := b.tokens()
	if !force && tokens > m.Room() {
		return errCrowded
	}
	if m.CutsPrompts && tokens > m.Context {
		return fault.TooLarge("Ollama runs this model with a context of %d tokens, and would drop the start of this request of about %d",
			m.Context, tokens).
			WithHint("Send less at once, or raise the context length in Ollama's settings, or with OLLAMA_CONTEXT_LENGTH=%d.", max(2*m.Context, 32768))
	}

	saver := a.saveText(ctx, r, reply.ID)
	got, failure := a.obtain(ctx, b, m, tokens, saver.add)
	rest, err := saver.close()
	if err != nil || failure != nil && rest == "" {
		return cmp.Or(err, failure)
	}
	whole := failure == nil // otherwise only what has come stays, for the user
	err = run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error {
		if rest != "" {
			if err := chat.Extend(ctx, tx, r, reply.ID, rest); err != nil {
				return err
			}
		}
		if whole {
			return commit(ctx, tx, r, reply.ID, got)
		}
		return nil
	})
	return cmp.Or(err, failure)
}

func commit(ctx context.Context, tx *store.Tx, r run.Run, id string, answer answer) error {
	before, err := call.Count(ctx, tx, r.TurnID)
	if err != nil {
		return err
	}
	calls := requests(answer.Blocks)
	if err := chat.Finish(ctx, tx, r, id, answer.Reply, answer.asked); err != nil {
		return err
	}
	if err := call.Queue(ctx, tx, r, id, calls); err != nil {
		return err
	}
	for _, notice := range answer.notices {
		if _, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Notice, Text: notice}); err != nil {
			return err
		}
	}
	var nudge string
	if after := before + int64(len(calls)); before < r.WarnCalls && r.WarnCalls <= after && after <= r.MaxCalls {
		nudge = fmt.Sprintf("This turn has reached %d of its %d calls. If much remains, it is better to report and split the task.", after, r.MaxCalls)
	}
	if answer.Finish == model.TooLong {
		nudge, err = tooLongNudge(ctx, tx, r)
		if err != nil {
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
