package server

import (
	"remit/internal/edge"
	"remit/internal/edge/web"
)

// servePages adds the routes that browsers use.
func (s *Server) servePages(router *edge.Router) {
	web.Register(router, s.Operations)
}
