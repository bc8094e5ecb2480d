package gate

import (
	"cmp"
	"context"
	"fmt"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A Shield is the level in force in a workspace or a conversation, what it follows from, and what else bounds
// the work there.
type Shield struct {
	// InForce is the lowest of the organisation's, the workspace's, the conversation's and the mode's level.
	InForce      policy.Level
	Org          org.Settings
	Workspace    workspace.Workspace
	Access       workspace.Access
	Conversation chat.Conversation // zero for a workspace's shield
	Mode         policy.Mode       // the conversation's, as far as the role permits
	Grant        grant.Grant       // zero for none

	role org.Role
	turn run.Run // the one under way, or zero
}

// ReadShield returns the shield of a conversation or, if its id is empty, of a workspace.
func ReadShield(ctx context.Context, q store.Querier, who org.Actor, workspaceID, conversationID string) (Shield, error) {
	s, err := enter(ctx, q, who, workspaceID, conversationID)
	if err != nil {
		return Shield{}, err
	}
	s.Grant, err = grant.Get(ctx, q, s.Conversation.GrantID)
	if err != nil {
		return Shield{}, fmt.Errorf("reading the conversation's grant: %w", err)
	}
	s.Org, err = org.ReadSettings(ctx, q)
	if err != nil {
		return Shield{}, err
	}

	s.role = who.Role
	s.Mode = chat.MostMode(who.Role, cmp.Or(s.Conversation.Mode, policy.Execute))
	s.InForce = s.levelWith(s.Conversation.Level)
	return s, nil
}

// enter checks that the actor may see the place, and returns a shield that holds only that place and its open turn.
func enter(ctx context.Context, q store.Querier, who org.Actor, workspaceID, conversationID string) (Shield, error) {
	if conversationID == "" {
		w, access, err := workspace.Enter(ctx, q, who, workspaceID)
		if err != nil {
			return Shield{}, err
		}
		return Shield{Workspace: w, Access: access}, nil
	}

	conversation, w, access, err := chat.Enter(ctx, q, who, conversationID)
	if err != nil {
		return Shield{}, err
	}
	turn, _, err := run.OpenTurn(ctx, q, conversationID)
	if err != nil {
		return Shield{}, err
	}
	return Shield{Workspace: w, Access: access, Conversation: conversation, turn: turn}, nil
}

// Shield is ReadShield outside a transaction.
func (g *Gate) Shield(ctx context.Context, who org.Actor, workspaceID, conversationID string) (Shield, error) {
	return ReadShield(ctx, g.db.Read, who, workspaceID, conversationID)
}

// levelWith returns the level that is in force if the conversation has that one. With "" it follows its workspace.
func (s Shield) levelWith(ofConversation policy.Level) policy.Level {
	return policy.Lowest(s.Org.Ceiling(), s.Workspace.Level, cmp.Or(ofConversation, s.Workspace.Level), s.Mode.Ceiling())
}

// InMode returns a workspace's shield as it would be for a conversation in that mode.
// For a mode that the person cannot choose, it returns the shield as it is.
func (s Shield) InMode(mode policy.Mode) Shield {
	if _, err := policy.ParseMode(string(mode)); err != nil || s.BarredMode(mode) != "" {
		return s
	}
	s.Mode = mode
	s.InForce = s.levelWith("")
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

// LevelOf returns the level for a run's next call. Lowering bites at once, and raising waits for the next turn.
// Over MCP nobody starts a turn, so there a raise applies at once too.
func (s Shield) LevelOf(r run.Run) policy.Level {
	if s.overMCP(r) {
		return s.InForce
	}
	return policy.Lowest(s.InForce, r.Level)
}

func (s Shield) overMCP(r run.Run) bool { return r.Kind == run.External && !s.Conversation.Hooked() }

// scopeOf returns what a run's grant permits or, for a trigger's run, what its terms do. It is nil if it has neither.
// The caller may change it.
func (s Shield) scopeOf(r run.Run) *policy.Scope {
	if terms := r.Narrowing.Unattended; terms != nil {
		return new(terms.Scope)
	}
	return s.Grant.Scope()
}

// ConfirmsAll says why every call is confirmed by hand, or is empty.
func (s Shield) ConfirmsAll() string {
	noGrant := s.Grant.ID == ""
	agentsOwn := s.Conversation.CredentialID != "" && !s.Conversation.Hooked()
	switch {
	case noGrant && s.Org.RequireGrants:
		return "the organisation requires a grant"
	case noGrant && s.Workspace.Settings.RequireGrants:
		return "this workspace requires a grant"
	case noGrant && agentsOwn:
		return "its agent is bound to no grant"
	case s.Conversation.ConfirmAll:
		return "you chose so"
	}
	return ""
}

// confirmsAllOf reports whether every call of the run is confirmed by hand. A trigger's terms count as a grant.
func (s Shield) confirmsAllOf(r run.Run) bool {
	if r.Narrowing.Unattended != nil {
		return s.Conversation.ConfirmAll
	}
	return s.ConfirmsAll() != ""
}
