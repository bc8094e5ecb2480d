package agent

import (
	"cmp"
	"context"

	"remit/internal/account/grant"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

const leftOut = "Earlier replies and results are left out here, since they were obtained under wider rights than you have now. Read again what you need and may."

// permitted returns the messages that a run's model may read. Of those from under
// wider rights than its grant gives, only the words that the user typed remain.
func permitted(ctx context.Context, q store.Querier, r run.Run) ([]chat.Message, error) {
	now, err := grant.Get(ctx, q, r.GrantID)
	if err != nil {
		return nil, err
	}
	covered := map[string]bool{}
	covers := func(m chat.Message) bool {
		if _, known := covered[m.GrantID]; !known {
			then, failed := grant.Get(ctx, q, m.GrantID)
			covered[m.GrantID], err = failed == nil && now.Scope().Covers(then.Scope()), cmp.Or(err, failed)
		}
		return covered[m.GrantID]
	}
	all, failed := chat.ForModel(ctx, q, r, covers)
	var kept []chat.Message
	for _, m := range all {
		switch typed := (m.Kind == chat.Prompt || m.Kind == chat.Instruction) && m.Text != ""; {
		case covers(m):
		case typed:
			m.Content = chat.Content{}
		case len(kept) > 0 && kept[len(kept)-1].Text == leftOut:
			continue
		default:
			m = chat.Message{Seq: m.Seq, Kind: chat.Nudge, Text: leftOut}
		}
		kept = append(kept, m)
	}
	return kept, cmp.Or(failed, err)
}
