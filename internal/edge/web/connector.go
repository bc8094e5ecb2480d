package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/lib/fault"
	"remit/internal/tools/connector"
)

type connectorPages struct {
	frames
	connectors *connector.Connectors
	org        *org.Org
}

func registerConnectors(route router, f frames, ops edge.Operations) {
	cs := ops.Connectors
	p := connectorPages{f, cs, ops.Org}
	route("GET /settings/connectors", p.list)
	route("POST /settings/connectors", p.add)
	route("GET /settings/connectors/{id}", func(r request) error {
		info, err := cs.Get(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
		return p.showWithBadge(r, info.Name, connectorPage(info, r.who.IsAdmin(), r.FormValue("tool")))
	})
	route("POST /settings/connectors/{id}", p.change)
	route("POST /settings/connectors/{id}/remove", func(r request) error {
		return r.to("/settings/connectors", cs.Remove(r.ctx, r.who, r.id()))
	})
	route("POST /settings/connectors/{id}/check", func(r request) error {
		_, err := cs.Check(r.ctx, r.who, r.id(), r.ticked("restart"))
		return r.back(err)
	})
	route("POST /settings/connectors/{id}/variables", p.setVariable)
	route("POST /settings/connectors/{id}/accept", func(r request) error {
		seen := map[string]string{}
		for _, pair := range r.Form["seen"] {
			name, digest, _ := strings.Cut(pair, " ")
			seen[name] = digest
		}
		return r.back(cs.Accept(r.ctx, r.who, r.id(), seen))
	})
	route("POST /settings/connectors/{id}/rules", p.setRule)
	route("POST /settings/connectors/{id}/sign-in", func(r request) error {
		_, err := cs.SignIn(r.ctx, r.who, r.id()) // the page then links to it, and names the site that asks for the password
		return r.back(err)
	})
	route("GET "+connector.CallbackPath, func(r request) error {
		name, err := cs.FinishSignIn(r.ctx, r.who, r.URL.Query())
		if err != nil {
			return err
		}
		return r.done("/settings/connectors/" + name)
	})
}

// A connectorKind is one way to add a connector: a preset, a command or an address.
type connectorKind struct {
	connector.Preset
	Key string
}

func connectorKinds() []connectorKind {
	kinds := []connectorKind{
		{connector.Preset{Label: "Command", Summary: "An MCP server that Remit starts on its own machine, with your rights and outside the sandbox."}, "command"},
		{connector.Preset{Label: "Address", Summary: "An MCP server that speaks streamable HTTP."}, "address"},
	}
	for _, p := range connector.Presets() {
		kinds = append(kinds, connectorKind{p, p.Name})
	}
	return kinds
}

func (p connectorPages) list(r request) error {
	all, err := p.connectors.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	kinds := connectorKinds()
	kind := kinds[max(slices.IndexFunc(kinds, func(k connectorKind) bool { return k.Key == r.FormValue("add") }), 0)]
	return p.showWithBadge(r, "Connectors", connectorsPage(all, r.who.IsAdmin(), kind))
}

func (p connectorPages) showWithBadge(r request, title string, panels templ.Component) error {
	settings, err := p.org.Settings(r.ctx, r.who)
	if err != nil {
		return err
	}
	return p.show(r, title, "settings", connectorFrame(slices.Contains(settings.Off, org.Connectors), panels))
}

func (p connectorPages) add(r request) (err error) {
	field := func(name string) string { return strings.TrimSpace(r.FormValue(name)) }
	s := connector.Setup{
		URL: field("url"), OAuth: r.ticked("oauth") || field("client_id") != "", ClientID: field("client_id"), Dir: field("dir"),
		Preset: field("preset"), Environment: policy.Environment(field("environment")), Trusted: r.ticked("trusted"),
	}
	secrets := connector.Secrets{Token: field("token"), ClientSecret: field("client_secret")}
	var errs [4]error
	s.Price, errs[3] = connector.ParsePrice(field("price"))
	s.Command, errs[0] = connector.SplitCommand(field("command"))
	s.Variables, errs[1] = r.namedValues("variables")
	secrets.Variables, errs[2] = r.namedValues("secrets")
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	info, err := p.connectors.Add(r.ctx, r.who, strings.ToLower(field("name")), s, secrets)
	if err != nil {
		return err
	}
	return r.done("/settings/connectors/" + info.Name)
}

// namedValues reads a text box of NAME=VALUE lines, as they are pasted from a shell or a .env file.
func (r request) namedValues(field string) (map[string]string, error) {
	values := map[string]string{}
	for i, line := range *r.lines(field) {
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(line, "\uFEFF"), "export "), "=")
		if strings.HasPrefix(name, "#") {
			continue
		} else if !ok {
			return nil, fault.Invalid("line %d of the %s is not NAME=VALUE", i+1, field)
		}
		value = strings.TrimSpace(value)
		if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsRune(`"'`, rune(value[0])) {
			value = value[1 : len(value)-1]
		}
		values[strings.TrimSpace(name)] = value
	}
	return values, nil
}

func (p connectorPages) change(r request) error {
	timeout, err := r.number("timeout")
	if err != nil {
		return err
	}
	change := connector.Change{
		Environment: new(policy.Environment(r.FormValue("environment"))), Trusted: new(r.ticked("trusted")),
		Price: new(r.FormValue("price")), Timeout: new(cmp.Or(timeout, connector.DefaultTimeout)),
	}
	if r.ticked("token") {
		change.Token = new(r.FormValue("token"))
	}
	change.Command, err = connector.SplitCommand(r.FormValue("command"))
	if err == nil {
		_, err = p.connectors.Configure(r.ctx, r.who, r.id(), change)
	}
	return r.back(err)
}

func (p connectorPages) setVariable(r request) error {
	var change connector.Change
	switch value := map[string]string{strings.TrimSpace(r.FormValue("name")): r.FormValue("value")}; {
	case r.ticked("unset"):
		change.Unset = r.Form["unset"]
	case r.ticked("secret"):
		change.Secrets = value
	default:
		change.Variables = value
	}
	_, err := p.connectors.Configure(r.ctx, r.who, r.id(), change)
	return r.back(err)
}

func (p connectorPages) setRule(r request) error {
	name := r.FormValue("tool")
	rule, err := connector.ParseRule(strings.ReplaceAll(r.FormValue("when"), "\r\n", "\n"), r.FormValue("class"), r.FormValue("price"))
	if r.ticked("remove") {
		err = p.connectors.RemoveRule(r.ctx, r.who, r.id(), name, rule.When)
	} else if err == nil {
		err = p.connectors.SetRule(r.ctx, r.who, r.id(), name, rule)
	}
	if err != nil {
		return err
	}
	return r.done(string(link("/settings/connectors/%s?tool=%s#tool-%s", r.id(), name, name)))
}

func hostIn(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return u.Host
}
