package ui

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// A form sends all of its fields, so one that was left open would put back what someone else has changed since.
// The script therefore adds what the form showed at first. Before the action runs, its page is rendered again,
// and the two are compared. No form and no action has to take part in this.
const (
	shownField = "_shown"
	// staleHeader marks a refusal whose body is the form as it is now.
	staleHeader = "Remit-Stale"
	// seenHeader comes with any other refusal, and holds the digest of what the form would show after it.
	// An action may save and then fail, as a test mail does. That change is the sender's own, and no conflict for
	// their next try.
	seenHeader = "Remit-Seen"
)

var errFormGone = fault.Conflict("form_gone",
	"what this form is about has been changed or removed since you opened the page").
	WithHint("Nothing was saved. Reload the page to see how it stands.")

// A shownForm is a form as the person first saw it.
type shownForm struct {
	Page   string     `json:"page"`
	Action string     `json:"action"`
	ID     string     `json:"id"`
	Values url.Values `json:"values"`
	Seen   string     `json:"seen"` // the last seenHeader, if there was one
}

// unlessStale runs an action only if what its form shows is still what is stored.
func (s *Site) unlessStale(h Handler) Handler {
	return func(r Request) error {
		if !r.PostForm.Has(shownField) {
			return h(r)
		}
		var shown shownForm
		if err := json.Unmarshal([]byte(r.PostFormValue(shownField)), &shown); err != nil {
			return fault.Invalid("the form cannot be read: %v", err)
		}
		r.Form.Del(shownField)
		r.PostForm.Del(shownField)
		if r.Who.ID == "" { // a stranger's form edits nothing
			return h(r)
		}

		release, err := s.submissions.LockForm(r.Context(), r.URL.Path)
		if err != nil {
			return fmt.Errorf("waiting for another save of the form: %w", err)
		}
		defer release()

		form, err := s.formNow(r, shown)
		if err != nil {
			return err
		}
		if shown.wouldUndo(storedValues(form), r.PostForm) {
			return refuseStale(r.Writer, form)
		}
		refusal := h(r)
		if refusal == nil {
			return nil
		}
		// Without this header, the next try is merely asked to look again.
		if form, err := s.formNow(r, shown); err == nil {
			r.Writer.Header().Set(seenHeader, digestOf(storedValues(form)))
		}
		return refusal
	}
}

// wouldUndo reports whether a field has changed since it was shown, to something else than what is being sent.
func (f shownForm) wouldUndo(stored, sent url.Values) bool {
	if f.Seen == digestOf(stored) {
		return false
	}
	for _, values := range []url.Values{stored, f.Values} {
		for name := range values {
			changed := !sameValues(stored[name], f.Values[name])
			if changed && !sameValues(stored[name], sent[name]) {
				return true
			}
		}
	}
	return false
}

// sameValues counts an empty field as one that is not there, and any line end as another.
func sameValues(a, b []string) bool {
	filled := func(values []string) []string {
		return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	}
	return slices.EqualFunc(filled(a), filled(b), func(a, b string) bool {
		return text.LineEnds(a) == text.LineEnds(b)
	})
}

func digestOf(values url.Values) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(values.Encode())))
}

func refuseStale(w http.ResponseWriter, form *html.Node) error {
	w.Header().Set(staleHeader, "1")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8") // it is for the script, and no page
	w.WriteHeader(http.StatusConflict)
	if err := html.Render(w, form); err != nil {
		return fmt.Errorf("sending the form as it is now: %w", err)
	}
	return nil
}

// formNow renders a form's page for its sender, as a live update does, and finds the form in it.
func (s *Site) formNow(r Request, shown shownForm) (*html.Node, error) {
	look, err := http.NewRequestWithContext(r.Context(), http.MethodGet, LocalPath(shown.Page), nil)
	if err != nil {
		return nil, fault.Invalid("%q is not the address of a page", shown.Page)
	}
	look.Header.Set(scriptHeader, "1")
	page := newRecorder()
	s.pages.ServeHTTP(page, look)
	if page.status >= http.StatusBadRequest {
		refusal := strings.TrimSpace(page.body.String())
		return nil, fault.New(page.status, errFormGone.Code, "nothing was saved").WithHint("%s", refusal)
	}

	root, err := html.Parse(&page.body)
	if err != nil {
		return nil, fmt.Errorf("reading the page %s: %w", shown.Page, err)
	}
	for n := range root.Descendants() {
		if shown.is(n) {
			return n, nil
		}
	}
	return nil, errFormGone
}

// is reports whether a node is this form. One without fields is a mere button that has the same action.
func (f shownForm) is(n *html.Node) bool {
	if !isElement(n, "form") || attribute(n, "method") != "post" {
		return false
	}
	return attribute(n, "action") == f.Action && attribute(n, "id") == f.ID && len(fieldsOf(n)) > 0
}

// fieldsOf returns the fields that a person can fill in. It and storedValues have twins in fields.js.
func fieldsOf(form *html.Node) []*html.Node {
	var fields []*html.Node
	for n := range form.Descendants() {
		if isField(n) && attribute(n, "name") != "" {
			fields = append(fields, n)
		}
	}
	return fields
}

func isField(n *html.Node) bool {
	if isElement(n, "input") {
		kind := attribute(n, "type")
		return kind != "hidden" && kind != "file"
	}
	return isElement(n, "textarea") || isElement(n, "select")
}

// storedValues returns what the server has put into a form's fields. A menu that merely starts at its first
// option holds nothing.
func storedValues(form *html.Node) url.Values {
	values := url.Values{}
	for _, field := range fieldsOf(form) {
		name, kind := attribute(field, "name"), attribute(field, "type")
		switch {
		case field.Data == "textarea":
			values.Add(name, textOf(field))
		case field.Data == "select":
			for option := range field.Descendants() {
				if hasAttribute(option, "selected") {
					values.Add(name, valueOr(option, textOf(option)))
				}
			}
		case kind != "checkbox" && kind != "radio":
			values.Add(name, attribute(field, "value"))
		case hasAttribute(field, "checked"):
			values.Add(name, valueOr(field, "on"))
		}
	}
	return values
}

func isElement(n *html.Node, name string) bool { return n.Type == html.ElementNode && n.Data == name }

func hasAttribute(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func valueOr(n *html.Node, otherwise string) string {
	if hasAttribute(n, "value") {
		return attribute(n, "value")
	}
	return otherwise
}

func textOf(n *html.Node) string {
	var all strings.Builder
	for child := range n.ChildNodes() {
		all.WriteString(child.Data)
	}
	return all.String()
}
