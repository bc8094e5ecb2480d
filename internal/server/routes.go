package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"remit/internal/edge"
	"remit/internal/edge/web/signin"
)

// routes returns the handler of every request.
func (s *Server) routes(site edge.Site) http.Handler {
	router := edge.NewRouter(s.Parts.Org, s.secrets, site, signin.Refusal(s.Parts.Org, site.URL))
	router.Add(edge.Route{Pattern: "GET /healthz", Access: edge.Probe}, s.health)
	router.HandleFunc("GET /metrics", forAdmins("read the metrics", promhttp.Handler()))
	s.serveAPI(router)
	s.servePages(router)
	s.Routes = router.Routes()
	return router
}

// health tells a load balancer whether to send requests here.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if s.stopping.Err() != nil {
		http.Error(w, "this server is stopping", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Second)
	defer cancel()
	if err := s.DB.Ping(ctx); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// forAdmins guards a handler that is not ours, and so checks nobody's rights.
func forAdmins(act string, handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := edge.Actor(r.Context()).MustAdminister(act); err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		handler.ServeHTTP(w, r)
	}
}
