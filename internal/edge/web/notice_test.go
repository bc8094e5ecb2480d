package web_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestNoticesAreSetUpAndTried(t *testing.T) {
	t.Parallel()
	var pushes atomic.Int32
	ntfy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer tk_1" {
			pushes.Add(1)
		}
	}))
	defer ntfy.Close()
	b := browse(servertest.New(t))
	b.open("/settings/account")
	b.click(".tabs a", "Notices")
	b.fill("[name=ntfy_url]", ntfy.URL+"/topic\ttk_1")
	b.click("button", "Send a test")
	b.sees(".error", "An admin can list it")

	servertest.Call[wire.JSON](b.World, "PATCH", "/settings", wire.SettingsChange{Hosts: &[]string{ntfy.Listener.Addr().String()}})
	b.click("button", "Send a test")
	b.sees("[role=status]", "The test was sent")
	b.sees("small", "One is stored")
	b.look("notices")
	if pushes.Load() != 1 {
		t.Errorf("%d pushes arrived", pushes.Load())
	}
}
