package web_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestAMemberMakesAWorkspaceAndSharesIt(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	ada, bo := b.Join("Ada", "member"), b.Join("Bo", "member")
	b.become(ada)
	b.sees("h2", "Make your first workspace")
	b.look("no-workspace-member")
	b.fill("#manage input", "Notes\r")
	b.sees("h2", "What should be done in Notes?")
	id := servertest.Get[wire.List[wire.Workspace]](ada, "/workspaces").Items[0].ID
	page := "/settings/workspaces/" + id

	b.click(".sidebar a", "Settings")
	b.until(`find("#manage") && !find("[name=folder]")`)
	b.click("#workspaces a", "Notes")
	b.sees("#shares", "is private")
	b.click("label", "Require grants")
	b.click("#limits button", "Save")
	b.sees(".saved", "Saved")
	if !servertest.Get[wire.Workspace](ada, "/workspaces/"+id).RequireGrants {
		t.Error("the workspace does not require grants")
	}
	b.choose("#share [name=person]", bo.Me())
	b.click("#share button", "Share")
	b.sees("#shares summary .tag", "read")

	b.become(bo)
	b.sees("main", "only to read")
	b.look("start-reader")
	b.open("/settings/models")
	b.sees(".empty", "Admins connect providers")
	b.open("/settings/workspaces")
	b.click("#workspaces a", "Shared by Ada, to read")
	b.sees(".note", "Only its owner changes")
	b.until(`find("[name=require_grants]").matches(":checked:disabled") &&
		!find("#limits button") && !find("#variables") && !find("#share")`)
	b.look("workspace-shared")

	b.become(ada)
	b.open(page)
	b.click("#shares summary", "Bo")
	b.choose("#shares [open] [name=access]", "work")
	b.look("workspace-sharing")
	b.click("#shares [open] button", "Save")
	b.sees("#shares summary .tag", "work")

	servertest.Call[wire.Person](b.World, "PATCH", "/people/Ada", wire.PersonChange{Active: new(false)})
	b.become(b.World)
	b.open("/settings/workspaces")
	b.sees("#orphans", "Owned by Ada")
	b.look("orphans")
	b.click("#orphans button", "Take over…")
	b.click(".dialog button", "Take over")
	b.click("#workspaces a", "Notes")
	b.click("#shares summary", "Bo")
	b.click("button", "Stop sharing…")
	b.click(".dialog button", "Stop sharing")
	b.sees("#shares", "is private")
	servertest.Refused[servertest.None](bo, "not_found", "GET", "/workspaces/"+id, nil)

	servertest.Call[wire.Settings](b.World, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"sharing"}})
	b.open(page)
	b.until(`find("#shares", "turned off") && !find("#share")`)
}
