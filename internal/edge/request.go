package edge

import (
	"context"
	"crypto/rand"
	"strings"

	"remit/internal/account/org"
)

// A requestInfo is what the router has learnt of a request. It travels in the request's context.
type requestInfo struct {
	// The log names a failed request by these. The route is its pattern, since a real path may hold a secret.
	id, method, route string

	who    org.Actor
	client string
	ticket string
	org    *org.Org
}

// newRequestInfo gives a request an id that is short enough to read out.
func newRequestInfo(method, pattern string) requestInfo {
	route := pattern
	if _, path, hasMethod := strings.Cut(pattern, " "); hasMethod {
		route = path
	}
	return requestInfo{id: "req_" + strings.ToLower(rand.Text()[:10]), method: method, route: route}
}

type requestKey struct{}

// requestOf returns the zero value outside a request.
func requestOf(ctx context.Context) requestInfo {
	req, _ := ctx.Value(requestKey{}).(requestInfo)
	return req
}

// Actor returns who made the request. On an open route it is nobody.
func Actor(ctx context.Context) org.Actor { return requestOf(ctx).who }

// Client returns the network address that the request's attempts to sign in are counted against.
func Client(ctx context.Context) string { return requestOf(ctx).client }

// Ticketed returns the path of a Linked route as the browser that made the request can load it.
func Ticketed(ctx context.Context, path string) string {
	ticket := requestOf(ctx).ticket
	if ticket == "" {
		return path
	}
	return path + "?" + ticketField + "=" + ticket
}

// WhomToAsk completes "ask …", for any part of a page that shows something as turned off.
func WhomToAsk(ctx context.Context) string {
	req := requestOf(ctx)
	if req.who.ID == "" {
		return "an admin"
	}
	owner, err := req.org.OwnerName(ctx)
	if err != nil {
		return "an admin"
	}
	return owner + " or another admin"
}
