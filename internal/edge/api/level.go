package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/gate"
)

// Levels adds the routes that read and set how much runs unasked, in a workspace or in one conversation.
func (a *API) Levels(g *gate.Gate) {
	inWorkspace := levelHandlers{g, func(id string) gate.LevelChange { return gate.LevelChange{WorkspaceID: id} }}
	answer(a, route.GetWorkspaceLevel, inWorkspace.get)
	answer(a, route.SetWorkspaceLevel, inWorkspace.set)

	inConversation := levelHandlers{g, func(id string) gate.LevelChange {
		return gate.LevelChange{ConversationID: id, OnlyConversation: true}
	}}
	answer(a, route.GetConversationLevel, inConversation.get)
	answer(a, route.SetConversationLevel, inConversation.set)
}

type levelHandlers struct {
	gate *gate.Gate
	// changeFor returns a change, still without a level, of the workspace or conversation with that id.
	changeFor func(id string) gate.LevelChange
}

func (h levelHandlers) get(ctx context.Context, who org.Actor, in route.ByID) (wire.Shield, error) {
	change := h.changeFor(in.ID)
	shield, err := h.gate.Shield(ctx, who, change.WorkspaceID, change.ConversationID)
	if err != nil {
		return wire.Shield{}, err
	}
	return shieldOf(shield, change), nil
}

func (h levelHandlers) set(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.LevelChange]) (wire.Shield, error) {
	change := h.changeFor(in.ID)
	change.Level = policy.Level(in.Body.Level)
	change.Confirmed = in.Body.Confirm
	change.Allow = each(in.Body.Allow, seenFrom)
	if err := h.gate.SetLevel(ctx, who, change); err != nil {
		return wire.Shield{}, err
	}
	return h.get(ctx, who, route.ID(in.ID))
}

// shieldOf also says, for each level, why that change to it would be refused.
func shieldOf(s gate.Shield, change gate.LevelChange) wire.Shield {
	out := wire.Shield{
		Level:        string(s.InForce),
		Organisation: string(s.Org.Ceiling()),
		Workspace:    string(s.Workspace.Level),
		Conversation: string(s.Conversation.Level),
		ConfirmsAll:  s.ConfirmsAll(),
		Barred:       map[string]string{},
	}
	for _, level := range policy.Levels {
		change.Level = level
		if why := s.Barred(change); why != "" {
			out.Barred[string(level)] = why
		}
	}
	return out
}
