package record_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

type world = servertest.World

var (
	use  = modeltest.Use
	tool = modeltest.Tool
)

func raw(name, args string) modeltest.Call { return modeltest.Call{Name: name, Args: args} }

func start(t *testing.T) *world {
	t.Parallel()
	return servertest.New(t)
}

func named(w *world, name string) wire.Record {
	w.Helper()
	for _, binned := range []string{"false", "true"} {
		for _, r := range servertest.Get[wire.List[wire.Record]](w, "/workspaces/"+w.Workspace+"/records?binned="+binned).Items {
			if r.Name == name {
				return r
			}
		}
	}
	w.Fatalf("there is no record %q", name)
	return wire.Record{}
}

// told spells differences out, a line for each fact, warning and field.
func told(all ...wire.Difference) string {
	var lines []string
	for _, d := range all {
		lines = append(append(append(lines, d.Record+" in "+d.Environment), d.Facts...), d.Warnings...)
		for _, f := range d.Fields {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", strings.TrimSpace(f.Place+" "+f.Name), f.Old, f.New))
		}
	}
	return strings.Join(lines, "\n")
}

func setCell(w *world, id string, row int64, column, value string) {
	w.Helper()
	servertest.Call[wire.Record](w, "PATCH", "/records/"+id+"/rows",
		wire.RowEdits{Rows: []wire.RowEdit{{ID: row, Cells: map[string]string{column: value}}}})
}

func lacks(w *world, text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%q is in %.3000q", part, text)
		}
	}
}

const stock = "Item,Count,Note\nbolt,4,old\nnut,7,\nscrew,1,rare\n"
