package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/gate"
)

func levels(a huma.API, g *gate.Gate) {
	for noun, of := range map[string]func(id string) gate.LevelChange{
		"workspace":    func(id string) gate.LevelChange { return gate.LevelChange{WorkspaceID: id} },
		"conversation": func(id string) gate.LevelChange { return gate.LevelChange{ConversationID: id, OnlyConversation: true} },
	} {
		read := func(ctx context.Context, who org.Actor, in *ByID) (wire.Shield, error) {
			s, err := g.Shield(ctx, who, of(in.ID).WorkspaceID, of(in.ID).ConversationID)
			return shieldOf(s, of(in.ID)), err
		}
		path := " /" + noun + "s/{id}/level"
		answer(a, "GET"+path, "Get a "+noun+"'s level", read)
		answer(a, "PUT"+path, "Set a "+noun+"'s level", func(ctx context.Context, who org.Actor, in *byIDWith[wire.LevelChange]) (wire.Shield, error) {
			change := of(in.ID)
			change.Level, change.Confirmed, change.Allow = policy.Level(in.Body.Level), in.Body.Confirm, each(in.Body.Allow, seen)
			if err := g.SetLevel(ctx, who, change); err != nil {
				return wire.Shield{}, err
			}
			return read(ctx, who, &in.ByID)
		})
	}
}

func shieldOf(s gate.Shield, change gate.LevelChange) wire.Shield {
	out := wire.Shield{
		Level: string(s.InForce), Organisation: string(s.Org.Ceiling()), Workspace: string(s.Workspace.Level), Conversation: string(s.Conversation.Level),
		ConfirmsAll: s.ConfirmsAll(), Barred: map[string]string{},
	}
	for _, change.Level = range policy.Levels {
		if why := s.Barred(change); why != "" {
			out.Barred[string(change.Level)] = why
		}
	}
	return out
}
