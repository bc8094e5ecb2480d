package web_test

import (
	"slices"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func TestAViewsPageIsTrueAndItsFormDropsNothing(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	const header = "Item,Town,Amount,Tax,Note\n"
	table := b.Import("Sales", header+"bolt,Ulm,4,1,a\n")
	charts := []wire.Chart{{Sum: "Amount"}, {Sum: "Tax"}, {GroupBy: "Note"}}
	sums := b.Create(wire.NewRecord{Kind: "dashboard", Name: "Sums", View: wire.View{Table: table, Charts: charts}}).ID
	shown := []string{"Item", "Tax", "Note", "Town"}
	board := b.Create(wire.NewRecord{Kind: "board", Name: "Lanes", View: wire.View{Table: table, GroupBy: "Town", Show: shown}}).ID
	b.Publish("live", table, sums, board)

	b.open("/records/" + board + "/view")
	b.click("button", "Save")
	b.sees(".lane", "bolt")
	if got := b.Record(board, "dev").View.Show; !slices.Equal(got, shown) {
		t.Errorf("saving the form made the cards show %q", got)
	}

	b.Import("Sales", header+"bolt,Ulm,40,1,a\n")
	b.open("/records/" + sums)
	b.sees(".stage", "its table has unpublished changes")
	b.look("record-view-outdated")
	b.click("#publish", "Publish")
	b.sees(".difference", "Its own settings have not changed")
	b.look("record-view-review")
	b.click("button.primary", "Publish")
	b.sees(".stage.live", "Live")
	b.sees(".total", "40")

	path := "/records/" + table + "/columns"
	fewer := wire.NewColumns{Columns: []wire.Column{
		{Name: "Item", Type: "text"}, {Name: "Town", Type: "text"}, {Name: "Amount", Type: "text"},
	}}
	fewer.Digest = servertest.Call[wire.Review](b.World, "PUT", path, fewer).Digest
	servertest.Call[wire.Review](b.World, "PUT", path, fewer)
	b.Publish("live", table)
	b.open("/records?workspace=" + b.Workspace)
	b.sees(".stage.broken", "Live · broken")
	b.look("record-shelf-broken")
	for id, words := range map[string]string{sums: "is not a column of numbers", board: "no column “Tax”"} {
		b.open("/records/" + id + "/view")
		b.sees("form.column", "Note (removed)")
		b.click("button", "Save")
		b.sees(".error", words)
		b.look("record-view-form-" + b.Record(id, "dev").Kind)
	}
	if got := b.Record(sums, "dev").View.Charts; !slices.Equal(got, charts) {
		t.Errorf("saving the form left the charts %+v", got)
	}

	storetest.Exec(t, b.Server.DB, "DELETE FROM row_chunks")
	b.open("/records/" + table)
	b.sees(".error", "damaged")
	b.look("record-damaged")
}

func TestAViewIsPublishedWithATableThatIsNotLiveYet(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	view := wire.View{Table: b.Import("Sales", "Item,Amount\nbolt,4\n"), Charts: []wire.Chart{{Sum: "Amount"}}}
	b.open("/records/" + b.Create(wire.NewRecord{Kind: "dashboard", Name: "Sums", View: view}).ID)
	b.click("#publish", "Publish")
	b.sees(".difference", "the rows of “Sales” that are published with it")
	b.click("button.primary", "Publish")
	b.sees(".stage.live", "Live")
	b.sees(".total", "4")
}
