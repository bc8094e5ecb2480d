package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector"
	"remit/internal/tools/connector/connectortest"
)

// tours together send a form to every POST route of the pages. Those on one line share a server and a browser, in that order.
var tours = map[string]struct {
	world func(*testing.T) *servertest.World
	parts []func(formTester)
}{
	"chats":      {usualWorld, []func(formTester){tourChats, tourGrants, tourPeople}},
	"settings":   {worldWithoutModel, []func(formTester){tourSettings, tourConnectors}},
	"records":    {usualWorld, []func(formTester){tourRecords, tourKnowledge, tourWorkspaces}},
	"automation": {usualWorld, []func(formTester){tourWorkflows, tourAgents, tourFolders}},
}

func usualWorld(t *testing.T) *servertest.World { return servertest.New(t) }

func worldWithoutModel(t *testing.T) *servertest.World {
	ollama := modeltest.Strict(t, modeltest.Ollama)
	return servertest.New(t, servertest.NoModel, func(c *server.Config) { c.Providers.Ollama = ollama.BaseURL })
}

func sayDone(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") }

func tourChats(f formTester) {
	f.Write("a", "1", "b", "2", "c", "3", "d", "4", "e", "5", "f", "6")
	f.send("/chats", "Send", f.rows("conversations"), "text", "Hello")
	f.open("/chats/" + f.Conversation)
	f.send(f.Conversation, "Confirm every call", f.logged("conversation.confirm_all"))
	f.send(f.Conversation, "Confirm every call", f.logged("conversation.confirm_all"))
	f.send("/snapshots", "Snapshot now", f.logged("snapshot.taken"))

	f.Model.Add(shell("rm a", "rm b", "rm c", "rm d"), shell("rm e", "rm f"))
	f.send("/messages", "Send", f.rows("runs"), "text", "Tidy up")
	f.send("/instructions", "Add", f.rows("messages WHERE kind = 'instruction'"), "text", "Be careful")
	f.send("/reject", "Reject", f.logged("card.rejected"))
	f.send("/allow", "Allow once", f.logged("card.allowed"))
	f.send("/edit", "Save", f.logged("%.edited"), "arg.command", "rm -f c")
	f.send("/approvals/allow", "Allow all", perTwo(f.logged("card.allowed")))
	f.sees(".card", "Deletes f")
	f.send("/approvals/reject", "Reject all", perTwo(f.logged("card.rejected")))
	f.sees(".results a", "Undo")
	f.leave(`find(".results a", "Undo").click()`)
	f.send("/undo", "Undo", f.rows("undos"))
	f.open("/chats/" + f.Conversation)
	f.send("/redo", "Redo", f.rows("undos"))

	f.Rest(f.SendTurn(wire.NewTurn{Text: "Remove a", OnAsk: "fail"}, shell("rm a")))
	f.send("/again", "Ask again", f.rows("runs"))
	f.send("/stop", "Stop", f.logged("turn.stopped"))
	f.Rest(f.Send("Wait", modeltest.Use(modeltest.Call{Name: "shell", Args: `{"command": "sleep 600", "background": true}`})))
	f.send("/stop", "Stop job", f.logged("job.stopped"))
	f.send("/level", "Raise the level", f.logged("workspace.level"))
}

// perTwo counts the effects of a form that decides two cards.
func perTwo(count effect) effect {
	start := count()
	return func() int { return (count() - start + 1) / 2 }
}

func tourGrants(f formTester) {
	f.open("/access/new")
	f.send("/access", "Issue", f.rows("grants"))
	request := servertest.Tools("read_file")
	request.BindCode = true
	g := f.Grant(request)
	servertest.Call[wire.Binding](f.Agent(), "POST", "/bindings", wire.BindCode{Code: g.BindCode})
	f.open("/access")
	f.send("/codes", "Connect", f.logged("grant.offered"))
	f.send(g.ID+"/revoke", "Revoke", f.logged("grant.revoked"))
	f.send("/release", "Release", f.logged("grant.released"))
	f.open("/chats/" + g.Conversation)
	f.send("/carry", "Go on", f.rows("conversations"))
}

func tourPeople(f formTester) {
	provider, err := mockoidc.Run()
	servertest.Must(f.T, err)
	defer provider.Server.Close()
	bo := f.Join("Bo", "member").Me()
	f.open("/settings/account")
	f.send("/account", "Save", f.logged("person.email"), "email", "me@example.test")
	f.send("/password", "Set", f.logged("person.password"), "password", servertest.Password)
	f.send("/tokens", "Make it", f.rows("credentials"), "name", "Nightly")
	f.send("/revoke", "Revoke", f.logged("credential.revoked"))

	f.open("/settings/people")
	f.send("/people", "invitation link", f.logged("person.invited"), "name", "Ada", "email", "ada@example.test")
	f.send("/uninvite", "Revoke", f.logged("person.uninvited"))
	f.send("/people", "reset link", f.logged("person.reset_linked"))
	f.send(bo, "Save", f.logged("person.role"), "role", "editor")
	f.send("/active", "Deactivate", f.logged("person.deactivated"))
	f.send("/active", "Reactivate", f.logged("person.reactivated"))
	f.send("/oidc", "save", f.logged("organisation.oidc"),
		"issuer", provider.Issuer(), "client_id", provider.ClientID, "client_secret", provider.ClientSecret)
	f.send("/oidc/remove", "Remove", f.logged("organisation.oidc"))
	cy := servertest.Call[wire.PersonLink](f.World, "POST", "/people", wire.NewPerson{Name: "Cy", Email: "cy@example.test", Role: "member"})
	f.send("/owner", "Make owner", f.logged("person.made_owner"))

	f.open("/settings/account")
	f.send("/signout", "Sign out", f.logged("credential.revoked"))
	f.send("/signin", "Sign in", f.logged("credential.signed_in"), "email", "me@example.test", "password", servertest.Password)
	f.goTo(cy.URL)
	f.send("/signin/link", "Set", f.logged("credential.signed_in"), "password", servertest.Password)
}

func tourWorkspaces(f formTester) {
	ada := f.Join("Ada", "member").NewWorkspace("Hers")
	bo := f.Join("Bo", "editor").Me()
	servertest.Call[wire.Person](f.World, "PATCH", "/people/"+ada.Me(), wire.PersonChange{Active: new(false)})
	f.Write("../other/a", "1", "a", "1", "b", "2")
	for _, name := range []string{"a", "b"} {
		turn := f.Send("!rm " + name)
		f.Reject(f.Card(turn), wire.Reject{Decision: wire.Decision{Remember: "workspace"}})
		f.Rest(turn)
	}
	f.open("/settings/workspaces")
	f.send("/workspaces", "", f.rows("workspaces"), "folder", "~/other")
	f.send("/managed", "", f.rows("workspaces"), "name", "Notes")
	f.send("/take-over", "Take over", f.logged("workspace.handed_over"))

	f.open("/settings/workspaces/" + f.Workspace)
	f.send(f.Workspace, "Save", f.logged("workspace.configured"), "max_calls", "300")
	f.send("/variables", "Set", f.logged("variable.set"), "name", "REGION", "value", "north-by-west")
	f.send("/variables/remove", "Remove", f.logged("variable.removed"))
	f.send("/rules/remove", "Forget", f.logged("rule.removed"))
	f.send("/rules/clear", "Forget all", f.logged("rule.removed"))
	f.send("/shares", "Share", f.logged("workspace.shared"), "person", bo)
	f.send("/owner", "Make owner", f.logged("workspace.handed_over"))
	f.send("/remove", "Leave", f.logged("workspace.unshared"))
}

func tourSettings(f formTester) {
	box := delivertest.NewMailbox(f.T)
	var posts atomic.Int32
	far := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer far.Close()
	posted := func() int { return int(posts.Load()) }
	f.send("/ollama", "Use this model", f.logged("provider.saved"))
	f.open("/settings/models")
	f.send("/models", "Use this model", f.logged("organisation.configured"), "effort", "low")
	f.send("/providers", "Save", f.logged("provider.saved"), "name", "local", "format", "openai", "base_url", f.Model.URL+"/v1")
	f.send("/local/remove", "Remove", f.logged("provider.removed"))
	f.open("/settings/prices")
	f.send("/prices", "Set", f.logged("price.set"), "model", "ollama/qwen3:8b", "input", "1", "output", "2")
	f.send("/remove", "Remove", f.logged("price.removed"))
	f.send("/currency", "Change", f.logged("balance.configured"), "currency", "EUR")
	f.open("/usage")
	f.send("/top-up", "Top up", f.rows("top_ups"), "amount", "50")
	f.send("/balance", "Lock", f.logged("balance.configured"))
	f.open("/settings/organisation")
	f.send("/organisation", "Save", f.logged("organisation.configured"), "hosts", "127.0.0.1")
	f.open("/settings/protection")
	f.send("/save", "Save", f.logged("protection.set"), "patterns", `CUST-\d+`)
	f.send("/protection", "Show", f.rows("submissions"), "sample", "CUST-1") // it changes nothing else
	f.open("/settings/notices")
	f.send("/notices", "Send a test", posted, "ntfy_url", far.URL+"/topic")

	f.open("/settings/delivery")
	f.send("/delivery", "Add", f.rows("channels"), "name", "ops", "kind", "webhook", "address", far.URL)
	f.send("/delivery", "Save", f.logged("channel.changed"), "rotate", "on")
	f.send("/test", "Send a test", posted)
	f.send("/remove", "Delete", f.logged("channel.%"))
	f.send("/mail", "Send a test", func() int { return len(box.Mails()) },
		"host", "127.0.0.1", "port", fmt.Sprint(box.Port), "security", "none", "sender", "remit@example.test", "to", "me@example.test")
	f.send("/mail/remove", "Remove", f.logged("mail%"))
}

func tourConnectors(f formTester) {
	script := connectortest.Script{Tools: []string{connectortest.Tool("find", connectortest.Reads)}}
	s := connectortest.New(f.T, script)
	f.open("/settings/connectors")
	f.at(f.send("/connectors", "Add", f.logged("connector.added"), "name", "crm", "command", connector.JoinCommand(s.Named("").Command)))
	f.send("/crm", "Save", f.logged("connector.changed"), "timeout", "7")
	f.send("/variables", "Set", f.logged("connector.changed"), "name", "CRM_KEY", "value", "hunter22")
	script.Tools[0] = strings.Replace(script.Tools[0], "A test's tool.", "Finds more.", 1)
	s.Follow(script)
	f.send("/check", "Restart", func() int { return len(s.Processes()) })
	f.send("/accept", "Accept", f.logged("connector.tool_accepted"))
	f.send("/rules", "Set", f.logged("connector.rules_set"), "price", "0.25")
	f.send("/remove", "Remove it", f.logged("connector.removed"))

	registrations := addOAuthConnector(f.World)
	f.open("/settings/connectors/far")
	f.send("/sign-in", "Sign in", registrations)
}

func tourRecords(f formTester) {
	versions := f.rows("record_versions")
	f.open("/records")
	f.send("/records", "Create", f.rows("records"), "name", "Stock")
	doc := "/records/" + f.Document("Notes", "Hi").ID
	f.open(doc + "?edit=1")
	f.at(f.send("/text", "Save the draft", versions, "text", "Hello"))
	f.send("/name", "Rename", versions, "name", "Greetings")
	f.open(doc + "/history?version=1")
	f.send("/restore", "Restore", versions)
	f.open("/records/review?to=live&workspace=" + f.Workspace + "&record=" + path.Base(doc))
	live := f.send("/review", "Publish", versions)
	f.open("/records/guests?workspace=" + f.Workspace)
	f.send("/guests", "Make a link", f.rows("guests"), "name", "The auditor")
	f.send("/revoke", "Revoke", f.logged("guest.revoked"))
	f.open(live)
	f.send("/links", "Replace", f.logged("record.relinked"))
	f.send("/unpublish", "Unpublish", versions)
	f.open(doc)
	f.send("/delete", "bin", versions)
	f.open("/records/bin")
	f.send("/bin", "Destroy", f.logged("record.destroyed"))

	f.Write("../Orders.csv", "Customer,Stage\nBakery,new\n")
	f.open("/records/import?workspace=" + f.Workspace)
	f.attach("[type=file]", filepath.Join(f.Dir, "../Orders.csv"))
	f.at(f.send("/upload", "plan", func() int {
		uploads, err := filepath.Glob(filepath.Join(f.Config.Home.Dir, "uploads", "*"))
		servertest.Must(f.T, err)
		return len(uploads)
	}))
	table := f.send("/import", "Import", versions)
	f.open(table + "/row")
	f.send("/rows", "Save", versions, "cell.Customer", "Garage")
	f.open(table + "/columns")
	f.at(f.send("/columns", "Show the plan", f.rows("page_notes"), "name", "Note"))
	f.send("/columns", "Apply", versions)
	board := f.Create(wire.NewRecord{Kind: "board", Name: "Board", View: wire.View{
		Table: path.Base(table), GroupBy: "Stage", Show: []string{"Customer"},
	}})
	f.open("/records/" + board.ID + "/view")
	f.send("/view", "Save", versions, "group_by", "Customer")
}

func tourKnowledge(f formTester) {
	changes := f.logged("knowledge.%")
	f.Join("Di", "member")
	f.Document("Hours", "We open at nine.")
	f.Write("../handbook.md", "# Holidays\nThey expire in March.")
	f.open("/knowledge")
	area := f.send("/knowledge", "", f.rows("areas"), "name", "Staff")
	f.at(area)
	f.attach("[name=files]", filepath.Join(f.Dir, "../handbook.md"))
	f.send("/sources", "Upload", changes)
	f.send("/remove", "", changes)
	f.send("/documents", "Add", changes)
	f.send("/shares", "Share", changes)
	f.send(area, "Save", changes, "everyone", "on")
	f.send("/delete", "Delete", changes)
}

func tourAgents(f formTester) {
	changes := f.logged("trigger.%")
	ada := f.Join("Ada", "member").Me()
	servertest.Call[servertest.None](f.World, "PUT", "/workspaces/"+f.Workspace+"/shares/"+ada, wire.NewShare{Access: "work"})
	f.open("/scheduled/new")
	task := f.send("/scheduled", "Save", f.rows("triggers"), "name", "Digest", "prompt", "What is new?")
	f.open(task + "/edit")
	f.at(f.send(task, "Save", f.logged("trigger.saved"), "name", "Summary"))
	f.send("/run", "Run", f.rows("firings WHERE source <> 'schedule'"))
	f.send("/pause", "Pause", f.logged("trigger.paused"))
	f.send("/resume", "Resume", f.logged("trigger.resumed"))
	f.send("/owner", "Hand over", f.logged("trigger.handed_over"))
	f.send("/delete", "Delete", changes)

	f.open("/agents/new")
	agent := f.send("/agents", "Save", f.rows("agents"), "name", "Clerk", "instructions", "File it.")
	f.open(agent + "/edit")
	f.at(f.send(agent, "Save", f.logged("agent.saved"), "purpose", "Filing"))
	f.send("/share", "Share", f.logged("agent.shared"))
	f.send("/unshare", "Stop sharing", f.logged("agent.unshared"))
	f.send("/owner", "Hand over", f.logged("agent.handed_over"))
	f.send("/delete", "Delete", f.logged("agent.deleted"))
}

func tourWorkflows(f formTester) {
	revisions := func() int { return f.number("SELECT revision FROM workflows") }
	f.open("/workflows")
	f.at(f.send("/workflows", "Create", f.rows("workflows"), "name", "Pay"))
	flow, _, _ := strings.Cut(f.address(), "?")
	f.at(f.send("/steps", "Approval", revisions))
	f.send("/steps/1", "Save the step", revisions, "show", "Pay it")
	f.send("/publish", "Publish", f.rows("workflow_versions"))
	f.send("/schedule", "Save the schedule", f.logged("trigger.%"))
	f.send("/runs", "Start", f.rows("firings"))
	f.open(flow + "/yaml")
	f.send("/yaml", "Save", revisions, "yaml",
		"{name: Pay, steps: [{id: a, approval: {approvers: [owner], show: A}}, {id: b, approval: {approvers: [owner], show: B}}]}")
	f.open(flow + "?step=2&move=1")
	f.at(f.send("/move", "Move here", revisions))
	f.at(f.send("/remove", "Remove it", revisions))
	f.send("/about", "Save", revisions, "description", "Bills")
	f.open(flow + "/versions")
	f.send("/restore", "Restore", revisions)
	f.open("/scheduled/" + path.Base(flow))
	f.send("/secret", "secret", f.logged("trigger.%"))
	f.send("/webhook/close", "Close", f.logged("trigger.%"))
}

func tourFolders(f formTester) {
	f.Write("notes.md", "first")
	snapshot, err := f.Server.Parts.Versions.Take(f.Context(), f.Actor(), "", f.Conversation)
	servertest.Must(f.T, err)
	f.Write("notes.md", "second")
	f.open("/snapshots/" + snapshot.ID)
	f.send("/restore", "Restore", f.logged("snapshot.restored"))

	servertest.Must(f.T, os.Rename(f.Dir, f.Dir+"2"))
	f.open("/settings/workspaces/" + f.Workspace)
	f.send("/move", "Use that", f.logged("workspace.moved"), "to", f.Dir+"2")
	servertest.Must(f.T, os.Rename(f.Dir+"2", f.Dir+"3"))
	f.reload()
	f.send(f.Workspace+"/remove", "Remove it", f.logged("workspace.removed"))
}
