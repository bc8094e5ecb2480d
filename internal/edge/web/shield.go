package web

import (
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
)

type levelActions struct{ gate *gate.Gate }

func (a levelActions) register(route router) {
	route("POST /level", func(r request) error {
		return r.back(a.gate.SetLevel(r.ctx, r.who, gate.LevelChange{
			WorkspaceID: r.FormValue("workspace"), ConversationID: r.FormValue("conversation"), Level: policy.Level(r.FormValue("level")),
			OnlyConversation: r.ticked("only"), Confirmed: r.ticked("confirm"), Allow: r.allSeen(),
		}))
	})
}

// A choice is one entry of the shield's menu.
type choice struct {
	gate.LevelChange
	Raises   bool
	Barred   string
	Warnings []string
}

// choices returns the levels for a workspace or, if only is set, the stricter ones for a conversation.
func choices(s gate.Shield, only bool) (all []choice) {
	for _, level := range policy.Levels {
		c := choice{LevelChange: gate.LevelChange{WorkspaceID: s.Workspace.ID, ConversationID: s.Conversation.ID, Level: level, OnlyConversation: only}}
		// Its owner goes back to a workspace's level by choosing it there. Anyone else needs it here.
		if only && !s.Workspace.Level.Looser(level) && (level != s.Workspace.Level || s.Access == workspace.Own) {
			break
		}
		_, c.Raises = s.Raises(c.LevelChange)
		c.Barred, c.Warnings = s.Barred(c.LevelChange), s.Warnings(level)
		all = append(all, c)
	}
	return all
}

func (c choice) dialog() string {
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

// levelWords names the level in force, and what narrows it.
func (v chatView) levelWords() string {
	switch words := v.InForce.Label(); {
	case v.Grant.Ended() != nil:
		return words + " · grant ended"
	case v.ConfirmsAll() != "":
		return words + " · confirms every call"
	case v.Grant.ID != "":
		return words + " · under a grant"
	default:
		return words
	}
}
