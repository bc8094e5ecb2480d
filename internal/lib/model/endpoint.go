package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tmaxmax/go-sse"
)

// maxAnswer bounds an answer that is no stream, such as a listing.
const maxAnswer = 16 << 20

// An endpoint is a provider's address, with what every request to it carries.
type endpoint struct {
	Config
	base   *url.URL
	header http.Header
	client *http.Client
}

// send posts a body or, without one, gets the address.
func (e endpoint) send(ctx context.Context, to *url.URL, body []byte) (io.ReadCloser, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, e.failure(ctx, err)
	}
	req.Header = e.header.Clone()
	resp, err := e.client.Do(req)
	if err != nil {
		return nil, e.failure(ctx, err)
	}
	return resp.Body, nil
}

// fetch is send for an answer in JSON.
func fetch[Answer any](ctx context.Context, e endpoint, to *url.URL, body []byte) (Answer, error) {
	var answer Answer
	content, err := e.send(ctx, to, body)
	if err != nil {
		return answer, err
	}
	defer content.Close()
	if err := json.NewDecoder(io.LimitReader(content, maxAnswer)).Decode(&answer); err != nil {
		return answer, e.failure(ctx, fmt.Errorf("reading its answer: %w", err))
	}
	return answer, nil
}

// errReplyComplete is how the reader of a stream says that it needs no more.
var errReplyComplete = errors.New("the reply is whole")

// stream posts a request, and hands the data of each event to add, which fills g.
// It returns no error if the reply reached a finish that we know, whatever happened after that.
func stream[Body any](ctx context.Context, e endpoint, path string, request Body, g *partialReply, add func([]byte) error) error {
	body, err := json.Marshal(request)
	if err != nil {
		return &Error{Cause: BadRequest, Detail: err.Error()}
	}
	events, err := e.send(ctx, e.base.JoinPath(path), body)
	if err != nil {
		return err
	}
	defer events.Close()
	err = e.read(events, len(body), g, add)
	switch {
	case g.overflows():
		return &Error{Cause: Endless}
	case g.finish != "":
		return nil
	case g.ended && (err == nil || errors.Is(err, errReplyComplete)):
		return &Error{Cause: CutShort, Detail: cleanDetail("it ended with the reason "+g.reason, e.Key)}
	}
	return e.failure(ctx, err)
}

// read hands each event to add, until the stream ends, fails or grows too long.
func (e endpoint) read(events io.Reader, requestSize int, g *partialReply, add func([]byte) error) error {
	// One event may repeat the request and the whole reply, with JSON's escapes.
	for event, err := range sse.Read(events, &sse.ReadConfig{MaxEventSize: requestSize + 4*g.limit}) {
		if err != nil {
			return err
		}
		if strings.HasPrefix(event.Data, "[DONE]") {
			return nil
		}
		if event.Data == "" {
			continue
		}
		data := []byte(event.Data)
		if event.Type == "error" || holdsError(data) {
			return streamFailure(data, e.Key)
		}
		if err := add(data); err != nil {
			return err
		}
		if g.overflows() {
			return nil // stream says so
		}
	}
	return nil
}
