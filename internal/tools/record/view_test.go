package record_test

import (
	"slices"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

const sales = "Item,Town,Amount\nbolt,Ulm,4\nnut,Bern,7\n"

var (
	item   = wire.Column{Name: "Item", Type: "text"}
	town   = wire.Column{Name: "Town", Type: "text"}
	amount = wire.Column{Name: "Amount", Type: "number"}
)

// publishedViews makes a table with a board and a dashboard, all in preview and in live.
func publishedViews(w *world) (table, board, sums string) {
	w.Helper()
	table = w.Import("Sales", sales)
	board = w.Create(wire.NewRecord{
		Kind: "board", Name: "Lanes", View: wire.View{Table: table, GroupBy: "Town", Show: []string{"Item"}},
	}).ID
	sums = dashboard(w, "Sums", table, wire.Chart{GroupBy: "town", Sum: "Amount"})
	w.Publish("preview", table, board, sums)
	w.Publish("live", table, board, sums)
	return table, board, sums
}

func review(w *world, ids ...string) string {
	w.Helper()
	plan := servertest.Call[wire.Review](w, "POST", "/workspaces/"+w.Workspace+"/publications", wire.Selection{Records: ids})
	return told(plan.Differences...)
}

// sumsAre checks the status of the dashboard that publishedViews has made.
func sumsAre(w *world, want string) {
	w.Helper()
	listed := named(w, "Sums")
	if own := w.Record(listed.ID, "dev").Status; listed.Status != want || own != want {
		w.Errorf("it is listed as %s, and is itself %s; want %s", listed.Status, own, want)
	}
}

func TestAViewSaysWhenItsTableHasMovedOn(t *testing.T) {
	w := start(t)
	w.SetLevel("full")
	table, _, sums := publishedViews(w)
	sumsAre(w, "live")
	w.Says(review(w, sums), "It is the same there already.")

	setCell(w, table, 1, "Amount", "40")
	sumsAre(w, "outdated")
	for _, plan := range []string{review(w, sums), review(w, sums, table)} {
		lacks(w, plan, "the same there already")
		w.Says(plan, "“Sales”")
	}
	_, page := w.Fetch("GET", "/records/"+sums, "")
	w.Says(page, "its table has unpublished changes", "record="+table)
	turn := w.Send("Go", use(tool("list_records"), raw("publish_records", `{"records": ["Sums"]}`)))
	calls := servertest.Calls(w.Ends(turn, "", "done", "done"))
	w.Says(calls[0].Result, "its table has unpublished changes")
	w.Says(calls[1].Result, "“Sales” has changes that are not published")

	w.Publish("live", table)
	sumsAre(w, "live")
	servertest.Call[wire.Record, servertest.None](w, "DELETE", "/records/"+table+"/publications/live", nil)
	sumsAre(w, "broken")
}

func TestViewsFollowARename(t *testing.T) {
	servertest.Each(t, func(w *world) {
		table, board, sums := publishedViews(w)
		before := named(w, "Sales").Version
		shows := func(environment, group, sum string) {
			w.Helper()
			chart, lanes := w.Record(sums, environment).View.Charts[0], w.Record(board, environment)
			if got := figures(w, sums, environment); got != "Bern 7, Ulm 4" || chart != (wire.Chart{GroupBy: group, Sum: sum}) {
				w.Errorf("in %s, %+v shows %s", environment, chart, got)
			}
			if len(lanes.Lanes) != 2 || lanes.View.GroupBy != group || lanes.Lanes[0].Cards[0].Cells[0] != "nut" {
				w.Errorf("in %s, the board is %+v", environment, lanes)
			}
		}
		// A new column takes an old name, and the order changes.
		turn := w.Send("Go", use(raw("set_columns", `{"name": "Sales", "columns": [{"name": "Amount", "type": "number"},
			{"name": "Net", "type": "number", "was": "Amount"},
			{"name": "Town", "type": "text", "was": "Item"}, {"name": "Item", "type": "text", "was": "Town"}]}`)))
		w.Allow(w.Card(turn), wire.Allow{Confirm: true})
		w.Ends(turn, "", "done")
		shows("dev", "Item", "Net")
		shows("live", "Town", "Amount")
		plan := review(w, table)
		w.Says(plan, "Amount (number) → Net (number)", "0 added, 0 changed, 0 removed")
		lacks(w, plan, "loses", "breaks")
		w.Publish("live", table)
		shows("live", "Item", "Net")
		shows("preview", "Town", "Amount")
		sumsAre(w, "live")

		undo(w, wire.UndoRequest{Turn: turn})
		shows("dev", "Town", "Amount")
		redo(w)
		w.Import("Sales", "Net,Town,Item\n4,bolt,Ulm\n7,nut,Bern\n")
		shows("dev", "Item", "Net")

		servertest.Call[wire.Record](w, "PUT", "/records/"+sums+"/view", *w.Record(sums, "dev").View)
		sumsAre(w, "outdated") // saving what it showed changed nothing
		servertest.Call[wire.Record](w, "POST", "/records/"+table+"/restore", wire.Restore{Version: before})
		shows("dev", "Town", "Amount")
	})
}

func TestAViewTellsAColumnFromItsCopy(t *testing.T) {
	w := start(t)
	table, _, sums := publishedViews(w)
	setColumns(w, table, item, town,
		wire.Column{Name: "Cost", Type: "number", Was: "Amount"}, wire.Column{Name: "Amount", Type: "number", Was: "Amount"})
	setCell(w, table, 1, "Cost", "1")
	costs := dashboard(w, "Costs", table, wire.Chart{GroupBy: "Town", Sum: "Cost"})
	for id, want := range map[string]string{sums: "Bern 7, Ulm 4", costs: "Bern 7, Ulm 1"} {
		if got := figures(w, id, "dev"); got != want {
			t.Errorf("%s shows %s, want %s", w.Record(id, "dev").Name, got, want)
		}
	}
}

func TestAPlanNamesTheViewsThatItBreaks(t *testing.T) {
	w := start(t)
	w.SetLevel("full")
	table, _, sums := publishedViews(w)
	plan := func(columns ...wire.Column) string {
		return told(servertest.Call[wire.Review](w, "PUT", "/records/"+table+"/columns", wire.NewColumns{Columns: columns}).Differences...)
	}
	retyped := plan(item, town, wire.Column{Name: "Amount", Type: "text"})
	w.Says(retyped, "It breaks the dashboard “Sums”", "“Amount”")
	lacks(w, retyped, "Lanes")
	w.Says(plan(item, amount), "the dashboard “Sums”", "the board “Lanes”")
	lacks(w, plan(item, town, amount, wire.Column{Name: "Note", Type: "text"}), "breaks")

	im := wire.Import{Name: "Sales", Upload: w.Upload("/workspaces/"+w.Workspace+"/uploads", "Item,Town\nbolt,Ulm\n")}
	imported := servertest.Call[wire.Review](w, "POST", "/workspaces/"+w.Workspace+"/imports", im)
	w.Says(told(imported.Differences...), "breaks the dashboard “Sums”")

	// The draft of the dashboard is mended, and the published one is not.
	servertest.Call[wire.Record](w, "PUT", "/records/"+sums+"/view", wire.View{Table: table, Charts: []wire.Chart{{}}})
	w.Says(plan(item, town), "Once it is published to live, it breaks the dashboard “Sums”")
	setColumns(w, table, item, town)
	w.Says(review(w, table), "It breaks the dashboard “Sums”")
	lacks(w, review(w, table, sums), "breaks")
	turn := w.Send("Go", use(raw("unpublish_records", `{"records": ["Sales"]}`)))
	w.Says(told(servertest.Calls(w.Ends(turn, "", "done"))[0].Preview.Changes...), "breaks the board “Lanes”")
}

func TestPublishingOtherColumnsAsksAtEveryLevel(t *testing.T) {
	w := start(t)
	w.SetLevel("full")
	table := w.Import("Sales", sales)
	publish := use(raw("publish_records", `{"records": ["Sales"]}`))
	w.Ends(w.Send("Go", publish), "", "done")
	setCell(w, table, 1, "Amount", "5")
	w.Ends(w.Send("Go", publish), "", "done")

	asks := func() {
		t.Helper()
		turn := w.Send("Go", publish)
		if state := w.Rest(turn).State; state != "waiting" {
			t.Fatalf("the turn is %s", state)
		}
		card := w.Card(turn)
		if !slices.ContainsFunc(card.Findings, func(f wire.Finding) bool { return f.Class == "bulk" }) {
			t.Errorf("the card has the findings %+v", card.Findings)
		}
		w.Reject(card, wire.Reject{})
		w.Rest(turn)
	}
	setColumns(w, table, item, town)
	asks()
	w.Reads(table, "live", "Item,Town,Amount\nbolt,Ulm,5\nnut,Bern,7\n")
	// Its link would work again, so taking it out first is no way round.
	w.Ends(w.Send("Go", use(raw("unpublish_records", `{"records": ["Sales"]}`))), "", "done")
	asks()
}
