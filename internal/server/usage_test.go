package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func spentOf(sums []wire.Spending) string {
	var parts []string
	for _, s := range sums {
		parts = append(parts, s.Name+" "+s.Spent)
	}
	return strings.Join(parts, ", ")
}

func TestUsageIsOnesOwnExceptForAdminsAndFinance(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		servertest.Call[wire.Person](w, "PATCH", "/me", wire.ProfileChange{Name: new("Olga")})
		ada := w.Join("Ada", "member").InOwnWorkspace("Notes")
		w.PriceInCents("anthropic/scripted")
		w.PriceInCents("anthropic/large")
		w.Spend("", 700)
		storetest.Exec(w.T, w.Server.DB, "UPDATE charges SET created_at = created_at - 10 * 86400000")
		ada.Spend("", 25)
		w.Spend("anthropic/large", 150)
		w.Spend("anthropic/unpriced", 1)

		for _, c := range []struct {
			who                   *servertest.World
			days                  int
			total, people, models string
		}{
			{w, 30, "8.75", "Olga 8.50, Ada 0.25", "anthropic/scripted 7.25, anthropic/large 1.50, anthropic/unpriced 0.00"},
			{w.Join("Fay", "finance"), 7, "1.75", "Olga 1.50, Ada 0.25",
				"anthropic/large 1.50, anthropic/scripted 0.25, anthropic/unpriced 0.00"},
			{ada, 30, "0.25", "Ada 0.25", "anthropic/scripted 0.25"},
			{w.Join("Ed", "editor"), 366, "0.00", "", ""},
		} {
			u := servertest.Get[wire.Usage](c.who, fmt.Sprint("/usage?days=", c.days))
			if u.Total.Spent != c.total || spentOf(u.ByPerson) != c.people || spentOf(u.ByModel) != c.models || len(u.ByDay) != c.days {
				w.Errorf("want %s by %q on %q, got %+v", c.total, c.people, c.models, u)
			}
		}
		if u := servertest.Get[wire.Usage](w, "/usage"); u.Total.Unpriced != 1 || u.Total.Calls != 4 || spentOf(u.ByAgent) != "Chat 8.75" {
			w.Errorf("the usage is %+v", u)
		}
		servertest.Refused[servertest.None](w, "invalid", "GET", "/usage?days=367", nil)
	})
}

func TestWhatIsHeldIsShownApartFromWhatIsSpent(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		w.PriceInCents("anthropic/scripted")
		servertest.Call[wire.Balance](w.Join("Fay", "finance"), "POST", "/balance/top-ups", wire.TopUp{Amount: " $ 20,50 "})
		release := make(chan struct{})
		turn := w.Send("Hello", modeltest.Reply{Text: "Hello.", Tokens: 5000, Hold: release})
		servertest.Eventually(w.T, "the request", func() bool { return len(w.Model.Requests()) == 1 })
		u, b := servertest.Get[wire.Usage](w, "/usage"), servertest.Get[wire.Balance](w, "/balance")
		if u.Total.Spent != "0.00" || u.Total.Held == "0.00" || u.ByModel[0].Held != u.Total.Held ||
			b.Held != u.Total.Held || b.Funds != "20.50" || b.Left == b.Funds {
			w.Errorf("during the call, the total is %+v and the balance %+v", u.Total, b)
		}
		close(release)
		w.Ends(turn, "")
		want := wire.Balance{Currency: "USD", Prepaid: true, ToppedUp: "20.50", Spent: "0.50", Funds: "20.00", Held: "0.00", Left: "20.00"}
		b = servertest.Get[wire.Balance](w, "/balance")
		if b != want {
			w.Errorf("after it, the balance is %+v", b)
		}
		for _, amount := range []string{"", "0", "1,000", "1e3", "-20.01", "999999999", "0.0000001"} {
			servertest.Refused(w, "invalid", "POST", "/balance/top-ups", wire.TopUp{Amount: amount})
		}
		b = servertest.Call[wire.Balance](w, "POST", "/balance/top-ups", wire.TopUp{Amount: "-15"})
		if b.Left != "5.00" {
			w.Errorf("after a correction, the balance is %+v", b)
		}
	})
}

func TestAnAdminsPriceComesBeforeTheLists(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		const model = "openai/gpt-5"
		price := func() (p wire.Price) {
			all := slices.DeleteFunc(servertest.Get[wire.List[wire.Price]](w, "/prices").Items, func(p wire.Price) bool {
				return p.Model != model
			})
			if len(all) > 1 {
				w.Errorf("the model has the prices %+v", all)
			}
			return append(all, p)[0]
		}
		listed := price()
		if listed.ListedOn == "" {
			w.Fatalf("the shipped price is %+v", listed)
		}
		servertest.Call[wire.Price](w, "PUT", "/prices", wire.NewPrice{Model: " " + model, Input: "2,5", Output: "7", CacheRead: "0"})
		if p := price(); p != (wire.Price{
			Currency: "USD", NewPrice: wire.NewPrice{Model: model, Input: "2.50", Output: "7.00", CacheRead: "0.00", CacheWrite: "2.50"},
		}) {
			w.Errorf("the admin's price is %+v", p)
		}
		for _, bad := range []wire.NewPrice{
			{Model: "gpt-5", Input: "1", Output: "1"}, {Model: "a/b\x00", Input: "1", Output: "1"}, {Model: model, Input: "1"},
			{Model: model, Input: "-1", Output: "1"}, {Model: model, Input: "1", Output: "99999999"},
			{Model: model, Input: "1", Output: "1", CacheWrite: "cheap"},
		} {
			servertest.Refused(w, "invalid", "PUT", "/prices", bad)
		}
		servertest.Call[servertest.None, servertest.None](w, "DELETE", "/prices?model="+model, nil)
		servertest.Refused[servertest.None](w, "not_found", "DELETE", "/prices?model="+model, nil)
		if p := price(); p != listed {
			w.Errorf("after the removal, the price is %+v", p)
		}

		servertest.Refused(w, "invalid", "PATCH", "/balance", wire.BalanceChange{Currency: new("Euro")})
		if b := servertest.Call[wire.Balance](w, "PATCH", "/balance", wire.BalanceChange{Currency: new("eur")}); b.Currency != "EUR" ||
			price().Model != "" {
			w.Errorf("in %s, the dollar price is still %+v", b.Currency, price())
		}
	})
}
