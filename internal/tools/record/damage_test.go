package record_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func longTable(rows int) string {
	csv := []byte("Key,N\n")
	for i := range rows {
		csv = fmt.Appendf(csv, "key-%d-%s,%d\n", i+1, strings.Repeat("x", 40), i)
	}
	return string(csv)
}

// spoil changes the data of one stored row behind the product's back. With no data left, it deletes the row.
func spoil(w *world, table, where string, change func([]byte) []byte) {
	w.Helper()
	servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
		var data []byte
		if err := tx.QueryRowContext(w.Context(), "SELECT data FROM "+table+" WHERE "+where).Scan(&data); err != nil {
			return err
		}
		data = change(data)
		if data == nil {
			_, err := tx.ExecContext(w.Context(), "DELETE FROM "+table+" WHERE "+where)
			return err
		}
		_, err := tx.ExecContext(w.Context(), "UPDATE "+table+" SET data = $1 WHERE "+where, data)
		return err
	}))
}

func TestEveryReaderOfADamagedTableSaysSo(t *testing.T) {
	zero := func(data []byte) []byte { clear(data[len(data)/2:]); return data }
	alter := func(data []byte) []byte { return bytes.Replace(data, []byte("key-"), []byte("kez-"), 1) }
	lose := func([]byte) []byte { return nil }
	servertest.Each(t, func(w *world) {
		for i, c := range []struct {
			what, table, which string
			change             func([]byte) []byte
		}{
			{"zeros in a chunk", "row_chunks", "last_row BETWEEN 500 AND 800", zero},
			{"a wrong letter in a chunk", "row_chunks", "last_row BETWEEN 500 AND 800", alter},
			{"a lost chunk", "row_chunks", "last_row BETWEEN 500 AND 800", lose},
			{"a lost last chunk", "row_chunks", "last_row = 1000", lose},
			{"a wrong letter in an edit", "row_edits", "step = 2", alter},
			{"a lost edit", "row_edits", "step = 2", lose},
		} {
			name := fmt.Sprint("T", i)
			table := w.Import(name, longTable(1000))
			setCell(w, table, 600, "Key", "key-first")
			setCell(w, table, 600, "Key", "key-second")
			sums := dashboard(w, name+" sums", table, wire.Chart{Sum: "N"})
			spoil(w, c.table, c.which+" AND batch_id IN (SELECT id FROM row_batches WHERE record_id = '"+table+"')", c.change)

			w.Log(c.what)
			onePage := map[bool]string{true: "?cursor=995", false: "?cursor=550"}[strings.Contains(c.what, "last")]
			for _, path := range []string{table + "/export", table + onePage, table + "?sort=N", table + "?search=nothing", sums} {
				w.Says(servertest.Refused[servertest.None](w, "damaged", "GET", "/records/"+path, nil).Hint, "remit doctor")
			}
			fewer := wire.NewColumns{Columns: []wire.Column{{Name: "Key", Type: "text"}}}
			servertest.Refused(w, "damaged", "PUT", "/records/"+table+"/columns", fewer)
			servertest.Refused(w, "damaged", "POST", "/workspaces/"+w.Workspace+"/publications", wire.Selection{Records: []string{table}})
			turn := w.Send("Go", use(tool("read_record", "name", name, "search", "nothing")))
			w.Says(servertest.Calls(w.Ends(turn, "", "failed"))[0].Result, "damaged")
		}
	})
}

func TestADamagedDocumentIsRefusedAndCanBeRestored(t *testing.T) {
	w := start(t)
	for i, with := range []string{`9000`, `10"}`} {
		doc := w.Document(fmt.Sprint("Plan ", i), "Pay nothing.")
		w.Save(doc.ID, "Pay 1000.")
		w.Publish("live", doc.ID)
		link := w.Record(doc.ID, "live").Link
		storetest.Exec(t, w.Server.DB, "UPDATE record_versions SET content = replace(content, '1000', '"+with+"')")
		for _, path := range []string{"", "/export", "?environment=live"} {
			servertest.Refused[servertest.None](w, "damaged", "GET", "/records/"+doc.ID+path, nil)
		}
		answers(w, http.StatusInternalServerError, link)
		_, page := w.Fetch("GET", "/records/"+doc.ID, "")
		w.Says(page, "damaged", "/history")
		lacks(w, page, "Pay ")
		_, page = w.Fetch("GET", "/records/"+doc.ID+"/history?version=1", "")
		w.Says(page, "Restore this version")

		servertest.Refused(w, "damaged", "POST", "/records/"+doc.ID+"/restore", wire.Restore{Version: 2})
		servertest.Call[wire.Record](w, "POST", "/records/"+doc.ID+"/restore", wire.Restore{Version: 1})
		w.Reads(doc.ID, "dev", "Pay nothing.\n")
		servertest.Call[wire.Record, servertest.None](w, "DELETE", "/records/"+doc.ID, nil)
		answers(w, http.StatusNotFound, link)
		servertest.Call[wire.Record](w, "POST", "/records/"+doc.ID+"/restore", wire.Restore{})
		w.Publish("live", doc.ID)
		w.Reads(doc.ID, "live", "Pay nothing.\n")
	}
}

func TestADamagedPictureIsRefused(t *testing.T) {
	w := start(t)
	doc := w.Document("Plan", "x")
	address := w.Upload("/records/"+doc.ID+"/pictures", string(servertest.Picture(t)))
	w.Save(doc.ID, "![]("+address+")")
	w.Publish("live", doc.ID)
	shared := named(w, "Plan").Link + "/" + address
	answers(w, http.StatusOK, shared)
	spoil(w, "record_images", "TRUE", func(data []byte) []byte { data[len(data)/2]++; return data })
	servertest.Refused[servertest.None](w, "damaged", "GET", "/"+address, nil)
	answers(w, http.StatusInternalServerError, shared)
}

// A proxy may end a broken answer as it ends a whole one, so only the length tells them apart.
func TestAnExportStatesItsLength(t *testing.T) {
	w := start(t)
	file := longTable(1000)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet,
		w.Server.URL+"/api/v1/records/"+w.Import("T", file)+"/export?bom=1", nil)
	servertest.Must(t, err)
	req.Header.Set("Authorization", "Bearer "+w.Token)
	resp, err := http.DefaultClient.Do(req)
	servertest.Must(t, err)
	defer resp.Body.Close()
	if want := len("\uFEFF" + file); resp.ContentLength != int64(want) {
		t.Errorf("it states %d bytes, want %d", resp.ContentLength, want)
	}
}
