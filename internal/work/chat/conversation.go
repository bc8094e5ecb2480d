// Package chat stores conversations and their messages.
package chat

import (
	"cmp"
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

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
func Enter(ctx context.Context, q store.Querier, who org.Actor, id string) (c Conversation, w workspace.Workspace, access workspace.Access, err error) {
	c, err = Any(ctx, q, id)
	if err == nil {
		w, access, err = workspace.Enter(ctx, q, who, c.WorkspaceID)
	}
	if fault.Is(err, "not_found") || err == nil && (c.OwnerID != who.ID || only(who) != "" && c.CredentialID != who.CredentialID) {
		return Conversation{}, workspace.Workspace{}, "", fault.NotFound("conversation", id)
	}
	return c, w, access, err
}

// only returns the credential that the actor is held to, if it is an agent's.
func only(who org.Actor) string {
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

// Any returns anyone's conversation.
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
	return on(tx).lockConversation(ctx, id)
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
		OwnerID: who.ID, CredentialID: only(who), Archived: f.Archived, WorkspaceID: f.WorkspaceID, UpdatedAt: at, ID: id, MaxRows: page.Rows(),
	})
	return store.Paged(page, rows, func(c Conversation) (int64, string) { return c.UpdatedAt.UnixMilli(), c.ID }), err
}

// A Change sets the fields that are not nil.
type Change struct {
	Title      *string
	Model      *string // empty for the default; it applies from the next turn
	Effort     *string // empty or "default" for the one in the settings
	ConfirmAll *bool
	Archived   *bool
	Mode       *policy.Mode // a narrower one bites at the next call, and a wider one applies from the next turn
}

// Update changes a conversation.
func (cs *Chats) Update(ctx context.Context, who org.Actor, id string, change Change) (c Conversation, err error) {
	if err := who.MustBeHuman("change a conversation's settings"); err != nil {
		return c, err
	}
	err = cs.db.Write(ctx, func(tx *store.Tx) error {
		c, err = Lock(ctx, tx, who, id)
		if err != nil {
			return err
		}
		if change.Title != nil {
			c.Title = Title(*change.Title)
			if c.Title == "" {
				return fault.Invalid("a conversation needs a title")
			}
		}
		if change.Model != nil {
			c.Model = *change.Model
			if c.Model != "" {
				if _, _, err := org.SplitModel(c.Model); err != nil {
					return err
				}
			}
		}
		if change.Effort != nil {
			c.Effort, err = org.ParseEffort(*change.Effort)
			if err != nil {
				return err
			}
		}
		if change.ConfirmAll != nil && *change.ConfirmAll != c.ConfirmAll {
			c.ConfirmAll = *change.ConfirmAll
			audit.Record(ctx, tx, who.Act("conversation.confirm_all", c.WorkspaceID, id, fmt.Sprintf("Set “confirm every call” to %t.", c.ConfirmAll)))
		}
		if change.Mode != nil && *change.Mode != c.Mode {
			c.Mode, err = ChooseMode(ctx, tx, who, *change.Mode)
			if err != nil {
				return err
			}
			audit.Record(ctx, tx, who.Act("conversation.mode", c.WorkspaceID, id, "Set the mode to "+string(c.Mode)+"."))
		}
		if change.Archived != nil {
			c.Archived = *change.Archived
		}
		return Save(ctx, tx, c)
	})
	return c, err
}

// SetLevel gives a conversation its own level, or with "" lets it follow its workspace.
// The gate explains and confirms a raise first.
func SetLevel(ctx context.Context, tx *store.Tx, who org.Actor, id string, level policy.Level) error {
	c, err := Lock(ctx, tx, who, id)
	if err != nil || c.Level == level {
		return err
	}
	c.Level = level
	audit.Record(ctx, tx, who.Act("conversation.level", c.WorkspaceID, id, "Set the conversation's level to "+cmp.Or(string(level), "that of its workspace")+"."))
	return Save(ctx, tx, c)
}

// Save stores the title and settings of a conversation that Lock returned.
func Save(ctx context.Context, tx *store.Tx, c Conversation) error {
	announce(ctx, tx, c.WorkspaceID, c.ID)
	return on(tx).updateConversation(ctx, updateConversationParams{
		c.ID, c.Title, c.Model, c.Level, c.ConfirmAll, c.Archived, c.Mode, c.GrantID, c.CredentialID, c.Client, c.Effort, c.SealedVariables,
	})
}

// Title makes a title of any text.
func Title(s string) string { return text.Shorten(text.Storable(s), maxTitle) }

// MarkRead takes the unread dot away.
func (cs *Chats) MarkRead(ctx context.Context, who org.Actor, id string) error {
	c, err := cs.Get(ctx, who, id)
	if err != nil || !c.Unread {
		return err
	}
	return cs.db.Write(ctx, func(tx *store.Tx) error { return markUnread(ctx, tx, c.WorkspaceID, id, false) })
}

// EndRun closes a run's unfinished reply. The end of a chat's own turn marks it unread.
func EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	if err := Cut(ctx, tx, r); err != nil || r.State == run.Stopped || r.ParentID != "" || r.Kind == run.External {
		return err
	}
	return markUnread(ctx, tx, r.WorkspaceID, r.ConversationID, true)
}

func markUnread(ctx context.Context, tx *store.Tx, workspaceID, id string, unread bool) error {
	changed, err := on(tx).setUnread(ctx, setUnreadParams{unread, id})
	if changed > 0 {
		announce(ctx, tx, workspaceID, id)
	}
	return err
}

func announce(ctx context.Context, tx *store.Tx, workspaceID, id string) {
	feed.Append(ctx, tx, feed.Event{Kind: feed.Conversation, WorkspaceID: workspaceID, ConversationID: id, Subject: id})
}
