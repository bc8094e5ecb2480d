package chat

import (
	"cmp"
	"context"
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

// Create opens a conversation, which is listed from its first message on.
func (cs *Chats) Create(ctx context.Context, who org.Actor, o Opening) (c Conversation, err error) {
	err = cs.db.Write(ctx, func(tx *store.Tx) error {
		c, err = Open(ctx, tx, who, o)
		return err
	})
	return c, err
}

// Open is Create in the caller's transaction.
func Open(ctx context.Context, tx *store.Tx, who org.Actor, o Opening) (c Conversation, err error) {
	c = Conversation{WorkspaceID: o.WorkspaceID, Title: Title(o.Title), Mode: MostMode(who.Role, policy.Execute)}
	if o.Carry != "" {
		c, err = carried(ctx, tx, who, o.Carry)
		if err != nil {
			return c, err
		}
	}
	w, err := workspace.ForWork(ctx, tx, who, c.WorkspaceID)
	if err != nil {
		return c, err
	}
	if o.Mode != "" {
		c.Mode, err = ChooseMode(ctx, tx, who, o.Mode)
		if err != nil {
			return c, err
		}
	}
	c.AgentID, c.TriggerID = cmp.Or(o.AgentID, c.AgentID), o.TriggerID
	if o.AgentID != "" {
		saved, err := roster.For(ctx, tx, who, o.AgentID)
		if err != nil {
			return c, err
		}
		c.Model = cmp.Or(saved.Model, c.Model)
	}
	c.Dir, err = startIn(who, w, cmp.Or(o.Dir, c.Dir))
	if err != nil {
		return c, err
	}
	c.ID, c.OwnerID, c.CredentialID, c.Client, c.CreatedAt = store.NewID("chat"), who.ID, only(who), o.Client, store.Now()
	c.UpdatedAt, c.Archived = c.CreatedAt, o.Unlisted
	announce(ctx, tx, c.WorkspaceID, c.ID)
	return c, on(tx).insertConversation(ctx, insertConversationParams(c))
}

func carried(ctx context.Context, tx *store.Tx, who org.Actor, id string) (Conversation, error) {
	if err := who.MustBeHuman("carry messages into a new conversation"); err != nil {
		return Conversation{}, err
	}
	old, err := Lock(ctx, tx, who, id)
	if err != nil {
		return old, err
	}
	if turn, busy, err := run.OpenTurn(ctx, tx, id); err != nil || busy && turn.Model != "" {
		return old, cmp.Or(err, ErrBusy)
	}
	return Conversation{
		WorkspaceID: old.WorkspaceID, Title: old.Title, Dir: old.Dir, Model: old.Model, Effort: old.Effort, Level: old.Level, ConfirmAll: old.ConfirmAll,
		Mode: MostMode(who.Role, old.Mode), OriginID: old.ID, OriginSeq: old.LastSeq, LastSeq: old.LastSeq, AgentID: old.AgentID,
		SealedVariables: old.SealedVariables,
	}, nil
}

// ErrBusy is the fault for what must wait until a turn has ended.
var ErrBusy error = fault.Conflict("turn_running", "this conversation is in the middle of a turn").WithHint("Stop it, or wait for it.")

// startIn returns the real folder that commands start in. It tells only an admin about folders outside the workspace.
func startIn(who org.Actor, w workspace.Workspace, dir string) (string, error) {
	if len(w.Settings.Folders) == 0 {
		return dir, nil
	}
	first := w.Settings.Folders[0]
	if dir == "" || !who.IsAdmin() && !w.Holds(filepath.Clean(dir)) {
		dir = first
	}
	dir, err := workspace.RealFolder(dir)
	if err == nil && !w.Holds(dir) {
		return first, nil
	}
	return dir, err
}

// MostMode returns the mode, or the most that the role permits of it.
func MostMode(role org.Role, mode policy.Mode) policy.Mode {
	if !role.May(org.Work) {
		return policy.Answer
	}
	return mode
}

// ChooseMode checks that the actor may choose a mode.
func ChooseMode(ctx context.Context, q store.Querier, who org.Actor, mode policy.Mode) (policy.Mode, error) {
	if _, err := policy.ParseMode(string(mode)); err != nil {
		return "", fault.Invalid("%v", err)
	}
	if MostMode(who.Role, mode) != mode {
		return "", fault.Forbidden("role_required", "with the role %s, you can only chat in the mode answer", who.Role)
	}
	if mode == policy.Coordinate {
		return mode, org.MustHave(ctx, q, org.SubAgents)
	}
	return mode, nil
}

// ListRunsOf ends Unlisted for the conversations of a workflow's or an agent's runs, once that is deleted and lists them no more.
func ListRunsOf(ctx context.Context, tx *store.Tx, id string) error {
	listed, err := on(tx).listRunsOf(ctx, id)
	told := map[string]bool{}
	for _, c := range listed {
		if !told[c.WorkspaceID] { // one event has a page read its list again
			told[c.WorkspaceID] = true
			announce(ctx, tx, c.WorkspaceID, c.ID)
		}
	}
	return err
}
