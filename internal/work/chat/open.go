package chat

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// An Opening says where a conversation starts.
type Opening struct {
	WorkspaceID string
	// Dir is where its agent works, if that is a folder of the workspace.
	Dir  string
	Mode policy.Mode // empty for execute, or the most that the role permits
	// Carry, if set, names a conversation whose place, settings and messages this one takes along.
	Carry string
	// Client names the external agent that it is for, if it is for one.
	Client, Title string
	// AgentID names its saved agent, and TriggerID the trigger whose runs go to it, if it has them.
	AgentID, TriggerID string
	// Unlisted has it start archived, since it is listed with its agent or its workflow.
	Unlisted bool
}

// ErrBusy is the fault for what must wait until a turn has ended.
var ErrBusy error = fault.Conflict("turn_running", "this conversation is in the middle of a turn").
	WithHint("Stop it, or wait for it.")

// Create opens a conversation, which is listed from its first message on.
func (cs *Chats) Create(ctx context.Context, who org.Actor, o Opening) (Conversation, error) {
	var c Conversation
	err := cs.db.Write(ctx, func(tx *store.Tx) (err error) {
		c, err = Open(ctx, tx, who, o)
		return err
	})
	if err != nil {
		return Conversation{}, err
	}
	return c, nil
}

// Open is Create in the caller's transaction.
func Open(ctx context.Context, tx *store.Tx, who org.Actor, o Opening) (Conversation, error) {
	c, err := o.draft(ctx, tx, who)
	if err != nil {
		return Conversation{}, err
	}
	w, err := workspace.ForWork(ctx, tx, who, c.WorkspaceID)
	if err != nil {
		return Conversation{}, err
	}

	if o.Mode != "" {
		if err := CheckMode(ctx, tx, who, o.Mode); err != nil {
			return Conversation{}, err
		}
		c.Mode = o.Mode
	}
	if o.AgentID != "" {
		saved, err := roster.For(ctx, tx, who, o.AgentID)
		if err != nil {
			return Conversation{}, err
		}
		c.AgentID = o.AgentID
		c.Model = cmp.Or(saved.Model, c.Model)
	}
	c.Dir, err = workingFolder(who, w, cmp.Or(o.Dir, c.Dir))
	if err != nil {
		return Conversation{}, err
	}

	c.ID = store.NewID("chat")
	c.OwnerID = who.ID
	c.CredentialID = agentCredential(who)
	c.Client = o.Client
	c.TriggerID = o.TriggerID
	c.Archived = o.Unlisted
	c.CreatedAt = store.Now()
	c.UpdatedAt = c.CreatedAt
	if err := on(tx).insertConversation(ctx, insertConversationParams(c)); err != nil {
		return Conversation{}, fmt.Errorf("storing the conversation: %w", err)
	}
	announce(ctx, tx, c.WorkspaceID, c.ID)
	return c, nil
}

// draft returns what a new conversation starts from: the defaults, or the place, the settings and the messages
// of the one that it carries.
func (o Opening) draft(ctx context.Context, tx *store.Tx, who org.Actor) (Conversation, error) {
	if o.Carry == "" {
		return Conversation{WorkspaceID: o.WorkspaceID, Title: Title(o.Title), Mode: MostMode(who.Role, policy.Execute)}, nil
	}

	if err := who.MustBeHuman("carry messages into a new conversation"); err != nil {
		return Conversation{}, err
	}
	old, err := Lock(ctx, tx, who, o.Carry)
	if err != nil {
		return Conversation{}, err
	}
	turn, busy, err := run.OpenTurn(ctx, tx, old.ID)
	if err != nil {
		return Conversation{}, err
	}
	if busy && turn.Model != "" {
		return Conversation{}, ErrBusy
	}
	return Conversation{
		WorkspaceID:     old.WorkspaceID,
		Title:           old.Title,
		Dir:             old.Dir,
		Model:           old.Model,
		Effort:          old.Effort,
		Level:           old.Level,
		ConfirmAll:      old.ConfirmAll,
		Mode:            MostMode(who.Role, old.Mode),
		AgentID:         old.AgentID,
		SealedVariables: old.SealedVariables,
		OriginID:        old.ID,
		OriginSeq:       old.LastSeq,
		LastSeq:         old.LastSeq,
	}, nil
}

// workingFolder returns the real folder that commands start in: dir if it lies in the workspace, and otherwise the
// workspace's first folder. It looks outside only for an admin, since an error would tell what exists there.
func workingFolder(who org.Actor, w workspace.Workspace, dir string) (string, error) {
	if len(w.Settings.Folders) == 0 {
		return dir, nil
	}
	first := w.Settings.Folders[0]
	mayLook := who.IsAdmin() || w.Holds(filepath.Clean(dir))
	if dir == "" || !mayLook {
		dir = first
	}
	dir, err := workspace.RealFolder(dir)
	if err != nil {
		return "", err
	}
	if !w.Holds(dir) {
		return first, nil
	}
	return dir, nil
}
