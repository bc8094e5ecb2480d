package record_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func dashboard(w *world, name, table string, charts ...wire.Chart) string {
	w.Helper()
	return w.Create(wire.NewRecord{Kind: "dashboard", Name: name, View: wire.View{Table: table, Charts: charts}}).ID
}

// figures spells out what a dashboard shows in an environment.
func figures(w *world, id, environment string) string {
	w.Helper()
	shown := w.Record(id, environment)
	var bars []string
	for _, chart := range shown.Charts {
		for _, bar := range chart {
			bars = append(bars, strings.TrimSpace(bar.Name+" "+bar.Value))
		}
	}
	return strings.Join(bars, ", ") + shown.Problem
}

func TestSumsAreExact(t *testing.T) {
	w := start(t)
	table := w.Import("Ledger", "Who,Amount\nAl,119.99\nAl,-100.00\nAl,-19.99\nBo,999999999999999\nBo,0.01\nCy,0.1\nCy,0.2\nCy,\n")
	id := dashboard(w, "Sums", table, wire.Chart{GroupBy: "Who", Sum: "Amount"}, wire.Chart{Sum: "Amount"})
	if got, want := figures(w, id, "dev"), "Bo 999999999999999.01, Cy 0.3, Al 0, 999999999999999.31"; got != want {
		t.Errorf("the dashboard shows %s, want %s", got, want)
	}
	turn := w.Send("Go", use(raw("read_record", `{"name": "Ledger", "total": {"group_by": "Who", "sum": "Amount"}}`)))
	w.Says(servertest.Calls(w.Ends(turn, "", "done"))[0].Result, `"Al": 0`+"\n", `"Bo": 999999999999999.01`)
	_, page := w.Fetch("GET", "/records/"+id, "")
	w.Says(page, "<span>0</span>", "999\u202f999.31")
}

func TestNumbersCompareByEveryDigit(t *testing.T) {
	w := start(t)
	table := w.Import("T", "Key,N\na,0.10000000000000000002\nb,0.10000000000000000001\nc,-2\nd,-10\ne,9\nf,10\ng,0.1\nh,-2.5\ni,0\n")
	var keys []string
	for _, r := range servertest.Get[wire.RecordContent](w, "/records/"+table+"?sort=N").Rows {
		keys = append(keys, r.Cells[0])
	}
	if strings.Join(keys, "") != "dhcigbaef" {
		t.Errorf("the rows are sorted as %s", keys)
	}
	turn := w.Send("Go", use(raw("read_record", `{"name": "T", "where": [{"column": "N", "value": "0.10"}]}`)))
	result := servertest.Calls(w.Ends(turn, "", "done"))[0].Result
	w.Says(result, ",g,")
	lacks(w, result, ",a,", ",b,")
}

func TestANumberFromAToolKeepsItsDigitsOrIsRefused(t *testing.T) {
	w := start(t)
	w.SetLevel("full")
	table := w.Import("T", "Key,N\na,1\n")
	add := func(number string) string { return `{"name": "T", "rows": [{"cells": {"N": ` + number + `}}]}` }
	for _, number := range []string{"123456789012.123456789", "1e3", "-2.5E-7", "1.2e+13", "1e-120"} {
		w.Ends(w.Send("Go", use(raw("edit_rows", add(number)))), "", "done")
	}
	for _, number := range []string{"1e-999999999", "1e999999999", `"1e-999"`, "1e15", "0." + strings.Repeat("1", 20_000)} {
		w.Ends(w.Send("Go", use(raw("edit_rows", add(number)))), "", "invalid")
	}
	w.Reads(table, "dev", "Key,N\na,1\n,123456789012.123456789\n,1000\n,-0.00000025\n,12000000000000\n,0."+strings.Repeat("0", 119)+"1\n")
}
