package web

import (
	"slices"

	"remit/internal/account/ledger"
	"remit/internal/account/provider"
	"remit/internal/tools/connector"
)

const pricesPath = "/settings/prices"

type pricePages struct {
	frames
	ledger     *ledger.Ledger
	providers  *provider.Providers
	connectors *connector.Connectors
}

func (p pricePages) register(route router) {
	route("GET "+pricesPath, p.list)
	route("POST "+pricesPath, func(r request) error {
		price, err := ledger.ParsePrice(r.FormValue("model"), r.FormValue("input"), r.FormValue("output"), r.FormValue("cache_read"), r.FormValue("cache_write"))
		if err == nil {
			err = p.ledger.SetPrice(r.ctx, r.who, price)
		}
		if err != nil {
			return err
		}
		return r.done(pricesPath)
	})
	route("POST "+pricesPath+"/remove", func(r request) error { return r.back(p.ledger.RemovePrice(r.ctx, r.who, r.FormValue("model"))) })
	route("POST "+pricesPath+"/currency", func(r request) error {
		return r.back(p.ledger.Configure(r.ctx, r.who, ledger.Change{Currency: new(r.FormValue("currency"))}))
	})
}

type pricesView struct {
	Currency    string
	Own, Listed []ledger.Listing
	Unpriced    []string // the default model and those in recent use, if they have no price
	Form        ledger.Price
	Changing    bool // the form holds a price
	Connectors  []connector.Info
	Models      modelChoices
}

func (p pricePages) list(r request) (err error) {
	if err := r.who.MustAdminister("set prices"); err != nil {
		return err
	}
	var v pricesView
	v.Currency, err = p.ledger.Currency(r.ctx)
	if err != nil {
		return err
	}
	all, err := p.ledger.Prices(r.ctx, r.who)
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
	byDefault, err := p.providers.Default(r.ctx)
	if err != nil {
		return err
	}
	v.Unpriced, err = p.ledger.Unpriced(r.ctx, r.who, byDefault)
	if err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.ctx)
	if err != nil {
		return err
	}
	v.Connectors, err = p.connectors.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	return p.show(r, "Prices", "settings", pricesPage(v))
}

func usableTools(c connector.Info) []connector.ToolInfo {
	return slices.DeleteFunc(slices.Clone(c.Tools), func(t connector.ToolInfo) bool { return t.Status == connector.Unusable })
}

func unpricedTools(c connector.Info) int {
	return len(slices.DeleteFunc(usableTools(c), func(t connector.ToolInfo) bool { return t.Price != nil }))
}
