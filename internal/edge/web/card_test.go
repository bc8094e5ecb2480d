package web_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestAGroupOfCards(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("deploy.sh", "#!/bin/sh\nset -e\nscp app staging:\n", "build/a.o", "", "build/b.o", "", "../backups/old.tar", "1")
	servertest.Must(t, os.Symlink("../backups", filepath.Join(b.Dir, "backups")))
	turn := b.Send("Prepare the release", modeltest.Use(
		modeltest.Tool("edit_file", "path", "deploy.sh", "old", "staging", "new", "production"),
		modeltest.Shell("ls build && rm build/a.o"), modeltest.Shell("rm backups/old.tar"),
	), shell("rm build/b.o"), shell("rm build/a.o"))
	b.Cards(turn, 3)
	b.open("/chats/" + b.Conversation)
	b.sees(".diff .added", "production")
	b.sees(".card.grave", "leads to ~/backups/old.tar")
	b.look("chat-group")
	b.click(".group button", "Allow the 2")
	b.until(`document.querySelectorAll(".card").length === 1`)

	b.click(".card button", "Run for good")
	b.sees(".card button", "Really run for good?")
	b.look("chat-second-step")
	b.Holds("../backups/old.tar", "1")
	b.click(".card button", "Really run for good?")

	b.sees(".card", "Deletes build/b.o")
	b.click(".card summary", "Edit")
	b.fill(".card [name='arg.command']", "sudo id")
	b.click(".card button", "Save")
	b.sees(".card .error", "auto would offer a card")
	b.fill(".card [name='arg.command']", "rm -f build/c.o")
	b.look("chat-edit")
	b.click(".card button", "Save")
	b.sees(".card", "Deletes build/c.o")
	b.click(".card .allow label", "Remember")
	b.click(".card .allow label", "under build/")
	b.look("chat-remember")
	b.click(".card button", "Allow and remember")
	b.sees(".call .grounds", "remembered")
	b.Ends(turn, "", "done", "done", "done", "done", "failed")
	b.Holds("../backups/old.tar", gone, "build/b.o", "", "deploy.sh", "#!/bin/sh\nset -e\nscp app production:\n")

	b.click(".bar a", "project")
	b.sees("#rules", "Allow deleting under build/")
	b.look("workspace")
	b.click("#rules button", "Forget")
	b.sees("#rules", "None yet")
}

func TestTheInboxByKeyboard(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.open("/approvals")
	b.sees(".empty", "Nothing is waiting")
	b.look("inbox-empty")
	var turns []string
	for _, name := range []string{"a", "b", "c"} {
		b.Write(name, "1")
		b.NewConversation()
		reply := shell("rm " + name)
		reply.Text = "This file is a leftover."
		turns = append(turns, b.Send("Clean up "+name, reply))
		b.sees("#queue a", "rm "+name)
	}
	b.sees(".count", "3")
	b.look("inbox")

	// Another tab decides the card on show. It stays, and so does its row.
	b.Reject(b.Card(turns[0]), wire.Reject{})
	b.sees(".card", "Rejected by")
	b.until(`document.querySelector("#queue a").innerText.includes("rm a")`)
	b.do(chromedp.KeyEvent("aj"))
	b.sees(".card .command", "rm b")
	b.look("inbox-card")
	b.do(chromedp.KeyEvent("a"))
	b.sees(".card", "Allowed by")
	b.do(chromedp.KeyEvent("j"))
	b.sees(".card .command", "rm c")
	b.do(chromedp.KeyEvent("r"))
	b.until(`document.activeElement.name === "reason"`)
	b.do(chromedp.KeyEvent("a jar\r"))
	b.sees(".card", "a jar")
	b.Ends(turns[1], "", "done")
	b.Holds("a", "1", "b", gone, "c", "1")
	b.click(".tabs a", "Decided")
	b.until(`document.querySelectorAll("#queue a").length === 3`)
	b.look("inbox-history")
}

func TestACardThatSlidesUnderThePointerTakesNoClick(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("a", "1", "b", "2")
	turn := b.Send("Go", shell("rm a"))
	card := b.Card(turn)
	b.open("/approvals/" + card.ID)
	b.sees(".card", "rm a")
	const allowButton = `document.querySelector("[data-key=a]").getBoundingClientRect().toJSON()`
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[struct{ X, Y float64 }](allowButton))
	servertest.Must(t, err)
	b.do(chromedp.MouseEvent("mouseMoved", at.X+9, at.Y+30))
	b.until(`performance.now = () => 0`) // so that the moment lasts, however slow this machine is

	servertest.Call[wire.Card](b.World, "POST", "/approvals/"+card.ID+"/edit", wire.Edit{Arguments: wire.JSON(`{"command":"rm b"}`)})
	b.sees(".card .command", "rm b")
	b.until(`!addEventListener("submit", () => window.sent = true, true)`)
	b.do(chromedp.MouseClickXY(at.X+9, at.Y+30))
	if b.holds("window.sent") {
		t.Fatal("a click that was meant for one call allowed another")
	}
	b.do(chromedp.MouseEvent("mouseMoved", at.X+10, at.Y+30), chromedp.MouseClickXY(at.X+10, at.Y+30))
	b.sees(".card", "Allowed by")
}
