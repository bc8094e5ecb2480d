package agent

import (
	"context"
	"fmt"

	"remit/internal/account/grant"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

const leftOut = "Earlier replies and results are left out here, since they were obtained under wider rights than you have now. " +
	"Read again what you need and may."

// permittedMessages returns the messages that a run's model may read. A conversation can carry messages from under
// wider rights than its grant gives. Of those, only the words that the user typed remain.
func permittedMessages(ctx context.Context, q store.Querier, r run.Run) ([]chat.Message, error) {
	isCovered, err := coveredBy(ctx, q, r.GrantID)
	if err != nil {
		return nil, err
	}
	all, err := chat.ForModel(ctx, q, r, isCovered)
	if err != nil {
		return nil, err
	}

	var kept []chat.Message
	for _, m := range all {
		covered, err := isCovered(m)
		if err != nil {
			return nil, err
		}
		typedByUser := (m.Kind == chat.Prompt || m.Kind == chat.Instruction) && m.Text != ""
		gapIsMarked := len(kept) > 0 && kept[len(kept)-1].Text == leftOut
		switch {
		case covered:
			kept = append(kept, m)
		case typedByUser:
			m.Content = chat.Content{} // without its attachments
			kept = append(kept, m)
		case !gapIsMarked:
			kept = append(kept, chat.Message{Seq: m.Seq, Kind: chat.Nudge, Text: leftOut})
		}
	}
	return kept, nil
}

// coveredBy returns a test of whether that grant permits all that a message's grant did. It reads each grant once.
func coveredBy(ctx context.Context, q store.Querier, grantID string) (func(chat.Message) (bool, error), error) {
	current, err := grant.Get(ctx, q, grantID)
	if err != nil {
		return nil, fmt.Errorf("reading the grant: %w", err)
	}
	coveredGrants := map[string]bool{}
	return func(m chat.Message) (bool, error) {
		if covered, known := coveredGrants[m.GrantID]; known {
			return covered, nil
		}
		earlier, err := grant.Get(ctx, q, m.GrantID)
		if err != nil {
			return false, fmt.Errorf("reading the grant of an earlier message: %w", err)
		}
		coveredGrants[m.GrantID] = current.Scope().Covers(earlier.Scope())
		return coveredGrants[m.GrantID], nil
	}, nil
}
