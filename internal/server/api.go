package server

import (
	"remit/internal/edge"
	"remit/internal/edge/api"
	"remit/internal/edge/mcp"
)

// serveAPI adds the routes that programs use: the HTTP API and MCP.
func (s *Server) serveAPI(router *edge.Router) {
	api.Register(router, s.Operations)
	mcp.Register(router, s.Operations)
}
