package web_test

import (
	"strings"
	"testing"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

// addStep adds a step at a place of the diagram, and names it.
func (b *browser) addStep(place, kind, name string) {
	b.Helper()
	b.click("#gap-"+place, "")
	b.click("#aside button", kind)
	b.sees("#step", "Save the step")
	b.fill("#step [name=id]", name)
}

func TestAWorkflowIsBuiltPublishedRunAndApproved(t *testing.T) {
	t.Parallel()
	b, box := browse(servertest.New(t)), delivertest.NewMailbox(t)
	servertest.Call[wire.JSON](b.World, "PUT", "/mail", box.Server())
	servertest.Call[wire.Agent](b.World, "POST", "/agents", wire.AgentSetup{Name: "Writer", Instructions: "Write."})
	b.Model.Add(modeltest.Say(`{"topics": ["Urgent <b>outage</b>", "Lunch"], "score": 7}`))
	b.Model.Handle(func(r modeltest.Request) modeltest.Reply { return modeltest.Say("A note on " + r.Said[0]) })
	b.click(".sidebar a", "Workflows")
	b.sees(".empty", "No workflows yet")
	b.look("workflows-empty")
	b.click(".bar button", "New workflow")
	b.fill("#new-workflow [name=name]", "Notes\r")
	b.sees("#aside", "Add a step")
	b.look("workflow-add")

	// Each form is left without its button, which saves it too.
	b.addStep("0", "Agent", "plan")
	b.fill("[name=prompt]", "List the topics in ")
	b.choose("[data-insert]", "input")
	b.click("summary", "answer in fields")
	b.fill(".two:nth-of-type(1) [name=field]", "topics")
	b.choose(".two:nth-of-type(1) [name=type]", "[text]")
	b.fill(".two:nth-of-type(2) [name=field]", "score")
	b.choose(".two:nth-of-type(2) [name=type]", "number")
	b.look("workflow-agent")
	b.addStep("1", "Loop over a list", "each")
	b.choose("[name=over]", "steps.plan.json.topics")
	b.addStep("2-do", "Branch", "serious")
	b.choose("[name=comparing]", "mentions")
	b.fill("[name=operand]", "urgent")
	b.look("workflow-branch")
	b.addStep("3-then", "Branch", "high")
	b.choose("[name=value]", "steps.plan.json.score")
	b.fill("[name=operand]", "many\r")
	b.sees("#step .error", "not a number")
	b.fill("[name=operand]", "5")
	b.addStep("4-then", "Agent", "note")
	b.fill("[name=prompt]", "{{ item }}")
	b.addStep("5", "Approval", "review")
	b.look("workflow-approval")
	b.addStep("0", "Delivery", "send")
	b.fill("[name=text]", "{{ steps.each.output }}")
	b.fill("[name=email]", "ada@example.test\r")
	b.sees("#step .note", "ends later")
	b.until(`find("#publish button").disabled`)
	b.click("#step a", "Move")
	b.click(".add[value='3']", "Move here")
	b.sees("#step-7[aria-current]", "ada@example.test")
	b.click(".flow-tabs a", "Steps")
	b.sees(".repeat .arm .arm .node", "review")
	b.sees("#step-4", "if plan's score is more than 5")
	b.look("workflow")
	b.click("#publish button", "Publish version 1")
	b.sees("#publish", "Runs use version 1.")

	b.click(".bar button", "Schedule")
	b.choose("[name=repeat]", "weekly")
	b.sees("#outlook", "Mon")
	b.look("workflow-schedule")
	b.click("#schedule button", "Save the schedule")
	b.sees("#publish", "The next one starts")
	b.click(".bar button", "Run")
	b.fill("#start [name=input]", "the week")
	b.click("#start button", "Start")
	b.sees(".card", "A note on Urgent <b>outage</b>")
	b.sees(".node.waiting", "review")
	b.look("workflow-run")
	b.click(".card summary", "Correct the text")
	b.fill(".card [name=text]", "All is well")
	b.click(".card button", "Approve it as corrected")
	b.sees("#progress", "Succeeded")
	b.click(".node.succeeded", "review")
	b.sees("#pass", "corrected the text")
	b.look("workflow-step")
	mail := box.Wait(t, 1)[0]
	if !strings.HasPrefix(mail.Body, "All is well") || b.Model.Requests()[0].Said[0][:27] != "List the topics in the week" {
		t.Errorf("the mail is %+v, after the prompt %q", mail, b.Model.Requests()[0].Said)
	}

	b.click(".bar a", "All runs")
	b.sees("#runs", "All is well")
	b.look("workflow-runs")
	b.click(".flow-tabs a", "YAML")
	b.look("workflow-yaml")
	b.click(".flow-tabs a", "Steps")
	b.click(".node", "note")
	b.fill("[name=id]", "memo\r")
	b.click("#publish button", "Publish version 2")
	b.sees("#publish", "Runs use version 2.")
	b.click(".flow-tabs a", "Versions")
	b.sees(".diff .added", "steps.memo.output")
	b.look("workflow-versions")
	b.click("button", "Restore as the draft")
	b.sees(".node", "note")
	b.click(".flow-tabs a", "Settings")
	b.look("workflow-settings")
	b.click("#setup a", "Edit")
	b.look("workflow-terms")
	b.choose("[name=on_ask]", "fail")
	b.click("#trigger button", "Save")
	b.sees("#setup", "Fails the run")
	b.sees("#setup", "weekly mon 08:00")
}

func TestTheStarterIsRefusedOnEveryPage(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	ada := b.Join("Ada", "member")
	f := servertest.Call[wire.Workflow](b.World, "POST", "/workflows", wire.WorkflowFile{Workspace: b.Workspace,
		YAML: "{name: Pay, steps: [{id: review, approval: {approvers: [owner, Ada], allow_starter: false, show: Pay the bill}}]}"})
	servertest.Call[wire.Workflow, servertest.None](b.World, "POST", "/workflows/"+f.ID+"/versions", nil)
	run := servertest.Call[wire.WorkflowRun, servertest.None](b.World, "POST", "/workflows/"+f.ID+"/runs", nil)
	b.Rest(run.ID)
	card := servertest.Get[wire.List[wire.Card]](ada, "/approvals").Items[0]
	for _, page := range []string{"/workflow-runs/" + run.ID, "/approvals/" + card.ID} {
		b.open(page)
		b.sees(".card", "It waits for Ada.")
		b.until(`!find(".card button")`)
		b.holds(`fetch(%s, {method: "POST"}).then((response) => (window.refusal = response.status))`, "/approvals/"+card.ID+"/allow")
		b.until("window.refusal === 403")
	}

	b.become(ada)
	b.click(".sidebar a", "Approvals")
	b.sees(".card", "Pay the bill")
	b.look("workflow-inbox")
	b.click("#chosen a", "a workflow's run")
	b.click(".card button", "Approve")
	b.sees("#progress", "Succeeded")
}

func TestATypedCorrectionIsNeitherDroppedNorWiped(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	ada := b.Join("Ada", "member")
	f := servertest.Call[wire.Workflow](b.World, "POST", "/workflows", wire.WorkflowFile{Workspace: b.Workspace,
		YAML: "{name: Pay, steps: [{id: review, approval: {approvers: [owner, Ada], quorum: 2, show: Pay}}]}"})
	servertest.Call[wire.Workflow, servertest.None](b.World, "POST", "/workflows/"+f.ID+"/versions", nil)
	b.open("/workflow-runs/" + servertest.Call[wire.WorkflowRun, servertest.None](b.World, "POST", "/workflows/"+f.ID+"/runs", nil).ID)
	b.click("summary", "Correct the text")
	b.fill(".card textarea", "Pay half")
	b.click(".answers button", "Approve")
	b.sees(".error", "leave out what you have changed")

	ada.Allow(servertest.Get[wire.List[wire.Card]](ada, "/approvals").Items[0], wire.Allow{Text: new("Pay nothing")})
	b.sees(".card", "Ada corrected this text.")
	b.until(`find(".card textarea").value.includes("Pay half")`)
	b.look("workflow-correcting")
	b.click("button", "Approve it as corrected")
	b.sees(".card .step-text", "Pay half")

	servertest.Call[wire.Person](b.World, "PATCH", "/people/"+ada.Me(), wire.PersonChange{Active: new(false)})
	b.open("/approvals")
	b.sees(".card", "Too few of its approvers are active")
}
