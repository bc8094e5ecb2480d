// Package levels holds the menu of levels and the dialogs that confirm a raise, which conversations and workspaces
// both show, and the action that they send. Start reading at [Choice].
package levels

import (
	"slices"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/web/approvals"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
)

type actions struct {
	gate *gate.Gate
}

// Register adds the action that sets a level.
func Register(site *ui.Site, g *gate.Gate) {
	a := actions{gate: g}
	site.Handle("POST /level", a.setLevel)
}

func (a actions) setLevel(r ui.Request) error {
	change := gate.LevelChange{
		WorkspaceID:      r.FormValue("workspace"),
		ConversationID:   r.FormValue("conversation"),
		Level:            policy.Level(r.FormValue("level")),
		OnlyConversation: r.Ticked("only"),
		Confirmed:        r.Ticked("confirm"),
		Allow:            approvals.SeenCards(r),
	}
	if err := a.gate.SetLevel(r.Context(), r.Who, change); err != nil {
		return err
	}
	return r.RedirectBack()
}

// A Choice is one entry of a menu of levels.
type Choice struct {
	gate.LevelChange
	Raises   bool   // choosing it opens a dialog first
	Barred   string // why it cannot be chosen, if it cannot
	Warnings []string
}

// ForWorkspace returns the levels that a workspace can be set to.
func ForWorkspace(s gate.Shield) []Choice {
	var all []Choice
	for _, level := range policy.Levels {
		all = append(all, newChoice(s, level, false))
	}
	return all
}

// ForConversation returns the levels that a conversation alone can be set to: those stricter than its workspace's.
func ForConversation(s gate.Shield) []Choice {
	var all []Choice
	for _, level := range policy.Levels {
		stricter := s.Workspace.Level.Looser(level)
		// Its owner goes back to a workspace's level by choosing it there. Anyone else needs it here.
		wayBack := level == s.Workspace.Level && s.Access != workspace.Own
		if !stricter && !wayBack {
			break
		}
		all = append(all, newChoice(s, level, true))
	}
	return all
}

func newChoice(s gate.Shield, level policy.Level, onlyConversation bool) Choice {
	change := gate.LevelChange{
		WorkspaceID:      s.Workspace.ID,
		ConversationID:   s.Conversation.ID,
		Level:            level,
		OnlyConversation: onlyConversation,
	}
	_, raises := s.Raises(change)
	return Choice{LevelChange: change, Raises: raises, Barred: s.Barred(change), Warnings: s.Warnings(level)}
}

// needingDialog returns the raises that the person may choose.
func needingDialog(s gate.Shield) []Choice {
	all := ForWorkspace(s)
	if s.Conversation.ID != "" {
		all = append(all, ForConversation(s)...)
	}
	return slices.DeleteFunc(all, func(c Choice) bool { return !c.Raises || c.Barred != "" })
}

// dialog returns the id of the dialog that confirms the choice.
func (c Choice) dialog() string {
	if c.OnlyConversation {
		return "raise-here-" + string(c.Level)
	}
	return "raise-" + string(c.Level)
}

var levelSummaries = map[policy.Level]string{
	policy.LevelAsk:  "Asks before anything beyond ordinary work",
	policy.LevelAuto: "Also changes records, connected apps and outside files",
	policy.LevelFull: "Asks only before changing a whole table",
}

// Summary says in a line what a level lets run unasked.
func Summary(level policy.Level) string { return levelSummaries[level] }
