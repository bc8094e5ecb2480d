package web_test

import (
	"testing"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestPagesTellOfALostResultAndKeepItsRunToItsOwner(t *testing.T) {
	t.Parallel()
	admin := servertest.New(t)
	ada := admin.Join("Ada", "member").NewWorkspace("Refunds")
	box := delivertest.NewMailbox(t)
	servertest.Call[servertest.None](admin, "PUT", "/mail", box.Server())
	servertest.Call[servertest.None](ada, "PATCH", "/notices", wire.NoticeChange{Mail: new("off")})
	box.Refuse(550, 550)
	admin.Model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	setup := wire.TriggerSetup{Name: "Digest", Prompt: "Sum up", Schedule: "0 0 29 2 *", Workspace: ada.Workspace, Email: "a@example.test"}
	servertest.Call[wire.Trigger](ada, "POST", "/triggers", wire.NewTrigger{TriggerSetup: setup})
	flow := servertest.Call[wire.Workflow](ada, "POST", "/workflows", wire.WorkflowFile{Workspace: ada.Workspace, YAML: `name: refunds
steps:
- {id: send, deliver: {email: a@example.test, subject: "Refund for {{ input }}", text: "{{ input }}"}}`})
	servertest.Call[wire.Workflow, servertest.None](ada, "POST", "/workflows/"+flow.ID+"/versions", nil)
	run := servertest.Call[wire.WorkflowRun](ada, "POST", "/workflows/"+flow.ID+"/runs", wire.WorkflowInput{Input: "Zanzibar"})

	servertest.Eventually(t, "the refusal", func() bool {
		return servertest.Get[wire.WorkflowRun](ada, "/workflow-runs/"+run.ID).Outcome == "undelivered"
	})

	b := browse(admin)
	for _, page := range []struct{ name, path, words string }{
		{"run-for-admin", "/workflow-runs/" + run.ID, "only to its owner"},
		{"step-for-admin", "/workflow-runs/" + run.ID + "?step=1", "undelivered"},
		{"runs-for-admin", "/workflows/" + flow.ID + "/runs", "undelivered"},
		{"outbox-for-admin", "/settings/deliveries", "A result of the workflow “refunds”"},
	} {
		b.open(page.path)
		b.sees("main", page.words)
		b.until(`!document.documentElement.outerHTML.includes("Zanzibar")`)
		b.look(page.name)
	}

	b.become(ada)
	b.open("/scheduled")
	b.click("button", "Run now")
	b.sees("#scheduled .outcome.undelivered", "undelivered")
	b.sees("#scheduled .note", "Not sent to a@example.test")
	b.look("scheduled-undelivered")

	b.open("/scheduled/" + flow.ID)
	b.click("summary", "Delete this workflow")
	b.look("workflow-delete")
	b.click("button", "Delete for good")
	b.click(".sidebar .chats a", "refunds")
	b.until(`!find("main").innerText.includes("Schedule and runs")`)
	b.look("chat-of-deleted-workflow")
	b.click("a", "The workflow's run")
	b.sees("#run", "Zanzibar")

	agent := wire.AgentSetup{Name: "Clerk", Instructions: "File it.", Tools: []string{"read_file", "write_file"}}
	setup.Tools = []string{"read_file"}
	narrowed := wire.NewTrigger{Agent: servertest.Call[wire.Agent](ada, "POST", "/agents", agent).ID, TriggerSetup: setup}
	b.open("/scheduled/" + servertest.Call[wire.Trigger](ada, "POST", "/triggers", narrowed).ID)
	b.sees("#setup", "Leaves out")
	b.look("trigger-narrowed")
}
