package server_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

// looseWorkspace gives a new editor a workspace at full, which remembers to allow deleting a and to reject deleting b.
func looseWorkspace(w *servertest.World, name string) *servertest.World {
	servertest.Call[wire.JSON](w, "PATCH", "/settings", wire.SettingsChange{LooserLevels: new(true)})
	editor := w.Join(name, "editor").NewWorkspace(name + "'s notes")
	editor.Write("a", "1", "b", "1")
	always := wire.Decision{Remember: "workspace"}
	turn := editor.Send("Go", modeltest.Use(modeltest.Shell("rm a")), modeltest.Use(modeltest.Shell("rm b")), modeltest.Say("Done."))
	editor.Allow(editor.Card(turn), wire.Allow{Decision: always})
	editor.Reject(editor.Card(turn), wire.Reject{Decision: always})
	editor.Rest(turn)
	editor.SetLevel("full")
	return editor
}

// standsAt checks a workspace's level, and the effects of its remembered decisions, the newest first.
func standsAt(w *servertest.World, id, want string) {
	w.Helper()
	words := []string{servertest.Get[wire.Workspace](w, "/workspaces/"+id).Level}
	for _, rule := range servertest.Get[wire.List[wire.Rule]](w, "/workspaces/"+id+"/rules").Items {
		words = append(words, rule.Effect)
	}
	if got := strings.Join(words, " "); got != want {
		w.Errorf("the workspace stands at %q, want %q", got, want)
	}
}

func TestANewOwnerGetsNoLevelThatTheyCouldNotHaveChosen(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		ada, bo, cy := looseWorkspace(w, "Ada"), w.Join("Bo", "editor"), w.Join("Cy", "member")
		id := ada.Workspace
		standsAt(ada, id, "full deny allow")
		servertest.Call[servertest.None](ada, "PUT", "/workspaces/"+id+"/owner", wire.HandOver{Person: "Bo", Confirm: true})
		standsAt(bo, id, "full deny")
		servertest.Call[servertest.None](bo, "PUT", "/workspaces/"+id+"/owner", wire.HandOver{Person: "Cy", Confirm: true})
		standsAt(cy, id, "ask deny")
		ada.Write("a", "1")
		ada.Card(ada.Send("Go", modeltest.Use(modeltest.Shell("rm a"))))
	})
}

func TestAWorkspaceFollowsItsOwnersRoleAndTheDefaultLevel(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	ada := looseWorkspace(w, "Ada")
	servertest.Call[wire.JSON](w, "PATCH", "/settings", wire.SettingsChange{DefaultLevel: new("auto")})
	standsAt(ada, ada.Workspace, "full deny allow")
	servertest.Call[wire.JSON](w, "PATCH", "/people/Ada", wire.PersonChange{Role: new("member")})
	standsAt(ada, ada.Workspace, "auto deny allow")
	servertest.Call[wire.JSON](w, "PATCH", "/settings", wire.SettingsChange{DefaultLevel: new("ask")})
	standsAt(ada, ada.Workspace, "ask deny allow")
	servertest.Call[wire.JSON](w, "PATCH", "/people/Ada", wire.PersonChange{Role: new("viewer")})
	standsAt(ada, ada.Workspace, "ask deny")
}

func TestAWorkspaceThatAnEarlierReleaseHandedOverIsLoweredAtTheStart(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	id, bo := looseWorkspace(w, "Ada").Workspace, w.Join("Bo", "member")
	owner := bo.Me()
	servertest.Must(t, w.Server.DB.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.ExecContext(t.Context(), "UPDATE workspaces SET owner_id = $1 WHERE id = $2", owner, id)
		return err
	}))
	token := bo.Token
	servertest.Must(t, w.Server.Close())
	w.Start()
	w.Token = token
	standsAt(w, id, "ask deny")
}
