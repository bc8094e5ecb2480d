package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"remit/internal/edge"
	"remit/internal/edge/submission"
	"remit/internal/lib/fault"
)

// A site serves the pages' routes. Every form passes through it, so each has one effect however
// often it is sent, and none replaces a change that its sender has not seen.
type site struct {
	router *edge.Router
	sent   *submission.Log
	pages  *http.ServeMux // the GET routes, for a look at what a form would show now
}

func newSite(router *edge.Router, sent *submission.Log) *site {
	return &site{router: router, sent: sent, pages: http.NewServeMux()}
}

// route adds a page or a form's action.
func (s *site) route(pattern string, h handler) {
	s.router.HandleFunc(pattern, s.serve(h))
	if strings.HasPrefix(pattern, "GET ") {
		s.pages.HandleFunc(pattern, s.serve(h))
	}
}

// routeUpload adds an action that reads its body itself, of up to that many bytes.
func (s *site) routeUpload(pattern string, maxBytes int64, h handler) {
	s.router.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.once(w, r, h) })
	s.router.SetMaxBody(pattern, maxBytes)
}

func (s *site) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := parseForm(r); err != nil {
			refuse(w, r, err)
			return
		}
		if r.Method == http.MethodPost {
			s.once(w, r, s.unlessStale(h))
		} else {
			s.call(w, r, h)
		}
	}
}

func (s *site) call(w http.ResponseWriter, r *http.Request, h handler) {
	err := h(request{Request: r, w: w, ctx: r.Context(), who: edge.Actor(r.Context()), sent: s.sent})
	if err != nil {
		refuse(w, r, err)
	}
}

func parseForm(r *http.Request) error {
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(edge.MaxBody) // the whole body fits in that much memory, so nothing goes to disk
	}
	if err == nil || errors.Is(err, http.ErrNotMultipart) {
		return nil
	}
	return fault.Invalid("the form cannot be read: %v", err)
}

// settledHeader tells the script that it has the last word on a key, which a proxy's error is not. The next try takes a new key.
const settledHeader = "Remit-Settled"

// once calls an action for the first arrival of a submission, and repeats its answer for the others.
func (s *site) once(w http.ResponseWriter, r *http.Request, h handler) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		s.call(w, r, h)
		return
	}
	sent := submission.Submission{Sender: edge.Actor(r.Context()).CredentialID, Key: key, Content: contentOf(r)}
	answer, err := s.sent.Once(r.Context(), sent, func(ctx context.Context) submission.Answer {
		recorded := newRecorder()
		s.call(recorded, r.WithContext(ctx), h)
		return submission.Answer{Status: recorded.status, Header: recorded.header, Body: recorded.body.Bytes()}
	})
	if err == nil || errors.Is(err, submission.ErrUnknown) {
		w.Header().Set(settledHeader, "1")
	}
	if err != nil {
		refuse(w, r, err)
		return
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // it fails only if the client has gone
}

// contentOf returns what a person has sent. It leaves out what the form showed, which a live update may change between two tries.
func contentOf(r *http.Request) []byte {
	fields := url.Values{}
	for name, values := range r.PostForm {
		for _, value := range values {
			fields.Add(name, strings.TrimSpace(value)) // a stray space before the second Enter is no second use
		}
	}
	fields.Del(shownField)
	content := fmt.Appendf(nil, "%s\n%s", r.URL.RequestURI(), fields.Encode())
	if r.PostForm == nil { // an upload is still unread, so only its length tells it from another
		return fmt.Appendf(content, "\n%d", r.ContentLength)
	}
	if r.MultipartForm != nil {
		for _, file := range r.MultipartForm.File["files"] {
			content = fmt.Appendf(content, "\n%q %d", file.Filename, file.Size)
		}
	}
	return content
}

// A recorder keeps an answer in memory.
type recorder struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func newRecorder() *recorder { return &recorder{status: http.StatusOK, header: http.Header{}} }

func (r *recorder) Header() http.Header            { return r.header }
func (r *recorder) WriteHeader(status int)         { r.status = status }
func (r *recorder) Write(data []byte) (int, error) { return r.body.Write(data) }
