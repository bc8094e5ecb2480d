package trigger_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestATaskSearchesTheWebAndUsesRecordsWithinItsTerms(t *testing.T) {
	w := newWorld(t)
	w.Document("Plan", "Buy bolts.")
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"results":[{"title":"Cheap bolts"}]}`))
	}))
	defer engine.Close()
	calls := modeltest.Use(modeltest.Tool("web_search", "query", "bolts"), modeltest.Tool("read_record", "name", "Plan"))

	task := w.task(wire.TriggerSetup{Schedule: "daily 08:00"})
	servertest.Call[wire.JSON](w.World, "PATCH", "/settings", wire.SettingsChange{SearchURL: &engine.URL})
	w.Model.Add(calls)
	w.Ends(w.runNow(task), "", "done", "done")
	w.Says(w.Model.Last().Body, "Cheap bolts", "Buy bolts.")

	w.Model.Add(calls)
	w.Ends(w.runNow(w.task(wire.TriggerSetup{Schedule: "daily 08:00", Tools: []string{"read_file"}})), "", "denied", "denied")
}
