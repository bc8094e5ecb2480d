package web

import (
	"net/http"
	"strings"

	"remit/internal/edge/submission"
)

// page names an address as this session opens it.
func (r request) page(address string) submission.Page {
	address, _, _ = strings.Cut(address, "#")
	return submission.Page{CredentialID: r.who.CredentialID, Address: address}
}

// doneWith ends an action on a page, and leaves a note for it, such as a new secret.
func doneWith[T any](r request, to string, note T) error {
	if err := submission.Leave(r.ctx, r.sent, r.page(to), note); err != nil {
		return err
	}
	return r.done(to)
}

// takeNote returns what doneWith left for this page, once, or else the zero value.
// A live update would not show it, and leaves it for the page that is about to open.
func takeNote[T any](r request) (note T, err error) {
	if scripted(r.Request) || r.Method != http.MethodGet {
		return note, nil
	}
	return submission.Take[T](r.ctx, r.sent, r.page(r.URL.RequestURI()))
}
