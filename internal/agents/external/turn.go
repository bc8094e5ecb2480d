package external

import (
	"cmp"
	"context"
	"errors"
	"math"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// inTurn calls do with the caller's open turn, and again with a new one if that had just ended.
func (a *Agents) inTurn(ctx context.Context, from caller, do func(run.Run) (Status, error)) (Status, error) {
	if !a.requests.enter() { // the server is stopping
		return Status{}, context.Canceled
	}
	defer a.requests.leave()

	for {
		r, err := a.ensureTurn(ctx, from)
		if err != nil {
			return Status{}, err
		}
		status, err := do(r)
		if !errors.Is(err, run.ErrLost) {
			return status, err
		}
	}
}

// ensureTurn returns the caller's open turn, and starts one if there is none.
func (a *Agents) ensureTurn(ctx context.Context, from caller) (run.Run, error) {
	r, open, err := run.OpenTurn(ctx, a.db.Read, from.conversationID)
	if err != nil {
		return run.Run{}, err
	}
	if open && from.belongsIn(r) {
		return r, nil
	}
	return a.startTurn(ctx, from, chat.Message{Kind: chat.External, Text: "Calls from " + from.name})
}

// belongsIn reports whether the caller's calls can go into a turn of its conversation.
func (from caller) belongsIn(r run.Run) bool {
	return r.Kind == run.External && r.Narrowing.Environment == from.binding.Environment
}

// startTurn starts a turn with that message, and ends the one before it. Unless the message is a prompt, it returns
// the open turn instead if the caller belongs in that: another request has just started it.
func (a *Agents) startTurn(ctx context.Context, from caller, first chat.Message) (run.Run, error) {
	var r run.Run
	err := a.db.Write(ctx, func(tx *store.Tx) (err error) {
		from.conversationID, err = a.ensureConversation(ctx, tx, from)
		if err != nil {
			return err
		}
		c, err := chat.Lock(ctx, tx, from.who, from.conversationID)
		if err != nil {
			return err
		}

		before, open, err := run.OpenTurn(ctx, tx, c.ID)
		if err != nil {
			return err
		}
		if open && first.Kind != chat.Prompt && from.belongsIn(before) {
			r = before
			return nil
		}
		if open {
			if err := a.endTurnBefore(ctx, tx, before, first); err != nil {
				return err
			}
		}
		r, err = from.insertTurn(ctx, tx, c, first)
		return err
	})
	if err != nil {
		return run.Run{}, err
	}
	return r, nil
}

// endTurnBefore ends a conversation's open turn, to make way for one that starts with the message next.
func (a *Agents) endTurnBefore(ctx context.Context, tx *store.Tx, open run.Run, next chat.Message) error {
	switch {
	case open.Kind != run.External:
		return fault.Conflict("turn_running", "the user has a turn running in this agent's conversation").
			WithHint("Try again when it has ended.")
	case next.Kind == chat.Prompt:
		return a.Abandon(ctx, tx, open.ID)
	default: // its agent goes on, in another environment
		return a.completeTurn(ctx, tx, open.ID)
	}
}

// insertTurn checks the caller's rights, and stores a new turn in its locked conversation.
func (from caller) insertTurn(ctx context.Context, tx *store.Tx, c chat.Conversation, first chat.Message) (run.Run, error) {
	shield, err := gate.ReadShield(ctx, tx, from.who, c.WorkspaceID, c.ID)
	if err != nil {
		return run.Run{}, err
	}
	if err := shield.Access.MustWork(from.who); err != nil {
		return run.Run{}, err
	}
	if err := org.MustHave(ctx, tx, org.ExternalAgents); err != nil {
		return run.Run{}, err
	}

	r := from.draftTurn()
	r.Level = shield.InForce
	r, err = run.Start(ctx, tx, r)
	if err != nil {
		return run.Run{}, err
	}
	if _, err := chat.Append(ctx, tx, r, first); err != nil {
		return run.Run{}, err
	}
	summary := from.name + " started a turn at the level " + string(r.Level) + "."
	audit.Record(ctx, tx, from.who.Act("turn.started", c.WorkspaceID, r.ID, summary))

	c.Archived = false
	c.Title = cmp.Or(c.Title, from.titleFor(first))
	if err := chat.Save(ctx, tx, c); err != nil {
		return run.Run{}, err
	}
	return r, nil
}

// draftTurn returns the caller's next turn, not stored. It has the loosest level and mode, so that only its
// conversation's shield bounds those.
func (from caller) draftTurn() run.Run {
	return run.Run{
		Kind:           run.External,
		Name:           from.name,
		ActorID:        from.who.ID,
		WorkspaceID:    from.workspaceID,
		ConversationID: from.conversationID,
		GrantID:        from.binding.GrantID,
		Level:          policy.LevelFull,
		Mode:           policy.Execute,
		OnAsk:          run.Wait,
		MaxCalls:       math.MaxInt64,
		Narrowing:      run.Narrowing{Environment: from.binding.Environment},
	}
}

func (from caller) titleFor(first chat.Message) string {
	if first.Kind == chat.Prompt {
		return chat.Title(from.name + ": " + text.Cut(first.Text, 1000))
	}
	return chat.Title(first.Text)
}
