package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/gate"
	"remit/internal/work/card"
)

func approvals(a huma.API, g *gate.Gate, views *view.Views) {
	type filter struct {
		Paging
		Ended  bool `query:"ended" doc:"List the cards that have ended, the latest first, instead of those that wait, the oldest first"`
		Others bool `query:"others" doc:"List the cards that wait for colleagues in your workspaces, which you can only read"`
	}
	answer(a, "GET /approvals", "List cards", func(ctx context.Context, who org.Actor, in *filter) (wire.List[wire.Card], error) {
		read := views.Inbox
		if in.Ended {
			read = views.History
		} else if in.Others {
			read = views.Colleagues
		}
		page, err := read(ctx, who, in.page())
		return list(page.Items, page.Next, cardOf), err
	})
	// after returns the card as a change has left it.
	after := func(ctx context.Context, who org.Actor, id string, err error) (wire.Card, error) {
		if err != nil {
			return wire.Card{}, err
		}
		c, err := views.Card(ctx, who, id)
		return cardOf(c), err
	}
	answer(a, "GET /approvals/{id}", "Get a card", func(ctx context.Context, who org.Actor, in *ByID) (wire.Card, error) {
		return after(ctx, who, in.ID, nil)
	})
	answer(a, "POST /approvals/{id}/allow", "Allow a card", func(ctx context.Context, who org.Actor, in *byIDWith[*wire.Allow]) (wire.Card, error) {
		b := cmp.Or(in.Body, new(wire.Allow))
		return after(ctx, who, in.ID, g.Answer(ctx, who, gate.Seen{ID: in.ID, Digest: b.Digest}, gate.Answer{
			Allow: true, Confirm: b.Confirm, Remember: gate.Scope(b.Remember), Reach: policy.Reach(b.Reach), Raise: policy.Level(b.Raise), Text: b.Text,
		}))
	})
	answer(a, "POST /approvals/{id}/reject", "Reject a card", func(ctx context.Context, who org.Actor, in *byIDWith[*wire.Reject]) (wire.Card, error) {
		b := cmp.Or(in.Body, new(wire.Reject))
		return after(ctx, who, in.ID, g.Answer(ctx, who, gate.Seen{ID: in.ID, Digest: b.Digest}, gate.Answer{
			Reason: b.Reason, Remember: gate.Scope(b.Remember), Reach: policy.Reach(b.Reach),
		}))
	})
	answer(a, "POST /approvals/{id}/edit", "Edit a card's call", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Edit]) (wire.Card, error) {
		return after(ctx, who, in.ID, g.Edit(ctx, who, gate.Seen{ID: in.ID, Digest: in.Body.Digest}, in.Body.Arguments))
	})
	all := func(allow bool) func(context.Context, org.Actor, *body[wire.Batch]) (wire.Skipped, error) {
		return func(ctx context.Context, who org.Actor, in *body[wire.Batch]) (wire.Skipped, error) {
			skipped, err := g.AnswerAll(ctx, who, each(in.Body.Cards, seen), allow, in.Body.Reason)
			return wire.Skipped{Skipped: each(skipped, plain)}, err
		}
	}
	answer(a, "POST /approvals/allow", "Allow several cards", all(true))
	answer(a, "POST /approvals/reject", "Reject several cards", all(false))
}

func seen(s wire.Seen) gate.Seen { return gate.Seen{ID: s.ID, Digest: s.Digest} }

func cardOf(c view.Card) wire.Card {
	offer := func(o policy.Offer) wire.Offer { return wire.Offer{Reach: string(o.Reach), Words: o.Words} }
	undo, _ := c.Undo()
	out := wire.Card{
		Kind: string(c.SubjectKind), Quorum: c.Quorum, Undo: undo, ID: c.ID, State: string(c.State), Judgement: judgementOf(c.Call), Marks: each(c.Marks(), plain), Digest: c.Digest, Steps: c.Steps, Begun: c.Begun,
		RememberAllow: each(c.RememberAllow, offer), RememberReject: each(c.RememberReject, offer), RaiseTo: string(c.RaiseTo),
		Call: c.SubjectID, Turn: c.TurnID, Conversation: c.ConversationID, Workspace: c.WorkspaceID, WorkspaceName: c.WorkspaceName,
		Agent: c.Agent, Whose: c.Whose, DecidedBy: c.DecidedByName, Rejection: c.Reason, CreatedAt: c.CreatedAt.Time, ExpiresAt: c.ExpiresAt.Time,
	}
	if c.Step != nil {
		out.Call, out.Approvers = "", each(c.Step.Approvers, func(a card.Approver) wire.Approver { return wire.Approver{Name: a.Name, Agreed: a.Agreed} })
	}
	return out
}
