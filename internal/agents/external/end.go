package external

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// An Ending is how a client says that a turn has ended.
type Ending int

// The endings.
const (
	Unreported  Ending = iota // the client has moved on, or gone, without a word about the turn
	Completed                 // its agent has finished its reply
	Interrupted               // its user has broken it off
	Broken                    // its model could not be used
)

var outcomes = map[Ending]run.Outcome{
	Unreported: {
		State: run.Stopped, Cause: run.Interrupted,
		Detail: "Interrupted: the agent never said that it had finished this turn. What was already done stays.",
	},
	Completed: {State: run.Succeeded},
	Interrupted: {
		State: run.Stopped, Cause: run.Interrupted,
		Detail: "Interrupted in the agent's own program. What was already done stays.",
	},
	Broken: {
		State: run.Failed, Cause: run.ModelFailed,
		Detail: "The agent broke this turn off with an error, which its own program shows.",
	},
}

// End ends the session's turn, if it has one.
func (a *Agents) End(ctx context.Context, who org.Actor, in Session, how Ending) error {
	r, open, err := a.openTurn(ctx, who, in)
	if err != nil || !open {
		return err
	}
	return a.db.Write(ctx, func(tx *store.Tx) error {
		if how == Unreported {
			return a.Abandon(ctx, tx, r.ID)
		}
		return a.runs.EndExternal(ctx, tx, r.ID, outcomes[how])
	})
}

// completeTurn ends an external agent's turn as one that has succeeded.
func (a *Agents) completeTurn(ctx context.Context, tx *store.Tx, turnID string) error {
	return a.runs.EndExternal(ctx, tx, turnID, outcomes[Completed])
}

// Abandon ends a turn whose client has not said how it went.
//
// Every hooked client reports when it has answered a prompt, so silence after one means an interruption. No end is
// ever reported for calls without a prompt, as over MCP. Such a turn has succeeded, unless a hooked client has left
// one of its calls open.
func (a *Agents) Abandon(ctx context.Context, tx *store.Tx, turnID string) error {
	r, err := run.Lock(ctx, tx, turnID)
	if err != nil {
		return err
	}
	c, err := chat.Any(ctx, tx, r.ConversationID)
	if err != nil {
		return err
	}
	first, err := chat.First(ctx, tx, turnID)
	if err != nil {
		return fmt.Errorf("reading the turn's first message: %w", err)
	}
	open, err := call.Open(ctx, tx, turnID)
	if err != nil {
		return err
	}

	unfinished := first.Kind == chat.Prompt || len(open) > 0
	if c.Hooked() && unfinished {
		return a.runs.EndExternal(ctx, tx, turnID, outcomes[Unreported])
	}
	return a.completeTurn(ctx, tx, turnID)
}
