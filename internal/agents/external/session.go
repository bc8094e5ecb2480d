package external

import (
	"cmp"
	"context"
	"math"

	"remit/internal/account/grant"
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

// A seat is where an agent's calls go: one conversation for each of its sessions and grants.
type seat struct {
	who         org.Actor
	client, key string
	name        string // labels its cards
	workspaceID string
	dir         string
	binding     grant.Binding
	// conversationID is empty if the session has none yet, or one under another grant.
	conversationID string
}

// session reads what the seat's session has. The zero row is none.
func (s seat) session(ctx context.Context, q store.Querier) (findSessionRow, error) {
	row, err := on(q).findSession(ctx, findSessionParams{s.who.CredentialID, s.client, s.key})
	if store.Missing(err) {
		return findSessionRow{}, nil
	}
	return row, err
}

// take seats the agent in its session's conversation, if that is under its present grant.
func (s *seat) take(row findSessionRow) {
	s.conversationID = ""
	if row.GrantID == s.binding.GrantID {
		s.conversationID = row.ConversationID
	}
}

// draft returns the seat's next turn, but for what its shield decides.
func (s seat) draft() run.Run {
	return run.Run{
		Kind: run.External, ActorID: s.who.ID, WorkspaceID: s.workspaceID, ConversationID: s.conversationID, GrantID: s.binding.GrantID,
		Level: policy.LevelFull, Mode: policy.Execute, OnAsk: run.Wait, MaxCalls: math.MaxInt64, Name: s.name,
		Narrowing: run.Narrowing{Environment: s.binding.Environment},
	}
}

// holds reports whether the seat's calls belong in the turn.
func (s seat) holds(r run.Run) bool {
	return r.Kind == run.External && r.Narrowing.Environment == s.binding.Environment
}

// turn returns the seat's open turn, and starts one if there is none.
func (a *Agents) turn(ctx context.Context, s seat) (run.Run, error) {
	r, _, err := run.OpenTurn(ctx, a.db.Read, s.conversationID)
	if err != nil || s.holds(r) {
		return r, err
	}
	return a.start(ctx, s, chat.Message{Kind: chat.External, Text: "Calls from " + s.name})
}

// start starts a turn with that message. A prompt ends the turn before it, and any other message yields to it.
func (a *Agents) start(ctx context.Context, s seat, first chat.Message) (r run.Run, err error) {
	err = a.db.Write(ctx, func(tx *store.Tx) (err error) {
		if err := a.seatIn(ctx, tx, &s); err != nil {
			return err
		}
		c, err := chat.Lock(ctx, tx, s.who, s.conversationID)
		if err != nil {
			return err
		}
		var open bool
		r, open, err = run.OpenTurn(ctx, tx, c.ID)
		switch {
		case err != nil || open && s.holds(r) && first.Kind != chat.Prompt:
			return err
		case open && r.Kind != run.External:
			return fault.Conflict("turn_running", "the user has a turn running in this agent's conversation").WithHint("Try again when it has ended.")
		case open && first.Kind == chat.Prompt:
			if err := a.Abandon(ctx, tx, r.ID); err != nil {
				return err
			}
		case open: // its agent goes on, in another environment
			if err := a.runs.Finish(ctx, tx, r.ID); err != nil {
				return err
			}
		}
		r, err = s.begin(ctx, tx, c, first)
		return err
	})
	return r, err
}

func (s seat) begin(ctx context.Context, tx *store.Tx, c chat.Conversation, first chat.Message) (run.Run, error) {
	r := s.draft()
	shield, err := gate.ReadShield(ctx, tx, s.who, c.WorkspaceID, c.ID)
	if err = cmp.Or(err, shield.Access.MustWork(s.who), org.MustHave(ctx, tx, org.ExternalAgents)); err != nil {
		return r, err
	}
	r.Level = shield.InForce
	r, err = run.Start(ctx, tx, r)
	if err != nil {
		return r, err
	}
	if _, err := chat.Append(ctx, tx, r, first); err != nil {
		return r, err
	}
	audit.Record(ctx, tx, s.who.Act("turn.started", c.WorkspaceID, r.ID, s.name+" started a turn at the level "+string(r.Level)+"."))
	c.Archived = false
	if c.Title == "" && first.Kind == chat.Prompt {
		c.Title = chat.Title(s.name + ": " + text.Cut(first.Text, 1000))
	}
	c.Title = cmp.Or(c.Title, chat.Title(first.Text))
	return r, chat.Save(ctx, tx, c)
}

// seatIn gives the seat a conversation. Another grant means a new one, and ends the turn in the old.
func (a *Agents) seatIn(ctx context.Context, tx *store.Tx, s *seat) error {
	if err := cmp.Or(org.MustHave(ctx, tx, org.ExternalAgents), on(tx).lockCredential(ctx, s.who.CredentialID)); err != nil {
		return err
	}
	old, err := s.session(ctx, tx)
	s.take(old)
	if err != nil || s.conversationID != "" {
		return err
	}
	if err := a.finish(ctx, tx, old.ConversationID); err != nil {
		return err
	}
	c, err := s.open(ctx, tx)
	if err != nil {
		return err
	}
	s.conversationID = c.ID
	return on(tx).putSession(ctx, putSessionParams{s.who.CredentialID, s.client, s.key, c.ID})
}

// finish ends the external turn that is open in a conversation, if one is.
func (a *Agents) finish(ctx context.Context, tx *store.Tx, conversationID string) error {
	r, open, err := run.OpenTurn(ctx, tx, conversationID)
	if err != nil || !open {
		return err
	}
	return a.runs.Finish(ctx, tx, r.ID)
}

// open returns a conversation for the seat. Over MCP that is the grant's own while nobody has used
// it. Any other starts with that one's mode and level, so binding loosens nothing.
func (s seat) open(ctx context.Context, tx *store.Tx) (c chat.Conversation, err error) {
	granted, err := grant.Get(ctx, tx, s.binding.GrantID)
	var origin chat.Conversation
	if err == nil && granted.ID != "" {
		origin, err = chat.Lock(ctx, tx, org.Actor{Person: s.who.Person}, granted.ConversationID)
	}
	if err != nil {
		return c, err
	}
	c = origin
	if c.ID == "" || c.LastSeq > 0 || c.CredentialID != "" || s.client != chat.MCP {
		c, err = chat.Open(ctx, tx, s.who, chat.Opening{WorkspaceID: s.workspaceID, Dir: s.dir})
		if err != nil {
			return c, err
		}
		c.GrantID, c.Level, c.ConfirmAll, c.Mode = granted.ID, origin.Level, origin.ConfirmAll, cmp.Or(origin.Mode, c.Mode)
	}
	c.CredentialID, c.Client = s.who.CredentialID, s.client
	return c, chat.Save(ctx, tx, c)
}
