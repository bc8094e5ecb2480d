package models

import (
	"slices"

	"remit/internal/account/ledger"
	"remit/internal/account/provider"
	"remit/internal/edge/web/ui"
	"remit/internal/tools/connector"
)

const pricesPath = "/settings/prices"

type pricePages struct {
	ledger     *ledger.Ledger
	providers  *provider.Providers
	connectors *connector.Connectors
}

// RegisterPrices adds the page of prices.
func RegisterPrices(
	site *ui.Site,
	l *ledger.Ledger,
	providers *provider.Providers,
	connectors *connector.Connectors,
) {
	p := pricePages{ledger: l, providers: providers, connectors: connectors}
	site.Handle("GET "+pricesPath, p.list)
	site.Handle("POST "+pricesPath, p.setPrice)
	site.Handle("POST "+pricesPath+"/remove", p.removePrice)
	site.Handle("POST "+pricesPath+"/currency", p.setCurrency)
}

func (p pricePages) setPrice(r ui.Request) error {
	price, err := ledger.ParsePrice(r.FormValue("model"),
		r.FormValue("input"), r.FormValue("output"), r.FormValue("cache_read"), r.FormValue("cache_write"))
	if err != nil {
		return err
	}
	if err := p.ledger.SetPrice(r.Context(), r.Who, price); err != nil {
		return err
	}
	return r.Redirect(pricesPath)
}

func (p pricePages) removePrice(r ui.Request) error {
	if err := p.ledger.RemovePrice(r.Context(), r.Who, r.FormValue("model")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pricePages) setCurrency(r ui.Request) error {
	if err := p.ledger.Configure(r.Context(), r.Who, ledger.Change{Currency: new(r.FormValue("currency"))}); err != nil {
		return err
	}
	return r.RedirectBack()
}

type pricesView struct {
	Currency    string
	Own, Listed []ledger.Listing
	Unpriced    []string // the default model and those in recent use, if they have no price
	Form        ledger.Price
	Changing    bool // the form holds a price
	Connectors  []connector.Info
	Models      []provider.Choice
}

func (p pricePages) list(r ui.Request) error {
	if err := r.Who.MustAdminister("set prices"); err != nil {
		return err
	}
	var v pricesView
	var err error
	v.Currency, err = p.ledger.Currency(r.Context())
	if err != nil {
		return err
	}
	all, err := p.ledger.Prices(r.Context(), r.Who)
	if err != nil {
		return err
	}

	v.Form.Model = r.FormValue("model")
	for _, l := range all {
		if l.Own {
			v.Own = append(v.Own, l)
		} else {
			v.Listed = append(v.Listed, l)
		}
		if l.Model == v.Form.Model {
			v.Form, v.Changing = l.Price, true
		}
	}

	byDefault, err := p.providers.Default(r.Context())
	if err != nil {
		return err
	}
	v.Unpriced, err = p.ledger.Unpriced(r.Context(), r.Who, byDefault)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.Context())
	if err != nil {
		return err
	}
	v.Connectors, err = p.connectors.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Show("Prices", "settings", pricesPage(v))
}

func usableTools(c connector.Info) []connector.ToolInfo {
	return slices.DeleteFunc(slices.Clone(c.Tools), func(t connector.ToolInfo) bool { return t.Status == connector.Unusable })
}

func unpricedTools(c connector.Info) int {
	return len(slices.DeleteFunc(usableTools(c), func(t connector.ToolInfo) bool { return t.Price != nil }))
}
