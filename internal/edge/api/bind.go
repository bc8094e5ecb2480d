package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// maxBody bounds the body of a route that is not Large.
const maxBody = 5 << 20

// A handler answers one route for one caller. On a Public route, the caller is nobody.
type handler[In, Out any] = func(ctx context.Context, who org.Actor, in In) (Out, error)

// An option adjusts how huma reads a route's request.
type option func(*huma.Operation)

func bodyLimit(bytes int64) option {
	return func(op *huma.Operation) { op.MaxBodyBytes = bytes }
}

// answer binds a handler to a route that answers with JSON.
func answer[In, Out any](a *API, r route.Route[In, Out], handle handler[In, Out], options ...option) {
	type response struct{ Body Out }
	register(a, describe(r, options...), func(ctx context.Context, in *In) (*response, error) {
		out, err := handle(ctx, edge.Actor(ctx), *in)
		if err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return &response{out}, nil
	})
}

// act binds a handler to a route that answers with no content.
func act[In any](a *API, r route.Route[In, route.None], handle func(ctx context.Context, who org.Actor, in In) error) {
	register(a, describe(r), func(ctx context.Context, in *In) (*struct{}, error) {
		if err := handle(ctx, edge.Actor(ctx), *in); err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return nil, nil
	})
}

// A rawHandler writes its answer itself. It may return an error only before it has written anything.
type rawHandler[In any] = func(w http.ResponseWriter, r *http.Request, in In) error

// download binds a handler to a route that answers with a file of one of the media types. A page may link to it.
func download[In any](a *API, r route.Route[In, route.File], mediaTypes []string, handle rawHandler[In]) {
	content := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		content[mediaType] = &huma.MediaType{}
	}
	op := describe(r)
	op.Responses = respondsWith(content)
	registerRaw(a, op, handle)
	a.router.Link(patternOf(op))
}

// A storer keeps an uploaded file for the thing with that id, and returns the file's id.
type storer = func(ctx context.Context, who org.Actor, id string, file io.Reader) (string, error)

// upload binds a handler to a route whose body is a file. The handler reads it as it arrives, so that a large one
// need not fit in memory.
func upload(a *API, r route.Route[route.Upload, wire.Stored], maxBytes int64, keep storer) {
	op := describe(r, bodyLimit(maxBytes))
	op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/octet-stream": {}}}
	op.Responses = respondsWith(map[string]*huma.MediaType{"application/json": {Schema: schemaOf[wire.Stored](a)}})
	registerRaw(a, op, func(w http.ResponseWriter, r *http.Request, in route.ByID) error {
		id, err := keep(r.Context(), edge.Actor(r.Context()), in.ID, r.Body)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(wire.Stored{ID: id}) // it fails only if the client has gone
		return nil
	})
}

// describe returns a route in huma's terms. Its tag is the first word of its path.
func describe[In, Out any](r route.Route[In, Out], options ...option) huma.Operation {
	tag, _, _ := strings.Cut(strings.TrimPrefix(r.Path(), route.Prefix+"/"), "/")
	op := huma.Operation{
		OperationID:  r.ID,
		Method:       r.Method(),
		Path:         r.Path(),
		Summary:      r.Summary,
		Tags:         []string{tag},
		MaxBodyBytes: maxBody,
	}
	if r.Public {
		op.Security = []map[string][]string{{}} // how OpenAPI says "no credential"
	}
	if r.Large {
		op.MaxBodyBytes = edge.MaxBody
		op.BodyReadTimeout = -1
	}
	for _, adjust := range options {
		adjust(&op)
	}
	return op
}

func register[In, Out any](a *API, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	huma.Register(a.huma, op, handle)
	a.router.SetMaxBody(patternOf(op), op.MaxBodyBytes) // huma would read that much before it refuses
	if needsNoCredential(op) {
		a.router.Open(patternOf(op))
	}
}

// needsNoCredential reports whether the operation was described from a Public route.
func needsNoCredential(op huma.Operation) bool {
	return len(op.Security) == 1 && len(op.Security[0]) == 0
}

// registerRaw has huma read the parameters, and leaves the body and the answer to the handler.
func registerRaw[In any](a *API, op huma.Operation, handle rawHandler[In]) {
	register(a, op, func(_ context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(c huma.Context) {
			r, w := humago.Unwrap(c)
			if err := handle(w, r, *in); err != nil {
				edge.WriteProblem(w, r, err)
			}
		}}, nil
	})
}

func patternOf(op huma.Operation) string { return op.Method + " " + op.Path }

func respondsWith(content map[string]*huma.MediaType) map[string]*huma.Response {
	return map[string]*huma.Response{"200": {Description: "OK", Content: content}}
}

// schemaOf adds a type to the OpenAPI document, and returns the reference to it.
func schemaOf[T any](a *API) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}
