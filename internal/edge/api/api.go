// Package api serves the HTTP API. Each handler parses its input, calls one operation and renders the result. The
// operation checks the caller's rights, so no handler does.
//
// Package route describes the routes, and each file here binds handlers to those of its namesake there. Start with
// agent.go for a typical area, and bind.go for how a handler is bound. The library huma validates each input, and
// writes the OpenAPI document from the routes' types.
package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"remit/internal/edge"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/fault"
)

// huma takes these two settings only as globals.
func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = invalidRequest
}

// An API adds routes to a router, and to the OpenAPI document. Each of its methods adds those of one area, and
// takes the operations that they call.
type API struct {
	huma   huma.API
	router *edge.Router
}

// New returns an API that serves only its OpenAPI document so far.
func New(router *edge.Router) *API {
	config := huma.DefaultConfig("Remit", "1")
	config.OpenAPIPath = route.Prefix + "/openapi"
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	a := &API{huma: humago.New(router, config), router: router}

	router.Link("GET " + route.Prefix + "/openapi.json")
	router.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		unknown := fault.NotFound("route", r.Method+" "+r.URL.Path)
		edge.WriteProblem(w, r, unknown.WithHint("%s/openapi.json lists the routes.", route.Prefix))
	})
	return a
}

// invalidRequest words the errors that huma finds in a request. It repeats no value, which could be a key.
func invalidRequest(status int, message string, errs ...error) huma.StatusError {
	for _, err := range errs {
		if detail, ok := err.(huma.ErrorDetailer); ok {
			message += "; " + detail.ErrorDetail().Location + ": " + detail.ErrorDetail().Message
		}
	}
	code := "invalid"
	if status == http.StatusRequestEntityTooLarge {
		code = "too_large"
	}
	return edge.Problem(fault.New(status, code, "%s", message))
}
