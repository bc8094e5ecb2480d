// Package chat stores conversations, their messages and their attachments.
//
// Messages are only appended: an undo hides them, and a summary stands in for them. A conversation can carry
// another's messages without copying them. Start reading at Open and Append, and then at ForModel, which says what
// a run's model may read.
package chat

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// maxTitle bounds the length of a conversation's title.
const maxTitle = 80

// MCP is the client of a conversation whose external agent uses Remit's tools.
const MCP = "mcp"

// Chats holds the operations on conversations.
type Chats struct{ db *store.DB }

// NewChats returns the operations on conversations.
func NewChats(db *store.DB) *Chats { return &Chats{db: db} }

// Get returns one of the actor's conversations, in a workspace that they may still see. Any other
// does not exist for them, and an agent's credential has only the conversations that are its own.
func Get(ctx context.Context, q store.Querier, who org.Actor, id string) (Conversation, error) {
	c, _, _, err := Enter(ctx, q, who, id)
	return c, err
}

// Enter is Get with the conversation's workspace, and what the actor may do there.
func Enter(
	ctx context.Context, q store.Querier, who org.Actor, id string,
) (Conversation, workspace.Workspace, workspace.Access, error) {
	// Whatever hides the conversation, the answer is the same, so that it tells nothing of what exists.
	refuse := func(err error) (Conversation, workspace.Workspace, workspace.Access, error) {
		if fault.Is(err, "not_found") {
			err = fault.NotFound("conversation", id)
		}
		return Conversation{}, workspace.Workspace{}, "", err
	}

	c, err := Any(ctx, q, id)
	if err != nil {
		return refuse(err)
	}
	w, access, err := workspace.Enter(ctx, q, who, c.WorkspaceID)
	if err != nil {
		return refuse(err)
	}
	if !c.belongsTo(who) {
		return refuse(fault.NotFound("conversation", id))
	}
	return c, w, access, nil
}

func (c Conversation) belongsTo(who org.Actor) bool {
	if c.OwnerID != who.ID {
		return false
	}
	credential := agentCredential(who)
	return credential == "" || credential == c.CredentialID
}

// agentCredential returns the actor's credential if that is an agent's, and otherwise "".
func agentCredential(who org.Actor) string {
	if who.Human {
		return ""
	}
	return who.CredentialID
}

// Owns reports whether a run is in one of the actor's conversations.
func Owns(ctx context.Context, q store.Querier, who org.Actor, r run.Run) bool {
	_, err := Get(ctx, q, who, r.ConversationID)
	return err == nil
}

// Hooked reports whether the conversation is that of an external agent which runs its own tools.
func (c Conversation) Hooked() bool { return c.Client != "" && c.Client != MCP }

// Any returns anyone's conversation, and checks no rights.
func Any(ctx context.Context, q store.Querier, id string) (Conversation, error) {
	c, err := on(q).getConversation(ctx, id)
	return c, store.Found(err, "conversation", id)
}

// Get returns one of the actor's conversations.
func (cs *Chats) Get(ctx context.Context, who org.Actor, id string) (Conversation, error) {
	return Get(ctx, cs.db.Read, who, id)
}

// Lock is Get, and keeps other transactions from changing the conversation.
func Lock(ctx context.Context, tx *store.Tx, who org.Actor, id string) (Conversation, error) {
	if _, err := Get(ctx, tx, who, id); err != nil {
		return Conversation{}, err
	}
	c, err := on(tx).lockConversation(ctx, id)
	if err != nil {
		return Conversation{}, fmt.Errorf("locking the conversation: %w", err)
	}
	return c, nil
}

// A Filter narrows a listing of conversations.
type Filter struct {
	WorkspaceID string // empty for all
	Archived    bool
}

// List returns the actor's conversations, the latest first.
func (cs *Chats) List(ctx context.Context, who org.Actor, f Filter, page store.Page) (store.List[Conversation], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Conversation]{}, err
	}
	rows, err := on(cs.db.Read).conversationsOf(ctx, conversationsOfParams{
		OwnerID: who.ID, CredentialID: agentCredential(who), Archived: f.Archived, WorkspaceID: f.WorkspaceID,
		UpdatedAt: at, ID: id, MaxRows: page.Rows(),
	})
	if err != nil {
		return store.List[Conversation]{}, fmt.Errorf("listing the conversations: %w", err)
	}
	return store.Paged(page, rows, func(c Conversation) (int64, string) { return c.UpdatedAt.UnixMilli(), c.ID }), nil
}

// Save stores the title and settings of a conversation that Lock returned.
func Save(ctx context.Context, tx *store.Tx, c Conversation) error {
	announce(ctx, tx, c.WorkspaceID, c.ID)
	err := on(tx).updateConversation(ctx, updateConversationParams{
		ID: c.ID, Title: c.Title, Model: c.Model, Level: c.Level, ConfirmAll: c.ConfirmAll, Archived: c.Archived,
		Mode: c.Mode, GrantID: c.GrantID, CredentialID: c.CredentialID, Client: c.Client, Effort: c.Effort,
		SealedVariables: c.SealedVariables,
	})
	if err != nil {
		return fmt.Errorf("saving the conversation: %w", err)
	}
	return nil
}

// Title makes a title of any text.
func Title(s string) string { return text.Shorten(text.Storable(s), maxTitle) }

// MarkRead takes the unread dot away.
func (cs *Chats) MarkRead(ctx context.Context, who org.Actor, id string) error {
	c, err := cs.Get(ctx, who, id)
	if err != nil {
		return err
	}
	if !c.Unread {
		return nil
	}
	return cs.db.Write(ctx, func(tx *store.Tx) error { return setUnreadDot(ctx, tx, c.WorkspaceID, id, false) })
}

// EndRun closes a run's unfinished reply. It also marks the conversation unread, if the run is a turn of Remit's
// own agent that has ended by itself.
func EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	if err := Cut(ctx, tx, r); err != nil {
		return err
	}
	if r.State == run.Stopped || r.ParentID != "" || r.Kind == run.External {
		return nil
	}
	return setUnreadDot(ctx, tx, r.WorkspaceID, r.ConversationID, true)
}

func setUnreadDot(ctx context.Context, tx *store.Tx, workspaceID, id string, unread bool) error {
	changed, err := on(tx).setUnread(ctx, setUnreadParams{unread, id})
	if err != nil {
		return fmt.Errorf("saving whether the conversation is read: %w", err)
	}
	if changed > 0 {
		announce(ctx, tx, workspaceID, id)
	}
	return nil
}

// UnarchiveRunsOf takes the conversations of a workflow's or a saved agent's runs out of the archive. It is for when
// that is deleted, and no longer lists them itself. See Opening.Unlisted.
func UnarchiveRunsOf(ctx context.Context, tx *store.Tx, id string) error {
	listed, err := on(tx).listRunsOf(ctx, id)
	if err != nil {
		return fmt.Errorf("taking conversations out of the archive: %w", err)
	}
	announced := map[string]bool{}
	for _, c := range listed {
		if !announced[c.WorkspaceID] { // one event has a page read its whole list again
			announced[c.WorkspaceID] = true
			announce(ctx, tx, c.WorkspaceID, c.ID)
		}
	}
	return nil
}

func announce(ctx context.Context, tx *store.Tx, workspaceID, id string) {
	feed.Append(ctx, tx, feed.Event{Kind: feed.Conversation, WorkspaceID: workspaceID, ConversationID: id, Subject: id})
}
