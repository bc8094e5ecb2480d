// Package ui holds what all areas of the pages share: the handling of requests and forms, the layout around every
// page, and small parts such as icons, menus and dialogs.
//
// Start reading at [Site], which every page and form passes through, and at [Request], which a handler gets.
package ui

import (
	"errors"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/edge"
	"remit/internal/edge/submission"
	"remit/internal/lib/fault"
)

// A Handler shows a page, or carries out a form's action. The person is told of the error that it returns.
type Handler func(Request) error

// A Site serves the pages' routes. Every form passes through it, so each has one effect however often it is sent
// (once.go), and none replaces a change that its sender has not seen (stale.go).
type Site struct {
	router      *edge.Router
	submissions *submission.Log
	frames      *FrameReader
	pages       *http.ServeMux // the GET routes, for a look at what a form would show now
}

// NewSite returns a site that adds its routes to the router.
func NewSite(router *edge.Router, submissions *submission.Log, frames *FrameReader) *Site {
	return &Site{router: router, submissions: submissions, frames: frames, pages: http.NewServeMux()}
}

// Handle adds a page or a form's action, for people who are signed in.
func (s *Site) Handle(pattern string, h Handler) {
	s.router.HandleFunc(pattern, s.Serve(h))
	if strings.HasPrefix(pattern, "GET ") {
		s.pages.HandleFunc(pattern, s.Serve(h))
	}
}

// HandleUpload adds an action that reads its body itself, of up to that many bytes.
func (s *Site) HandleUpload(pattern string, maxBytes int64, h Handler) {
	s.router.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.once(w, r, h) })
	s.router.SetMaxBody(pattern, maxBytes)
}

// HandleLinked adds a picture or a download, which a page names by its address alone.
func (s *Site) HandleLinked(pattern string, h http.HandlerFunc) {
	s.router.Add(edge.Route{Pattern: pattern, Linked: true}, h)
}

// HandlePublic adds a route that needs no credential.
func (s *Site) HandlePublic(pattern string, h http.HandlerFunc) {
	s.router.Add(edge.Route{Pattern: pattern, Access: edge.Anyone}, h)
}

// Serve turns a Handler into one of net/http, with the site's guarantees for forms.
func (s *Site) Serve(h Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := parseForm(r); err != nil {
			Refuse(w, r, fault.Invalid("the form cannot be read: %v", err))
			return
		}
		if r.Method == http.MethodPost {
			s.once(w, r, s.unlessStale(h))
		} else {
			s.call(w, r, h)
		}
	}
}

func (s *Site) call(w http.ResponseWriter, r *http.Request, h Handler) {
	if err := h(Request{Request: r, Writer: w, Who: edge.Actor(r.Context()), site: s}); err != nil {
		Refuse(w, r, err)
	}
}

func parseForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	err := r.ParseMultipartForm(edge.MaxBody) // the whole body fits in that much memory, so nothing goes to disk
	if errors.Is(err, http.ErrNotMultipart) {
		return nil
	}
	return err
}

// Refuse answers with an error. A form gets plain words, which the script shows beside it, so nothing typed is
// lost. A navigation gets a page.
func Refuse(w http.ResponseWriter, r *http.Request, err error) {
	f := edge.Fault(r.Context(), err)
	if FromScript(r) || r.Method == http.MethodPost {
		http.Error(w, f.Sentences(), f.Status)
		return
	}
	templ.Handler(refusalPage(f), templ.WithStatus(f.Status)).ServeHTTP(w, r)
}
