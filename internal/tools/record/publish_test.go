package record_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

func share(w, with *world, access string) {
	w.Helper()
	servertest.Call[wire.JSON](w, "PUT", "/workspaces/"+w.Workspace+"/shares/"+with.Me(), wire.NewShare{Access: access})
}

func colleague(w *world, name string) *world {
	w.Helper()
	other := w.Join(name, "editor")
	other.Workspace = w.Workspace
	share(w, other, "publish")
	return other
}

func setColumns(w *world, id string, columns ...wire.Column) {
	w.Helper()
	path, n := "/records/"+id+"/columns", wire.NewColumns{Columns: columns}
	n.Digest = servertest.Call[wire.Review](w, "PUT", path, n).Digest
	servertest.Call[wire.Review](w, "PUT", path, n)
}

func answers(w *world, want int, links ...string) {
	w.Helper()
	for _, link := range links {
		if status, _ := w.Visit(link); status != want {
			w.Errorf("%s answers %d, want %d", link, status, want)
		}
	}
}

func invite(w *world, ids ...string) wire.Guest {
	w.Helper()
	g := servertest.Call[wire.Guest](w, "POST", "/workspaces/"+w.Workspace+"/guests", wire.NewGuest{Name: "A reader", Records: ids})
	answers(w, http.StatusOK, g.Link)
	return g
}

func TestThePagesOfAReviewHoldEveryChangeWithItsAuthor(t *testing.T) {
	w := start(t)
	ada, bo := colleague(w, "Ada"), colleague(w, "Bo")
	csv := []byte("Key,Note\n")
	for i := range 450 {
		csv = fmt.Appendf(csv, "k%d,old\n", i+1)
	}
	table, doc := w.Import("T", string(csv)), w.Document("Plan", "One.\n\nTwo.\n\nThree.")
	w.Publish("live", table, doc.ID)
	ada.Save(doc.ID, "First.\n\nTwo.\n\nThree.")
	bo.Save(doc.ID, "First.\n\nTwo.\n\nThird.")
	want := map[string]string{
		"Line 1: First.": "Ada", "Line 5: Third.": "Bo", "Removed: ": "Bo", "Added: Key: new": "Ada", "k450: secret": "Bo",
	}
	for _, from := range []int64{1, 151} {
		var edits wire.RowEdits
		for id := from; id < from+150; id++ {
			edits.Rows, want[fmt.Sprintf("k%d: edited", id)] = append(edits.Rows, wire.RowEdit{
				ID: id, Cells: map[string]string{"Note": "edited"},
			}), "Ada"
		}
		servertest.Call[wire.Record](ada, "PATCH", "/records/"+table+"/rows", edits)
	}
	setCell(ada, table, 0, "Key", "new")
	setCell(bo, table, 450, "Note", "secret")
	servertest.Call[wire.Record](bo, "PATCH", "/records/"+table+"/rows", wire.RowEdits{Rows: []wire.RowEdit{{ID: 400, Delete: true}}})
	check := func() {
		t.Helper()
		got := map[string]string{}
		for page := 1; page <= 2; page++ {
			review := servertest.Call[wire.Review](w, "POST", "/workspaces/"+w.Workspace+"/publications", wire.Selection{
				Records: []string{table, doc.ID}, Page: page,
			})
			if review.Pages != 2 {
				t.Errorf("it has %d pages", review.Pages)
			}
			for _, d := range review.Differences {
				for _, f := range d.Fields {
					got[f.Place+": "+f.New] += f.By
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("the pages hold\n%v, want\n%v", got, want)
		}
	}
	check()
	setColumns(bo, table, wire.Column{Name: "Key", Type: "text"}, wire.Column{Name: "Size", Type: "text"},
		wire.Column{Name: "Note", Type: "text"})
	want["Columns: Size (text)"] = "Bo"
	check()
	_, page := w.Fetch("GET", "/records/review?to=live&workspace="+w.Workspace+"&record="+table, "")
	w.Says(page, "page 1 of 2", "Next page", "by Ada")
	lacks(w, page, "This is all")
}

func TestARetypedColumnIsReadOneWay(t *testing.T) {
	w := start(t)
	for i, c := range []struct{ to, values, want, refusal string }{
		{"number", "1.234,50|1.200|n/a|15.000", "1234.5|1200||15000", ""},
		{"number", "1,200|0.5|1.125|n/a", "1200|0.5|1.125|", ""},
		{"number", "1.234.567|-1,200|7", "1234567|-1.2|7", ""},
		{"number", "1.200|7", "", "could be 1.2 or 1200"},
		{"number", "1,5|2.5", "", "different ways"},
		{"date", "01/02/2026|03/31/2026|2026-05-06", "2026-01-02|2026-03-31|2026-05-06", ""},
		{"date", "01.02.2026|13.02.26|soon", "2026-02-01|2026-02-13|", ""},
		{"date", "01/02/2026", "", "could be 2026-02-01 or 2026-01-02"},
		{"date", "26-03-15|25-12-01", "", "first or last"},
		{"date", "31/03/2026|03/31/2026", "", "different ways"},
	} {
		id := w.Create(wire.NewRecord{Kind: "table", Name: fmt.Sprint("T", i), Columns: []wire.Column{{Name: "A", Type: "text"}}}).ID
		for value := range strings.SplitSeq(c.values, "|") {
			setCell(w, id, 0, "A", value)
		}
		column := wire.Column{Name: "A", Type: c.to}
		if c.refusal != "" {
			w.Says(servertest.Refused(w, "invalid", "PUT", "/records/"+id+"/columns",
				wire.NewColumns{Columns: []wire.Column{column}}).Detail, c.refusal)
			continue
		}
		setColumns(w, id, column)
		var got []string
		for _, r := range w.Record(id, "dev").Rows {
			got = append(got, r.Cells[0])
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s becomes %q, want %s", c.values, got, c.want)
		}
	}
}

func TestAGuestsLinkEnds(t *testing.T) {
	servertest.Each(t, func(w *world) {
		doc, ada := w.Document("Plan", "x"), colleague(w, "Ada")
		w.Publish("live", doc.ID)
		own, lowered := invite(w, doc.ID), invite(ada, doc.ID)
		share(w, ada, "work")
		answers(w, http.StatusNotFound, lowered.Link)
		share(w, ada, "publish")
		unshared := invite(ada, doc.ID)
		servertest.Call[wire.JSON, servertest.None](w, "DELETE", "/workspaces/"+w.Workspace+"/shares/"+ada.Me(), nil)
		share(w, ada, "publish")
		answers(w, http.StatusNotFound, unshared.Link)
		deactivated, person := invite(ada, doc.ID), "/people/"+ada.Me()
		for _, active := range []bool{false, true} {
			servertest.Call[wire.Person](w, "PATCH", person, wire.PersonChange{Active: &active})
			answers(w, http.StatusNotFound, deactivated.Link)
		}
		answers(w, http.StatusOK, own.Link)
		servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
			_, err := tx.ExecContext(w.Context(), "UPDATE guests SET expires_at = $1 WHERE id = $2", store.Now(), own.ID)
			return err
		}))
		answers(w, http.StatusNotFound, own.Link)
		for _, g := range servertest.Get[wire.List[wire.Guest]](w, "/workspaces/"+w.Workspace+"/guests").Items {
			if g.State != map[bool]string{true: "expired", false: "revoked"}[g.ID == own.ID] {
				w.Errorf("%s is %s", g.ID, g.State)
			}
		}
	})
}

func TestDeletingEndsLinksForGood(t *testing.T) {
	w := start(t)
	doc, other := w.Document("Plan", "x"), w.Document("Other", "y")
	w.Publish("live", doc.ID, other.ID)
	w.Publish("preview", doc.ID)
	old, single, both := named(w, "Plan"), invite(w, doc.ID), invite(w, doc.ID, other.ID)
	servertest.Call[wire.Record, servertest.None](w, "DELETE", "/records/"+doc.ID, nil)
	servertest.Call[wire.Record](w, "POST", "/records/"+doc.ID+"/restore", wire.Restore{})
	w.Publish("live", doc.ID)
	w.Publish("preview", doc.ID)
	answers(w, http.StatusNotFound, old.Link, old.PreviewLink, single.Link, both.Link+"/"+doc.ID)
	answers(w, http.StatusOK, named(w, "Plan").Link, both.Link+"/"+other.ID)
}

func TestLiveHasItsOwnNames(t *testing.T) {
	w := start(t)
	w.PriceInCents("anthropic/scripted")
	policy, other, draft := w.Document("Policy", "The policy."), w.Document("Other", "Another."), w.Document("Secret draft", "z")
	w.Publish("live", policy.ID, other.ID)
	servertest.Call[wire.Record](w, "PATCH", "/records/"+policy.ID, wire.Rename{Name: "Secret plan"})
	servertest.Call[wire.Record](w, "PATCH", "/records/"+other.ID, wire.Rename{Name: "Policy"})
	w.Conversation = servertest.Call[wire.Grant](w, "POST", "/grants", wire.NewGrant{
		Limit: "100000", NewConversation: wire.NewConversation{Workspace: w.Workspace}, Scope: wire.Scope{
			Workspaces: []string{w.Workspace}, Environments: []string{"live"}, Tools: []string{"read_record", "edit_document", "edit_rows"},
		},
	}).Conversation
	turn := w.Send("Go", use(
		tool("read_record", "name", "Policy", "environment", "live"),
		tool("read_record", "name", draft.ID, "environment", "live"),
		tool("read_record", "name", "secret plan", "environment", "live"),
		tool("read_record", "name", "secret draft", "environment", "live"),
		raw("edit_rows", `{"name": "`+policy.ID+`", "environment": "live", "rows": [{"id": 1}]}`),
		tool("edit_document", "name", policy.ID, "environment", "live", "old", "The", "new", "Our"),
	))
	w.Allow(w.Card(turn), wire.Allow{})
	calls := servertest.Calls(w.Ends(turn, "", "done", "failed", "failed", "failed", "invalid", "done"))
	for i, words := range []string{
		"The policy.", "not published", "no record", "no record", "“Policy” is a document", "Document “Policy”",
	} {
		w.Says(calls[i].Result, words)
		lacks(w, calls[i].Result+told(calls[i].Preview.Changes...), "Secret")
	}
}
