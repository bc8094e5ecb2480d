package server_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func sharesOf(w *servertest.World, path string) string {
	w.Helper()
	var parts []string
	for _, s := range servertest.Get[wire.List[wire.Share]](w, path+"/shares").Items {
		parts = append(parts, s.Name+" "+s.Access)
	}
	return strings.Join(parts, ", ")
}

func TestAShareIsGivenChangedAndEnded(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		ada, bo, cy := w.Join("Ada", "member").InOwnWorkspace("Notes"), w.Join("Bo", "member"), w.Join("Cy", "member")
		path := "/workspaces/" + ada.Workspace
		share := func(person, access string) {
			servertest.Call[servertest.None](ada, "PUT", path+"/shares/"+person, wire.NewShare{Access: access})
		}
		for _, stranger := range []*servertest.World{w, bo} {
			servertest.Refused[servertest.None](stranger, "not_found", "GET", path, nil)
		}
		servertest.Refused(ada, "invalid", "PUT", path+"/shares/bo", wire.NewShare{Access: "own"})
		servertest.Refused(ada, "invalid", "PUT", path+"/shares/ada", wire.NewShare{Access: "read"})
		servertest.Refused(ada, "not_found", "PUT", path+"/shares/no-such-person", wire.NewShare{Access: "read"})

		share("Bo@Example.test", "read")
		share(cy.Me(), "publish")
		if all := servertest.Get[wire.List[wire.Workspace]](bo, "/workspaces").Items; len(all) != 1 ||
			all[0].Access != "read" || all[0].OwnerName != "Ada" {
			w.Errorf("Bo has %+v", all)
		}
		servertest.Refused(bo, "read_only", "POST", "/conversations", wire.NewConversation{Workspace: ada.Workspace})
		servertest.Refused(cy, "not_yours", "PATCH", path, wire.WorkspaceChange{RequireGrants: new(true)})
		servertest.Refused[servertest.None](cy, "not_yours", "DELETE", path+"/shares/bo", nil)

		share("bo", "work")
		ada.Write("old.txt", "1")
		bo.Workspace = ada.Workspace
		bo.NewConversation()
		card := bo.Card(bo.Send("Tidy up", shell("rm old.txt")))
		if got := sharesOf(cy, path); got != "Ada own, Bo work, Cy publish" {
			w.Errorf("the shares are %s", got)
		}

		// Shares can be ended while sharing is off, but none given.
		servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"sharing"}})
		servertest.Refused(ada, "feature_disabled", "PUT", path+"/shares/bo", wire.NewShare{Access: "publish"})
		servertest.Call[servertest.None, servertest.None](ada, "DELETE", path+"/shares/bo", nil)
		servertest.Refused(bo, "card_settled", "POST", "/approvals/"+card.ID+"/allow", wire.Allow{})
		servertest.Refused[servertest.None](ada, "not_found", "DELETE", path+"/shares/bo", nil)
		servertest.Call[servertest.None, servertest.None](cy, "DELETE", path+"/shares/cy", nil)
		if got := sharesOf(ada, path); got != "Ada own" {
			w.Errorf("the shares are %s", got)
		}
		ada.Holds("old.txt", "1")
	})
}

func TestAWorkspaceIsHandedOverOrTakenOver(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		ada, bo := w.Join("Ada", "member").InOwnWorkspace("Notes"), w.Join("Bo", "member")
		w.Join("Vi", "viewer")
		servertest.Call[wire.PersonLink](w, "POST", "/people", wire.NewPerson{Name: "New", Email: "new@example.test", Role: "member"})
		path := "/workspaces/" + ada.Workspace
		servertest.Refused(ada, "confirmation_required", "PUT", path+"/owner", wire.HandOver{Person: "Bo"})
		servertest.Refused(ada, "invalid", "PUT", path+"/owner", wire.HandOver{Person: "Vi", Confirm: true})
		servertest.Refused(ada, "not_joined", "PUT", path+"/owner", wire.HandOver{Person: "New", Confirm: true})
		servertest.Call[servertest.None](ada, "PUT", path+"/owner", wire.HandOver{Person: "Bo", Confirm: true})
		if got := sharesOf(bo, path); got != "Bo own, Ada publish" {
			w.Errorf("the shares are %s", got)
		}

		servertest.Refused[servertest.None](w, "not_found", "POST", path+"/take-over", nil)
		servertest.Call[wire.Person](w, "PATCH", "/people/Bo", wire.PersonChange{Active: new(false)})
		if left := servertest.Get[wire.List[wire.Workspace]](w, "/workspaces/orphans").Items; len(left) != 1 || left[0].OwnerName != "Bo" {
			w.Errorf("these are left: %+v", left)
		}
		servertest.Refused[servertest.None](ada, "admin_required", "POST", path+"/take-over", nil)
		servertest.Call[servertest.None, servertest.None](w, "POST", path+"/take-over", nil)
		if got := servertest.Get[wire.Workspace](ada, path); got.Owner != w.Me() || got.Access != "publish" {
			w.Errorf("Ada has %+v", got)
		}
	})
}
