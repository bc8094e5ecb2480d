package record_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestAllowAllRunsThreeOfFive(t *testing.T) {
	servertest.Each(t, func(w *world) {
		table, old := w.Import("Stock", stock), w.Document("Old", "x")
		servertest.Call[wire.Record, servertest.None](w, "DELETE", "/records/"+old.ID, nil)
		turn := w.Send("Go", use(
			tool("write_document", "name", "Plan", "text", "We ship in May."),
			tool("edit_document", "name", "Plan", "old", "May", "new", "June"),
			raw("edit_rows", `{"name": "Stock", "rows": [{"id": 1, "cells": {"Count": 5}}, {"id": 2, "cells": {"Count": "many"}}]}`),
			raw("edit_rows", `{"name": "Stock", "rows": [{"id": 3, "cells": {"Count": 2.50}}, {"cells": {"Item": "washer"}}]}`),
			tool("empty_bin"),
		))
		var batch wire.Batch
		cards := w.Cards(turn, 4)
		for _, c := range cards {
			batch.Cards = append(batch.Cards, wire.Seen{ID: c.ID, Digest: c.Digest})
		}
		w.Says(told(cards[1].Preview.Changes...), "Plan in dev", "Line 1: We ship in May. → We ship in June.")
		w.Says(told(cards[2].Preview.Changes...), "screw Count: 1 → 2.5", "Added:  → Item: washer")
		if skipped := servertest.Call[wire.Skipped](w, "POST", "/approvals/allow", batch).Skipped; !slices.Equal(skipped,
			[]string{cards[3].ID}) {
			w.Fatalf("skipped %v", skipped)
		}
		w.Reject(w.Card(turn), wire.Reject{})
		calls := servertest.Calls(w.Ends(turn, "", "done", "done", "invalid", "done", "rejected"))
		w.Says(calls[2].Result, "ntry 2 of 2", "“many” is not a number")
		w.Reads(named(w, "Plan").ID, "dev", "We ship in June.\n")
		w.Reads(table, "dev", "Item,Count,Note\nbolt,4,old\nnut,7,\nscrew,2.5,rare\nwasher,,\n")
		named(w, "Old")

		turn = w.Send("Empty it", use(tool("empty_bin")))
		card := w.Card(turn)
		w.Allow(card, wire.Allow{})
		w.Allow(card, wire.Allow{Confirm: true})
		w.Ends(turn, "", "done")
		servertest.Refused[servertest.None](w, "not_found", "GET", "/records/"+old.ID, nil)
	})
}

func TestAPersonsEditMakesTheCardStale(t *testing.T) {
	w := start(t)
	doc := w.Document("Plan", "One.\n\nTwo.")
	turn := w.Send("Go", use(tool("edit_document", "name", "Plan", "old", "One.", "new", "First.")))
	card := w.Card(turn)
	w.Save(doc.ID, "One.\n\nTwo, mine.")
	w.Allow(card, wire.Allow{})
	renewed := w.Card(turn)
	if state := servertest.Get[wire.Card](w, "/approvals/"+card.ID).State; state != "stale" || renewed.ID == card.ID {
		t.Errorf("the first card is %s", state)
	}
	w.Reads(doc.ID, "dev", "One.\n\nTwo, mine.\n")
	w.Allow(renewed, wire.Allow{})
	w.Ends(turn, "", "done")
	w.Reads(doc.ID, "dev", "First.\n\nTwo, mine.\n")
}

func TestAnImportAlwaysAsks(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.SetLevel("full")
		table := w.Import("Stock", stock)
		w.Write("new.csv", "Item;Count;Since\nbolt;4;\nnut;8,5;31.01.2026\nwasher;2;\n",
			"bad.csv", "Item,Count\nbolt,1\nnut,some\n", ".env", "KEY,Value\na,hidden\n")
		turn := w.Send("Go", use(tool("import_table", "path", "bad.csv", "name", "Stock"),
			tool("import_table", "path", ".env", "name", "Keys")))
		calls := servertest.Calls(w.Ends(turn, "", "invalid", "invalid"))
		w.Says(calls[0].Result, "ine 3, column “Count”: “some” is not a number")
		lacks(w, calls[1].Result, "hidden")
		w.Reads(table, "dev", stock)

		turn = w.Send("Go", use(tool("import_table", "path", "new.csv", "name", "Stock")))
		card := w.Card(turn)
		w.Says(card.Class+told(card.Preview.Changes...), "bulk", "Rows: 1 added, 1 changed, 1 removed.",
			"Columns:  → Since (date)", "Columns: Note (text) → ",
			"nut Count: 7 → 8.5", "Removed: Item: screw", "“Note” loses 2 values, such as “old”, “rare”.")
		setCell(w, table, 1, "Count", "5")
		w.Allow(card, wire.Allow{})
		card = w.Card(turn)
		w.Reads(table, "dev", strings.Replace(stock, "4", "5", 1))
		w.Says(told(card.Preview.Changes...), "2 changed")
		w.Allow(card, wire.Allow{})
		w.Ends(turn, "", "done")
		w.Reads(table, "dev", "Item,Count,Since\nbolt,4,\nnut,8.5,2026-01-31\nwasher,2,\n")

		turn = w.Send("Go", use(raw("set_columns",
			`{"name": "Stock", "columns": [{"name": "Amount", "was": "Count", "type": "number"}, `+
				`{"name": "Item", "type": "choice", "choices": ["Bolt", "nut"]}]}`)))
		card = w.Card(turn)
		w.Says(told(card.Preview.Changes...), "“Item” loses 1 value, such as “washer”.",
			"“Since” loses 1 value", "Count (number) → Amount (number)")
		w.Allow(card, wire.Allow{})
		w.Ends(turn, "", "done")
		w.Reads(table, "dev", "Amount,Item\n4,Bolt\n8.5,nut\n2,\n")
	})
}

func TestAGrantForDevDoesNotReachLive(t *testing.T) {
	w := start(t)
	w.SetLevel("full")
	w.PriceInCents("anthropic/scripted")
	doc := w.Document("Plan", "The live words.")
	w.Publish("live", doc.ID)
	w.Save(doc.ID, "A draft.")
	w.Conversation = servertest.Call[wire.Grant](w, "POST", "/grants", wire.NewGrant{
		Limit: "1000", NewConversation: wire.NewConversation{Workspace: w.Workspace}, Scope: wire.Scope{
			Workspaces: []string{w.Workspace}, Environments: []string{"dev"},
			Tools: []string{"read_record", "list_records", "edit_document", "publish_records", "restore_record"},
		},
	}).Conversation
	turn := w.Send("Go", use(
		tool("read_record", "name", "Plan"),
		tool("read_record", "name", "Plan", "environment", "live"),
		tool("list_records", "environment", "live"),
		tool("edit_document", "name", "Plan", "environment", "live", "old", "live", "new", "other"),
		tool("edit_document", "name", "Plan", "environment", "live", "old", "not there", "new", "other"),
		raw("publish_records", `{"records": ["Plan"]}`),
		raw("restore_record", `{"name": "Plan", "version": 2}`),
	))
	calls := servertest.Calls(w.Ends(turn, "", "done", "denied", "denied", "denied", "denied", "denied", "denied"))
	w.Says(calls[0].Result, "A draft.")
	for _, c := range calls[1:] {
		w.Says(c.Result, "does not name the environment live")
		lacks(w, c.Result+told(c.Preview.Changes...), "live words")
	}
	w.Reads(doc.ID, "live", "The live words.\n")
}

func TestClasses(t *testing.T) {
	w := start(t)
	w.Publish("live", w.Import("Stock", stock), w.Document("Plan", "Words.").ID)
	for class, calls := range map[string][]modeltest.Call{
		"change": {tool("rename_record", "name", "Plan", "to", "Scheme"), tool("translate", "name", "Plan", "language", "German")},
		"publish": {
			tool("write_document", "name", "Plan", "environment", "live", "text", "x"), raw("unpublish_records", `{"records": ["Plan"]}`),
			raw("publish_records", `{"records": ["Plan"], "environment": "preview"}`),
			raw("invite_guest", `{"guest": "A reader", "records": ["Plan"]}`),
			raw("create_table", `{"name": "Orders", "columns": [{"name": "Item", "type": "link", "table": "Stock"}]}`),
			raw("set_view", `{"name": "Sums", "kind": "dashboard", "table": "Stock", "charts": [{"sum": "Count"}]}`),
		},
	} {
		for _, call := range calls {
			turn := w.Send("Go", use(call))
			card := w.Card(turn)
			w.Reject(card, wire.Reject{})
			if card.Class != class {
				t.Errorf("%s is %s, want %s", call, card.Class, class)
			}
			w.Ends(turn, "", "rejected")
		}
	}
	turn := w.Send("Read", use(
		raw("read_record",
			`{"name": "stock", "environment": "live", "where": [{"column": "Count", "is": ">", "value": "1"}], `+
				`"sort": "Count", "descending": true}`),
		raw("read_record", `{"name": "Stock", "total": {"sum": "Count"}}`), tool("export_table", "name", "Stock"),
		tool("list_records"), tool("record_history", "name", "Plan"), tool("generate"),
	))
	calls := servertest.Calls(w.Ends(turn, "", "done", "done", "done", "done", "done", "done"))
	w.Says(calls[0].Result, "Note (text)\n2,nut,7,\n1,bolt,4,old\n")
	w.Says(calls[1].Result, ": 12")
	w.Says(calls[3].Result, "a table of 3 rows in 3 columns, live")
	w.Says(calls[4].Result, "1: Created")
	link := regexp.MustCompile(`http\S+`).FindString(calls[2].Result)
	if _, got := w.Fetch("GET", link, ""); got != "\uFEFF"+stock {
		t.Errorf("the export holds %q", got)
	}
	if status, _ := w.Join("Other", "admin").Fetch("GET", link, ""); status != http.StatusNotFound {
		t.Errorf("someone else's export answers %d", status)
	}
}

func TestAGroupBuildsOnItself(t *testing.T) {
	w := start(t)
	turn := w.Send("Go", use(
		raw("create_table", `{"name": "Tasks", "columns": [{"name": "Task", "type": "text"}, {"name": "Done", "type": "yesno"}]}`),
		raw("edit_rows", `{"name": "Tasks", "rows": [{"cells": {"Task": "Paint", "Done": true}}, {"cells": {"Task": "Sand"}}]}`),
		raw("set_view", `{"name": "Board", "kind": "board", "table": "Tasks", "group_by": "Done", "show": ["Task"]}`),
		raw("publish_records", `{"records": ["Tasks", "Board"]}`),
	))
	var batch wire.Batch
	for _, c := range w.Cards(turn, 4) {
		batch.Cards = append(batch.Cards, wire.Seen{ID: c.ID, Digest: c.Digest})
	}
	servertest.Call[wire.Skipped](w, "POST", "/approvals/allow", batch)
	w.Ends(turn, "", "done", "done", "done", "done")
	if lanes := w.Record(named(w, "Board").ID, "live").Lanes; len(lanes) != 2 || lanes[0].Name != "yes" ||
		lanes[0].Cards[0].Cells[0] != "Paint" {
		t.Errorf("the lanes are %+v", lanes)
	}
}

func TestGenerateIsHeldAndSettled(t *testing.T) {
	w := start(t)
	servertest.Call[wire.JSON](w, "PUT", "/prices", wire.NewPrice{Model: "anthropic/writer", Input: "1000", Output: "0"})
	original := w.Document("Plan", "Good morning.")
	turn := w.Send("Go", use(tool("translate", "name", "Plan", "language", "German", "model", "anthropic/writer")), modeltest.Reply{
		Text: "Guten Morgen.", Tokens: 20,
	})
	card := w.Card(turn)
	if card.Class != "change" || card.Price == "" {
		t.Errorf("the card is %+v", card)
	}
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "", "done")
	if got := w.Record(named(w, "Plan (German)").ID, "dev"); got.Text != "Guten Morgen.\n" || got.Original != original.ID {
		t.Errorf("the translation is %+v", got)
	}
	w.SetLevel("auto")
	turn = w.Send("Go", use(tool("generate", "name", "Poem", "prompt", "A poem", "model", "anthropic/writer")),
		modeltest.Fail(401, "bad key"))
	w.Ends(turn, "", "failed")
	if total := servertest.Get[wire.Usage](w, "/usage").Total; total.Spent != "0.02" || strings.Trim(total.Held, "0.") != "" {
		t.Errorf("the ledger says %+v", total)
	}
}

func TestWebSearch(t *testing.T) {
	w := start(t)
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/search" || r.FormValue("format") != "json" || r.FormValue("q") != "tea & cake" {
			http.Error(w, "Forbidden", http.StatusForbidden)
			return
		}
		_, _ = w.Write([]byte(`{"results": [{"title": "Tea", "url": "https://example.test/tea", "content": "All about it"}]}`))
	}))
	defer engine.Close()
	search := use(tool("web_search", "query", "tea & cake"), tool("web_search", "query", "refused"))
	w.Says(servertest.Calls(w.Ends(w.Send("Go", search), "", "denied", "denied"))[0].Result, "No search engine is set up")
	servertest.Call[wire.JSON](w, "PATCH", "/settings", wire.SettingsChange{SearchURL: &engine.URL})
	calls := servertest.Calls(w.Ends(w.Send("Go", search), "", "done", "failed"))
	w.Says(calls[0].Result, "1. Tea\nhttps://example.test/tea\nAll about it")
	w.Says(calls[1].Result, "403", "search.formats")
}
