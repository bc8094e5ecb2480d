package connector_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestRemovingAConnectorWithdrawsItsCards(t *testing.T) {
	servertest.Each(t, func(sw *servertest.World) {
		w := world{sw}
		send := script{Tools: []string{define("send", changes)}}
		crm := w.serve("crm", send)
		w.serve("crm_eu", send)
		calls := modeltest.Use(modeltest.Tool("crm_eu_send"), modeltest.Tool("crm_send", "to", "a"), modeltest.Tool("crm_send", "to", "b"))
		turn := w.Send("Go", calls)
		cards := w.Cards(turn, 3)
		w.Allow(cards[2], wire.Allow{}) // it waits for the calls before it

		servertest.Call[none, none](sw, "DELETE", "/connectors/crm", nil)
		servertest.Refused(sw, "card_settled", "POST", "/approvals/"+cards[1].ID+"/allow", wire.Allow{})
		w.Allow(w.Card(turn), wire.Allow{})
		ended := servertest.Calls(w.Ends(turn, "", "done", "not run", "not run"))
		w.Says(ended[1].Result, "removed the connector crm")
		if results := w.Model.Last().Results; len(results) != 3 {
			w.Errorf("the model read %q", results)
		}
		w.got(crm)
	})
}

func TestAToolThatItsConnectorTakesAwayLosesItsCard(t *testing.T) {
	w := newWorld(t)
	crm := w.serve("crm", script{Tools: []string{define("send", changes)}})
	card := w.asks("crm_send", `{}`, "change")
	crm.Follow(look)
	w.check("crm")
	w.Says(w.ends(card.Turn, "not run"), "no longer offers")
}
