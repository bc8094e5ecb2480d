package gate

import (
	"context"
	"strings"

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
		return s.changeLevel(ctx, tx, who, c)
	})
}

// raiseFromCard raises the level as part of allowing a card. Unlike SetLevel, it also lifts the turn that waits on the card.
func raiseFromCard(ctx context.Context, tx *store.Tx, who org.Actor, locked lockedCard, a Answer) error {
	if !a.Allow || locked.mustBeDecidedAlone() {
		return fault.Invalid("raising the level does not decide this card").WithHint("Decide the card by itself.")
	}
	r := locked.run
	s, err := ReadShield(ctx, tx, who, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return err
	}
	if _, err := policy.ParseLevel(string(a.Raise)); err != nil || !a.Raise.Looser(s.LevelOf(r)) {
		return fault.Invalid("%q is not a level looser than this turn's", a.Raise)
	}
	if why := s.BarredForCard(a.Raise); why != "" {
		return errBarred(a.Raise, why)
	}
	if !a.Confirm {
		return s.errUnconfirmed(a.Raise)
	}

	if err := s.changeLevel(ctx, tx, who, s.changeFromCard(a.Raise)); err != nil {
		return err
	}
	return run.Lift(ctx, tx, r.ID, a.Raise)
}

func (s Shield) changeLevel(ctx context.Context, tx *store.Tx, who org.Actor, c LevelChange) error {
	if err := s.checkChange(c); err != nil {
		return err
	}
	if c.OnlyConversation {
		return chat.SetLevel(ctx, tx, who, s.Conversation.ID, c.Level)
	}

	if c.Level.Looser(s.Org.Ceiling()) {
		if err := org.Configure(ctx, tx, who, org.Change{LooserLevels: new(true)}); err != nil {
			return err
		}
	}
	if err := workspace.SetLevel(ctx, tx, who, s.Workspace.ID, c.Level); err != nil {
		return err
	}
	if s.Conversation.ID == "" {
		return nil
	}
	return chat.SetLevel(ctx, tx, who, s.Conversation.ID, "")
}

// checkChange refuses a change that makes no sense, that the person may not make, or that they have yet to confirm.
func (s Shield) checkChange(c LevelChange) error {
	if followsWorkspace := c.OnlyConversation && c.Level == ""; !followsWorkspace {
		if _, err := policy.ParseLevel(string(c.Level)); err != nil {
			return fault.Invalid("%v", err)
		}
	}
	if c.OnlyConversation && c.Level.Looser(s.Workspace.Level) {
		return fault.Invalid("a conversation can be stricter than its workspace, which is at %s, and never looser", s.Workspace.Level)
	}
	if why := s.Barred(c); why != "" {
		return errBarred(c.Level, why)
	}
	if to, raises := s.Raises(c); raises && !c.Confirmed {
		return s.errUnconfirmed(to)
	}
	return nil
}

// Raises returns the level that a change would give the workspace or the conversation, and whether that is a raise.
func (s Shield) Raises(c LevelChange) (policy.Level, bool) {
	to := c.Level
	if c.OnlyConversation {
		to = s.levelWith(c.Level)
	}
	return to, to.Looser(s.InForce)
}

// Barred returns why the person cannot make a change of level, or "".
func (s Shield) Barred(c LevelChange) string {
	_, raises := s.Raises(c)
	coordinates := s.Mode == policy.Coordinate || s.turn.Mode == policy.Coordinate
	turnUnderGrant := s.Grant.ID != "" && s.turn.ID != "" && !s.overMCP(s.turn)
	loosensWorkspace := !c.OnlyConversation && c.Level.Looser(s.Workspace.Level)

	switch {
	case coordinates && c.Level.Looser(policy.LevelAsk):
		return "coordinate mode is pinned to ask"
	case !c.OnlyConversation && s.Access != workspace.Own:
		return "someone else's workspace"
	case raises && turnUnderGrant:
		return "under a grant, not while a turn is running"
	case !loosensWorkspace || s.role == org.Owner:
		return ""
	case c.Level.Looser(s.Org.Ceiling()):
		return "not enabled by the organisation"
	case !s.role.May(org.Loosen):
		return "needs the editor role"
	}
	return ""
}

// BarredForCard returns why a card cannot offer to raise the level, or "".
func (s Shield) BarredForCard(level policy.Level) string {
	s.InForce = s.LevelOf(s.turn) // the waiting turn is lifted too, so the raise starts from its level
	return s.Barred(s.changeFromCard(level))
}

// changeFromCard returns the change that a card's raise makes. If only the conversation holds the level down,
// the workspace keeps its own.
func (s Shield) changeFromCard(level policy.Level) LevelChange {
	workspaceIsLooser := s.Workspace.Level.Looser(level)
	sameInSharedWorkspace := s.Workspace.Level == level && s.Access != workspace.Own
	return LevelChange{Level: level, OnlyConversation: workspaceIsLooser || sameInSharedWorkspace, Confirmed: true}
}

// Warnings returns what a person must be told, besides the level's own explanation, before raising to it.
func (s Shield) Warnings(level policy.Level) []string {
	var warnings []string
	if level == policy.LevelFull {
		warnings = append(warnings,
			"A mistake by the agent, or a page or file that misleads it, can then do harm that cannot be undone.")
		if s.Grant.ID != "" {
			warnings = append(warnings, s.Grant.Bounds())
		}
	}
	if level.Looser(s.Org.Ceiling()) {
		warnings = append(warnings,
			"This also turns on the organisation's switch “members may use looser levels”, which raises nobody else.")
	}
	return warnings
}

func (s Shield) errUnconfirmed(level policy.Level) error {
	sentences := []string{"Raising the level to " + string(level) + " needs a confirmation.", level.Explain()}
	sentences = append(sentences, s.Warnings(level)...)
	return fault.Conflict(CodeUnconfirmed, "%s", strings.Join(sentences, " "))
}

func errBarred(level policy.Level, why string) error {
	return fault.Forbidden("level_barred", "you cannot choose the level %s: %s", level, why)
}
