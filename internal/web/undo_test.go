package web_test

import (
	"testing"

	"remit/internal/model/modeltest"
	"remit/internal/server/servertest"
)

func TestUndoAndRedo(t *testing.T) {
	b := browse(servertest.New(t))
	b.Write("list.txt", "one\ntwo\nthree\n", "docs/guide.md", "# Guide\n", "notes.txt", "old\n")
	b.SetLevel("full")
	b.Model.Add(modeltest.Say("Hello."), shell("sed -i s/one/ONE/ list.txt; rm -r docs; echo x > report.md; echo agent > notes.txt; mkdir out; cd out; seq 30 | xargs touch; touch ../../outside"),
		modeltest.Say("I tidied up, and wrote a report."))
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
