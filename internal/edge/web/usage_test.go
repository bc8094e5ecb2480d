package web_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
	"remit/internal/tools/connector/connectortest"
)

// drawn checks the sizes of a plot's bars on the screen, in hundredths of the largest.
func (b *browser) drawn(bars, side, want string) {
	b.Helper()
	b.until(`((sizes) => sizes.map((n) => Math.round(100 * n / Math.max(...sizes))).join(" "))(
		[...document.querySelectorAll(%s)].map((bar) => bar.getBoundingClientRect()[%s]).filter(Boolean)) === %s`, bars, side, want)
}

func TestReadTheUsagePlots(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.click(".sidebar a", "Usage")
	b.sees(".empty", "Nothing spent in the last 30 days")
	b.look("usage-empty")

	b.Spend("", 1)
	b.sees("#by-day h2", "in tokens")
	b.sees(".note", "The price of 1 call was unknown")
	b.click(".note a", "Set prices")
	b.click("#models a", "Set one")
	b.until(`find("[name=model]").value === "anthropic/scripted"`)
	b.fill("[name=input]", "1,000\t0\r")
	b.sees(".error", "can be read in two ways")
	b.fill("[name=input]", "100\r")
	b.sees("#models li", "100.00 in · 0.00 out")
	b.PriceInCents("anthropic/large")

	ada := b.Join("Ada", "member").InOwnWorkspace("Notes")
	servertest.Call[wire.Person](ada, "PATCH", "/me", wire.ProfileChange{Name: new("Ada <b>Lind")})
	daysPass := func() { storetest.Exec(t, b.Server.DB, "UPDATE charges SET created_at = created_at - 4 * 86400000") }
	b.Spend("anthropic/large", 100)
	daysPass()
	b.Spend("anthropic/scripted", 400)
	daysPass()
	ada.Spend("", 200)
	b.goTo("about:blank")
	servertest.Must(t, b.Server.Close()) // a server does not expect its past to change
	b.Start()
	b.open("/usage")
	b.sees("#totals .spent", "7.00 USD")
	b.drawn("#by-day .spent", "height", "25 100 50")
	b.drawn("#by-model .spent", "width", "100 17")
	b.drawn("#by-person .spent", "width", "100 40")
	b.sees("#by-person", "Ada <b>Lind\n2.00 USD")
	b.sees("#by-agent", "Chat\n7.00 USD")
	// The tallest bar ends at the line of its amount.
	b.until(`((line) => [...document.querySelectorAll("#by-day .spent")]
		.some((bar) => Math.abs(bar.getBBox().y - line.y1.baseVal.value) < 1))(
		[...document.querySelectorAll("#by-day .amount")].find((label) => label.textContent === "4").previousElementSibling)`)

	b.fill("#top-up input", "50\r")
	b.sees("#balance", "Left\n50.00 USD")
	release := make(chan struct{})
	turn := b.Send("Hello", modeltest.Reply{Text: "Hello.", Tokens: 10_000, Hold: release})
	servertest.Eventually(t, "a hold", func() bool { return servertest.Get[wire.Balance](b.World, "/balance").Held != "0.00" })
	b.open("/usage?days=7")
	b.drawn("#by-day .held", "height", "100")
	b.sees("#totals .spent", "6.00 USD")
	b.look("usage")
	close(release)
	b.Ends(turn, "")
	b.sees("#totals .held", "0.00 USD")
	b.drawn("#by-day .spent", "height", "100 75")
	b.click("#balance button", "Lock all spending")
	b.sees(".note", "Spending is locked")

	b.become(b.Join("Fay", "finance"))
	b.click(".empty a", "See the spending")
	b.fill("#top-up input", "-9\r")
	b.sees("#balance", "Left\n40.00 USD")
	b.until(`find("#balance", "To unlock it, ask") && !find("#switches") && (find("#balance").scrollIntoView(), true)`)
	b.look("balance")

	b.become(ada)
	b.open("/usage")
	b.sees("#totals .spent", "Spent by you\n2.00 USD")
	b.until(`!find("#by-person") && !find("#balance")`)
}

func TestPricesOfToolsAndTheCurrency(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	crm := connectortest.New(t, connectortest.Script{Tools: []string{
		connectortest.Tool("find", connectortest.Reads), connectortest.Tool("update", connectortest.Changes),
	}})
	servertest.Call[wire.Connector](b.World, "POST", "/connectors", crm.Named("crm"))
	b.open("/settings/prices")
	b.click("#tools summary", "2 without a price")
	b.click("#tools a", "Set a price")
	b.fill("#tool-crm_find [name=price]", "0,25\r")
	b.sees("#tool-crm_find summary", "0.25")

	b.click(".tabs a", "Prices")
	b.click("#models summary", "List prices")
	b.sees("#models li", "openai/gpt-5")
	b.fill("[name=currency]", "eur\r")
	b.until(`find("#models h2", "in EUR") && !find("#models summary")`)
	b.click("#tools summary", "1 without a price")
	b.sees("#tools a", "0.25")
	b.look("prices")
}
