package record_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func undo(w *world, req wire.UndoRequest) wire.Undo {
	w.Helper()
	return servertest.Call[wire.Undo](w, "POST", "/undos", req)
}

func redo(w *world) wire.Undo {
	w.Helper()
	return servertest.Call[wire.Undo, servertest.None](w, "POST", "/conversations/"+w.Conversation+"/redo", nil)
}

func TestUndoAndRedo(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.SetLevel("full")
		table, doc := w.Import("Stock", stock), w.Document("Plan", "One.")
		w.Publish("live", doc.ID)
		turn := w.Send("Go", use(
			tool("write_document", "name", "New", "text", "Fresh."), tool("edit_document", "name", "Plan", "old", "One", "new", "Two"),
			raw("publish_records", `{"records": ["Plan"]}`), raw("edit_rows", `{"name": "Stock", "rows": [{"id": 1, "delete": true}]}`),
		))
		w.Ends(turn, "", "done", "done", "done", "done")
		if res := servertest.Get[wire.Results](w, "/turns/"+turn+"/results"); len(res.Records) != 4 || len(res.Lasting) > 0 {
			w.Errorf("the results are %+v", res)
		}
		preview := func() wire.UndoPreview {
			return servertest.Call[wire.UndoPreview](w, "POST", "/undos/preview", wire.UndoRequest{Turn: turn})
		}
		seen := preview()
		setCell(w, table, 2, "Count", "70")
		servertest.Refused(w, "preview_stale", "POST", "/undos", wire.UndoRequest{Turn: turn, Digest: seen.Digest})
		for _, row := range preview().Records {
			if conflict := row.Name == "Stock"; (row.Conflict != "") != conflict || row.Ticked != (!conflict && row.Environment == "dev") {
				w.Errorf("the preview holds %+v", row)
			}
		}

		w.Says(undo(w, wire.UndoRequest{Turn: turn}).Summary, "2 records")
		const mine = "Item,Count,Note\nnut,70,\nscrew,1,rare\n"
		w.Reads(doc.ID, "dev", "One.\n")
		w.Reads(doc.ID, "live", "Two.\n")
		w.Reads(table, "dev", mine)
		if status := named(w, "New").Status; status != "binned" {
			w.Errorf("the new document is %s", status)
		}
		redo(w)
		w.Reads(doc.ID, "dev", "Two.\n")
		w.Reads(named(w, "New").ID, "dev", "Fresh.\n")

		undo(w, wire.UndoRequest{Turn: turn, Also: []string{"Stock", doc.ID + ":live"}, Skip: []string{"New"}})
		w.Reads(doc.ID, "live", "One.\n")
		w.Reads(table, "dev", stock)
		w.Reads(named(w, "New").ID, "dev", "Fresh.\n")
		w.Save(doc.ID, "Mine.")
		if u := redo(w); u.State != "partial" {
			w.Errorf("the redo is %+v", u)
		}
		w.Reads(doc.ID, "dev", "Mine.\n")
		w.Reads(table, "dev", mine)
	})
}

func TestUndoRecordsOnlyAndDiscard(t *testing.T) {
	w := start(t)
	w.SetLevel("full")
	doc := w.Document("Plan", "One.")
	first := w.Send("Go", use(tool("edit_document", "name", "Plan", "old", "One", "new", "Two")))
	w.Ends(first, "", "done")
	turn := w.Send("Go", use(tool("edit_document", "name", "Plan", "old", "Two", "new", "Three"),
		tool("write_file", "path", "a.txt", "content", "a")))
	w.Ends(turn, "", "done", "done")
	seen := servertest.Call[wire.UndoPreview](w, "POST", "/undos/preview", wire.UndoRequest{Turn: turn})
	undo(w, wire.UndoRequest{Turn: turn, RecordsOnly: true, Digest: seen.Digest})
	w.Reads(doc.ID, "dev", "Two.\n")
	w.Holds("a.txt", "a")
	undo(w, wire.UndoRequest{Turn: turn})
	w.Holds("a.txt", servertest.Gone)

	path := "/conversations/" + w.Conversation
	if touched := servertest.Get[wire.List[wire.Record]](w, path+"/records").Items; len(touched) != 1 {
		t.Errorf("touched: %+v", touched)
	}
	review := servertest.Call[wire.Review](w, "POST", path+"/discards", wire.Selection{Records: []string{doc.ID}})
	if got := told(review.Differences...); got != "Plan in dev\nLine 1: Two. → One." {
		t.Errorf("an undone edit must be no conflict: %s", got)
	}
	servertest.Call[wire.Review](w, "POST", path+"/discards", wire.Selection{Records: []string{doc.ID}, Digest: review.Digest})
	w.Reads(doc.ID, "dev", "One.\n")
}
