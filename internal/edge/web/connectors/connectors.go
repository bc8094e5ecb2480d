// Package connectors serves the settings of other MCP servers: adding one, reviewing its tools, and their classes
// and prices. Start reading at [Register].
package connectors

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/tools/connector"
)

type pages struct {
	connectors *connector.Connectors
	org        *org.Org
}

// Register adds the pages of connectors.
func Register(site *ui.Site, connectors *connector.Connectors, o *org.Org) {
	p := pages{connectors: connectors, org: o}
	site.Handle("GET /settings/connectors", p.list)
	site.Handle("POST /settings/connectors", p.add)
	site.Handle("GET /settings/connectors/{id}", p.connector)
	site.Handle("POST /settings/connectors/{id}", p.change)
	site.Handle("POST /settings/connectors/{id}/remove", p.remove)
	site.Handle("POST /settings/connectors/{id}/check", p.check)
	site.Handle("POST /settings/connectors/{id}/variables", p.setVariable)
	site.Handle("POST /settings/connectors/{id}/accept", p.accept)
	site.Handle("POST /settings/connectors/{id}/rules", p.changeRule)
	site.Handle("POST /settings/connectors/{id}/sign-in", p.signIn)
	site.Handle("GET "+connector.CallbackPath, p.finishSignIn)
}

func (p pages) connector(r ui.Request) error {
	info, err := p.connectors.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return p.showWithBadge(r, info.Name, connectorPage(info, r.Who.IsAdmin(), r.FormValue("tool")))
}

func (p pages) remove(r ui.Request) error {
	if err := p.connectors.Remove(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect("/settings/connectors")
}

func (p pages) check(r ui.Request) error {
	if _, err := p.connectors.Check(r.Context(), r.Who, r.ID(), r.Ticked("restart")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) accept(r ui.Request) error {
	// Each value is a tool's name and the digest of the definition that the admin was shown.
	seen := map[string]string{}
	for _, pair := range r.Form["seen"] {
		name, digest, _ := strings.Cut(pair, " ")
		seen[name] = digest
	}
	if err := p.connectors.Accept(r.Context(), r.Who, r.ID(), seen); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) signIn(r ui.Request) error {
	// The page then links to the sign-in, and names the site that asks for the password.
	if _, err := p.connectors.SignIn(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) finishSignIn(r ui.Request) error {
	name, err := p.connectors.FinishSignIn(r.Context(), r.Who, r.URL.Query())
	if err != nil {
		return err
	}
	return r.Redirect("/settings/connectors/" + name)
}

func (p pages) list(r ui.Request) error {
	all, err := p.connectors.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	kinds := connectorKinds()
	kind := kinds[0]
	if i := slices.IndexFunc(kinds, func(k connectorKind) bool { return k.Key == r.FormValue("add") }); i >= 0 {
		kind = kinds[i]
	}
	return p.showWithBadge(r, "Connectors", connectorsPage(all, r.Who.IsAdmin(), kind))
}

// showWithBadge shows the panels, under a badge if the organisation has turned connectors off.
func (p pages) showWithBadge(r ui.Request, title string, panels templ.Component) error {
	settings, err := p.org.Settings(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Show(title, "settings", connectorFrame(slices.Contains(settings.Off, org.Connectors), panels))
}

func (p pages) change(r ui.Request) error {
	timeout, err := r.Number("timeout")
	if err != nil {
		return err
	}
	command, err := connector.SplitCommand(r.FormValue("command"))
	if err != nil {
		return err
	}
	change := connector.Change{
		Command:     command,
		Environment: new(policy.Environment(r.FormValue("environment"))),
		Trusted:     new(r.Ticked("trusted")),
		Price:       new(r.FormValue("price")),
		Timeout:     new(cmp.Or(timeout, connector.DefaultTimeout)),
	}
	if r.FormValue("token") != "" { // a blank field keeps the stored one
		change.Token = new(r.FormValue("token"))
	}

	if _, err := p.connectors.Configure(r.Context(), r.Who, r.ID(), change); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) setVariable(r ui.Request) error {
	variable := map[string]string{r.Trimmed("name"): r.FormValue("value")}
	var change connector.Change
	switch {
	case r.Ticked("unset"):
		change.Unset = r.Form["unset"]
	case r.Ticked("secret"):
		change.Secrets = variable
	default:
		change.Variables = variable
	}
	if _, err := p.connectors.Configure(r.Context(), r.Who, r.ID(), change); err != nil {
		return err
	}
	return r.RedirectBack()
}

// changeRule sets or removes one of a tool's rules.
func (p pages) changeRule(r ui.Request) error {
	name := r.FormValue("tool")
	toolPage := string(ui.Link("/settings/connectors/%s?tool=%s#tool-%s", r.ID(), name, name))
	when := strings.ReplaceAll(r.FormValue("when"), "\r\n", "\n")
	rule, err := connector.ParseRule(when, r.FormValue("class"), r.FormValue("price"))
	if r.Ticked("remove") { // that form holds only the condition, so the rest of the rule need not be valid
		if err := p.connectors.RemoveRule(r.Context(), r.Who, r.ID(), name, rule.When); err != nil {
			return err
		}
		return r.Redirect(toolPage)
	}
	if err != nil {
		return err
	}
	if err := p.connectors.SetRule(r.Context(), r.Who, r.ID(), name, rule); err != nil {
		return err
	}
	return r.Redirect(toolPage)
}

// hasUnpricedTool reports whether a tool that agents are offered has no price.
func hasUnpricedTool(c connector.Info) bool {
	return slices.ContainsFunc(c.Tools, func(t connector.ToolInfo) bool {
		return t.Price == nil && t.Status != connector.Unusable
	})
}

// hasConditionalRule reports whether a tool's class or price depends on a call's arguments.
func hasConditionalRule(t connector.ToolInfo) bool {
	return slices.ContainsFunc(slices.Concat(t.Rules, t.PresetRules), func(r connector.Rule) bool { return r.When != "" })
}

func hostIn(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return u.Host
}
