// Package view reads what people are shown: timelines, cards and live events.
// It joins what the packages below store, checks who is looking, and changes nothing.
package view

import (
	"context"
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
	DB         *store.DB
	Workspaces *workspace.Workspaces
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
func (v *Views) Timeline(ctx context.Context, who org.Actor, conversationID string, page store.Page) (t Timeline, err error) {
	err = v.read(ctx, who, func(r reader) error {
		if _, err := chat.Get(ctx, r.q, who, conversationID); err != nil {
			return err
		}
		messages, err := chat.Latest(ctx, r.q, conversationID, page)
		if err != nil {
			return err
		}
		t.Earlier = messages.Next
		t.Turns, err = r.turns(ctx, messages.Items)
		return err
	})
	return t, err
}

// Since returns a conversation's messages from that seq on, in their turns.
func (v *Views) Since(ctx context.Context, who org.Actor, conversationID string, seq int64) (turns []Turn, err error) {
	err = v.read(ctx, who, func(r reader) error {
		if _, err := chat.Get(ctx, r.q, who, conversationID); err != nil {
			return err
		}
		messages, err := chat.Shown(ctx, r.q, conversationID, seq-1)
		if err == nil {
			turns, err = r.turns(ctx, messages)
		}
		return err
	})
	return turns, err
}

// Turn returns a turn with its messages from that seq on.
func (v *Views) Turn(ctx context.Context, who org.Actor, id string, from int64) (t Turn, err error) {
	err = v.read(ctx, who, func(r reader) error {
		t.Run, err = r.run(ctx, id, "turn", id)
		if err != nil {
			return err
		}
		t.Run, err = r.shown(ctx, t.Run)
		if err != nil {
			return err
		}
		messages, err := chat.OfTurn(ctx, r.q, id)
		for _, m := range slices.DeleteFunc(messages, func(m chat.Message) bool { return m.Seq < from }) {
			e, err := r.entry(ctx, m)
			if err != nil {
				return err
			}
			t.Entries = append(t.Entries, e)
		}
		return err
	})
	return t, err
}

// OpenTurns returns the state of the turn that is working or waiting in each of those conversations that has one.
func (v *Views) OpenTurns(ctx context.Context, who org.Actor, conversations []chat.Conversation) (map[string]run.State, error) {
	states := map[string]run.State{}
	return states, v.read(ctx, who, func(r reader) error {
		for _, c := range conversations {
			turn, open, err := run.OpenTurn(ctx, r.q, c.ID)
			if open && turn.ActorID == who.ID {
				turn, err = r.shown(ctx, turn)
				states[c.ID] = turn.State
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Entry returns one message.
func (v *Views) Entry(ctx context.Context, who org.Actor, id string) (e Entry, err error) {
	err = v.read(ctx, who, func(r reader) error {
		m, err := chat.GetMessage(ctx, r.q, id)
		if err != nil {
			return err
		}
		if _, err := r.run(ctx, m.RunID, "message", id); err != nil {
			return err
		}
		e, err = r.entry(ctx, m)
		return err
	})
	return e, err
}

// Call returns one call.
func (v *Views) Call(ctx context.Context, who org.Actor, id string) (shown Call, err error) {
	err = v.read(ctx, who, func(r reader) error {
		c, err := call.Get(ctx, r.q, id)
		if err != nil {
			return err
		}
		if _, err := r.run(ctx, c.RunID, "call", id); err != nil {
			return err
		}
		shown, err = r.call(ctx, c)
		return err
	})
	return shown, err
}

// Settled reports whether nothing in the entry will change any more.
func (e Entry) Settled() bool {
	return e.State != chat.Streaming && !slices.ContainsFunc(e.Calls, func(c Call) bool { return !c.State.Ended() })
}
