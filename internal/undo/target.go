package undo

import (
	"context"
	"math"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A Request says what to undo. It names a turn, a message or an earlier undo.
type Request struct {
	// Turn is undone, with all that comes after it in its conversation. If it has been undone, what that left is.
	Turn string
	// After is a message that stays, while all that comes after it is undone.
	After string
	// Rest is an earlier undo. The paths that it has left are taken back.
	Rest string
	// ChangesOnly keeps the messages, and tells the model.
	ChangesOnly bool
	// Skip names rows that stay as they are, by id or by path.
	Skip []string
	// Digest, if set, is that of the preview that the person saw.
	Digest string
	// Also names the paths and records that start unticked, and are to be taken back all the same.
	Also []string
	// RecordsOnly leaves the files, and keeps the messages.
	RecordsOnly bool
}

func (req Request) keepsMessages() bool { return req.ChangesOnly || req.RecordsOnly }

// A target is the part of a conversation that a request names.
type target struct {
	*workspaceStore
	conversation chat.Conversation
	from, to     int64  // the seqs of its first and last messages
	owner        string // the name of the person whose it is, if that is not who undoes
	open         string // the id of an external agent's turn that has not ended
}

// toEnd ends a target that reaches to the end of its conversation.
const toEnd = math.MaxInt64

// isRest reports whether the target has been undone, and only what that left is wanted.
func (t target) isRest() bool { return t.to != toEnd }

// covers reports whether a call is among what is taken back.
func (t target) covers(call step) bool {
	return call.ConversationID == t.conversation.ID && call.Seq >= t.from && call.Seq <= t.to
}

func errUndone() error { return fault.Conflict("nothing_to_undo", "this has been undone already") }

func (k *Keeper) target(ctx context.Context, who org.Actor, req Request) (target, error) {
	switch {
	case req.Turn != "" && req.After+req.Rest == "":
		return k.targetFromTurn(ctx, who, req.Turn)
	case req.After != "" && req.Turn+req.Rest == "":
		return k.targetAfter(ctx, who, req.After)
	case req.Rest != "" && req.Turn+req.After == "":
		return k.targetLeftBy(ctx, who, req.Rest)
	}
	return target{}, fault.Invalid("an undo names either a turn, a message or an earlier undo")
}

func (k *Keeper) targetFromTurn(ctx context.Context, who org.Actor, turnID string) (target, error) {
	first, err := chat.First(ctx, k.db.Read, turnID)
	if err != nil {
		return target{}, err
	}
	var t target
	if first.UndoneBy == "" {
		t, err = k.targetIn(ctx, who, first.ConversationID)
	} else {
		t, err = k.targetLeftBy(ctx, who, first.UndoneBy)
	}
	if err != nil {
		return target{}, err
	}
	t.from = first.Seq
	return t, nil
}

// targetAfter starts after a message and its sub-agents.
func (k *Keeper) targetAfter(ctx context.Context, who org.Actor, messageID string) (target, error) {
	m, err := chat.GetMessage(ctx, k.db.Read, messageID)
	if err != nil {
		return target{}, err
	}
	t, err := k.targetIn(ctx, who, m.ConversationID)
	if err != nil {
		return target{}, err
	}
	if m.UndoneBy != "" {
		return target{}, errUndone()
	}
	if m.Delegated() {
		return target{}, fault.Invalid("sub-agents work side by side, so their work is undone together").
			WithHint("Undo to the reply before or after them.")
	}
	end, err := chat.EndOf(ctx, k.db.Read, m)
	if err != nil {
		return target{}, err
	}
	t.from = end + 1
	return t, nil
}

func (k *Keeper) targetLeftBy(ctx context.Context, who org.Actor, undoID string) (target, error) {
	u, err := on(k.db.Read).getUndo(ctx, undoID)
	if err != nil {
		return target{}, store.Found(err, "undo", undoID)
	}
	t, err := k.targetIn(ctx, who, u.ConversationID)
	if err != nil {
		return target{}, err
	}
	if !u.Stands() {
		return target{}, fault.Conflict("nothing_to_undo", "that undo has failed or has been redone, so it has no rest")
	}
	t.from, t.to = u.FromSeq, u.ToSeq
	return t, nil
}

// targetIn admits a conversation's owner, and an admin who works in its workspace.
func (k *Keeper) targetIn(ctx context.Context, who org.Actor, conversationID string) (target, error) {
	if err := who.MustBeHuman("undo a turn"); err != nil {
		return target{}, err
	}
	conversation, err := chat.Any(ctx, k.db.Read, conversationID)
	if err != nil {
		return target{}, err
	}
	err = k.mustChange(ctx, who, conversation.WorkspaceID)
	if fault.Is(err, "not_found") {
		return target{}, fault.NotFound("conversation", conversationID)
	}
	if err != nil {
		return target{}, err
	}
	t := target{workspaceStore: k.storeOf(conversation.WorkspaceID), conversation: conversation, to: toEnd}
	if conversation.OwnerID != who.ID {
		t.owner, err = org.Name(ctx, k.db.Read, conversation.OwnerID)
		if err != nil {
			return target{}, err
		}
		if !who.IsAdmin() {
			return target{}, fault.Forbidden("not_yours", "this is a turn of %s", t.owner).WithHint("Only they, or an admin, can undo it.")
		}
	}
	turn, busy, err := run.OpenTurn(ctx, k.db.Read, conversationID)
	if err != nil {
		return target{}, err
	}
	if busy && turn.Kind != run.External {
		return target{}, chat.ErrBusy
	}
	t.open = turn.ID
	return t, nil
}
