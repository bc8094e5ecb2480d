// Package usage serves the page of spending, with its plots (plot.go) and the balance. Start reading at [Register].
package usage

import (
	"strconv"

	"github.com/a-h/templ"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/edge/web/ui"
)

type pages struct {
	ledger *ledger.Ledger
}

// Register adds the page of spending and the balance.
func Register(site *ui.Site, l *ledger.Ledger) {
	p := pages{ledger: l}
	site.Handle("GET /usage", p.usage)
	site.Handle("POST /usage/top-up", p.topUp)
	site.Handle("POST /usage/balance", p.configureBalance)
}

func (p pages) topUp(r ui.Request) error {
	amount, err := ledger.ParseTopUp(r.FormValue("amount"))
	if err != nil {
		return err
	}
	if err := p.ledger.TopUp(r.Context(), r.Who, amount); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) configureBalance(r ui.Request) error {
	change := ledger.Change{Prepaid: r.OptionalBool("prepaid"), Locked: r.OptionalBool("locked")}
	if err := p.ledger.Configure(r.Context(), r.Who, change); err != nil {
		return err
	}
	return r.RedirectBack()
}

type usageView struct {
	ledger.Usage
	Measure measure
	Balance *ledger.Balance // for those who may see it
	Me      org.Actor
}

func (p pages) usage(r ui.Request) error {
	f, err := r.OpenFrame("Usage", "usage")
	if err != nil {
		return err
	}
	days, err := r.Number("days")
	if err != nil {
		return err
	}
	v := usageView{Me: r.Who}
	v.Usage, err = p.ledger.Usage(r.Context(), r.Who, days)
	if err != nil {
		return err
	}
	v.Measure = measure{Tokens: plotsTokens(r.FormValue("in"), v.Total), Currency: v.Currency}

	if v.Everyone {
		balance, err := p.ledger.Balance(r.Context(), r.Who)
		if err != nil {
			return err
		}
		v.Balance = &balance
	}
	return r.Render(f, usagePage(v))
}

// plotsTokens follows the person's choice. Without one, it holds where nothing has a price, as with a model on
// one's own machine: tokens are then all that there is to plot.
func plotsTokens(choice string, total ledger.Sum) bool {
	if choice != "" {
		return choice == "tokens"
	}
	return total.Spent+total.Held == 0 && total.Tokens > 0
}

// spendingStopped reports whether the balance lets no model be called, as far as the person may see it.
func (v usageView) spendingStopped() bool {
	if v.Balance == nil {
		return false
	}
	empty := v.Balance.Prepaid && v.Balance.Funds <= 0
	return empty || v.Balance.Locked
}

func usageLink(days int, tokens bool) templ.SafeURL {
	in := "money"
	if tokens {
		in = "tokens"
	}
	return ui.Link("/usage?days=%s&in=%s", strconv.Itoa(days), in)
}
