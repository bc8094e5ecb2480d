package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestCorrectingALiveDocument(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	const original = "## Visiting us\n\nWe open at nine on weekdays, and close at six.\n\n" +
		"- Bring your **member card**.\n- Dogs are welcome.\n"
	doc := b.Document("Opening hours", original)
	b.Publish("live", doc.ID)
	visitorSees := func(words string) {
		t.Helper()
		_, page := b.Visit(b.Record(doc.ID, "live").Link)
		b.Says(page, words)
	}
	correction := modeltest.Tool("edit_document", "name", "Opening hours", "old", "at nine", "new", "at ten")
	b.Model.Add(modeltest.Use(correction), modeltest.Say("Corrected."))
	b.say("We open at ten now")
	b.sees(".card .old del", "nine")
	b.sees(".card .new ins", "ten")
	b.until(`find(".card .old", "nine").offsetTop === find(".card .new", "ten").offsetTop && find(".card .difference h3", "Draft")`)
	b.look("record-card")
	b.click(".card button", "Allow once")
	b.sees(".results", "Opening hours")
	visitorSees("open at nine")

	b.click("#touched", "1")
	b.sees(".shelf", "Live · edited")
	b.click("button", "Publish")
	b.sees(".difference", "by the agent of")
	b.look("record-review")
	b.click("button.primary", "Publish")
	b.sees(".shelf .stage.live", "Live")
	visitorSees("open at ten")

	b.click(".shelf a", "Opening hours")
	b.sees(".document", "at ten")
	b.look("record-document")
	b.click(".tabs a", "History")
	b.click(".history nav a:has(.ai)", "Edited")
	b.sees(".history h2", "By the agent of")
	b.until(`document.querySelectorAll(".history .ai").length === 1`)
	b.look("record-history")
	b.click(".history nav a", "Created")
	b.sees(".history h2", "Version 1")
	b.click("button", "Restore this version")
	b.sees("#content .document", "at nine")
	b.Reads(doc.ID, "dev", original)
	visitorSees("open at ten")

	b.Save(doc.ID, "Mine.")
	b.open("/chats")
	b.click(".chats a", "We open")
	b.click(".results a", "Undo")
	b.sees(".problem", "reverts that edit too")
	b.click("[name=also]", "")
	b.click(".of-record summary", "Opening hours")
	b.look("record-undo")
	b.click("button", "Undo")
	b.sees(".undone", "1 record")
	b.Reads(doc.ID, "dev", original)
	b.goTo(b.Record(doc.ID, "live").Link)
	b.sees(".shared", "at ten")
	b.look("record-shared")
}

func TestWritingADocument(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.click(".sidebar a", "Records")
	b.sees(".empty", "No documents")
	b.click("button", "New document")
	b.fill("#new-document [name=name]", "Notes\r")
	b.fill(".editor textarea", "Shopping")
	b.click(".toolbar button", "Heading")
	b.do(chromedp.KeyEvent("\r- milk\rtea\r\r"))
	b.until(`(() => {
		const canvas = Object.assign(document.createElement("canvas"), {width: 200, height: 80}), clipboardData = new DataTransfer();
		canvas.getContext("2d").fillRect(0, 0, 90, 80);
		canvas.toBlob((blob) => {
			clipboardData.items.add(new File([blob], "shelf.png"));
			find(".editor textarea").dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
		});
		return true;
	})()`)
	b.until(`find(".editor .document h2", "Shopping") && find(".editor .document li", "tea") &&
		find(".editor .document img")?.naturalWidth === 200`)
	b.look("record-editor")

	id := servertest.Get[wire.List[wire.Record]](b.World, "/workspaces/"+b.Workspace+"/records").Items[0].ID
	b.Save(id, "Theirs.")
	b.click("button", "Save the draft")
	b.sees(".editor .error", "yours was not saved")
	b.click("button", "Save mine over theirs")
	b.sees("#content li", "milk")
	if text := b.Record(id, "dev").Text; !strings.HasPrefix(text, "## Shopping\n- milk\n- tea\n\n![shelf](pictures/") {
		t.Errorf("the document holds %q", text)
	}
	b.click(".bar summary", "")
	b.click("button", "Move to the bin")
	b.click(".tabs a", "Bin")
	b.click("button", "Empty the bin")
	b.click("button", "Destroy for good")
	b.sees(".empty", "The bin is empty")
}

func TestWorkingWithATable(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	file := filepath.Join(t.TempDir(), "Orders.csv")
	const orders = "Orders of the spring\n\nCustomer;Stage;Amount;Due;Paid\n" +
		"Bakery;new;1.250,50;01/02/2026;yes\nLibrary;sent;80;03/04/2026;no\nSchool;new;23000;05/06/2026;no\n"
	servertest.Must(t, os.WriteFile(file, []byte(orders), 0o644))
	b.open("/records")
	b.click("a", "Import")
	b.sees("[type=file]", "")
	b.attach("[type=file]", file)
	b.click("button", "Show the plan")
	b.sees(".note", "could be 2026-02-01 or 2026-01-02")
	b.until(`find("[name=dates]").value = "dmy"`)
	b.click("button", "Plan again")
	b.sees(".difference", "3 added")
	b.look("record-import")
	b.click("#import-plan button", "Import")

	b.click(".grid td", "80")
	b.do(chromedp.KeyEvent("lots\r"))
	b.sees(".cell-refusals .error", "not a number")
	b.look("record-cell")
	b.click(".grid td[data-unsaved=lots]", "")
	b.fill(".cell-editor input", "95,5\r")
	b.until(`find(".grid td", "95.5") && !find("[data-unsaved]") && !find(".cell-editor") &&
		document.activeElement.dataset.value === "23000"`)
	b.click("a", "Columns")
	b.until(`(() => {
		const stage = document.querySelectorAll(".column-edit")[1];
		return stage && (stage.querySelector("[name=type]").value = "choice") &&
			(stage.querySelector("[name=choices]").value = "new\nsent\ndone");
	})()`)
	b.fill(".column-edit:last-child [name=name]", "Note")
	b.click("button", "Show the plan")
	b.sees(".difference", "choice: new, sent, done")
	b.look("record-columns")
	b.click("button", "Apply this plan")
	b.click("a", "Add a row")
	b.fill("[name='cell.Customer']", "Garage")
	b.look("record-row")
	b.click("button", "Save")
	b.sees(".grid", "Garage")
	b.click(".grid th a", "Amount")
	b.sees(".grid tbody tr:first-child", "Library")
	b.look("record-table")
	id := servertest.Get[wire.List[wire.Record]](b.World, "/workspaces/"+b.Workspace+"/records").Items[0].ID
	b.Reads(id, "dev", "Customer,Stage,Amount,Due,Paid,Note\n"+
		"Bakery,new,1250.5,2026-02-01,yes,\nLibrary,sent,95.5,2026-04-03,no,\nSchool,new,23000,2026-06-05,no,\nGarage,,,,,\n")

	b.open("/records/" + id + "/view?kind=board")
	b.click("[name=show][value=Amount]", "")
	b.look("record-view-form")
	b.click("button", "Save")
	b.sees(".lane:nth-child(2) .slip", "Amount: 95.5")
	b.look("record-board")
	b.open("/records/" + id + "/view?kind=dashboard")
	b.until(`document.querySelectorAll("[name=chart]")[1].value = "of:Amount"`)
	b.click("button", "Save")
	b.sees(".figure-bars", "250.5")
	b.look("record-dashboard")

	b.Publish("live", id)
	b.open("/records")
	b.look("record-shelf")
	b.click(".tabs a", "Bin")
	b.sees(".tabs [aria-current]", "Bin")
	b.look("record-bin")
	b.click(".tabs a", "Guests")
	b.fill("[name=name]", "The auditor\r")
	b.sees(".panel.good", "shown only now")
	b.look("record-guests")
	b.until(`location.href = find(".panel.good a", "Open").href + "/" + %s`, id)
	b.sees("td", "Bakery")
	b.look("record-for-guest")
	b.open("/records/guests")
	b.click("button", "Revoke")
	b.sees(".guests .tag", "revoked")
}

func TestTypingAcrossCellsLosesNothing(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	id := b.Import("Notes", "A,B,Done\na,b,no\nc,d,no\n")
	b.open("/records/" + id)
	b.click(".grid td[data-value=a]", "")
	// No save is answered until all has been typed.
	b.until(`(() => {
		const real = fetch, held = new Promise((resolve) => (window.release = resolve));
		return !!(window.fetch = (...args) => held.then(() => real(...args)));
	})()`)
	b.do(chromedp.KeyEvent("AAA\thello world\rfirst\rsecond\ty\r"))
	b.until(`!release()`)
	b.until(`!find("[data-unsaved]") && !find(".cell-refusals .error")`)
	b.Reads(id, "dev", "A,B,Done\nAAA,hello world,no\nc,second,yes\n")

	b.click(".grid td[data-value=c]", "")
	theirs := wire.RowEdits{Rows: []wire.RowEdit{{ID: 2, Cells: map[string]string{"A": "theirs"}}}}
	servertest.Call[wire.Record](b.World, "PATCH", "/records/"+id+"/rows", theirs)
	b.do(chromedp.KeyEvent("mine\r"))
	b.sees(".cell-refusals .error", "“A” is now “theirs”")
	b.look("record-conflict")
	b.click("button", "Save mine over theirs")
	b.until(`find(".grid td[data-value=mine]") && !find("[data-unsaved]")`)
}
