package api

import (
	"cmp"
	"context"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/gate"
	"remit/internal/work/tool"
)

// Grants adds the routes of grants, and the list of the tools that one can name.
func (a *API) Grants(g *gate.Gate, views *view.Views) {
	get := func(ctx context.Context, who org.Actor, in route.ByID) (wire.Grant, error) {
		shown, err := views.Grant(ctx, who, in.ID)
		if err != nil {
			return wire.Grant{}, err
		}
		return grantOf(shown), nil
	}

	answer(a, route.ListGrants, func(ctx context.Context, who org.Actor, in route.GrantFilter) (wire.List[wire.Grant], error) {
		page, err := views.Grants(ctx, who, in.Everyone, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Grant]{}, err
		}
		return listOf(page, grantOf), nil
	})

	answer(a, route.GetGrant, get)
	answer(a, route.IssueGrant, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewGrant]) (wire.Grant, error) {
		b := in.Body
		terms, err := grant.ParseTerms(b.Limit, b.Duration)
		if err != nil {
			return wire.Grant{}, err
		}
		terms.Scope = policy.Scope{
			Workspaces: b.Workspaces, Tools: b.Tools, Recipients: b.Recipients, Outside: b.Outside,
			Environments: each(b.Environments, func(name string) policy.Environment { return policy.Environment(name) }),
		}
		issued, err := g.Issue(ctx, who, gate.GrantRequest{
			ConversationID: b.Conversation,
			Opening:        openingFrom(b.NewConversation),
			Terms:          terms,
			WithCode:       b.BindCode,
		})
		if err != nil {
			return wire.Grant{}, err
		}
		out, err := get(ctx, who, route.ID(issued.ID))
		if err != nil {
			return wire.Grant{}, err
		}
		out.BindCode = issued.Code
		return out, nil
	})

	answer(a, route.RevokeGrant, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Grant, error) {
		if err := g.Revoke(ctx, who, in.ID); err != nil {
			return wire.Grant{}, err
		}
		return get(ctx, who, in)
	})

	answer(a, route.MakeBindCode, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[*wire.NewCode]) (wire.Code, error) {
		code, err := g.NewCode(ctx, who, in.ID, policy.Environment(cmp.Or(in.Body, new(wire.NewCode)).Environment))
		if err != nil {
			return wire.Code{}, err
		}
		return wire.Code{BindCode: code}, nil
	})

	act(a, route.ReleaseGrant, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return g.Release(ctx, who, in.ID)
	})

	answer(a, route.ListTools, func(_ context.Context, _ org.Actor, in route.Listing) (wire.List[wire.Tool], error) {
		return listPart(g.AllTools(), in, toolOf)
	})
}

func toolOf(s tool.Spec) wire.Tool {
	return wire.Tool{Name: s.Name, Description: s.Description, Connector: s.Connector, Environment: string(s.Environment)}
}

func grantOf(g view.Grant) wire.Grant {
	t := g.Terms
	return wire.Grant{
		ID:           g.ID,
		State:        string(g.State()),
		Conversation: g.ConversationID,
		Title:        g.Title,
		Whose:        g.Whose,
		Level:        string(g.Level),
		Agents:       g.Agents,
		Scope: wire.Scope{
			Workspaces:   t.Workspaces,
			Environments: each(t.Environments, asString),
			Tools:        t.Tools,
			Recipients:   t.Recipients,
			Outside:      t.Outside,
		},
		Currency:  g.Currency,
		Limit:     g.Limit.String(),
		Spent:     g.Account.Spent.String(),
		Held:      g.Account.Held.String(),
		Left:      g.Account.Left().String(),
		CreatedAt: g.CreatedAt.Time,
		ExpiresAt: g.ExpiresAt.Time,
	}
}
