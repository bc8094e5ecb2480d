package api

import (
	"context"
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/tools/connector"
)

// ByTool is the input of a route whose path names a connector's tool.
type ByTool struct {
	ByID
	Tool string `path:"tool"`
}

func connectors(a huma.API, _ *edge.Router, ops edge.Operations) {
	cs := ops.Connectors
	answer(a, "GET /connectors", "List connectors", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Connector], error) {
		all, err := cs.List(ctx, who)
		return list(all, "", wireConnector), err
	})
	answer(a, "GET /connector-presets", "List connector presets", func(context.Context, org.Actor, *nothing) (wire.List[wire.ConnectorPreset], error) {
		return list(connector.Presets(), "", func(p connector.Preset) wire.ConnectorPreset {
			return wire.ConnectorPreset{Name: p.Name, Summary: p.Summary, Command: p.Command}
		}), nil
	})
	answer(a, "POST /connectors", "Add a connector", func(ctx context.Context, who org.Actor, in *body[wire.NewConnector]) (wire.Connector, error) {
		n := in.Body
		price, err := connector.ParsePrice(n.Price)
		if err != nil {
			return wire.Connector{}, err
		}
		info, err := cs.Add(ctx, who, n.Name, connector.Setup{
			Command: n.Command, Dir: n.Dir, Path: n.Path, URL: n.URL, OAuth: n.OAuth, ClientID: n.ClientID, Variables: n.Variables,
			Preset: n.Preset, Environment: policy.Environment(n.Environment), Trusted: n.Trusted, Price: price, Timeout: n.Timeout,
		}, connector.Secrets{Token: n.Token, ClientSecret: n.ClientSecret, Variables: n.Secrets})
		return wireConnector(info), err
	})
	answer(a, "GET /connectors/{id}", "Get a connector", func(ctx context.Context, who org.Actor, in *ByID) (wire.Connector, error) {
		info, err := cs.Get(ctx, who, in.ID)
		return wireConnector(info), err
	})
	answer(a, "PATCH /connectors/{id}", "Change a connector", func(ctx context.Context, who org.Actor, in *byIDWith[wire.ConnectorChange]) (wire.Connector, error) {
		c := in.Body
		info, err := cs.Configure(ctx, who, in.ID, connector.Change{
			Command: c.Command, Path: c.Path, Token: c.Token, Variables: c.Variables, Secrets: c.Secrets, Unset: c.Unset,
			Environment: (*policy.Environment)(c.Environment), Trusted: c.Trusted, Price: c.Price, Timeout: c.Timeout,
		})
		return wireConnector(info), err
	})
	act(a, "DELETE /connectors/{id}", "Remove a connector", func(ctx context.Context, who org.Actor, in *ByID) error {
		return cs.Remove(ctx, who, in.ID)
	})
	check := func(restart bool) func(context.Context, org.Actor, *ByID) (wire.Connector, error) {
		return func(ctx context.Context, who org.Actor, in *ByID) (wire.Connector, error) {
			info, err := cs.Check(ctx, who, in.ID, restart)
			return wireConnector(info), err
		}
	}
	answer(a, "POST /connectors/{id}/check", "Check a connector", check(false))
	answer(a, "POST /connectors/{id}/restart", "Restart a connector", check(true))
	answer(a, "POST /connectors/{id}/sign-in", "Sign in to a connector", func(ctx context.Context, who org.Actor, in *ByID) (wire.ConnectorSignIn, error) {
		url, err := cs.SignIn(ctx, who, in.ID)
		return wire.ConnectorSignIn{URL: url}, err
	})
	connectorTools(a, cs)
}

func connectorTools(a huma.API, cs *connector.Connectors) {
	answer(a, "GET /connectors/{id}/tools", "List a connector's tools", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.ConnectorTool], error) {
		info, err := cs.Get(ctx, who, in.ID)
		return list(info.Tools, "", wireConnectorTool), err
	})
	act(a, "POST /connectors/{id}/accept", "Accept changed tools", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Definitions]) error {
		return cs.Accept(ctx, who, in.ID, in.Body.Digests)
	})
	type setRule struct {
		ByTool
		Body wire.ToolRule
	}
	act(a, "POST /connectors/{id}/tools/{tool}/rules", "Set a tool's rule", func(ctx context.Context, who org.Actor, in *setRule) error {
		rule, err := connector.ParseRule(in.Body.When, in.Body.Class, in.Body.Price)
		if err != nil {
			return err
		}
		return cs.SetRule(ctx, who, in.ID, in.Tool, rule)
	})
	type removeRule struct {
		ByTool
		When string `query:"when" doc:"The rule's condition; left out for the rule that has none"`
	}
	act(a, "DELETE /connectors/{id}/tools/{tool}/rules", "Remove a tool's rule", func(ctx context.Context, who org.Actor, in *removeRule) error {
		return cs.RemoveRule(ctx, who, in.ID, in.Tool, in.When)
	})
}

func wireConnector(i connector.Info) wire.Connector {
	return wire.Connector{
		Name: i.Name, State: string(i.State), Failure: i.Failure, Environment: string(i.Environment), Trusted: i.Trusted, Timeout: i.Timeout,
		Price: connector.PriceText(i.Price), Preset: i.Preset, Suggested: i.Suggested, Tools: len(i.Tools), Unseen: i.Unseen(),
		Command: i.Command, Dir: i.Dir, URL: i.URL, OAuth: i.OAuth, HasToken: i.HasToken, Variables: i.Variables, Secrets: i.SecretNames,
	}
}

func wireConnectorTool(t connector.ToolInfo) wire.ConnectorTool {
	hints, _ := json.Marshal(t.Hints) // text and truth values
	return wire.ConnectorTool{
		Name: t.Name, OwnName: t.OwnName, Class: string(t.Class), Price: connector.PriceText(t.Price),
		Status: string(t.Status), Problem: t.Problem, Description: t.Description, Annotations: hints,
		Rules: each(t.Rules, wireToolRule), PresetRules: each(t.PresetRules, wireToolRule), Digest: t.Digest, Diff: t.Diff,
	}
}

func wireToolRule(r connector.Rule) wire.ToolRule {
	return wire.ToolRule{When: r.When, Class: string(r.Class), Price: connector.PriceText(r.Price)}
}
