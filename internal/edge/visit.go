package edge

import (
	"context"

	"remit/internal/account/org"
)

// A visit is what the door has learnt of a request.
type visit struct {
	who    org.Actor
	client string
	ticket string
	org    *org.Org
}

type visitKey struct{}

func visitOf(ctx context.Context) visit {
	v, _ := ctx.Value(visitKey{}).(visit)
	return v
}

// Actor returns who made the request. On an open route it is nobody.
func Actor(ctx context.Context) org.Actor { return visitOf(ctx).who }

// Client returns the network address that the request's attempts to sign in are counted against.
func Client(ctx context.Context) string { return visitOf(ctx).client }

// Ticketed returns the path of a Linked route as the browser that made the request can load it.
func Ticketed(ctx context.Context, path string) string {
	ticket := visitOf(ctx).ticket
	if ticket == "" {
		return path
	}
	return path + "?" + ticketField + "=" + ticket
}

// WhomToAsk completes "ask …", for any part of a page that shows something as turned off.
func WhomToAsk(ctx context.Context) string {
	if v := visitOf(ctx); v.who.ID != "" {
		if name, err := v.org.OwnerName(ctx); err == nil {
			return name + " or another admin"
		}
	}
	return "an admin"
}
