package chat

import (
	"context"
	"math"
	"slices"

	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A stretch is the part of one conversation that another shows: its messages up to last.
type stretch struct {
	id   string
	last int64
}

// lineage returns a conversation and those whose messages it carries, the latest first. Their seqs never overlap.
func lineage(ctx context.Context, q store.Querier, id string) (all []stretch, _ error) {
	for last := int64(math.MaxInt64 - 1); id != ""; {
		c, err := Any(ctx, q, id)
		if err != nil {
			return nil, err
		}
		all = append(all, stretch{id, last})
		id = c.OriginID
		last = c.OriginSeq
	}
	return all, nil
}

// Shown returns a conversation's messages after that seq, in order, with those that it carries.
func Shown(ctx context.Context, q store.Querier, conversationID string, seq int64) (shown []Message, _ error) {
	stretches, err := lineage(ctx, q, conversationID)
	for _, s := range slices.Backward(stretches) {
		if s.last <= seq {
			continue
		}
		messages, err := After(ctx, q, s.id, seq)
		if err != nil {
			return nil, err
		}
		shown = append(shown, slices.DeleteFunc(messages, func(m Message) bool { return m.Seq > s.last })...)
	}
	return shown, err
}

// Latest returns a page of what a conversation shows. Pages go back in time, and each is in order.
func Latest(ctx context.Context, q store.Querier, conversationID string, page store.Page) (store.List[Message], error) {
	before, _, err := page.Before()
	if err != nil {
		return store.List[Message]{}, err
	}
	stretches, err := lineage(ctx, q, conversationID)
	var rows []Message
	for _, s := range stretches {
		if wanted := page.Rows() - int32(len(rows)); wanted > 0 && err == nil {
			var more []Message
			more, err = on(q).messagesBefore(ctx, messagesBeforeParams{s.id, min(before, s.last+1), wanted})
			rows = append(rows, more...)
		}
	}
	list := store.Paged(page, rows, func(m Message) (int64, string) { return m.Seq, "" })
	slices.Reverse(list.Items)
	return list, err
}

// Delegated reports whether the message is a sub-agent's.
func (m Message) Delegated() bool { return m.RunID != m.TurnID }

// reads reports whether a run's model reads a message. A sub-agent has its own and what the user has added since it started, and its parent none of its.
// An unattended turn has no other turn's, and a workflow's step no other step's.
func reads(r run.Run, m Message) bool {
	if r.ParentID != "" {
		return m.RunID == r.ID || m.Kind == Instruction && m.TurnID == r.TurnID && !m.CreatedAt.Before(r.CreatedAt.Time)
	}
	return !m.Delegated() && (r.Narrowing.Unattended == nil || m.TurnID == r.TurnID && m.Seq >= r.Narrowing.Part.From)
}

// ForModel returns what a run's model may read: the latest summary that still holds and
// is permitted, if there is one, and then the messages after it. The caller screens those.
func ForModel(ctx context.Context, q store.Querier, r run.Run, permitted func(Message) bool) ([]Message, error) {
	summary, err := latestSummary(ctx, q, r, permitted)
	if err != nil {
		return nil, err
	}
	var messages []Message
	if r.Narrowing.Unattended != nil {
		messages, err = OfPart(ctx, q, r)
	} else {
		messages, err = Shown(ctx, q, r.ConversationID, summary.Covers)
	}
	messages = slices.DeleteFunc(messages, func(m Message) bool {
		return m.State != Complete || m.Kind == Notice || m.Kind == Summary || !reads(r, m) || m.Seq <= summary.Covers
	})
	if summary.ID != "" {
		messages = slices.Insert(messages, 0, summary)
	}
	return messages, err
}

func latestSummary(ctx context.Context, q store.Querier, r run.Run, permitted func(Message) bool) (Message, error) {
	stretches, err := lineage(ctx, q, r.ConversationID)
	for _, s := range stretches {
		summaries, err := on(q).summariesOf(ctx, s.id)
		if err != nil {
			return Message{}, err
		}
		if i := slices.IndexFunc(summaries, func(m Message) bool { return m.Seq <= s.last && reads(r, m) && permitted(m) }); i >= 0 {
			return summaries[i], nil
		}
	}
	return Message{}, err
}

// EndOf returns the seq of a message or, if its calls started sub-agents, that of their last.
func EndOf(ctx context.Context, q store.Querier, m Message) (int64, error) {
	last, err := on(q).lastDelegated(ctx, lastDelegatedParams{m.TurnID, m.ID})
	return max(last, m.Seq), err
}
