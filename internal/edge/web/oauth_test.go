package web_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

// addOAuthConnector adds the connector far, which needs a sign-in. It returns the count of those that were begun.
func addOAuthConnector(w *servertest.World) (begun func() int) {
	remote := mcp.NewServer(&mcp.Implementation{Name: "far"}, nil)
	serve := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, &mcp.StreamableHTTPOptions{Stateless: true})
	authority := &connectortest.Authority{MCP: serve}
	var registrations atomic.Int32
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/register" {
			registrations.Add(1)
		}
		authority.ServeHTTP(w, r)
	}))
	w.Cleanup(func() {
		far.CloseClientConnections()
		far.Close()
	})
	servertest.Call[wire.JSON](w, "POST", "/connectors", wire.NewConnector{Name: "far", URL: far.URL + "/mcp", OAuth: true})
	return func() int { return int(registrations.Load()) }
}

func TestSigningInToAConnector(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	addOAuthConnector(b.World)
	b.open("/settings/connectors/far")
	b.click("#connector button", "Sign in")
	b.click("#connector a", "Continue at")
	b.until(`location.pathname === "/settings/connectors/far" && find("#connector .tag") && !find("#connector a")`)
	if signedIn := b.logged("connector.signed_in")(); signedIn != 1 {
		t.Errorf("%d sign-ins were logged", signedIn)
	}
}
