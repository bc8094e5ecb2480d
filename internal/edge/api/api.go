// Package api serves /api/v1. Each route parses, calls one operation and renders.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

const (
	prefix = "/api/v1"
	// maxBody bounds a request that carries no files.
	maxBody = 5 << 20
)

func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = invalid
}

// Register adds the API's routes.
func Register(router *edge.Router, ops edge.Operations) {
	config := huma.DefaultConfig("Remit", "1")
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.OpenAPIPath = prefix + "/openapi"
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	a := humago.New(router, config)

	system(a, ops.System, ops.Providers)
	organisation(a, router, ops)
	connectors(a, router, ops)
	hooks(a, ops)
	actions(a, ops.External, ops.System)
	notices(a, ops.Notices)
	deliveries(a, ops.Outbox)
	protection(a, ops.Org)
	areas(a, ops.Knowledge)
	providers(a, ops.Providers, ops.Ledger)
	spending(a, ops.Ledger)
	workspaces(a, ops.Workspaces, ops.Versions)
	levels(a, ops.Gate)
	conversations(a, ops.Chats, ops.Views, ops.Jobs)
	turns(a, ops.Agent, ops.Runs, ops.Views)
	approvals(a, ops.Gate, ops.Views)
	grants(a, ops.Gate, ops.Views)
	records(a, router, ops.Records)
	savedAgents(a, ops.Roster, ops.Triggers)
	triggers(a, ops.Triggers, ops.System.URL)
	workflows(a, ops.Workflows, ops.Triggers, ops.System.URL)
	workflowRuns(a, ops.Workflows, ops.Triggers)
	webhooks(a, router, ops.Triggers)
	undos(a, ops.Versions)
	savedFiles(a, router, ops.Versions)
	events(a, router, ops.Views)
	files(a, router, ops.Chats, ops.Views)
	router.Link("GET " + prefix + "/openapi.json")
	router.Link("GET " + prefix + "/audit/export")
	router.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		edge.WriteProblem(w, r, fault.NotFound("route", r.Method+" "+r.URL.Path).WithHint("%s/openapi.json lists the routes.", prefix))
	})
}

// invalid words the errors that huma finds in a request. It repeats no value, which could be a key.
func invalid(status int, message string, errs ...error) huma.StatusError {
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

// operation describes the route "METHOD /path". Its id comes from the summary.
func operation(route, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	op := huma.Operation{
		Method: method, Path: prefix + path, Summary: summary, MaxBodyBytes: maxBody,
		OperationID: strings.NewReplacer(" a ", "-", " an ", "-", " the ", "-", "'s ", "-", " ", "-").Replace(strings.ToLower(summary)),
		Tags:        strings.Split(path, "/")[1:2],
	}
	if method == http.MethodPost && (strings.HasSuffix(path, "/turns") || strings.HasSuffix(path, "/sources")) {
		op.MaxBodyBytes, op.BodyReadTimeout = edge.MaxBody, -1
	}
	return op
}

type body[T any] struct{ Body T }

// answer adds a route that answers with JSON.
func answer[In, Out any](a huma.API, route, summary string, f func(context.Context, org.Actor, *In) (Out, error)) {
	huma.Register(a, operation(route, summary), func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := f(ctx, edge.Actor(ctx), in)
		if err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return &body[Out]{out}, nil
	})
}

// act adds a route that answers with no content.
func act[In any](a huma.API, route, summary string, f func(context.Context, org.Actor, *In) error) {
	huma.Register(a, operation(route, summary), func(ctx context.Context, in *In) (*struct{}, error) {
		if err := f(ctx, edge.Actor(ctx), in); err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return nil, nil
	})
}

type nothing struct{}

// ByID is the input of a route whose path names one thing.
type ByID struct {
	ID string `path:"id"`
}

type byIDWith[T any] struct {
	ByID
	Body T
}

// Paging is the input of a listing that comes in pages.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next value of the page before"`
	Limit  int    `query:"limit" minimum:"0" maximum:"500" doc:"50 if left out"`
}

func (p Paging) page() store.Page { return store.Page(p) }

// each converts a slice, and never returns nil, which JSON would write as null.
func each[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func list[From, To any](items []From, next string, convert func(From) To) wire.List[To] {
	return wire.List[To]{Items: each(items, convert), Next: next}
}

func plain[T ~string](s T) string { return string(s) }
