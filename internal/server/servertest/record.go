package servertest

import (
	"io"
	"net/http"
	"strings"

	"remit/internal/edge/wire"
)

// Create makes a record's draft.
func (w *World) Create(n wire.NewRecord) wire.Record {
	w.Helper()
	return Call[wire.Record](w, "POST", "/workspaces/"+w.Workspace+"/records", n)
}

// Document makes a document's draft.
func (w *World) Document(name, text string) wire.Record {
	w.Helper()
	return w.Create(wire.NewRecord{Kind: "document", Name: name, Text: text})
}

// Record returns what an environment holds of a record.
func (w *World) Record(id, environment string) wire.RecordContent {
	w.Helper()
	return Get[wire.RecordContent](w, "/records/"+id+"?environment="+environment)
}

// Save replaces the text of a document's draft.
func (w *World) Save(id, text string) {
	w.Helper()
	Call[wire.Record](w, "PUT", "/records/"+id+"/text", wire.TextEdit{Text: text, Overwrite: true})
}

// Publish reviews records and publishes them.
func (w *World) Publish(environment string, ids ...string) wire.Review {
	w.Helper()
	path := "/workspaces/" + w.Workspace + "/publications"
	chosen := wire.Selection{Records: ids, Environment: environment}
	chosen.Digest = Call[wire.Review](w, "POST", path, chosen).Digest
	return Call[wire.Review](w, "POST", path, chosen)
}

// Fetch sends a request to one of the server's addresses, with the world's token unless that is empty.
func (w *World) Fetch(method, address, body string) (status int, answer string) {
	w.Helper()
	req, err := http.NewRequestWithContext(w.Context(), method, w.Server.URL+strings.TrimPrefix(address, w.Server.URL),
		strings.NewReader(body))
	Must(w.T, err)
	if w.Token != "" {
		req.Header.Set("Authorization", "Bearer "+w.Token)
	}
	resp, err := http.DefaultClient.Do(req)
	Must(w.T, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	Must(w.T, err)
	return resp.StatusCode, string(data)
}

// Visit opens an address without a credential.
func (w *World) Visit(address string) (status int, page string) {
	w.Helper()
	nobody := *w
	nobody.Token = ""
	return nobody.Fetch("GET", address, "")
}

// Upload sends a file to a route that takes one, and returns its id.
func (w *World) Upload(path, content string) string {
	w.Helper()
	status, answer := w.Fetch("POST", "/api/v1"+path, content)
	if status != http.StatusOK {
		w.Fatal(answer)
	}
	return strings.Split(answer, `"`)[3]
}

// Import plans a file's import and applies it, and returns the table's id.
func (w *World) Import(name, content string) string {
	w.Helper()
	path := "/workspaces/" + w.Workspace + "/imports"
	im := wire.Import{Name: name, Upload: w.Upload("/workspaces/"+w.Workspace+"/uploads", content)}
	im.Digest = Call[wire.Review](w, "POST", path, im).Digest
	return Call[wire.Review](w, "POST", path, im).Record
}

// Reads checks what an environment exports of a record.
func (w *World) Reads(id, environment, want string) {
	w.Helper()
	if _, got := w.Fetch("GET", "/api/v1/records/"+id+"/export?environment="+environment, ""); got != want {
		w.Errorf("%s holds %q, want %q", environment, got, want)
	}
}
