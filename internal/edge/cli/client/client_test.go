package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remit/internal/edge/wire/route"
)

func TestADownloadThatBreaksOffFails(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "Key,N\na,1\n")
	}))
	defer proxy.Close()
	err := Download(t.Context(), &Client{url: proxy.URL}, route.ExportRecord, route.RecordExport{ID: "rec_1"}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "not whole") {
		t.Errorf("got %v", err)
	}
}
