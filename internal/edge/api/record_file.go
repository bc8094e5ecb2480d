package api

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

// files adds the routes whose bodies are not JSON.
func (rs recordRoutes) files(a huma.API, router *edge.Router) {
	described := func(route, summary string, queries ...string) huma.Operation {
		op := operation(route, summary)
		word := &huma.Schema{Type: huma.TypeString}
		op.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Schema: word}}
		for _, name := range queries {
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Schema: word})
		}
		return op
	}
	upload := func(route, summary string, keep func(*http.Request) (string, error)) {
		op := described(route, summary)
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/octet-stream": {}}}
		stream(a, router, op, "application/json", a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[wire.Stored](), true, ""), func(w http.ResponseWriter, r *http.Request) {
			id, err := keep(r)
			if err != nil {
				edge.WriteProblem(w, r, err)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(wire.Stored{ID: id}) // it fails only if the client has gone
		})
	}
	upload("POST /workspaces/{id}/uploads", "Upload a file to import", func(r *http.Request) (string, error) {
		return rs.Upload(r.Context(), edge.Actor(r.Context()), r.PathValue("id"), r.Body)
	})
	router.SetMaxBody("POST "+prefix+"/workspaces/{id}/uploads", sheet.MaxBytes)
	upload("POST /records/{id}/pictures", "Add a picture to a document", func(r *http.Request) (string, error) {
		data, err := io.ReadAll(io.LimitReader(r.Body, record.MaxImage+1))
		if err != nil {
			return "", err
		}
		return rs.AddImage(r.Context(), edge.Actor(r.Context()), r.PathValue("id"), data)
	})
	stream(a, router, described("GET /pictures/{id}", "Get a document's picture"), "image/*", nil, func(w http.ResponseWriter, r *http.Request) {
		image, err := rs.Image(r.Context(), edge.Actor(r.Context()), r.PathValue("id"))
		edge.ServeImage(w, r, image, err)
	})
	export := described("GET /records/{id}/export", "Export a record", "environment", "search", "sort", "descending", "bom")
	stream(a, router, export, "text/*", nil, func(w http.ResponseWriter, r *http.Request) {
		descending, err := strconv.ParseBool(cmp.Or(r.FormValue("descending"), "false"))
		if err != nil {
			edge.WriteProblem(w, r, fault.Invalid("descending is true or false"))
			return
		}
		q := record.Query{Search: r.FormValue("search"), Sort: r.FormValue("sort"), Descending: descending}
		file, err := rs.Export(r.Context(), edge.Actor(r.Context()), r.PathValue("id"), policy.Environment(r.FormValue("environment")), q)
		edge.ServeExport(w, r, file, err)
	})
	stream(a, router, described("GET /exports/{id}", "Get an agent's export", "bom"), "text/csv", nil, func(w http.ResponseWriter, r *http.Request) {
		file, err := rs.Exported(r.Context(), edge.Actor(r.Context()), r.PathValue("id"))
		edge.ServeExport(w, r, file, err)
	})
}
