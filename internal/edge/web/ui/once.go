package ui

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
)

// settledHeader tells the script that an answer is the server's last word on a submission, which a proxy's error is
// not. The script then takes a new key for the next try.
const settledHeader = "Remit-Settled"

// once calls an action for the first arrival of a submission, and repeats its answer for the others.
func (s *Site) once(w http.ResponseWriter, r *http.Request, h Handler) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		s.call(w, r, h)
		return
	}
	sent := submission.Submission{Sender: edge.Actor(r.Context()).CredentialID, Key: key, Content: contentOf(r)}
	answer, err := s.submissions.Once(r.Context(), sent, func(ctx context.Context) submission.Answer {
		recorded := newRecorder()
		s.call(recorded, r.WithContext(ctx), h)
		return submission.Answer{Status: recorded.status, Header: recorded.header, Body: recorded.body.Bytes()}
	})
	if err == nil || errors.Is(err, submission.ErrUnknown) {
		w.Header().Set(settledHeader, "1")
	}
	if err != nil {
		Refuse(w, r, err)
		return
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // it fails only if the client has gone
}

// contentOf returns what a person has sent. It leaves out what the form showed, which a live update may change
// between two tries.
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
