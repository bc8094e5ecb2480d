package web_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestUndoAndRedo(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("list.txt", "one\ntwo\nthree\n", "docs/guide.md", "# Guide\n", "notes.txt", "old\n")
	b.SetLevel("full")
	tidy := shell("sed -i s/one/ONE/ list.txt; rm -r docs; echo x > report.md; echo agent > notes.txt; " +
		"mkdir out; cd out; seq 30 | xargs touch; touch ../../outside")
	b.Model.Add(modeltest.Say("Hello."), tidy, modeltest.Say("I tidied up, and wrote a report."))
	b.say("Hello")
	b.sees(".unchanged", "No file changed")
	b.say("Tidy up")
	b.sees(".results", "30 files")
	b.sees(".results .note", "outside")
	b.click(".results summary", "list.txt")
	b.sees(".results .added", "ONE")
	b.look("results")

	b.Write("list.txt", "ONE\ntwo\nmine\n")
	b.click(".results a", "Undo")
	b.sees(".path", "Merge")
	b.Write("notes.txt", "mine\n")
	b.click("[aria-label='report.md']", "")
	b.click("button", "Undo")
	b.sees(".note", "nothing was undone")
	b.sees(".path a", "Download the old version")
	b.click(".path summary", "list.txt")
	b.look("undo-preview")
	b.click("button", "Undo")

	b.sees(".undone", "Undid 3 messages")
	b.until(`find(".prose", "Hello.") && !find(".said", "Tidy up")`)
	b.Holds("list.txt", "one\ntwo\nmine\n", "docs/guide.md", "# Guide\n", "report.md", "x\n", "notes.txt", "mine\n", "out/1", gone)
	b.look("undone")
	b.click(".undone button", "Redo")
	b.until(`find(".said", "Tidy up") && find(".results") && !find(".undone")`)
	b.Holds("list.txt", "ONE\ntwo\nmine\n", "docs/guide.md", gone, "out/1", "")

	b.click(".prose", "Hello.")
	b.click(".to-here", "Undo to here")
	b.click("button", "Undo changes only")
	b.sees(".notice", "The user undid changes")
	b.sees(".results", "was undone since")
	b.Holds("report.md", gone)

	b.click(".bar button", "Snapshot now")
	b.sees(".saved", "Saved")
	b.click("[aria-label='Snapshots and undos']", "")
	b.sees(".undo", "Undo of changes only: partly succeeded")
	b.look("versions")
	b.click(".rows a", "Taken by hand")
	b.click(".files a", "docs/")
	b.sees(".files", "guide.md")
	b.look("snapshot")
	b.click(".bar a", "In the chat")
	b.sees(".said", "Tidy up")
}

var undoFiles = flag.Int("undo-files", 1200, "how many files the turn changes that is undone by folder")

func TestAnUndoOfManyFilesIsTickedByFolder(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	for i := range *undoFiles / 2 {
		b.Write(fmt.Sprint("data/", i), "old", fmt.Sprint("src/", i%40, "/", i), "old")
	}
	b.Write("docs/a", "old", "docs/b", "old")
	b.SetLevel("full")
	turn := b.Ends(b.Send("!find . -type f -exec sed -i s/old/new/ {} +; mkdir out; touch out/a out/b"), "", "done").ID
	b.open("/undo?turn=" + turn)
	b.sees(".path", fmt.Sprint(*undoFiles/2, " files"))
	b.click("[aria-label='out/']", "")
	b.click("[aria-label='docs/']", "")
	b.until(`!find("[aria-label='out/a']").checked && !find("[aria-label='docs/b']").checked`)
	b.click("[aria-label='out/b']", "")
	b.until(`find("[aria-label='out/']").indeterminate`)
	b.click("summary", "Leave single paths")
	b.fill("[name=leave]", "data/7")
	b.look("undo-many")
	b.click("button", "Undo")
	b.sees(".undone", "Undo what it left (4 paths)")
	b.Holds("data/6", "old", "data/7", "new", "src/39/39", "old", "docs/a", "new", "out/a", "", "out/b", gone)

	b.click(".undone a", "Undo what it left")
	b.click("[aria-label='docs/b']", "")
	b.click("button", "Undo")
	b.sees(".undone", "(1 path)")
	b.Holds("data/7", "old", "docs/a", "old", "docs/b", "new", "out/a", gone)

	b.Write("docs/a", "mine")
	b.click(".undone button", "Redo")
	b.sees(".undo", "Redo: partly succeeded")
	b.sees(".undo .problem", "changed since")
}

func TestWhatAnUndoTookAwayIsRestoredOnItsPage(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	job := modeltest.Use(modeltest.Shell("touch made"), modeltest.Call{Name: "shell", Args: `{"command":"sleep 300","background":true}`})
	turn := b.Ends(b.Send("Start the server", job), "", "done", "done").ID
	b.Write("essay.md", "mine", "notes.md", "mine")
	b.open("/undo?turn=" + turn)
	b.sees(".reason", "only a background job ran")
	b.look("undo-beside-a-job")
	b.click("[aria-label='notes.md']", "")
	b.click("button", "Undo")
	b.click(".undone a", "Details")
	b.Holds("essay.md", "mine", "notes.md", gone, "made", gone)
	b.click(".undo a", "What it removed or overwrote")
	b.click("[aria-label='Restore: notes.md']", "")
	b.sees("[role=status]", "Brought back")
	b.look("snapshot-restored")
	b.Holds("notes.md", "mine", "made", gone)
}

func TestASaveThatCouldNotBeKeptIsNamed(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	servertest.Call[wire.Settings](b.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{MaxFileMiB: 1}})
	turn := b.Send("!touch started; until test -e go; do sleep 0.02; done; echo Generated. > poster.psd")
	servertest.Eventually(t, "the command", func() bool { return b.Content("started") != gone })
	b.Write("poster.psd", strings.Repeat("x", 2<<20))
	b.Saves("note", "1")
	b.Saves("note", "2") // by when a whole snapshot has seen the poster
	b.Write("go", "")
	b.Ends(turn, "", "done")
	b.open("/chats/" + b.Conversation)
	b.sees(".results .missed", "poster.psd")
	b.look("results-missed")
	b.open("/undo?turn=" + turn)
	b.sees(".missed", "poster.psd")
	b.look("undo-missed")
}

func TestASaveThatACommandOverwroteIsFoundAndRestored(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("docs/my essay.md", "# Essay\n\nFirst draft.\n")
	turn := b.Send("!touch started; until test -e go; do sleep 0.02; done; echo Generated. > 'docs/my essay.md'")
	servertest.Eventually(t, "the command", func() bool { return b.Content("started") != gone })
	b.Saves("docs/my essay.md", "# Essay\n\nMy better draft.\n")
	b.Write("go", "")
	b.Ends(turn, "", "done")
	b.open("/chats/" + b.Conversation)
	b.sees(".results .replaced a", "docs/my essay.md")
	b.look("results-replaced")
	b.open("/undo?turn=" + turn)
	b.sees(".replaced a", "docs/my essay.md")
	b.look("undo-replaced")
	b.click(".replaced a", "docs/my essay.md")
	b.sees(".version .added", "My better draft.")
	b.look("file-versions")
	b.until(`[...document.querySelectorAll(".version")]
		.find(v => v.querySelector(".added")?.textContent.includes("My better")).id = "mine"`)
	b.click("#mine button", "Restore")
	b.sees("[role=status]", "Restored")
	b.sees(".version:has(.now) .added", "My better draft.")
	b.look("file-version-restored")
	b.Holds("docs/my essay.md", "# Essay\n\nMy better draft.\n")

	b.open("/chats/" + b.Conversation + "/versions")
	b.fill("[name=path]", "started\r")
	b.sees(".version", "0 bytes")
}

func TestAWorkspaceIsPointedAtItsFoldersNewPlace(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Ends(b.Send("!touch made"), "", "done")
	servertest.Must(t, os.Rename(b.Dir, b.Dir+"2"))
	b.open("/chats/" + b.Conversation)
	b.click(".note a", "Name its new place")
	b.click("summary", "Remove the workspace")
	b.look("folder-gone")
	b.fill("input[name=to]", b.Dir+"2\r")
	b.until(`!find("h2", "A folder has gone") && find("[name=folders]").value === %s`, b.Dir+"2")
}

func TestACardForAFileThatUndoDoesNotCover(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("data/model.bin", "", "test.sh", "echo passed")
	servertest.Must(t, os.Truncate(b.Dir+"/data/model.bin", 5<<30))
	b.say("!sh test.sh")
	b.sees(".card", "Run this beside a file that undo does not cover?")
	b.click(".card .allow label", "Remember")
	b.sees(".card .allow label", "Allow any program to change data/model.bin without undo")
	b.click(".card .allow label", "any file that undo does not cover")
	b.look("chat-uncovered")
	b.click(".card button", "Allow and remember")
	b.until(`!find(".card") && !find("button", "Stop")`)
	b.say("!sh test.sh")
	b.sees(".call .grounds", "remembered")
}
