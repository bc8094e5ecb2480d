package ui

import (
	"net/http"
	"strings"

	"remit/internal/edge/submission"
)

// No page answers a POST. An action that has something for the next page to show, such as a new secret, leaves a
// note for that page's address instead. Only the session that left it can read it.

// RedirectWithNote ends an action on a page, and leaves a note for it.
func RedirectWithNote[T any](r Request, to string, note T) error {
	if err := submission.Leave(r.Context(), r.site.submissions, r.notePage(to), note); err != nil {
		return err
	}
	return r.Redirect(to)
}

// TakeNote returns the note that was left for this page, once, or else the zero value.
// A live update would not show it, and leaves it for the page that is about to open.
func TakeNote[T any](r Request) (T, error) {
	if FromScript(r.Request) || r.Method != http.MethodGet {
		var none T
		return none, nil
	}
	return submission.Take[T](r.Context(), r.site.submissions, r.notePage(r.URL.RequestURI()))
}

// ReadNote is TakeNote for a note that stays, so that the page can be loaded again.
func ReadNote[T any](r Request) (T, error) {
	return submission.Read[T](r.Context(), r.site.submissions, r.notePage(r.URL.RequestURI()))
}

// notePage names an address as this session opens it. A browser does not send the fragment.
func (r Request) notePage(address string) submission.Page {
	address, _, _ = strings.Cut(address, "#")
	return submission.Page{CredentialID: r.Who.CredentialID, Address: address}
}
