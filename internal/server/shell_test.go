package server_test

import (
	"os"
	"strings"
	"testing"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

func TestTheOwnersShellReachesOnlyTheirAgents(t *testing.T) {
	w := newWorld(t)
	open := func(as *servertest.World, email string) {
		shell := map[string]string{"PATH": os.Getenv("PATH"), "GIT_AUTHOR_EMAIL": email}
		servertest.Call[wire.Workspace](as, "POST", "/workspaces", wire.OpenWorkspace{Folder: as.Workspace, Shell: shell})
	}
	sees := func(as *servertest.World, want string) {
		t.Helper()
		as.Says(servertest.Calls(as.Ends(as.Send(`!echo "[$GIT_AUTHOR_EMAIL]"`), "", "done"))[0].Result, "["+want+"]")
	}
	servers := os.Getenv("GIT_AUTHOR_EMAIL")
	open(w, "owner")

	admin := w.Join("Kim", "admin")
	servertest.Call[none](w, "PUT", "/workspaces/"+w.Workspace+"/shares/"+admin.Me(), wire.NewShare{Access: "work"})
	admin.Workspace = w.Workspace
	admin.NewConversation()
	open(admin, "colleague")
	sees(admin, servers)
	sees(w, "owner")

	member := w.Join("Lou", "member").NewWorkspace("Own")
	open(member, "member")
	sees(member, servers)
}

func TestOldSignInsAreNarrowed(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		migration, err := os.ReadFile("../storage/store/migrations/00014_models.sql")
		servertest.Must(w, err)
		_, update, _ := strings.Cut(string(migration), "UPDATE rules")
		old := func(effect policy.Effect, name string) policy.Rule {
			return policy.Rule{
				Effect: effect, Match: policy.Exact, Class: policy.Secret, Action: policy.Read,
				Target: name, Tool: "shell", Words: "reading " + name,
			}
		}
		rules := []policy.Rule{old(policy.Allow, "~/.ssh"), old(policy.Allow, ".env"), old(policy.Deny, "~/.aws")}
		who := w.Actor()
		servertest.Must(w, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
			if err := workspace.Remember(w.Context(), tx, who, w.Workspace, "", rules); err != nil {
				return err
			}
			_, err := tx.ExecContext(w.Context(), "UPDATE rules"+update)
			return err
		}))
		rules, err = workspace.RulesInForce(w.Context(), w.Server.DB.Read, w.Workspace, "")
		if err != nil || len(rules) != 3 {
			w.Fatalf("the rules are %+v (%v)", rules, err)
		}
		for _, rule := range rules {
			if (rule.How == policy.ToSignIn) != (rule.Target == "~/.ssh") {
				w.Errorf("the rule has become %+v", rule)
			}
		}
	})
}
