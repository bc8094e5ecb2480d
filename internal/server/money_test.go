package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/account/ledger"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/money"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func amount(w *world, typed string) money.Amount {
	w.Helper()
	a, err := money.Parse(typed)
	servertest.Must(w.T, err)
	return a
}

// price prices the scripted model, per million tokens.
func price(w *world, input, output string) {
	w.Helper()
	p := ledger.Price{Model: "anthropic/scripted", Input: amount(w, input), Output: amount(w, output)}
	servertest.Must(w.T, w.Server.Parts.Ledger.SetPrice(w.Context(), w.Actor(), p))
}

// thirtyCents is the price of a million output tokens at which the shortest reply that is asked for holds 0.30.
const thirtyCents = "292.96875"

func topUp(w *world, typed string) {
	servertest.Must(w.T, w.Server.Parts.Ledger.TopUp(w.Context(), w.Actor(), amount(w, typed)))
}

// addsUp checks that nothing is held, and that the balance and the usage agree. It returns what was spent.
func addsUp(w *world) money.Amount {
	w.Helper()
	b, err := w.Server.Parts.Ledger.Balance(w.Context(), w.Actor())
	servertest.Must(w.T, err)
	usage, err := w.Server.Parts.Ledger.Usage(w.Context(), w.Actor(), 2)
	servertest.Must(w.T, err)
	if b.Held != 0 || b.Funds != b.ToppedUp-b.Drawn || b.Prepaid && b.Drawn != usage.Total.Spent {
		w.Errorf("the balance is %+v, and the usage %+v", b, usage.Total)
	}
	return usage.Total.Spent
}

func asked(w *world, times int) {
	w.Helper()
	if got := len(w.Model.Requests()); got != times {
		w.Errorf("the model was asked %d times, want %d", got, times)
	}
}

func refusedTurn(w *world, code string) wire.Problem {
	w.Helper()
	return servertest.Refused(w, code, "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Go"})
}

func TestWhatCannotBePaidIsNotSent(t *testing.T) {
	servertest.Each(t, func(w *world) {
		plain := w.Conversation
		w.Grant(servertest.Tools("read_file"))
		w.Says(refusedTurn(w, "price_unknown").Detail, "anthropic/scripted")

		price(w, "3", "15")
		w.Grant(wire.NewGrant{Limit: "0.01"})
		w.Says(refusedTurn(w, "grant_used_up").Detail, "0.01 USD")

		// This fits an empty request, and not the long one. The reason is then in the chat.
		w.Grant(wire.NewGrant{Limit: "0.05"})
		w.Says(w.Ends(w.Send(strings.Repeat("word ", 20_000)), "grant_used_up").Detail, "was not asked", "is left")

		w.Conversation = plain
		topUp(w, "0.001")
		if problem := refusedTurn(w, "quota_exceeded"); problem.Status != 429 {
			w.Errorf("got %+v", problem)
		}
		topUp(w, "10")
		servertest.Must(w.T, w.Server.Parts.Ledger.Configure(w.Context(), w.Actor(), ledger.Change{Locked: new(true)}))
		w.Says(refusedTurn(w, "quota_exceeded").Detail, "locked")
		w.Ends(w.Send("!echo free"), "", "done")
		asked(w, 0)
		if addsUp(w) != 0 {
			w.Error("something was charged")
		}
	})
}

func TestWithoutALimitSpendingIsOnlyCounted(t *testing.T) {
	w := newWorld(t)
	w.Ends(w.Send("An unknown price"), "")
	price(w, "2", "0")
	w.Ends(w.Send("A known one", modeltest.Fail(429, "slow down"), modeltest.Reply{Text: "Yes.", Tokens: 500_000}), "")
	if spent := addsUp(w); spent != money.Unit {
		t.Errorf("spent %s, want 1.00 for the one request that was answered", spent)
	}
}

func TestTheReplyIsCappedAndSettledToItsCost(t *testing.T) {
	w := newWorld(t)
	price(w, "1", thirtyCents)
	g := w.Grant(wire.NewGrant{Limit: "0.50"})
	reply := modeltest.Reply{Text: "Thinking", Tokens: 1000, Hold: make(chan struct{})}
	turn := w.Send("Go", reply)
	servertest.Eventually(t, "the request", func() bool { return len(w.Model.Requests()) == 1 })
	w.Says(w.Model.Last().Body, `"max_tokens":1024`)
	g = servertest.Get[wire.Grant](w, "/grants/"+g.ID)
	if amount(w, g.Held) < amount(w, "0.30") || g.Spent != "0.00" {
		t.Errorf("during the request: %+v", g)
	}
	close(reply.Hold)
	w.Ends(turn, "")
	g = servertest.Get[wire.Grant](w, "/grants/"+g.ID)
	if spent := amount(w, g.Spent); g.Held != "0.00" || spent < amount(w, "0.001") || spent > amount(w, "0.05") || spent != addsUp(w) {
		t.Errorf("after it: %+v", g)
	}
}

// delegating is a reply that starts a sub-agent for each name. Its task is "Task" and that name.
func delegating(names ...string) modeltest.Reply {
	var agents []string
	for _, name := range names {
		agents = append(agents, fmt.Sprintf(`{"name":%q,"task":"Task %[1]s"}`, name))
	}
	return modeltest.Use(modeltest.Call{Name: "delegate", Args: `{"agents":[` + strings.Join(agents, ",") + `]}`})
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("n", i))
	}
	return names
}

func TestTwentyCallsOfThirtyCentsAgainstOneSendThree(t *testing.T) {
	t.Run("sub-agents under a grant", func(t *testing.T) {
		servertest.Each(t, func(w *world) {
			price(w, "0", thirtyCents)
			g := w.Grant(wire.NewGrant{
				Limit: "1", Scope: wire.Scope{Tools: []string{"delegate"}}, NewConversation: wire.NewConversation{Mode: "coordinate"},
			})
			held := modeltest.Reply{Text: "Working", Hold: make(chan struct{})}
			turn := w.Send("Go", delegating(numbered(20)...), held, held, held)
			servertest.Eventually(w.T, "17 refusals", func() bool {
				var ended int
				servertest.Must(w.T, w.Server.DB.Read.QueryRowContext(w.Context(),
					"SELECT count(*) FROM runs WHERE cause = 'grant_used_up'").Scan(&ended))
				return ended == 17 && len(w.Model.Requests()) >= 4
			})
			asked(w, 1+3)

			servertest.Call[none, none](w, "POST", "/turns/"+turn+"/stop", nil)
			g = servertest.Get[wire.Grant](w, "/grants/"+g.ID)
			if spent := addsUp(w); g.Held != "0.00" || g.Spent != spent.String() || spent == 0 || spent > money.Unit {
				w.Errorf("after Stop, %s is spent, and the grant is %+v", spent, g)
			}
			asked(w, 1+3)
		})
	})
	t.Run("conversations under the balance", func(t *testing.T) {
		servertest.Each(t, func(w *world) {
			price(w, "0", thirtyCents)
			topUp(w, "1")
			held := modeltest.Reply{Text: "Working", Hold: make(chan struct{})}
			w.Model.Handle(func(modeltest.Request) modeltest.Reply { return held })
			turns := make(chan string)
			for range 20 {
				w.NewConversation()
				go func(path string) {
					turn, _ := servertest.Try[wire.Turn](w, "POST", path, wire.NewTurn{Text: "Go"})
					turns <- turn.ID
				}("/conversations/" + w.Conversation + "/turns")
			}
			var open []string
			for range 20 {
				open = append(open, <-turns)
			}
			servertest.Eventually(w.T, "17 refusals", func() bool {
				open = slices.DeleteFunc(open, func(id string) bool {
					return id == "" || servertest.Get[wire.Turn](w, "/turns/"+id).Cause == "quota_exceeded"
				})
				return len(open) <= 3 && len(w.Model.Requests()) >= 3
			})
			close(held.Hold)
			for _, turn := range open {
				w.Ends(turn, "")
			}
			asked(w, 3)
			addsUp(w)
		})
	})
}

func TestAPricedToolIsHeldAndAnUnpricedOneDenied(t *testing.T) {
	w := newWorld(t)
	price(w, "0", "0")
	paid, unknown := connectortest.New(t, lookup), connectortest.New(t, lookup)
	setup := paid.Named("paid")
	setup.Price = "0.30"
	servertest.Call[wire.Connector](w, "POST", "/connectors", setup)
	servertest.Call[wire.Connector](w, "POST", "/connectors", unknown.Named("unknown"))
	w.SetLevel("full")
	request := servertest.Tools("paid_lookup", "unknown_lookup")
	request.Limit = "1"
	g := w.Grant(request)
	look := modeltest.Tool("paid_lookup")
	calls := servertest.Calls(w.Ends(w.Send("Go", modeltest.Use(look, look, look, look, modeltest.Tool("unknown_lookup"))),
		"", "done", "done", "done", "denied", "denied"))
	w.Says(calls[3].Result, "Not run", "0.10 USD is left")
	w.Says(calls[4].Result, "Not run", "price of unknown_lookup is unknown")
	g = servertest.Get[wire.Grant](w, "/grants/"+g.ID)
	if len(paid.Calls()) != 3 || len(unknown.Calls()) != 0 || g.Spent != "0.90" || calls[0].Price != "0.30" {
		t.Errorf("the connectors got %q and %q, and the grant is %+v", paid.Calls(), unknown.Calls(), g)
	}
}

var lookup = connectortest.Script{Tools: []string{connectortest.Tool("lookup", connectortest.Changes)}}
