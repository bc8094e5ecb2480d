package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/gate"
	"remit/internal/work/tool"
)

func grants(a huma.API, g *gate.Gate, views *view.Views) {
	get := func(ctx context.Context, who org.Actor, in *ByID) (wire.Grant, error) {
		shown, err := views.Grant(ctx, who, in.ID)
		return grantOf(shown), err
	}
	answer(a, "GET /grants", "List grants", func(ctx context.Context, who org.Actor, in *struct {
		Paging
		Everyone bool `query:"everyone" doc:"For an admin: everyone's active grants, in place of your own"`
	},
	) (wire.List[wire.Grant], error) {
		page, err := views.Grants(ctx, who, in.Everyone, in.page())
		return list(page.Items, page.Next, grantOf), err
	})
	answer(a, "GET /grants/{id}", "Get a grant", get)
	answer(a, "POST /grants", "Issue a grant", func(ctx context.Context, who org.Actor, in *body[wire.NewGrant]) (wire.Grant, error) {
		b := in.Body
		terms, err := grant.ParseTerms(b.Limit, b.Duration)
		if err != nil {
			return wire.Grant{}, err
		}
		terms.Scope = policy.Scope{
			Workspaces: b.Workspaces, Tools: b.Tools, Recipients: b.Recipients, Outside: b.Outside,
			Environments: each(b.Environments, func(name string) policy.Environment { return policy.Environment(name) }),
		}
		issued, err := g.Issue(ctx, who, gate.Issuing{ConversationID: b.Conversation, Opening: opening(b.NewConversation), Terms: terms, WithCode: b.BindCode})
		if err != nil {
			return wire.Grant{}, err
		}
		out, err := get(ctx, who, &ByID{issued.ID})
		out.BindCode = issued.Code
		return out, err
	})
	answer(a, "POST /grants/{id}/revoke", "Revoke a grant", func(ctx context.Context, who org.Actor, in *ByID) (wire.Grant, error) {
		if err := g.Revoke(ctx, who, in.ID); err != nil {
			return wire.Grant{}, err
		}
		return get(ctx, who, in)
	})
	answer(a, "POST /grants/{id}/codes", "Make a bind code", func(ctx context.Context, who org.Actor, in *byIDWith[*wire.NewCode]) (wire.Code, error) {
		code, err := g.Offer(ctx, who, in.ID, policy.Environment(cmp.Or(in.Body, new(wire.NewCode)).Environment))
		return wire.Code{BindCode: code}, err
	})
	act(a, "POST /grants/{id}/release", "Release a grant's agents", func(ctx context.Context, who org.Actor, in *ByID) error {
		return g.Release(ctx, who, in.ID)
	})
	answer(a, "GET /tools", "List tools", func(context.Context, org.Actor, *nothing) (wire.List[wire.Tool], error) {
		return list(g.AllTools(), "", func(s tool.Spec) wire.Tool {
			return wire.Tool{Name: s.Name, Description: s.Description, Connector: s.Connector, Environment: string(s.Environment)}
		}), nil
	})
}

func grantOf(g view.Grant) wire.Grant {
	t := g.Terms
	return wire.Grant{
		ID: g.ID, State: string(g.State()), Conversation: g.ConversationID, Title: g.Title, Whose: g.Whose, Level: string(g.Level), Agents: g.Agents,
		Scope:    wire.Scope{Workspaces: t.Workspaces, Environments: each(t.Environments, plain), Tools: t.Tools, Recipients: t.Recipients, Outside: t.Outside},
		Currency: g.Currency, Limit: g.Limit.String(), Spent: g.Account.Spent.String(), Held: g.Account.Held.String(), Left: g.Account.Left().String(),
		CreatedAt: g.CreatedAt.Time, ExpiresAt: g.ExpiresAt.Time,
	}
}
