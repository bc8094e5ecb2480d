package api

import (
	"cmp"
	"context"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/gate"
	"remit/internal/work/card"
)

// Approvals adds the routes of cards. Each change answers with the card as it has left it.
func (a *API) Approvals(g *gate.Gate, views *view.Views) {
	get := func(ctx context.Context, who org.Actor, in route.ByID) (wire.Card, error) {
		c, err := views.Card(ctx, who, in.ID)
		if err != nil {
			return wire.Card{}, err
		}
		return cardOf(c), nil
	}

	decide := func(ctx context.Context, who org.Actor, seen gate.Seen, decision gate.Answer) (wire.Card, error) {
		if err := g.Answer(ctx, who, seen, decision); err != nil {
			return wire.Card{}, err
		}
		return get(ctx, who, route.ID(seen.ID))
	}

	decideAll := func(allow bool) handler[route.WithBody[wire.Batch], wire.Skipped] {
		return func(ctx context.Context, who org.Actor, in route.WithBody[wire.Batch]) (wire.Skipped, error) {
			skipped, err := g.AnswerAll(ctx, who, each(in.Body.Cards, seenFrom), allow, in.Body.Reason)
			if err != nil {
				return wire.Skipped{}, err
			}
			return wire.Skipped{Skipped: each(skipped, asString)}, nil
		}
	}

	answer(a, route.ListCards, func(ctx context.Context, who org.Actor, in route.CardFilter) (wire.List[wire.Card], error) {
		read := views.Inbox
		if in.Ended {
			read = views.History
		} else if in.Others {
			read = views.Colleagues
		}
		page, err := read(ctx, who, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Card]{}, err
		}
		return listOf(page, cardOf), nil
	})

	answer(a, route.GetCard, get)
	answer(a, route.AllowCard, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[*wire.Allow]) (wire.Card, error) {
		b := cmp.Or(in.Body, new(wire.Allow))
		return decide(ctx, who, gate.Seen{ID: in.ID, Digest: b.Digest}, gate.Answer{
			Allow:    true,
			Confirm:  b.Confirm,
			Remember: gate.Scope(b.Remember),
			Reach:    policy.Reach(b.Reach),
			Raise:    policy.Level(b.Raise),
			Text:     b.Text,
		})
	})

	answer(a, route.RejectCard, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[*wire.Reject]) (wire.Card, error) {
		b := cmp.Or(in.Body, new(wire.Reject))
		return decide(ctx, who, gate.Seen{ID: in.ID, Digest: b.Digest}, gate.Answer{
			Reason: b.Reason, Remember: gate.Scope(b.Remember), Reach: policy.Reach(b.Reach),
		})
	})

	answer(a, route.EditCard, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Edit]) (wire.Card, error) {
		if err := g.Edit(ctx, who, gate.Seen{ID: in.ID, Digest: in.Body.Digest}, in.Body.Arguments); err != nil {
			return wire.Card{}, err
		}
		return get(ctx, who, route.ID(in.ID))
	})

	answer(a, route.AllowCards, decideAll(true))
	answer(a, route.RejectCards, decideAll(false))
}

func seenFrom(s wire.Seen) gate.Seen { return gate.Seen{ID: s.ID, Digest: s.Digest} }

func cardOf(c view.Card) wire.Card {
	offer := func(o policy.Offer) wire.Offer { return wire.Offer{Reach: string(o.Reach), Words: o.Words} }
	undo, _ := c.Undo()
	out := wire.Card{
		Kind:           string(c.SubjectKind),
		Quorum:         c.Quorum,
		Undo:           undo,
		ID:             c.ID,
		State:          string(c.State),
		Judgement:      judgementOf(c.Call),
		Marks:          each(c.Marks(), asString),
		Digest:         c.Digest,
		Steps:          c.Steps,
		Begun:          c.Begun,
		RememberAllow:  each(c.RememberAllow, offer),
		RememberReject: each(c.RememberReject, offer),
		RaiseTo:        string(c.RaiseTo),
		Call:           c.SubjectID,
		Turn:           c.TurnID,
		Conversation:   c.ConversationID,
		Workspace:      c.WorkspaceID,
		WorkspaceName:  c.WorkspaceName,
		Agent:          c.Agent,
		Whose:          c.Whose,
		DecidedBy:      c.DecidedByName,
		Rejection:      c.Reason,
		CreatedAt:      c.CreatedAt.Time,
		ExpiresAt:      c.ExpiresAt.Time,
	}
	if c.Step != nil {
		out.Call = ""
		out.Approvers = each(c.Step.Approvers, func(a card.Approver) wire.Approver {
			return wire.Approver{Name: a.Name, Agreed: a.Agreed}
		})
	}
	return out
}
