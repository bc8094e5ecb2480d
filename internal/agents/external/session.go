package external

import (
	"cmp"
	"context"
	"fmt"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A caller is one session of an external agent, and where its calls go. Each session has one conversation for
// each grant that it works under.
type caller struct {
	who    org.Actor // never human
	client string    // chat.MCP, or the name of a hooked client
	key    string    // tells the client's sessions apart: its own id of one, or over MCP the workspace's
	name   string    // labels its cards

	workspaceID string
	dir         string
	binding     grant.Binding
	// conversationID is empty if the session has none yet, or only one under another grant.
	conversationID string
}

// readSession returns what is stored of the caller's session, or the zero row.
func (from caller) readSession(ctx context.Context, q store.Querier) (findSessionRow, error) {
	session, err := on(q).findSession(ctx, findSessionParams{from.who.CredentialID, from.client, from.key})
	if store.Missing(err) {
		return findSessionRow{}, nil
	}
	if err != nil {
		return findSessionRow{}, fmt.Errorf("reading the agent's session: %w", err)
	}
	return session, nil
}

// conversationIn returns the id of the session's conversation if that is under the caller's present grant, or "".
func (from caller) conversationIn(session findSessionRow) string {
	if session.GrantID != from.binding.GrantID {
		return ""
	}
	return session.ConversationID
}

// ensureConversation returns the id of the caller's conversation, and opens one if it has none. Another grant
// means a new conversation, and ends the turn in the old one.
func (a *Agents) ensureConversation(ctx context.Context, tx *store.Tx, from caller) (string, error) {
	if err := org.MustHave(ctx, tx, org.ExternalAgents); err != nil {
		return "", err
	}
	// Two first requests of a session must not open a conversation each.
	if err := on(tx).lockCredential(ctx, from.who.CredentialID); err != nil {
		return "", fmt.Errorf("locking the agent's credential: %w", err)
	}
	session, err := from.readSession(ctx, tx)
	if err != nil {
		return "", err
	}
	if id := from.conversationIn(session); id != "" {
		return id, nil
	}

	oldTurn, open, err := run.OpenTurn(ctx, tx, session.ConversationID)
	if err != nil {
		return "", err
	}
	if open {
		if err := a.completeTurn(ctx, tx, oldTurn.ID); err != nil {
			return "", err
		}
	}

	c, err := from.newConversation(ctx, tx)
	if err != nil {
		return "", err
	}
	c.CredentialID, c.Client = from.who.CredentialID, from.client
	if err := chat.Save(ctx, tx, c); err != nil {
		return "", err
	}
	if err := on(tx).putSession(ctx, putSessionParams{from.who.CredentialID, from.client, from.key, c.ID}); err != nil {
		return "", fmt.Errorf("saving the agent's session: %w", err)
	}
	return c.ID, nil
}

// newConversation returns a conversation for the caller, which is yet to be saved. Over MCP that is the one in which
// its grant was issued, while nobody has used it. Any other starts with that one's mode and level, so that binding
// to a grant loosens nothing.
func (from caller) newConversation(ctx context.Context, tx *store.Tx) (chat.Conversation, error) {
	opening := chat.Opening{WorkspaceID: from.workspaceID, Dir: from.dir}
	if from.binding.GrantID == "" {
		return chat.Open(ctx, tx, from.who, opening)
	}

	granted, err := grant.Get(ctx, tx, from.binding.GrantID)
	if err != nil {
		return chat.Conversation{}, fmt.Errorf("reading the grant: %w", err)
	}
	// Without its credential, since an agent's credential sees only its own conversations.
	origin, err := chat.Lock(ctx, tx, org.Actor{Person: from.who.Person}, granted.ConversationID)
	if err != nil {
		return chat.Conversation{}, err
	}
	if unused := origin.LastSeq == 0 && origin.CredentialID == ""; unused && from.client == chat.MCP {
		return origin, nil
	}

	c, err := chat.Open(ctx, tx, from.who, opening)
	if err != nil {
		return chat.Conversation{}, err
	}
	c.GrantID = granted.ID
	c.Level = origin.Level
	c.ConfirmAll = origin.ConfirmAll
	c.Mode = cmp.Or(origin.Mode, c.Mode)
	return c, nil
}
