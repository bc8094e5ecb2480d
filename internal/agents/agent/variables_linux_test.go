package agent_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/work/tool"
)

func TestVariablesReachOnlyTheirConversationsCommands(t *testing.T) {
	t.Parallel()
	for _, tier := range []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			w := servertest.New(t, func(c *server.Config) { c.Tier = tier })
			servertest.Call[servertest.None](w, "PUT", "/workspaces/"+w.Workspace+"/variables/FOO", wire.Value{Value: "the workspace's"})
			variables := []wire.Variable{
				{Name: "FOO", Value: wire.Value{Value: "bar"}},
				{Name: "PIN", Value: wire.Value{Value: "hunter-22", Secret: true}},
			}
			show := modeltest.Use(modeltest.Shell(`echo "FOO=$FOO PIN=$PIN ${#PIN}"`))

			w.Ends(w.SendTurn(wire.NewTurn{Text: "Go", Variables: variables}, show), "", "done")
			w.Says(w.Model.Last().Result(), "FOO=bar PIN=[redacted] 9")
			more := []wire.Variable{{Name: "FOO", Value: wire.Value{Value: "baz"}}}
			w.Ends(w.SendTurn(wire.NewTurn{Text: "Go on", Variables: more}, show), "", "done")
			w.Says(w.Model.Last().Result(), "FOO=baz PIN=[redacted] 9")
			lacks(w, w.Model.Last().Body, "hunter-22")

			w.NewConversation()
			w.Ends(w.Send("Again", show), "", "done")
			w.Says(w.Model.Last().Result(), "FOO=the workspace's PIN= 0")
		})
	}
}

func TestOnlyTheOwnerGivesAConversationVariables(t *testing.T) {
	w := newWorld(t)
	turn := wire.NewTurn{Text: "!touch ran", Variables: []wire.Variable{{Name: "BASH_ENV", Value: wire.Value{Value: "x"}}}}
	colleague := w.Join("Ada", "member")
	servertest.Call[servertest.None](w, "PUT", "/workspaces/"+w.Workspace+"/shares/"+colleague.Me(), wire.NewShare{Access: "work"})
	colleague.NewConversation()
	servertest.Refused(colleague, "not_yours", "POST", "/conversations/"+colleague.Conversation+"/turns", turn)
	agent := w.Agent()
	agent.NewConversation()
	servertest.Refused(agent, "person_required", "POST", "/conversations/"+agent.Conversation+"/turns", turn)
	turn.Variables[0].Name = "NOT A NAME"
	servertest.Refused(w, "invalid", "POST", "/conversations/"+w.Conversation+"/turns", turn)
	w.Holds("ran", servertest.Gone)
}

func TestASecretStaysOutOfNotesAndItsMarkerOutOfFiles(t *testing.T) {
	w := newWorld(t)
	w.Write("AGENTS.md", "Sign in with postgres-16.", "compose.yml", "image: postgres-16\n")
	secret := []wire.Variable{{Name: "DB", Value: wire.Value{Value: "postgres-16", Secret: true}}}
	rewrite := modeltest.Use(read("compose.yml"), write("compose.yml", "image: [secret DB]-slim\n"))
	w.Ends(w.SendTurn(wire.NewTurn{Text: "Go", Variables: secret}, rewrite), "", "done", "invalid")
	w.Says(w.Model.Last().Result(), "stands for a value that is hidden from you", "$DB")
	lacks(w, w.Model.Last().Body, "postgres")
	w.Holds("compose.yml", "image: postgres-16\n")
}

func TestAHiddenTokenIsNotWrittenBack(t *testing.T) {
	w := newWorld(t)
	const settings = "npmAuthToken: made-up-yarn-token\n"
	w.Write(".yarnrc.yml", settings)
	rewrite := modeltest.Use(read(".yarnrc.yml"), write(".yarnrc.yml", "a: b\nnpmAuthToken: "+tool.HiddenToken+"\n"))
	w.Ends(w.SendTurn(wire.NewTurn{Text: "Go"}, rewrite), "", "done", "invalid")
	w.Says(w.Model.Last().Result(), "stands for a value that is hidden from you")
	lacks(w, w.Model.Last().Body, "made-up-yarn-token")
	w.Holds(".yarnrc.yml", settings)
}
