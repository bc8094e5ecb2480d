package record_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestASaveMergesOrWarns(t *testing.T) {
	w := start(t)
	doc, table := w.Document("Plan", "One.\n\nTwo.\n\nThree."), w.Import("Stock", stock)
	path := "/records/" + doc.ID + "/text"
	w.Save(doc.ID, "First.\n\nTwo.\n\nThree.")
	servertest.Call[wire.Record](w, "PUT", path, wire.TextEdit{Text: "One.\r\n\r\nTwo.\r\n\r\nThird.", Base: doc.Version})
	servertest.Refused(w, "edit_conflict", "PUT", path, wire.TextEdit{Text: "Uno.\n\nTwo.\n\nThree.", Base: doc.Version})
	w.Reads(doc.ID, "dev", "First.\n\nTwo.\n\nThird.\n")

	setCell(w, table, 1, "Count", "5")
	edit := func(count string) wire.RowEdits {
		return wire.RowEdits{Base: 1, Rows: []wire.RowEdit{{ID: 1, Cells: map[string]string{"Count": count, "Note": "=1+1"}}}}
	}
	servertest.Refused(w, "edit_conflict", "PATCH", "/records/"+table+"/rows", edit("6"))
	servertest.Call[wire.Record](w, "PATCH", "/records/"+table+"/rows", edit("4"))
	const guarded = "Item,Count,Note\nbolt,5,'=1+1\nnut,7,\nscrew,1,rare\n"
	w.Reads(table, "dev", guarded)
	if cell := w.Record(w.Import("Again", guarded), "dev").Rows[0].Cells[2]; cell != "=1+1" {
		t.Errorf("an export comes back as %q", cell)
	}
}

// Versions branch, since any can be restored, while their edits are stored in one line.
func TestEveryVersionKeepsItsRows(t *testing.T) {
	servertest.Each(t, func(w *world) {
		random, padding := rand.New(rand.NewPCG(1, 2)), strings.Repeat("x", 900)
		rows, last := map[int64]string{}, int64(80)
		for id := range last {
			rows[id+1] = fmt.Sprint("r", id, padding)
		}
		csv := func(rows map[int64]string) string {
			lines := []string{"Text"}
			for _, id := range slices.Sorted(maps.Keys(rows)) {
				lines = append(lines, rows[id])
			}
			return strings.Join(lines, "\n") + "\n"
		}
		table := w.Import("T", csv(rows))
		versions, lasts := map[int64]map[int64]string{1: maps.Clone(rows)}, map[int64]int64{1: last}
		for step := range 50 {
			var r wire.Record
			ids, value := slices.Sorted(maps.Keys(rows)), fmt.Sprint("v", step)
			edit := wire.RowEdit{ID: ids[random.IntN(len(ids))], Cells: map[string]string{"Text": value}}
			switch kind := random.IntN(5); kind {
			case 0:
				to := random.Int64N(int64(len(versions))) + 1
				r, rows, last = servertest.Call[wire.Record](w, "POST", "/records/"+table+"/restore",
					wire.Restore{Version: to}), maps.Clone(versions[to]), lasts[to]
			case 1:
				last++
				edit.ID, rows[last] = 0, value
			case 2:
				edit.Delete = true
				delete(rows, edit.ID)
			default:
				rows[edit.ID] = value
			}
			if r.ID == "" {
				r = servertest.Call[wire.Record](w, "PATCH", "/records/"+table+"/rows", wire.RowEdits{Rows: []wire.RowEdit{edit}})
			}
			versions[r.Version], lasts[r.Version] = maps.Clone(rows), last
			w.Reads(table, "dev", csv(rows))
		}
		for _, query := range []string{"", "&sort=Text"} {
			var got []string
			for page := (wire.RecordContent{Next: "0"}); page.Next != ""; {
				page = servertest.Get[wire.RecordContent](w, "/records/"+table+"?limit=7&cursor="+page.Next+query)
				for _, r := range page.Rows {
					got = append(got, r.Cells[0])
				}
			}
			want := strings.Fields(csv(rows))[1:]
			if query != "" {
				slices.Sort(want)
			}
			if !slices.Equal(got, want) {
				w.Errorf("the pages of %q hold other rows", query)
			}
		}
	})
}

func TestAPersonsImportHoldsOnlyForItsPlan(t *testing.T) {
	w := start(t)
	table, path := w.Import("Stock", stock), "/workspaces/"+w.Workspace
	im := wire.Import{Name: "Stock", Append: true, Upload: w.Upload(path+"/uploads", "Count,Item,Size\n3,pin,S\n")}
	im.Digest = servertest.Call[wire.Review](w, "POST", path+"/imports", im).Digest
	setCell(w, table, 2, "Note", "n")
	servertest.Refused(w, "record_changed", "POST", path+"/imports", im)
	im.Digest = ""
	im.Digest = servertest.Call[wire.Review](w, "POST", path+"/imports", im).Digest
	servertest.Call[wire.Review](w, "POST", path+"/imports", im)
	w.Reads(table, "dev", "Item,Count,Note,Size\nbolt,4,old,\nnut,7,n,\nscrew,1,rare,\npin,3,,S\n")

	orders := w.Create(wire.NewRecord{Kind: "table", Name: "Orders", Columns: []wire.Column{{Name: "Item", Type: "link", Table: "Stock"}}})
	setCell(w, orders.ID, 0, "Item", "pin")
	servertest.Refused(w, "invalid", "PATCH", "/records/"+orders.ID+"/rows",
		wire.RowEdits{Rows: []wire.RowEdit{{Cells: map[string]string{"Item": "gear"}}}})
	w.Says(servertest.Refused(w, "invalid", "POST", path+"/imports", wire.Import{
		Name: "Orders", Upload: w.Upload(path+"/uploads", "Item\nnut\ngear\n"),
	}).Detail, "line 3", "gear")
	w.Upload(path+"/uploads", strings.Repeat("x", 33<<20)) // more than other requests may hold
}

func TestPublishingShowsWhoseEditsGoOut(t *testing.T) {
	w := start(t)
	doc, path := w.Document("Plan", "One."), "/workspaces/"+w.Workspace
	w.Publish("live", doc.ID)
	colleague, reader, stranger := w.Join("Colleague", "editor"), w.Join("Reader", "editor"), w.Join("Stranger", "admin")
	servertest.Call[wire.JSON](w, "PUT", path+"/shares/"+colleague.Me(), wire.NewShare{Access: "work"})
	servertest.Call[wire.JSON](w, "PUT", path+"/shares/"+reader.Me(), wire.NewShare{Access: "read"})
	chosen := wire.Selection{Records: []string{doc.ID}}
	seen := servertest.Call[wire.Review](w, "POST", path+"/publications", chosen)
	colleague.Save(doc.ID, "Unfinished")
	servertest.Refused(w, "record_changed", "POST", path+"/publications", wire.Selection{Records: chosen.Records, Digest: seen.Digest})
	w.Says(told(servertest.Call[wire.Review](w, "POST", path+"/publications", chosen).Differences...),
		"1 change in the draft by Colleague.", "One. → Unfinished")

	servertest.Refused(colleague, "publish_required", "POST", path+"/publications", chosen)
	servertest.Refused[servertest.None](colleague, "publish_required", "DELETE", "/records/"+doc.ID, nil)
	servertest.Refused(reader, "read_only", "PUT", "/records/"+doc.ID+"/text", wire.TextEdit{Text: "x"})
	servertest.Refused[servertest.None](stranger, "not_found", "GET", "/records/"+doc.ID, nil)
	agent := *w
	agent.Token = servertest.Call[wire.Credential](w, "POST", "/credentials", wire.NewToken{Name: "Agent", Kind: "agent"}).Secret
	servertest.Refused[servertest.None](&agent, "person_required", "GET", "/records/"+doc.ID+"?environment=live", nil)
	colleague.NewConversation()
	colleague.Ends(colleague.Send("Go", use(raw("publish_records", `{"records": ["Plan"]}`))), "", "denied")
	w.Reads(doc.ID, "live", "One.\n")

	servertest.Call[wire.Record, servertest.None](w, "DELETE", "/records/"+doc.ID, nil)
	w.Document("Plan", "Another.")
	if back := servertest.Call[wire.Record](w, "POST", "/records/"+doc.ID+"/restore", wire.Restore{}); back.Name != "Plan (2)" ||
		back.Status != "draft" {
		t.Errorf("out of the bin came %+v", back)
	}
}

func TestAGuestSeesWhatIsNamed(t *testing.T) {
	servertest.Each(t, func(w *world) {
		const markup, png = `<script>alert(1)</script><img src=x onerror=alert(1)>`, "\x89PNG\r\n\x1a\n"
		doc, other := w.Document("<b>Plan</b>", "x"), w.Document("Salaries", "Private.")
		picture, unseen := w.Upload("/records/"+doc.ID+"/pictures", png), w.Upload("/records/"+doc.ID+"/pictures", png)
		w.Save(doc.ID, markup+"\n\n[go](javascript:alert(1)) ![far](https://example.test/a.png) ![near]("+picture+")")
		table := w.Import("People", "Name,Team,Wage\n"+markup+",Red,98765\n")
		board := w.Create(wire.NewRecord{
			Kind: "board", Name: "Teams", View: wire.View{Table: table, GroupBy: "Team", Show: []string{"Name"}},
		})
		w.Publish("live", doc.ID, other.ID, table, board.ID)
		w.Save(doc.ID, "Unpublished ![]("+unseen+")")
		guest := servertest.Call[wire.Guest](w, "POST", "/workspaces/"+w.Workspace+"/guests", wire.NewGuest{
			Name: "A reader", Records: []string{doc.ID, board.ID},
		})
		opens := func(want int, addresses ...string) {
			w.Helper()
			for _, address := range addresses {
				if status, _ := w.Visit(address); status != want {
					w.Errorf("%s answers %d, want %d", address, status, want)
				}
			}
		}
		for _, address := range []string{guest.Link, guest.Link + "/" + board.ID, named(w, "<b>Plan</b>").Link, named(w, "People").Link} {
			_, page := w.Visit(address)
			w.Says(page, "&lt;script&gt;alert(1)")
			lacks(w, page, "<script", "<img src=x", "<b>", `"javascript:`, `src="https`, "Unpublished", "Salaries")
			if strings.HasPrefix(address, guest.Link) {
				lacks(w, page, "98765", "Wage", "People", named(w, "Teams").Link[len(w.Server.URL):])
			}
		}
		_, page := w.Visit(guest.Link)
		w.Says(page, `<img src="`+guest.Link[len(w.Server.URL):]+"/"+picture+`" alt="near">`)
		opens(http.StatusOK, guest.Link+"/"+picture)
		opens(http.StatusNotFound, guest.Link+"/"+other.ID, guest.Link+"/"+table, guest.Link+"/"+unseen,
			guest.Link+"x", named(w, "Salaries").Link+"/"+doc.ID)
		opens(http.StatusUnauthorized, "/api/v1/records/"+doc.ID, "/api/v1/"+picture)

		servertest.Call[wire.JSON, servertest.None](w, "DELETE", "/guests/"+guest.ID, nil)
		opens(http.StatusNotFound, guest.Link, guest.Link+"/"+board.ID, guest.Link+"/"+picture)
		link, replaced := named(w, "Salaries").Link, named(w, "People").Link
		servertest.Call[wire.Record, servertest.None](w, "DELETE", "/records/"+other.ID+"/publications/live", nil)
		opens(http.StatusOK, servertest.Call[wire.Record, servertest.None](w, "POST", "/records/"+table+"/links", nil).Link)
		opens(http.StatusNotFound, link, replaced)
	})
}
