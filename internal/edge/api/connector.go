package api

import (
	"context"
	"encoding/json"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/tools/connector"
)

// Connectors adds the routes of connectors and their tools.
func (a *API) Connectors(connectors *connector.Connectors) {
	answer(a, route.ListConnectors, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Connector], error) {
		all, err := connectors.List(ctx, who)
		if err != nil {
			return wire.List[wire.Connector]{}, err
		}
		return listPart(all, in, connectorOf)
	})

	answer(a, route.ListConnectorPresets, func(_ context.Context, _ org.Actor, in route.Listing) (wire.List[wire.ConnectorPreset], error) {
		return listPart(connector.Presets(), in, presetOf)
	})

	answer(a, route.AddConnector, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewConnector]) (wire.Connector, error) {
		n := in.Body
		price, err := connector.ParsePrice(n.Price)
		if err != nil {
			return wire.Connector{}, err
		}
		setup := connector.Setup{
			Command:     n.Command,
			Dir:         n.Dir,
			Path:        n.Path,
			URL:         n.URL,
			OAuth:       n.OAuth,
			ClientID:    n.ClientID,
			Variables:   n.Variables,
			Preset:      n.Preset,
			Environment: policy.Environment(n.Environment),
			Trusted:     n.Trusted,
			Price:       price,
			Timeout:     n.Timeout,
		}
		secrets := connector.Secrets{Token: n.Token, ClientSecret: n.ClientSecret, Variables: n.Secrets}
		info, err := connectors.Add(ctx, who, n.Name, setup, secrets)
		if err != nil {
			return wire.Connector{}, err
		}
		return connectorOf(info), nil
	})

	answer(a, route.GetConnector, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Connector, error) {
		info, err := connectors.Get(ctx, who, in.ID)
		if err != nil {
			return wire.Connector{}, err
		}
		return connectorOf(info), nil
	})

	answer(a, route.ChangeConnector,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.ConnectorChange]) (wire.Connector, error) {
			c := in.Body
			info, err := connectors.Configure(ctx, who, in.ID, connector.Change{
				Command:     c.Command,
				Path:        c.Path,
				Token:       c.Token,
				Variables:   c.Variables,
				Secrets:     c.Secrets,
				Unset:       c.Unset,
				Environment: (*policy.Environment)(c.Environment),
				Trusted:     c.Trusted,
				Price:       c.Price,
				Timeout:     c.Timeout,
			})
			if err != nil {
				return wire.Connector{}, err
			}
			return connectorOf(info), nil
		})

	act(a, route.RemoveConnector, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return connectors.Remove(ctx, who, in.ID)
	})

	a.connectorSessions(connectors)
	a.connectorTools(connectors)
}

func (a *API) connectorSessions(connectors *connector.Connectors) {
	check := func(restart bool) handler[route.ByID, wire.Connector] {
		return func(ctx context.Context, who org.Actor, in route.ByID) (wire.Connector, error) {
			info, err := connectors.Check(ctx, who, in.ID, restart)
			if err != nil {
				return wire.Connector{}, err
			}
			return connectorOf(info), nil
		}
	}

	answer(a, route.CheckConnector, check(false))
	answer(a, route.RestartConnector, check(true))
	answer(a, route.SignInToConnector, func(ctx context.Context, who org.Actor, in route.ByID) (wire.ConnectorSignIn, error) {
		url, err := connectors.SignIn(ctx, who, in.ID)
		if err != nil {
			return wire.ConnectorSignIn{}, err
		}
		return wire.ConnectorSignIn{URL: url}, nil
	})
}

func (a *API) connectorTools(connectors *connector.Connectors) {
	answer(a, route.ListConnectorTools,
		func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.ConnectorTool], error) {
			info, err := connectors.Get(ctx, who, in.ID)
			if err != nil {
				return wire.List[wire.ConnectorTool]{}, err
			}
			return listPart(info.Tools, in.Listing, connectorToolOf)
		})

	act(a, route.AcceptChangedTools, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Definitions]) error {
		return connectors.Accept(ctx, who, in.ID, in.Body.Digests)
	})

	act(a, route.SetToolRule, func(ctx context.Context, who org.Actor, in route.ToolRuleToSet) error {
		rule, err := connector.ParseRule(in.Body.When, in.Body.Class, in.Body.Price)
		if err != nil {
			return err
		}
		return connectors.SetRule(ctx, who, in.ID, in.Tool, rule)
	})

	act(a, route.RemoveToolRule, func(ctx context.Context, who org.Actor, in route.ToolRuleToRemove) error {
		return connectors.RemoveRule(ctx, who, in.ID, in.Tool, in.When)
	})
}

func presetOf(p connector.Preset) wire.ConnectorPreset {
	return wire.ConnectorPreset{Name: p.Name, Summary: p.Summary, Command: p.Command}
}

func connectorOf(i connector.Info) wire.Connector {
	return wire.Connector{
		Name:        i.Name,
		State:       string(i.State),
		Failure:     i.Failure,
		Environment: string(i.Environment),
		Trusted:     i.Trusted,
		Timeout:     i.Timeout,
		Price:       connector.PriceText(i.Price),
		Preset:      i.Preset,
		Suggested:   i.Suggested,
		Tools:       len(i.Tools),
		Unseen:      i.Unseen(),
		Command:     i.Command,
		Dir:         i.Dir,
		URL:         i.URL,
		OAuth:       i.OAuth,
		HasToken:    i.HasToken,
		Variables:   i.Variables,
		Secrets:     i.SecretNames,
	}
}

func connectorToolOf(t connector.ToolInfo) wire.ConnectorTool {
	hints, _ := json.Marshal(t.Hints) // text and truth values
	return wire.ConnectorTool{
		Name:        t.Name,
		OwnName:     t.OwnName,
		Class:       string(t.Class),
		Price:       connector.PriceText(t.Price),
		Status:      string(t.Status),
		Problem:     t.Problem,
		Description: t.Description,
		Annotations: hints,
		Rules:       each(t.Rules, toolRuleOf),
		PresetRules: each(t.PresetRules, toolRuleOf),
		Digest:      t.Digest,
		Diff:        t.Diff,
	}
}

func toolRuleOf(r connector.Rule) wire.ToolRule {
	return wire.ToolRule{When: r.When, Class: string(r.Class), Price: connector.PriceText(r.Price)}
}
