package agent

import (
	"context"

	"remit/internal/decide/judge"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// recall shows learn what any agent of the run's conversation has read, also where a summary now stands for it.
// A value that one of them passes on may have lost the label that gave it away. An unattended turn has only its own.
func (a *Agent) recall(ctx context.Context, r run.Run, learn func(string) string) error {
	if r.ParentID != "" {
		turn, err := run.Get(ctx, a.db.Read, r.TurnID)
		if err != nil {
			return err
		}
		instructions, err := a.instructions(ctx, turn, judge.Scope{})
		if err != nil {
			return err
		}
		learn(instructions)
	}
	return a.db.View(ctx, func(q store.Querier) (err error) {
		var messages []chat.Message
		if r.Narrowing.Unattended != nil {
			messages, err = chat.OfTurn(ctx, q, r.TurnID)
		} else {
			messages, err = chat.Shown(ctx, q, r.ConversationID, 0)
		}
		for _, m := range messages {
			e, err := exchangeOf(ctx, q, m)
			if err != nil {
				return err
			}
			rewrite(append(noted(m.Content.Notes), e.parts...), learn)
		}
		return err
	})
}
