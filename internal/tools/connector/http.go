package connector

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// dial returns the client for a connector's address. Its requests end with ctx.
func (l *link) dial(ctx context.Context) (_ *http.Client, stop func()) {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = 64
	client := &http.Client{Transport: carrier{l, ctx, base}, CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if first := via[0].URL; r.URL.Scheme != first.Scheme || r.URL.Host != first.Host || len(via) > 3 {
			return &refusal{why: "it redirects to " + r.URL.Scheme + "://" + r.URL.Host + ", where its secrets are not sent"}
		}
		return nil
	}}
	return client, base.CloseIdleConnections
}

// A refusal means that the connector did not let a request in, so nothing ran.
type refusal struct {
	why string
	// passing is set if a new connection, or a renewed token, should get in.
	passing bool
}

func (r *refusal) Error() string { return r.why }

var errSignIn = &refusal{why: "an admin must sign in to it, under Settings, Connectors"}

// A carrier adds the credentials to each request, and bounds and taps its answer.
type carrier struct {
	link *link
	life context.Context
	base http.RoundTripper
}

// streamWait is how long a server may keep back the headers of its stream of notifications, or the end of a stream that has answered.
const streamWait = 5 * time.Second

func (c carrier) RoundTrip(r *http.Request) (*http.Response, error) {
	t, _ := r.Context().Value(tapKey{}).(*tap)
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	stopFollowing := context.AfterFunc(r.Context(), func() {
		if t != nil && t.answer.Load() != nil { // a stream that is read to its end leaves its connection for the next call
			time.AfterFunc(streamWait, cancel)
		} else {
			cancel()
		}
	})
	release := func() { stopFollowing(); cancel() }
	if r.Method != http.MethodDelete { // which says goodbye, and has a time-out of its own
		stop := context.AfterFunc(c.life, cancel)
		release = func() { stop(); stopFollowing(); cancel() }
	}
	var late *time.Timer
	if r.Method == http.MethodGet && r.Header.Get("Last-Event-ID") == "" {
		late = time.AfterFunc(streamWait, cancel)
	}
	resp, err := c.send(r.Clone(ctx))
	if late != nil && !late.Stop() && err != nil { // the SDK would wait without end, and the stream is optional
		resp = &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: r}
		err = nil
	}
	if err != nil {
		release()
		return nil, err
	}
	resp.Body = &body{ReadCloser: resp.Body, release: release, tap: t, stream: strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")}
	return resp, nil
}

func (c carrier) send(r *http.Request) (*http.Response, error) {
	token := c.link.secrets.Token
	if c.link.Setup.OAuth {
		var err error
		token, err = c.link.oauth.get(r.Context())
		if err != nil {
			return nil, err
		}
	}
	for name, value := range c.link.Setup.variables(c.link.secrets) {
		r.Header.Set(name, value)
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.base.RoundTrip(r)
	if err != nil || r.Method != http.MethodPost {
		return resp, err
	}
	switch {
	case resp.StatusCode == http.StatusUnauthorized && c.link.Setup.OAuth:
		c.link.oauth.expire(token)
		err = &refusal{why: "it refuses its token (401), so an admin must sign in to it again", passing: true}
	case resp.StatusCode == http.StatusUnauthorized && token == "":
		err = &refusal{why: "it wants a token or OAuth (401)"}
	case resp.StatusCode == http.StatusUnauthorized:
		err = &refusal{why: "it refuses its token (401)"}
	case resp.StatusCode == http.StatusNotFound && r.Header.Get("Mcp-Session-Id") != "":
		err = &refusal{why: "it has forgotten this connection (404)", passing: true}
	default:
		return resp, nil
	}
	resp.Body.Close()
	return nil, err
}

// A body passes an answer on to the SDK, and looks in it for the message that the tap waits for.
type body struct {
	io.ReadCloser
	release func()
	tap     *tap
	stream  bool
	held    []byte // the whole body, or the stream's present line
	event   []byte // the data of the stream's present event
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *body) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	rest := into[:n]
	for b.stream {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		if !whole {
			break
		}
		b.line(append(b.held, line...))
		b.held, rest = b.held[:0], after
	}
	b.held = append(b.held, rest...)
	switch {
	case len(b.held)+len(b.event) > maxMessage:
		return 0, errHuge
	case errors.Is(err, io.EOF) && b.stream:
		b.line(b.held)
		b.line(nil)
	case errors.Is(err, io.EOF):
		b.message(b.held)
	}
	return n, err
}

func (b *body) line(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		b.event = append(b.event, data...)
	} else if len(bytes.TrimSuffix(line, []byte("\r"))) == 0 {
		b.message(b.event)
		b.event = nil
	}
}

func (b *body) message(data []byte) {
	if b.tap == nil || len(data) == 0 {
		return
	}
	var message struct {
		Method string          `json:"method"`
		Result json.RawMessage `json:"result"`
		Error  *jsonrpc.Error  `json:"error"`
	}
	switch err := json.Unmarshal(data, &message); {
	case err != nil || message.Method != "": // it is no answer
	case message.Error != nil:
		b.tap.answer.CompareAndSwap(nil, &jsonrpc.Response{Error: message.Error})
	case message.Result != nil:
		b.tap.answer.CompareAndSwap(nil, &jsonrpc.Response{Result: message.Result})
	}
}
