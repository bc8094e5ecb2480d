package records

import (
	"net/http"

	"github.com/a-h/templ"

	"remit/internal/edge"
	"remit/internal/edge/web/ui"
	"remit/internal/tools/record"
)

// sharedPages are what a record's link opens. They need no credential: the key in the address is the permission.
type sharedPages struct{ records *record.Records }

// RegisterShared adds the pages that a visitor or a guest opens with a link.
func RegisterShared(site *ui.Site, records *record.Records) {
	p := sharedPages{records: records}
	site.HandlePublic("GET /shared/{key}/pictures/{id}", unindexed(p.picture))
	site.HandlePublic("GET /shared/{key}", unindexed(site.Serve(p.visit)))
	site.HandlePublic("GET /shared/{key}/{id}", unindexed(site.Serve(p.visit)))
}

// unindexed asks search engines not to list what h serves.
func unindexed(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Robots-Tag", "noindex")
		h(w, r)
	}
}

func (p sharedPages) visit(r ui.Request) error {
	key := r.PathValue("key")
	query := rowQuery(r)
	visit, err := p.records.Visit(r.Context(), key, r.ID(), query)
	if err != nil {
		return err
	}
	home := string(ui.Link("/shared/%s", key))
	v := recordView{Shown: visit.Shown, Query: query, Address: home + "/" + visit.ID + "?", Images: home, Visitor: true}
	templ.Handler(sharedPage(v, visit.All)).ServeHTTP(r.Writer, r.Request)
	return nil
}

func (p sharedPages) picture(w http.ResponseWriter, r *http.Request) {
	image, err := p.records.VisitImage(r.Context(), r.PathValue("key"), r.PathValue("id"))
	if err != nil {
		edge.WriteProblem(w, r, err)
		return
	}
	edge.ServeImage(w, image)
}
