// Package route describes each operation of the HTTP API once: its id, its address, and the types that go in and
// come out. Package api binds a handler to each route, and the command line calls it through package client, so
// neither spells a path, and a wrong type on either side does not compile.
//
// This file has the Route type and the inputs that many routes share. The other files hold the routes of one area
// each, and have a namesake in package api. The JSON bodies are in package wire.
package route

import "strings"

// Prefix comes before every route's path.
const Prefix = "/api/v1"

// A Route is one operation of the API.
//
// In is a struct. Its fields with a path, query or header tag are the parameters. A field named Body is sent as
// JSON, and is optional if it is a pointer; one named RawBody is sent as it is. Out is the answer's JSON, or else
// None or File.
type Route[In, Out any] struct {
	// ID is the operationId in the OpenAPI document. Generated clients name their methods after it, so it never changes.
	ID string
	// Pattern is the method and the path after Prefix, as in "GET /agents/{id}".
	Pattern string
	// Summary is the route's title in the OpenAPI document. It may be reworded.
	Summary string
	// Public is set if the route needs no credential.
	Public bool
	// Large is set if the body may carry files, and so may be larger and slower than others.
	Large bool
}

// Method returns the route's HTTP method.
func (r Route[In, Out]) Method() string {
	method, _, _ := strings.Cut(r.Pattern, " ")
	return method
}

// Path returns the route's whole path, with its parameters in braces.
func (r Route[In, Out]) Path() string {
	_, path, _ := strings.Cut(r.Pattern, " ")
	return Prefix + path
}

// None is the input of a route that takes nothing, and the output of one that answers with no content.
type None struct{}

// File is the output of a route whose answer is not JSON: a download, a picture or the stream of events.
type File struct{}

// ByID is the input of a route whose path names one thing.
type ByID struct {
	ID string `path:"id"`
}

// WithBody is the input of a route that takes only a body.
type WithBody[T any] struct {
	Body T
}

// ByIDWithBody is the input of a route whose path names one thing, and that takes a body.
type ByIDWithBody[T any] struct {
	ID   string `path:"id"`
	Body T
}

// ID returns a ByID.
func ID(id string) ByID { return ByID{ID: id} }

// Body returns a WithBody, so that the caller need not spell its type.
func Body[T any](body T) WithBody[T] { return WithBody[T]{Body: body} }

// IDAndBody returns a ByIDWithBody, so that the caller need not spell its type.
func IDAndBody[T any](id string, body T) ByIDWithBody[T] { return ByIDWithBody[T]{ID: id, Body: body} }

// ByName is the input of a route whose path names a part of one thing, such as a variable of a workspace.
type ByName struct {
	ID   string `path:"id"`
	Name string `path:"name"`
}

// ByNameWithBody is ByName with a body.
type ByNameWithBody[T any] struct {
	ID   string `path:"id"`
	Name string `path:"name"`
	Body T
}

// ByShare is the input of a route whose path names one thing, and a person with whom it is shared.
type ByShare struct {
	ID     string `path:"id"`
	Person string `path:"person" doc:"An id, an e-mail address or a name"`
}

// ByVersion is the input of a route whose path names one version of a thing.
type ByVersion struct {
	ID     string `path:"id"`
	Number int64  `path:"number"`
}

// MaxPage is the most items that a page holds.
const MaxPage = 500

// Paging is the input of a listing that can grow without end, and so always comes in pages.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next value of the page before"`
	Limit  int    `query:"limit" minimum:"0" maximum:"500" doc:"50 if left out"`
}

// Paged is any input that embeds Paging.
type Paged interface{ alwaysPaged() }

func (Paging) alwaysPaged() {}

// PagingByID is Paging for a listing that belongs to one thing.
type PagingByID struct {
	ID string `path:"id"`
	Paging
}

// Listing is the input of a listing that comes whole, unless the caller asks for pages.
type Listing struct {
	Cursor string `query:"cursor" doc:"The next value of the page before"`
	Limit  int    `query:"limit" minimum:"0" maximum:"500" doc:"If left out, all of them, or 50 after a cursor"`
}

// Whole is any input that embeds Listing.
type Whole interface{ comesWhole() }

func (Listing) comesWhole() {}

// ListingByID is Listing for a listing that belongs to one thing.
type ListingByID struct {
	ID string `path:"id"`
	Listing
}
