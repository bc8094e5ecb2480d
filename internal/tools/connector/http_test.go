package connector_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

// remote is a server of the official SDK, whose one tool tells the protocol and the credentials of its call.
// Only a stateless one speaks the newer protocol.
func remote(stateless bool) http.Handler {
	s := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(s, &mcp.Tool{Name: "who", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			h := r.Extra.Header
			said := fmt.Sprintln(h.Get("Mcp-Protocol-Version"), h.Get("Authorization"), h.Get("X-Team"))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: said}}}, nil, nil
		})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: stateless})
}

func listen(t *testing.T, handler http.HandlerFunc) (url string) {
	s := httptest.NewServer(handler)
	t.Cleanup(func() {
		_ = s.Listener.Close()
		s.CloseClientConnections()
		s.Close()
	})
	return s.URL
}

func TestBothProtocolsOverHTTPWithAToken(t *testing.T) {
	for protocol, stateless := range map[string]bool{"2025-11-25": false, "2026-07-28": true} {
		t.Run(protocol, func(t *testing.T) {
			w := newWorld(t)
			handler := remote(stateless)
			n := wire.NewConnector{Name: "far", Trusted: true, Variables: map[string]string{"X-Team": "blue"}}
			n.URL = listen(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer open-sesame" {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				handler.ServeHTTP(w, r)
			})
			w.Says(servertest.Refused(w.World, "connector_failed", "POST", "/connectors", n).Detail, "wants a token")
			n.Token = " Bearer open-sesame\n"
			w.add(n)
			w.Says(w.runs("far_who", `{}`), protocol+" Bearer [secret token] blue")
			w.configure("far", wire.ConnectorChange{Token: new("wrong")})
			w.Says(w.fails("far_who", `{}`), "not sent", "refuses its token")
		})
	}
}

func TestEachAnswerToACall(t *testing.T) {
	w := newWorld(t)
	type answer struct {
		status     int
		kind, body string
	}
	var next atomic.Pointer[answer]
	handler := remote(true)
	w.add(wire.NewConnector{Name: "far", Trusted: true, URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") != "tools/call" {
			handler.ServeHTTP(w, r)
			return
		}
		var request struct{ ID json.RawMessage }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		a := next.Swap(nil) // a call that came twice would panic
		w.Header().Set("Content-Type", a.kind)
		w.WriteHeader(a.status)
		fmt.Fprint(w, strings.ReplaceAll(a.body, "$ID", string(request.ID)))
		if strings.HasSuffix(a.body, "\n\n") { // a stream that stays open
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})})
	const result = `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"Hello"}]}}`
	const failure = `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32602,"message":"No such field"}}`
	for _, a := range []answer{
		{200, "application/json", result},
		{200, "text/event-stream", `data: {"jsonrpc":"2.0","method":"notifications/message","params":{}}` + "\n\ndata: " + result + "\n\n"},
	} {
		next.Store(&a)
		w.Says(w.runs("far_who", `{}`), "Hello")
	}
	for a, want := range map[answer]string{
		{400, "application/json", failure}:                 "answered with an error: No such field",
		{502, "text/html", "<h1>Bad gateway</h1>"}:         "Bad Gateway",
		{200, "text/event-stream", "data: " + result[:20]}: "Outcome unknown",
	} {
		next.Store(&a)
		w.Says(w.fails("far_who", `{}`), want)
	}
}

func TestATokenDoesNotFollowARedirect(t *testing.T) {
	w := newWorld(t)
	other := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was asked") })
	first := listen(t, http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP)
	n := wire.NewConnector{Name: "far", URL: first, Token: "open-sesame"}
	w.Says(servertest.Refused(w.World, "connector_failed", "POST", "/connectors", n).Detail, "redirects")
}

func TestAServerThatRestartsStillGetsTheCall(t *testing.T) {
	w := newWorld(t)
	var handler atomic.Value
	handler.Store(remote(false))
	w.add(wire.NewConnector{Name: "far", Trusted: true, URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		handler.Load().(http.Handler).ServeHTTP(w, r)
	})})
	handler.Store(remote(false))
	w.runs("far_who", `{}`)
}

// visit follows a link as a browser that is signed in to Remit would, and returns the status of the last page.
func (w world) visit(link string) int {
	w.Helper()
	r, err := http.NewRequestWithContext(w.Context(), http.MethodGet, link, nil)
	servertest.Must(w.T, err)
	resp, err := (&http.Client{CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		r.Header.Set("Authorization", "Bearer "+w.Token)
		return nil
	}}).Do(r)
	servertest.Must(w.T, err)
	resp.Body.Close()
	return resp.StatusCode
}

func TestOAuth(t *testing.T) {
	w := newWorld(t)
	a := &connectortest.Authority{MCP: remote(true)}
	c := w.add(wire.NewConnector{Name: "far", URL: listen(t, a.ServeHTTP) + "/mcp", OAuth: true, Trusted: true})
	if c.State != "needs_sign_in" {
		t.Errorf("the connector is %+v", c)
	}
	link := servertest.Call[wire.ConnectorSignIn, none](w.World, "POST", "/connectors/far/sign-in", nil).URL
	other, own, again := (world{w.Join("Ada", "admin")}).visit(link), w.visit(link), w.visit(link)
	if other != 409 || own != 200 || again != 409 {
		t.Fatalf("another admin got %d, the right one %d, and then %d", other, own, again)
	}
	w.Says(w.runs("far_who", `{}`), "Bearer [secret token]")

	a.ExpireAccess()
	w.runs("far_who", `{}`)
	servertest.Must(t, w.Server.Close())
	a.ExpireAccess()
	w.Start()
	w.runs("far_who", `{}`)
	a.RevokeAll()
	w.Says(w.fails("far_who", `{}`), "must sign in")
	if c := w.check("far"); c.State != "needs_sign_in" {
		t.Errorf("the connector is %+v", c)
	}
}

func TestAStreamThatEndsAfterItsAnswerKeepsItsConnection(t *testing.T) {
	w := newWorld(t)
	handler, answered, kept := remote(true), make(chan struct{}), make(chan bool, 1)
	w.add(wire.NewConnector{Name: "far", Trusted: true, URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		if r.Header.Get("Mcp-Method") == "tools/call" {
			<-answered
			kept <- r.Context().Err() == nil
		}
	})})
	w.runs("far_who", `{}`)
	close(answered)
	if !<-kept {
		t.Error("it was hung up on, so each call would need a new connection")
	}
}

func TestACallThatHangsIsHungUpOn(t *testing.T) {
	w := newWorld(t)
	handler, hungUp := remote(true), make(chan struct{})
	w.add(wire.NewConnector{Name: "far", Trusted: true, Timeout: 1, URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") != "tools/call" {
			handler.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body) // only then does a server notice a closed connection
		<-r.Context().Done()
		close(hungUp)
	})})
	w.Says(w.fails("far_who", `{}`), "Outcome unknown", "within 1s")
	<-hungUp
}
