// Package mcp serves /mcp, where external agents use the tools behind the gate. The MCP SDK speaks the protocol;
// this package answers its two requests about tools: list.go lists them, and call.go calls one.
//
// It keeps no session. Each call is stored by package external, so a client that reconnects, or reaches another
// replica, finds its call again.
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

const instructions = "These tools run behind Remit's gate, inside limits that the user has set.\n" +
	`A call may wait for the user's approval. Its result then says "Not run" and gives an id and a link: ` +
	"show the user the link, and wait with action_status.\n" +
	"If the user gives you a code that starts with bind_, call grant_bind with it first. " +
	"Without one, the user confirms every call by hand."

// A caller is what the HTTP request says about the agent that sent it.
type caller struct {
	place external.Place
	wait  time.Duration // for the answer to a card
	// request ends when the client hangs up or the server stops. The SDK's own contexts do not.
	request context.Context
}

type callerKey struct{}

// A gateway answers an agent's requests about tools.
type gateway struct {
	external *external.Agents
	system   edge.System
}

// Register adds the route /mcp.
func Register(router *edge.Router, agents *external.Agents, system edge.System) {
	server := sdk.NewServer(&sdk.Implementation{Name: "remit", Title: "Remit", Version: system.Version}, &sdk.ServerOptions{
		Instructions: instructions,
		// The SDK answers for prompts and resources too, with empty lists.
		Capabilities: &sdk.ServerCapabilities{
			Tools:     &sdk.ToolCapabilities{},
			Prompts:   &sdk.PromptCapabilities{},
			Resources: &sdk.ResourceCapabilities{},
		},
	})
	server.AddReceivingMiddleware(gateway{external: agents, system: system}.intercept)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:                  true,
		MaxRequestBodyBytes:        2 * tool.MaxArgs,
		DisableLocalhostProtection: true, // the router checks the Host, and knows the public one
	})

	router.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		wait, err := edge.ParseWait(query.Get("wait"))
		if err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		from := caller{
			place:   external.Place{Workspace: query.Get("workspace"), Client: query.Get("client")},
			wait:    wait,
			request: r.Context(),
		}
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, from)))
	})
}

// intercept answers for the tools. They differ by caller, and the SDK's own types would change what connectors said.
func (g gateway) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		from := ctx.Value(callerKey{}).(caller)
		switch req := req.(type) {
		case *sdk.ListToolsRequest:
			return g.list(from, resultFor(req.ProtocolVersion()))
		case *sdk.CallToolRequest:
			return g.call(ctx, from, req), nil
		}
		return next(ctx, method, req)
	}
}

// typedResults is the first version of the protocol in which a result names its type.
const typedResults = "2026-07-28"

// A result is what all our results share.
type result struct {
	sdk.ResultBase
	Type string `json:"resultType,omitempty"`
}

func resultFor(protocol string) result {
	if protocol >= typedResults {
		return result{Type: "complete"}
	}
	return result{}
}
