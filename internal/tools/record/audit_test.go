package record_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// An agent may make the name of a record or of a guest from the data of a workflow's run.
func TestAnAdminNeedsAShareToReadTheNamesThatAnAgentUsed(t *testing.T) {
	admin := start(t)
	ada := admin.Join("Ada", "editor").NewWorkspace("Refunds")
	ada.Publish("live", ada.Document("Letter to Zanzibar", "Paid.").ID)
	old := ada.Document("Note on Timbuktu", "Open.").ID
	servertest.Call[wire.Record, servertest.None](ada, "DELETE", "/records/"+old, nil)

	turn := ada.Send("Invite her", use(raw("invite_guest", `{"guest": "Mona Ray", "records": ["Letter to Zanzibar"]}`)))
	ada.Allow(ada.Card(turn), wire.Allow{})
	ada.Ends(turn, "", "done")
	turn = ada.Send("Empty it", use(tool("empty_bin")))
	card := ada.Card(turn)
	ada.Allow(card, wire.Allow{})
	ada.Allow(card, wire.Allow{Confirm: true})
	ada.Ends(turn, "", "done")

	logged := func() string {
		_, invited := admin.Fetch("GET", "/api/v1/audit?action=guest.invited", "")
		_, destroyed := admin.Fetch("GET", "/api/v1/audit?action=record.destroyed", "")
		return invited + destroyed
	}
	lacks(admin, logged(), "Mona", "Zanzibar", "Timbuktu")
	admin.Says(logged(), "Invited a guest.", "Destroyed a record")
	share(ada, admin, "read")
	admin.Says(logged(), "Mona Ray", "Zanzibar", "Timbuktu")
}
