package web

import (
	"strconv"

	"github.com/a-h/templ"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
)

type usagePages struct {
	frames
	ledger *ledger.Ledger
}

func (p usagePages) register(route router) {
	route("GET /usage", p.usage)
	route("POST /usage/top-up", func(r request) error {
		amount, err := ledger.ParseTopUp(r.FormValue("amount"))
		if err != nil {
			return err
		}
		return r.back(p.ledger.TopUp(r.ctx, r.who, amount))
	})
	route("POST /usage/balance", func(r request) error {
		return r.back(p.ledger.Configure(r.ctx, r.who, ledger.Change{Prepaid: r.turned("prepaid"), Locked: r.turned("locked")}))
	})
}

// turned returns what a button has set a switch to, or nil if it was another button.
func (r request) turned(name string) *bool {
	if !r.Form.Has(name) {
		return nil
	}
	return new(r.FormValue(name) == "true")
}

type usageView struct {
	ledger.Usage
	Measure measure
	Balance *ledger.Balance // for those who may see it
	Me      org.Actor
}

func (p usagePages) usage(r request) error {
	f, err := p.open(r, "Usage", "usage")
	if err != nil {
		return err
	}
	days, err := r.number("days")
	if err != nil {
		return err
	}
	v := usageView{Me: r.who}
	v.Usage, err = p.ledger.Usage(r.ctx, r.who, days)
	if err != nil {
		return err
	}
	// Where nothing has a price, as with a model on one's own machine, tokens are all that there is to plot.
	in, free := r.FormValue("in"), v.Total.Spent+v.Total.Held == 0
	v.Measure = measure{Tokens: in == "tokens" || in == "" && free && v.Total.Tokens > 0, Currency: v.Currency}
	if v.Everyone {
		b, err := p.ledger.Balance(r.ctx, r.who)
		v.Balance = &b
		if err != nil {
			return err
		}
	}
	return f.render(r, usagePage(v))
}

func usageLink(days int, tokens bool) templ.SafeURL {
	in := "money"
	if tokens {
		in = "tokens"
	}
	return link("/usage?days=%s&in=%s", strconv.Itoa(days), in)
}
