package chat

import (
	"context"
	"fmt"
	"math"
	"slices"

	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A segment is the messages of one conversation, up to the seq last.
type segment struct {
	conversationID string
	last           int64
}

// segmentsOf returns all of a conversation, and then the parts of those whose messages it carries, the latest
// first. Their seqs never overlap.
func segmentsOf(ctx context.Context, q store.Querier, id string) ([]segment, error) {
	var segments []segment
	last := int64(math.MaxInt64 - 1) // leaves room for last+1
	for id != "" {
		c, err := Any(ctx, q, id)
		if err != nil {
			return nil, err
		}
		segments = append(segments, segment{conversationID: id, last: last})
		id, last = c.OriginID, c.OriginSeq
	}
	return segments, nil
}

// Shown returns a conversation's messages after that seq, in order, with those that it carries.
func Shown(ctx context.Context, q store.Querier, conversationID string, seq int64) ([]Message, error) {
	segments, err := segmentsOf(ctx, q, conversationID)
	if err != nil {
		return nil, err
	}
	var shown []Message
	for _, s := range slices.Backward(segments) {
		if s.last <= seq {
			continue
		}
		messages, err := After(ctx, q, s.conversationID, seq)
		if err != nil {
			return nil, fmt.Errorf("reading the messages: %w", err)
		}
		shown = append(shown, slices.DeleteFunc(messages, func(m Message) bool { return m.Seq > s.last })...)
	}
	return shown, nil
}

// Latest returns a page of what a conversation shows. Pages go back in time, and each is in order.
func Latest(ctx context.Context, q store.Querier, conversationID string, page store.Page) (store.List[Message], error) {
	before, _, err := page.Before()
	if err != nil {
		return store.List[Message]{}, err
	}
	segments, err := segmentsOf(ctx, q, conversationID)
	if err != nil {
		return store.List[Message]{}, err
	}

	var rows []Message
	for _, s := range segments {
		wanted := page.Rows() - int32(len(rows))
		if wanted <= 0 {
			break
		}
		more, err := on(q).messagesBefore(ctx, messagesBeforeParams{s.conversationID, min(before, s.last+1), wanted})
		if err != nil {
			return store.List[Message]{}, fmt.Errorf("reading a page of messages: %w", err)
		}
		rows = append(rows, more...)
	}
	list := store.Paged(page, rows, func(m Message) (int64, string) { return m.Seq, "" })
	slices.Reverse(list.Items)
	return list, nil
}

// Delegated reports whether the message is a sub-agent's.
func (m Message) Delegated() bool { return m.RunID != m.TurnID }

// isFor reports whether the message belongs to the context of a run's model.
func (m Message) isFor(r run.Run) bool {
	switch {
	case r.ParentID != "": // a sub-agent has its own, and what the user has added to the turn since it started
		addedSince := m.Kind == Instruction && m.TurnID == r.TurnID && !m.CreatedAt.Before(r.CreatedAt.Time)
		return m.RunID == r.ID || addedSince
	case m.Delegated(): // its parent reads only a sub-agent's report
		return false
	case r.Narrowing.Unattended != nil: // no other turn's, and in a workflow no earlier step's
		return m.TurnID == r.TurnID && m.Seq >= r.Narrowing.Part.From
	default:
		return true
	}
}

// ForModel returns what a run's model may read: the latest summary that still holds and is permitted, if there is
// one, and then the messages after it. Whether those are permitted is for the caller to check.
func ForModel(ctx context.Context, q store.Querier, r run.Run, permitted func(Message) (bool, error)) ([]Message, error) {
	summary, err := latestSummary(ctx, q, r, permitted)
	if err != nil {
		return nil, err
	}
	var candidates []Message
	if r.Narrowing.Unattended != nil {
		candidates, err = OfPart(ctx, q, r)
	} else {
		candidates, err = Shown(ctx, q, r.ConversationID, summary.Covers)
	}
	if err != nil {
		return nil, err
	}

	var messages []Message
	if summary.ID != "" {
		messages = append(messages, summary)
	}
	for _, m := range candidates {
		readable := m.State == Complete && m.Kind != Notice && m.Kind != Summary
		if readable && m.isFor(r) && m.Seq > summary.Covers {
			messages = append(messages, m)
		}
	}
	return messages, nil
}

// latestSummary returns the zero Message if the run has no summary that is permitted.
func latestSummary(ctx context.Context, q store.Querier, r run.Run, permitted func(Message) (bool, error)) (Message, error) {
	segments, err := segmentsOf(ctx, q, r.ConversationID)
	if err != nil {
		return Message{}, err
	}
	for _, s := range segments {
		summaries, err := on(q).summariesOf(ctx, s.conversationID)
		if err != nil {
			return Message{}, fmt.Errorf("reading the summaries: %w", err)
		}
		for _, m := range summaries {
			if m.Seq > s.last || !m.isFor(r) {
				continue
			}
			ok, err := permitted(m)
			if err != nil {
				return Message{}, err
			}
			if ok {
				return m, nil
			}
		}
	}
	return Message{}, nil
}

// EndOf returns the seq of a message or, if its calls started sub-agents, that of their last.
func EndOf(ctx context.Context, q store.Querier, m Message) (int64, error) {
	last, err := on(q).lastDelegated(ctx, lastDelegatedParams{m.TurnID, m.ID})
	if err != nil {
		return 0, fmt.Errorf("finding the sub-agents' last message: %w", err)
	}
	return max(last, m.Seq), nil
}
