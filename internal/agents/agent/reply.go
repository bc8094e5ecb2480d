package agent

import (
	"context"
	"errors"
	"fmt"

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

// errNearlyFull means that the context should be summarised before it is sent.
var errNearlyFull = errors.New("the context is nearly full")

// reply gets the model's next reply, and commits it with its calls before any of them runs.
// While the conversation does not fit the model's context, it has the older part summarised, and tries again.
func (a *Agent) reply(ctx context.Context, r run.Run) error {
	m, err := a.providers.Load(ctx, r.Model)
	if err != nil {
		return err
	}

	force := false
	for range maxSummaries {
		failure := a.retry(ctx, r, func() error { return a.tryReply(ctx, r, m, force) })
		providerSaysFull := causeOf(failure) == model.ContextFull
		if !providerSaysFull && !errors.Is(failure, errNearlyFull) {
			return failure
		}

		shortened, err := a.summarise(ctx, r, m, providerSaysFull)
		if err != nil {
			return err
		}
		if !shortened && providerSaysFull {
			return failure
		}
		force = !shortened // the size is only our estimate, so let the provider decide
	}
	return a.retry(ctx, r, func() error { return a.tryReply(ctx, r, m, true) })
}

// tryReply makes one attempt at a reply. Unless forced, it sends no context that looks too large.
func (a *Agent) tryReply(ctx context.Context, r run.Run, m provider.Model, force bool) error {
	reply, err := a.beginReply(ctx, r)
	if err != nil {
		return err
	}
	b, err := a.brief(ctx, r, m, reply.Seq)
	if err != nil {
		return err
	}
	tokens := b.tokens()
	if !force && tokens > m.Room() {
		return errNearlyFull
	}
	if m.CutsPrompts && tokens > m.Context {
		return errWouldBeCut(m, tokens)
	}

	saver := a.saveText(ctx, r, reply.ID)
	got, failure := a.sendWithFallbacks(ctx, b, m, tokens, saver.add)
	unsaved, err := saver.close()
	if err != nil {
		return err
	}
	if failure != nil { // the text that has come stays, for the user
		if err := a.extendReply(ctx, r, reply.ID, unsaved); err != nil {
			return err
		}
		return failure
	}
	return run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error {
		if unsaved != "" {
			if err := chat.Extend(ctx, tx, r, reply.ID, unsaved); err != nil {
				return err
			}
		}
		return completeReply(ctx, tx, r, reply.ID, got)
	})
}

// beginReply closes a reply that an earlier attempt has left unfinished, and appends an empty one. The reply takes
// its place before the request is made, so that an instruction is either in its context or comes after it.
func (a *Agent) beginReply(ctx context.Context, r run.Run) (chat.Message, error) {
	var reply chat.Message
	err := run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) (err error) {
		if err := chat.Cut(ctx, tx, r); err != nil {
			return err
		}
		reply, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.Reply, State: chat.Streaming})
		return err
	})
	if err != nil {
		return chat.Message{}, err
	}
	return reply, nil
}

// extendReply commits more of a reply's streamed text, if there is any.
func (a *Agent) extendReply(ctx context.Context, r run.Run, id, more string) error {
	if more == "" {
		return nil
	}
	return run.Checkpoint(ctx, a.db, r, func(tx *store.Tx) error { return chat.Extend(ctx, tx, r, id, more) })
}

func errWouldBeCut(m provider.Model, tokens int) error {
	const problem = "Ollama runs this model with a context of %d tokens, and would drop the start of this request of about %d"
	const hint = "Send less at once, or raise the context length in Ollama's settings, or with OLLAMA_CONTEXT_LENGTH=%d."
	return fault.TooLarge(problem, m.Context, tokens).WithHint(hint, max(2*m.Context, 32768))
}

// completeReply stores a whole reply, queues its calls, and appends what Remit has to say about it.
func completeReply(ctx context.Context, tx *store.Tx, r run.Run, id string, got answer) error {
	callsBefore, err := call.Count(ctx, tx, r.TurnID)
	if err != nil {
		return err
	}
	if err := chat.Finish(ctx, tx, r, id, got.Reply, got.asked); err != nil {
		return err
	}
	calls := callsIn(got.Blocks)
	if err := call.Queue(ctx, tx, r, id, calls); err != nil {
		return err
	}
	for _, notice := range got.notices {
		if err := appendNotice(ctx, tx, r, notice); err != nil {
			return err
		}
	}

	if got.Finish == model.TooLong {
		return nudgeAfterTooLong(ctx, tx, r)
	}
	callsAfter := callsBefore + int64(len(calls))
	reachesWarning := callsBefore < r.WarnCalls && r.WarnCalls <= callsAfter
	if reachesWarning && callsAfter <= r.MaxCalls {
		const warning = "This turn has reached %d of its %d calls. If much remains, it is better to report and split the task."
		return appendNudge(ctx, tx, r, fmt.Sprintf(warning, callsAfter, r.MaxCalls))
	}
	return nil
}

// nudgeAfterTooLong has the model try again. Once that has happened too often it adds nothing, so that the reply
// is the last message, and Step ends the turn.
func nudgeAfterTooLong(ctx context.Context, tx *store.Tx, r run.Run) error {
	messages, err := chat.OfPart(ctx, tx, r)
	if err != nil {
		return fmt.Errorf("reading the turn's messages: %w", err)
	}
	tooLong := 0
	for _, m := range messages {
		if m.RunID == r.ID && m.Content.Finish == model.TooLong {
			tooLong++
		}
	}
	if tooLong > maxTooLong {
		return nil
	}
	const nudge = "The reply reached its limit on length, and no call in it was run. The work should go on in smaller steps."
	return appendNudge(ctx, tx, r, nudge)
}

// appendNudge tells both the user and the model something.
func appendNudge(ctx context.Context, tx *store.Tx, r run.Run, words string) error {
	_, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Nudge, Text: words})
	return err
}

// appendNotice tells the user something that the model need not know.
func appendNotice(ctx context.Context, tx *store.Tx, r run.Run, words string) error {
	_, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Notice, Text: words})
	return err
}

// callsIn returns the calls among a reply's blocks.
func callsIn(blocks []model.Block) []call.Request {
	var calls []call.Request
	for _, b := range blocks {
		if b.Kind == model.Call {
			calls = append(calls, call.Request{Ref: b.CallID, Tool: b.Name, Args: []byte(b.Args)})
		}
	}
	return calls
}
