// Package view reads what people are shown: timelines, cards, grants, the audit log and live events. It joins what
// the packages below store, checks who is looking, and leaves out what they may not see. The pages and the API
// share it. It changes nothing, apart from recording that the audit log was exported.
//
// Start reading at [Views.Timeline], and at [Views.Card] for what a person needs to decide a call.
package view

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// Views are the reading operations.
type Views struct {
	db         *store.DB
	workspaces *workspace.Workspaces
}

// New returns the views of a database.
func New(db *store.DB, workspaces *workspace.Workspaces) *Views {
	return &Views{db: db, workspaces: workspaces}
}

// A Timeline is part of a conversation.
type Timeline struct {
	Turns   []Turn // in order; the first may lack its earlier entries
	Earlier string // the cursor of the page before these, if there is one
}

// A Turn is a run with its messages.
type Turn struct {
	run.Run
	Entries []Entry
}

// An Entry is a message with the calls that it asked for. A reply that has
// neither text nor calls is one that is about to start, or that failed.
type Entry struct {
	chat.Message
	Agent string // the name of the sub-agent whose it is
	Calls []Call
}

// A Call is a call with its latest card, if it has had one.
type Call struct {
	call.Call
	Card *Card
}

// Timeline returns a page of a conversation's messages; the first page holds the latest.
func (v *Views) Timeline(ctx context.Context, who org.Actor, conversationID string, page store.Page) (Timeline, error) {
	return read(ctx, v, who, func(r reader) (Timeline, error) {
		if _, err := chat.Get(ctx, r.q, who, conversationID); err != nil {
			return Timeline{}, err
		}
		messages, err := chat.Latest(ctx, r.q, conversationID, page)
		if err != nil {
			return Timeline{}, err
		}
		turns, err := r.turns(ctx, messages.Items)
		if err != nil {
			return Timeline{}, err
		}
		return Timeline{Turns: turns, Earlier: messages.Next}, nil
	})
}

// Since returns a conversation's messages from that seq on, in their turns.
func (v *Views) Since(ctx context.Context, who org.Actor, conversationID string, seq int64) ([]Turn, error) {
	return read(ctx, v, who, func(r reader) ([]Turn, error) {
		if _, err := chat.Get(ctx, r.q, who, conversationID); err != nil {
			return nil, err
		}
		messages, err := chat.Shown(ctx, r.q, conversationID, seq-1)
		if err != nil {
			return nil, fmt.Errorf("reading the messages from %d on: %w", seq, err)
		}
		return r.turns(ctx, messages)
	})
}

// Turn returns a turn with its messages from that seq on.
func (v *Views) Turn(ctx context.Context, who org.Actor, id string, from int64) (Turn, error) {
	return read(ctx, v, who, func(r reader) (Turn, error) {
		root, err := r.ownRun(ctx, id, "turn", id)
		if err != nil {
			return Turn{}, err
		}
		root.State, err = r.shownState(ctx, root)
		if err != nil {
			return Turn{}, err
		}
		messages, err := chat.OfTurn(ctx, r.q, id)
		if err != nil {
			return Turn{}, fmt.Errorf("reading the messages of the turn %s: %w", id, err)
		}

		t := Turn{Run: root}
		for _, m := range messages {
			if m.Seq < from {
				continue
			}
			e, err := r.entry(ctx, m)
			if err != nil {
				return Turn{}, err
			}
			t.Entries = append(t.Entries, e)
		}
		return t, nil
	})
}

// OpenTurns returns the state of the turn that is working or waiting in each of those conversations that has one.
func (v *Views) OpenTurns(ctx context.Context, who org.Actor, conversations []chat.Conversation) (map[string]run.State, error) {
	return read(ctx, v, who, func(r reader) (map[string]run.State, error) {
		states := map[string]run.State{}
		for _, c := range conversations {
			turn, open, err := run.OpenTurn(ctx, r.q, c.ID)
			if err != nil {
				return nil, fmt.Errorf("looking for an open turn in %s: %w", c.ID, err)
			}
			if !open || turn.ActorID != who.ID {
				continue
			}
			states[c.ID], err = r.shownState(ctx, turn)
			if err != nil {
				return nil, err
			}
		}
		return states, nil
	})
}

// Entry returns one message.
func (v *Views) Entry(ctx context.Context, who org.Actor, id string) (Entry, error) {
	return read(ctx, v, who, func(r reader) (Entry, error) {
		m, err := chat.GetMessage(ctx, r.q, id)
		if err != nil {
			return Entry{}, err
		}
		if _, err := r.ownRun(ctx, m.RunID, "message", id); err != nil {
			return Entry{}, err
		}
		return r.entry(ctx, m)
	})
}

// Call returns one call.
func (v *Views) Call(ctx context.Context, who org.Actor, id string) (Call, error) {
	return read(ctx, v, who, func(r reader) (Call, error) {
		c, err := call.Get(ctx, r.q, id)
		if err != nil {
			return Call{}, err
		}
		if _, err := r.ownRun(ctx, c.RunID, "call", id); err != nil {
			return Call{}, err
		}
		return r.call(ctx, c)
	})
}

// Settled reports whether nothing in the entry will change any more.
func (e Entry) Settled() bool {
	return e.State != chat.Streaming && !slices.ContainsFunc(e.Calls, func(c Call) bool { return !c.State.Ended() })
}
