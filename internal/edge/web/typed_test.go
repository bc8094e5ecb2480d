package web_test

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// withCards opens a chat in which these commands wait for their cards.
func withCards(t *testing.T, commands ...string) (b *browser, turn string) {
	b = browse(servertest.New(t))
	b.Write("a", "1", "b", "2", "c", "3")
	turn = b.Send("Tidy up", shell(commands...))
	b.Cards(turn, len(commands))
	b.open("/chats/" + b.Conversation)
	return b, turn
}

func TestNoAllowRunsTheOriginalOverAnEdit(t *testing.T) {
	t.Parallel()
	b, turn := withCards(t, "rm a", "rm b")
	b.click(".card summary", "Edit")
	b.fill(".card [name='arg.command']", "rm c")
	for _, button := range []string{"Allow all", "Allow once"} {
		b.click("button", button)
		b.sees(".card .edit .error", "leave out what you have changed")
		b.click(".card summary", "Details") // which folds the edit away
		b.until(`!find(".card textarea")`)
	}
	b.Cards(turn, 2)
	b.click("button", "Allow once")
	b.look("card-unsaved-edit")
	b.click("button", "Discard the edit")
	b.click("button", "Allow all")
	b.sees(".prose", "Done.")
	b.Holds("a", gone, "b", gone, "c", "3")
}

func TestAllowAllRemembersWhatIsTicked(t *testing.T) {
	t.Parallel()
	b, turn := withCards(t, "rm a", "rm b")
	b.click(".card .allow label", "Remember")
	b.click("button", "Allow all")
	b.sees(".prose", "Done.")
	b.Ends(turn, "", "done", "done")
	if all, ofA := b.rows("rules")(), b.rows(`rules WHERE terms LIKE '%deleting a"%'`)(); all != 1 || ofA != 1 {
		t.Errorf("%d rules were saved, %d of them about a", all, ofA)
	}
}

func TestADecisionTakesATypedInstructionAndReasonAlong(t *testing.T) {
	t.Parallel()
	b, _ := withCards(t, "rm a", "rm b", "rm c")
	b.click(".card summary", "Add an instruction")
	b.fill(".card [name=text]", "Then list what is left")
	b.click("button", "Allow once")
	b.until(`document.querySelectorAll(".card").length === 2`)
	b.click(".card summary", "Reject")
	b.fill(".card [name=reason]", "That one is mine")
	b.click(".group summary", "Reject all")
	b.click(".group button", "Reject all")
	b.sees(".prose", "Done.")
	b.Says(b.Model.Last().Body, "Then list what is left", "That one is mine")
	b.Holds("a", gone, "b", "2")
}

func TestRunDoesNotPassOverTheOpenStep(t *testing.T) {
	t.Parallel()
	b, box := browse(servertest.New(t)), delivertest.NewMailbox(t)
	servertest.Call[wire.JSON](b.World, "PUT", "/mail", box.Server())
	f := servertest.Call[wire.Workflow](b.World, "POST", "/workflows", wire.WorkflowFile{Workspace: b.Workspace,
		YAML: "{name: Tell, steps: [{id: send, deliver: {email: old@example.test, text: Hello}}]}"})
	servertest.Call[wire.Workflow, servertest.None](b.World, "POST", "/workflows/"+f.ID+"/versions", nil)
	b.open("/workflows/" + f.ID + "?step=1")
	b.fill("[name=email]", "new@example.test")
	b.until(`find(".bar button", "Run").click(), true`)
	b.sees("#start", "Input")
	b.look("workflow-run-changed")
	b.click("#start button.primary", "")
	if mail := box.Wait(t, 1)[0]; mail.To[0] != "new@example.test" {
		t.Errorf("the mail went to %s", mail.To)
	}
}

func TestASecondAttachmentJoinsTheFirst(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Model.Handle(sayDone)
	b.Write("one.txt", "The first file", "two.txt", "The second file")
	b.attach("#files", filepath.Join(b.Dir, "one.txt"))
	b.attach("#files", filepath.Join(b.Dir, "two.txt"))
	b.sees("#attached", "one.txt, two.txt")
	b.reload()
	b.sees("#attached", "one.txt, two.txt")
	b.say("Read both")
	b.sees(".prose", "Done.")
	b.Says(b.Model.Last().Body, "The first file", "The second file")
	b.leave("history.back()")
	b.until(`find(".start") && !find("#attached") && !find("#text").value`)
}

func TestAnUnsentMessageStays(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Rest(b.Send("Hello"))
	b.open("/chats/" + b.Conversation)
	b.fill("#text", "half a senten")
	stays := func(after string) {
		t.Helper()
		if text := b.text(`find("#text").value`); text != "half a senten" {
			t.Errorf("after %s, the box holds %q", after, text)
			b.fill("#text", "half a senten")
		}
	}
	b.click("button", "Snapshot now")
	b.sees(".saved", "Saved")
	stays("a snapshot")
	b.click("#chat-menu summary", "")
	b.fill("[name=title]", "Renamed\r")
	b.sees("h1", "Renamed")
	b.until(`!find("[name=title]")`)
	stays("a rename")
	b.reload()
	stays("a reload")

	// What is typed while it is under way stays too.
	b.until(`((real, held) => (window.fetch = (...args) => held.then(() => real(...args))))(fetch, new Promise((go) => (window.go = go)))`)
	b.say("First")
	b.do(chromedp.KeyEvent("and next"))
	b.until("!go()")
	b.until(`find(".said", "First") && find("#text").value === "and next"`)
}

func TestSavingOneFormKeepsWhatIsTypedInAnother(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.open("/settings/workspaces/" + b.Workspace)
	b.fill("#limits [name=name]", "Half done")
	b.click("label", "Require grants")
	b.fill("#variables [name=name]", "REGION\tnorth-by-west\r")
	b.sees("#variables", "REGION=")
	b.until(`find("#limits [name=name]").value === "Half done" && find("[name=require_grants]").checked`)
	b.until(`!find("#variables input[name=name]").value`)
	b.leave(`find("#limits button", "Save").click()`)
	if w := servertest.Get[wire.Workspace](b.World, "/workspaces/"+b.Workspace); w.Name != "Half done" || !w.RequireGrants {
		t.Errorf("the workspace is %+v", w)
	}
}

func TestAnUnsentMessageKeepsItsAgent(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	clerk := servertest.Call[wire.Agent](b.World, "POST", "/agents", wire.AgentSetup{Name: "Clerk", Instructions: "File it."})
	b.open("/")
	b.text(`find("[name=agent]").value = %s`, clerk.ID)
	b.fill("#text", "half a senten")
	b.reload()
	b.until(`find("#text").value === "half a senten" && find("[name=agent]").value === %s`, clerk.ID)
}

func TestAHalfWrittenTaskIsThereOnTheWayBack(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.open("/scheduled/new")
	b.fill("[name=prompt]", "Sum up the week")
	b.click("nav a", "Agents")
	b.sees("h1", "Agents")
	b.leave("history.back()")
	b.until(`find("[name=prompt]")?.value === "Sum up the week"`)

	b.fill("[name=name]", "Weekly\r")
	b.sees("h1", "Weekly")
	if task := servertest.Get[wire.List[wire.Trigger]](b.World, "/triggers").Items[0]; len(task.Recipients) > 0 {
		t.Errorf("the task may send to %q", task.Recipients)
	}
	b.leave("history.back()")
	b.until(`find("[name=prompt]")?.value === ""`) // it has been saved, and must not invite a second save
}
