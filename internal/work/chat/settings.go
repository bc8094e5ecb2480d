package chat

import (
	"cmp"
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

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
func (cs *Chats) Update(ctx context.Context, who org.Actor, id string, change Change) (Conversation, error) {
	if err := who.MustBeHuman("change a conversation's settings"); err != nil {
		return Conversation{}, err
	}
	var c Conversation
	err := cs.db.Write(ctx, func(tx *store.Tx) (err error) {
		c, err = Lock(ctx, tx, who, id)
		if err != nil {
			return err
		}
		if err := change.applyPreferences(&c); err != nil {
			return err
		}
		if err := change.applyLimits(ctx, tx, who, &c); err != nil {
			return err
		}
		return Save(ctx, tx, c)
	})
	if err != nil {
		return Conversation{}, err
	}
	return c, nil
}

// applyPreferences sets the fields that have no bearing on what the agent may do.
func (change Change) applyPreferences(c *Conversation) error {
	if change.Title != nil {
		c.Title = Title(*change.Title)
		if c.Title == "" {
			return fault.Invalid("a conversation needs a title")
		}
	}
	if change.Model != nil {
		c.Model = *change.Model
		if _, _, err := org.SplitModel(c.Model); c.Model != "" && err != nil {
			return err
		}
	}
	if change.Effort != nil {
		effort, err := org.ParseEffort(*change.Effort)
		if err != nil {
			return err
		}
		c.Effort = effort
	}
	if change.Archived != nil {
		c.Archived = *change.Archived
	}
	return nil
}

// applyLimits sets the fields that bound the agent, and writes each change to the audit log.
func (change Change) applyLimits(ctx context.Context, tx *store.Tx, who org.Actor, c *Conversation) error {
	if change.ConfirmAll != nil && *change.ConfirmAll != c.ConfirmAll {
		c.ConfirmAll = *change.ConfirmAll
		summary := fmt.Sprintf("Set “confirm every call” to %t.", c.ConfirmAll)
		audit.Record(ctx, tx, who.Act("conversation.confirm_all", c.WorkspaceID, c.ID, summary))
	}
	if change.Mode != nil && *change.Mode != c.Mode {
		if err := CheckMode(ctx, tx, who, *change.Mode); err != nil {
			return err
		}
		c.Mode = *change.Mode
		audit.Record(ctx, tx, who.Act("conversation.mode", c.WorkspaceID, c.ID, "Set the mode to "+string(c.Mode)+"."))
	}
	return nil
}

// SetLevel gives a conversation its own level, or with "" lets it follow its workspace.
// The gate explains and confirms a raise first.
func SetLevel(ctx context.Context, tx *store.Tx, who org.Actor, id string, level policy.Level) error {
	c, err := Lock(ctx, tx, who, id)
	if err != nil {
		return err
	}
	if c.Level == level {
		return nil
	}
	c.Level = level
	summary := "Set the conversation's level to " + cmp.Or(string(level), "that of its workspace") + "."
	audit.Record(ctx, tx, who.Act("conversation.level", c.WorkspaceID, id, summary))
	return Save(ctx, tx, c)
}

// MostMode returns the mode, or the most that the role permits of it.
func MostMode(role org.Role, mode policy.Mode) policy.Mode {
	if !role.May(org.Work) {
		return policy.Answer
	}
	return mode
}

// CheckMode returns a fault unless the actor may choose the mode.
func CheckMode(ctx context.Context, q store.Querier, who org.Actor, mode policy.Mode) error {
	if _, err := policy.ParseMode(string(mode)); err != nil {
		return fault.Invalid("%v", err)
	}
	if MostMode(who.Role, mode) != mode {
		return fault.Forbidden("role_required", "with the role %s, you can only chat in the mode answer", who.Role)
	}
	if mode == policy.Coordinate {
		return org.MustHave(ctx, q, org.SubAgents)
	}
	return nil
}
