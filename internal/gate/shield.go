package gate

import (
	"cmp"
	"context"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// CodeUnconfirmed is the code of the fault that asks to confirm a raise. Its message explains the level.
const CodeUnconfirmed = "confirmation_required"

// A Shield is the level in force in a workspace or a conversation, what it follows from, and what else bounds the work there.
type Shield struct {
	// InForce is the lowest of the organisation's, the workspace's, the conversation's and the mode's level.
	InForce      policy.Level
	Org          org.Settings
	Workspace    workspace.Workspace
	Access       workspace.Access
	Conversation chat.Conversation // zero for a workspace's shield
	Mode         policy.Mode       // the conversation's, as far as the role permits
	Grant        grant.Grant       // zero for none
	role         org.Role
	turn         run.Run // the one under way, if there is one
}

// ReadShield returns the shield of a conversation or, if its id is empty, of a workspace.
func ReadShield(ctx context.Context, q store.Querier, who org.Actor, workspaceID, conversationID string) (s Shield, err error) {
	if conversationID == "" {
		s.Workspace, s.Access, err = workspace.Enter(ctx, q, who, workspaceID)
	} else if s.Conversation, s.Workspace, s.Access, err = chat.Enter(ctx, q, who, conversationID); err == nil {
		s.turn, _, err = run.OpenTurn(ctx, q, conversationID)
	}
	if err != nil {
		return s, err
	}
	s.Grant, err = grant.Get(ctx, q, s.Conversation.GrantID)
	if err != nil {
		return s, err
	}
	s.Org, err = org.ReadSettings(ctx, q)
	s.role, s.Mode = who.Role, chat.MostMode(who.Role, cmp.Or(s.Conversation.Mode, policy.Execute))
	s.InForce = s.inForce(s.Conversation.Level)
	return s, err
}

// Shield is ReadShield for the edges.
func (g *Gate) Shield(ctx context.Context, who org.Actor, workspaceID, conversationID string) (Shield, error) {
	return ReadShield(ctx, g.db.Read, who, workspaceID, conversationID)
}

func (s Shield) inForce(ofConversation policy.Level) policy.Level {
	return policy.Lowest(s.Org.Ceiling(), s.Workspace.Level, cmp.Or(ofConversation, s.Workspace.Level), s.Mode.Ceiling())
}

// InMode returns a workspace's shield as it would be for a conversation in that mode.
func (s Shield) InMode(mode policy.Mode) Shield {
	if _, err := policy.ParseMode(string(mode)); err == nil && s.BarredMode(mode) == "" {
		s.Mode = mode
		s.InForce = s.inForce("")
	}
	return s
}

// BarredMode returns why the person cannot choose a mode, or "".
func (s Shield) BarredMode(mode policy.Mode) string {
	switch {
	case chat.MostMode(s.role, mode) != mode:
		return "not for the role " + string(s.role)
	case mode == policy.Coordinate && !s.Org.Has(org.SubAgents):
		return "an admin has turned sub-agents off"
	}
	return ""
}

// LevelOf returns the level for a run's next call. Lowering bites at once, and raising waits for
// the next turn. Over MCP nobody starts a turn, so each call there stands alone.
func (s Shield) LevelOf(r run.Run) policy.Level {
	if s.overMCP(r) {
		return s.InForce
	}
	return policy.Lowest(s.InForce, r.Level)
}

func (s Shield) overMCP(r run.Run) bool { return r.Kind == run.External && !s.Conversation.Hooked() }

// ConfirmsAll says why every call is confirmed by hand, or is empty.
func (s Shield) ConfirmsAll() string {
	switch {
	case s.Grant.ID == "" && s.Org.RequireGrants:
		return "the organisation requires a grant"
	case s.Grant.ID == "" && s.Workspace.Settings.RequireGrants:
		return "this workspace requires a grant"
	case s.Grant.ID == "" && s.Conversation.CredentialID != "" && !s.Conversation.Hooked():
		return "its agent is bound to no grant"
	case s.Conversation.ConfirmAll:
		return "you chose so"
	}
	return ""
}

// Barred returns why the person cannot make a change of level, or "".
func (s Shield) Barred(c LevelChange) string {
	_, raises := s.Raises(c)
	switch {
	case (s.Mode == policy.Coordinate || s.turn.Mode == policy.Coordinate) && c.Level.Looser(policy.LevelAsk):
		return "coordinate mode is pinned to ask"
	case !c.OnlyConversation && s.Access != workspace.Own:
		return "someone else's workspace"
	case raises && s.Grant.ID != "" && s.turn.ID != "" && !s.overMCP(s.turn):
		return "under a grant, not while a turn is running"
	case c.OnlyConversation || !c.Level.Looser(s.Workspace.Level) || s.role == org.Owner:
		return ""
	case c.Level.Looser(s.Org.Ceiling()):
		return "not enabled by the organisation"
	case !s.role.May(org.Loosen):
		return "needs the editor role"
	}
	return ""
}

// forCard returns the change that a card's raise makes. If only the conversation holds the level down, the workspace keeps its own.
func (s Shield) forCard(level policy.Level) LevelChange {
	only := s.Workspace.Level.Looser(level) || s.Workspace.Level == level && s.Access != workspace.Own
	return LevelChange{Level: level, OnlyConversation: only, Confirmed: true}
}

// BarredForCard returns why a card cannot offer to raise the level, or "".
func (s Shield) BarredForCard(level policy.Level) string {
	s.InForce = s.LevelOf(s.turn) // the paused turn is lifted too
	return s.Barred(s.forCard(level))
}

func errBarred(level policy.Level, why string) error {
	return fault.Forbidden("level_barred", "you cannot choose the level %s: %s", level, why)
}

// Warnings returns what a person must be told, besides the level's own explanation, before raising to it.
func (s Shield) Warnings(level policy.Level) []string {
	var warnings []string
	if level == policy.LevelFull {
		warnings = append(warnings, "A mistake by the agent, or a page or file that misleads it, can then do harm that cannot be undone.")
		if s.Grant.ID != "" {
			warnings = append(warnings, s.Grant.Bounds())
		}
	}
	if level.Looser(s.Org.Ceiling()) {
		warnings = append(warnings, "This also turns on the organisation's switch “members may use looser levels”, which raises nobody else.")
	}
	return warnings
}

func (s Shield) unconfirmed(level policy.Level) error {
	message := []string{"Raising the level to " + string(level) + " needs a confirmation.", level.Explain()}
	return fault.Conflict(CodeUnconfirmed, "%s", strings.Join(append(message, s.Warnings(level)...), " "))
}

// A LevelChange sets a workspace's level. If it comes from a conversation that
// has a level of its own, that conversation follows its workspace again.
type LevelChange struct {
	WorkspaceID, ConversationID string // one is enough
	Level                       policy.Level
	// OnlyConversation gives the conversation its own level instead, which can only
	// be stricter. With an empty Level, it follows its workspace.
	OnlyConversation bool
	// Confirmed is needed for a raise.
	Confirmed bool
	// Allow names waiting cards to allow as well. The change decides no other.
	Allow []Seen
}

// SetLevel changes a level. Lowering bites at the next call, and raising applies from the next turn.
func (g *Gate) SetLevel(ctx context.Context, who org.Actor, c LevelChange) error {
	if err := who.MustBeHuman("change a level"); err != nil {
		return err
	}
	return g.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := g.answerAll(ctx, tx, who, c.Allow, Answer{Allow: true}); err != nil {
			return err
		}
		s, err := ReadShield(ctx, tx, who, c.WorkspaceID, c.ConversationID)
		if err != nil {
			return err
		}
		return s.change(ctx, tx, who, c)
	})
}

// Raises returns the level that a change would raise the workspace or the conversation to, if it would.
func (s Shield) Raises(c LevelChange) (policy.Level, bool) {
	if c.OnlyConversation {
		to := s.inForce(c.Level)
		return to, to.Looser(s.InForce)
	}
	return c.Level, c.Level.Looser(s.InForce)
}

func (s Shield) change(ctx context.Context, tx *store.Tx, who org.Actor, c LevelChange) error {
	if err := s.permits(c); err != nil {
		return err
	}
	if to, raises := s.Raises(c); raises && !c.Confirmed {
		return s.unconfirmed(to)
	}
	if c.OnlyConversation {
		return chat.SetLevel(ctx, tx, who, s.Conversation.ID, c.Level)
	}
	if c.Level.Looser(s.Org.Ceiling()) {
		if err := org.Configure(ctx, tx, who, org.Change{LooserLevels: new(true)}); err != nil {
			return err
		}
	}
	if err := workspace.SetLevel(ctx, tx, who, s.Workspace.ID, c.Level); err != nil || s.Conversation.ID == "" {
		return err
	}
	return chat.SetLevel(ctx, tx, who, s.Conversation.ID, "")
}

func (s Shield) permits(c LevelChange) error {
	if _, err := policy.ParseLevel(string(c.Level)); err != nil && (c.Level != "" || !c.OnlyConversation) {
		return fault.Invalid("%v", err)
	}
	switch reason := s.Barred(c); {
	case c.OnlyConversation && c.Level.Looser(s.Workspace.Level):
		return fault.Invalid("a conversation can be stricter than its workspace, which is at %s, and never looser", s.Workspace.Level)
	case reason != "":
		return errBarred(c.Level, reason)
	}
	return nil
}
