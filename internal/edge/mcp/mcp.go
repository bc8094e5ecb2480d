// Package mcp serves /mcp, where external agents use the tools behind the gate.
//
// It keeps no session: a stored call is the truth, and a request only a view of it.
package mcp

import (
	"context"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/agents/external"
	"remit/internal/edge"
	"remit/internal/work/tool"
)

const instructions = `These tools run behind Remit's gate, inside limits that the user has set.
A call may wait for the user's approval. Its result then says "Not run" and gives an id and a link: show the user the link, and wait with action_status.
If the user gives you a code that starts with bind_, call grant_bind with it first. Without one, the user confirms every call by hand.`

// A visit is what a request's address says.
type visit struct {
	place external.Place
	wait  time.Duration
	// request ends when the client hangs up or the server stops. The SDK's own contexts do not.
	request context.Context
}

type visitKey struct{}

// Register adds the route.
func Register(router *edge.Router, ops edge.Operations) {
	g := gateway{ops.External, ops.System, &sdk.Implementation{Name: "remit", Title: "Remit", Version: ops.System.Version}}
	server := sdk.NewServer(g.self, &sdk.ServerOptions{
		Instructions: instructions,
		// The SDK answers for prompts and resources too, with empty lists.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
	server.AddReceivingMiddleware(g.intercept)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: 2 * tool.MaxArgs,
		DisableLocalhostProtection: true, // the router checks the Host, and knows the public one
	})
	router.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		wait, err := edge.ParseWait(query.Get("wait"))
		if err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		v := visit{external.Place{Workspace: query.Get("workspace"), Client: query.Get("client")}, wait, r.Context()}
		if c, ok := readPlain(r); ok {
			g.servePlain(w, v, c)
			return
		}
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
	})
}

type gateway struct {
	external *external.Agents
	system   edge.System
	self     *sdk.Implementation
}

// intercept answers for the tools. They differ by caller, and the SDK's own types would change what connectors said.
func (g gateway) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		v := ctx.Value(visitKey{}).(visit)
		switch req := req.(type) {
		case *sdk.ListToolsRequest:
			return g.list(v, resultFor(req.ProtocolVersion()))
		case *sdk.CallToolRequest:
			return g.call(ctx, v, req), nil
		}
		return next(ctx, method, req)
	}
}

// The protocol's two generations. In the newer one, a result names its type.
const (
	olderProtocol = "2025-11-25"
	newerProtocol = "2026-07-28"
)

// A result is what all our results share.
type result struct {
	sdk.ResultBase
	Type string `json:"resultType,omitempty"`
}

func resultFor(protocol string) (r result) {
	if protocol >= newerProtocol {
		r.Type = "complete"
	}
	return r
}
