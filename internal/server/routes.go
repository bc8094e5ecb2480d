package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"remit/internal/edge"
)

func (s *Server) routes(site edge.Site) http.Handler {
	router := edge.NewRouter(s.Operations.Org, s.Operations.Org.Vault, site)
	router.Add(edge.Route{Pattern: "GET /healthz", Access: edge.Probe}, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		switch {
		case s.told.Err() != nil:
			http.Error(w, "this server is stopping", http.StatusServiceUnavailable)
		case s.DB.Ping(ctx) != nil:
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	metrics := promhttp.Handler()
	router.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := edge.Actor(r.Context()).MustAdminister("read the metrics"); err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		metrics.ServeHTTP(w, r)
	})
	s.serveAPI(router)
	s.servePages(router)
	s.Routes = router.Routes()
	return router
}
