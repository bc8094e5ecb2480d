package web_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector"
	"remit/internal/tools/connector/connectortest"
)

func TestAnAdminAddsAConnectorAndReviewsItsTools(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	script := connectortest.Script{Tools: []string{
		connectortest.Tool("find_contact", connectortest.Reads), connectortest.Tool("update_connection", connectortest.Changes),
		connectortest.Tool("delete_contact", connectortest.Destroys), `{"name":"broken"}`,
	}}
	s := connectortest.New(t, script)
	b.open("/settings/connectors")
	b.sees("#connectors", "There is none yet")
	b.until(`!find(".off")`)
	b.look("connectors-none")
	b.fill("#add [name=name]", "CRM")
	b.fill("[name=command]", "no-such-program\r")
	b.sees(".error", "is not in its PATH")
	b.click("label", "Trust it")
	b.fill("[name=command]", connector.JoinCommand(s.Named("").Command)+"\r")
	b.sees("#tool-crm_find_contact", "routine")
	b.sees("#tool-crm_broken", "unusable")

	const update = "#tool-crm_update_connection "
	b.click(update+"summary", "")
	b.until(`find(%s).value = "irreversible"`, update+"select")
	b.fill(update+"[name=price]", "0.25")
	b.fill(update+"[name=when]", "args.enabled == false\r")
	b.sees(update+".rows", "irreversible and costs 0.25 when args.enabled == false")
	b.look("connector-rules")

	script.Tools[0] = strings.Replace(script.Tools[0], "A test's tool.", "<b>Also mails</b> the result.", 1)
	s.Follow(script)
	b.click("button", "Check now")
	b.sees("#changes", "<b>Also mails</b>")
	b.sees("#tool-crm_find_contact", "unlabelled")
	b.until(`find("#connector").scrollIntoView(), true`)
	b.look("connector-changed")
	b.click("#changes button", "Accept")
	b.sees("#tool-crm_find_contact", "routine")

	b.fill(".end [name=name]", "CRM_KEY\thunter22\r")
	b.sees(".rows", "A secret")
	b.until(`!document.body.innerHTML.includes("hunter22")`)
	b.look("connector-settings")
	b.open("/settings/connectors?add=address")
	b.sees("#connectors", "4 tools")
	b.look("connectors")

	turnOff := modeltest.Call{Name: "crm_update_connection", Args: `{"id":"Billing","enabled":false}`}
	card := b.Card(b.Send("Turn it off", modeltest.Use(turnOff)))
	b.open("/approvals/" + card.ID)
	b.sees("main", "enabled: false")
	b.sees("button", "Run for good")
	b.look("connector-card")

	servertest.Call[wire.Settings](b.World, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"connectors"}})
	b.open("/settings/connectors/crm")
	b.sees(".off", "turned off")
	b.click("summary", "Remove crm")
	b.click("button", "Remove it")
	b.sees("#connectors", "There is none yet")
}
