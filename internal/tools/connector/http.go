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
func (pl *pool) dial(ctx context.Context) (client *http.Client, stop func()) {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = 64
	return &http.Client{Transport: httpTransport{pl, ctx, base}, CheckRedirect: stayOnHost}, base.CloseIdleConnections
}

// stayOnHost follows no redirect to another host, since every request carries the connector's secrets.
func stayOnHost(r *http.Request, via []*http.Request) error {
	if first := via[0].URL; r.URL.Scheme != first.Scheme || r.URL.Host != first.Host || len(via) > 3 {
		return &refusal{why: "it redirects to " + r.URL.Scheme + "://" + r.URL.Host + ", where its secrets are not sent"}
	}
	return nil
}

// A refusal means that the connector did not let a request in, so nothing ran.
type refusal struct {
	why string
	// temporary is set if a new connection, or a renewed token, should get in.
	temporary bool
}

func (r *refusal) Error() string { return r.why }

var errSignIn = &refusal{why: "an admin must sign in to it, under Settings, Connectors"}

// An httpTransport lies under the SDK. It adds the credentials to each request, limits
// the size of each answer, and keeps the answer as it came for a request that has a tap.
type httpTransport struct {
	pool *pool
	life context.Context
	base http.RoundTripper
}

// streamWait is how long a server may keep back the headers of its stream
// of notifications, or the end of a stream that has answered.
const streamWait = 5 * time.Second

func (c httpTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	t, _ := r.Context().Value(tapKey{}).(*tap)
	ctx, release := c.requestContext(r, t)

	// The SDK would wait for the stream of notifications without end, although a server need not offer one.
	var late *time.Timer
	if r.Method == http.MethodGet && r.Header.Get("Last-Event-ID") == "" {
		late = time.AfterFunc(streamWait, release)
	}
	resp, err := c.send(r.Clone(ctx))
	wasLate := late != nil && !late.Stop()
	if err != nil {
		release()
		if wasLate {
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: r}, nil
		}
		return nil, err
	}

	isStream := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	resp.Body = &tappedBody{ReadCloser: resp.Body, release: release, tap: t, stream: isStream}
	return resp, nil
}

// requestContext returns a context that ends with the request's, and with the session. But a request
// that has its answer gets streamWait more: a stream that is read to its end leaves its connection for the next call.
func (c httpTransport) requestContext(r *http.Request, t *tap) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	stopWithRequest := context.AfterFunc(r.Context(), func() {
		if t != nil && t.answer.Load() != nil {
			time.AfterFunc(streamWait, cancel)
		} else {
			cancel()
		}
	})
	stopWithSession := func() bool { return false }
	if r.Method != http.MethodDelete { // which says goodbye when the session has ended, and has a time-out of its own
		stopWithSession = context.AfterFunc(c.life, cancel)
	}
	return ctx, func() {
		stopWithSession()
		stopWithRequest()
		cancel()
	}
}

// send adds the credentials, and turns an answer that does not let the request in into a refusal.
func (c httpTransport) send(r *http.Request) (*http.Response, error) {
	token, err := c.token(r.Context())
	if err != nil {
		return nil, err
	}
	for name, value := range c.pool.Setup.variables(c.pool.secrets) {
		r.Header.Set(name, value)
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.base.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if err := c.checkAdmitted(r, resp.StatusCode, token); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func (c httpTransport) token(ctx context.Context) (string, error) {
	if c.pool.Setup.OAuth {
		return c.pool.oauth.get(ctx)
	}
	return c.pool.secrets.Token, nil
}

// checkAdmitted returns a refusal if the status says that a message was not let in.
func (c httpTransport) checkAdmitted(r *http.Request, status int, token string) error {
	if r.Method != http.MethodPost {
		return nil
	}
	switch {
	case status == http.StatusUnauthorized && c.pool.Setup.OAuth:
		c.pool.oauth.expire(token)
		return &refusal{why: "it refuses its token (401), so an admin must sign in to it again", temporary: true}
	case status == http.StatusUnauthorized && token == "":
		return &refusal{why: "it wants a token or OAuth (401)"}
	case status == http.StatusUnauthorized:
		return &refusal{why: "it refuses its token (401)"}
	case status == http.StatusNotFound && r.Header.Get("Mcp-Session-Id") != "":
		return &refusal{why: "it has forgotten this connection (404)", temporary: true}
	}
	return nil
}

// A tappedBody passes an answer on to the SDK, and looks in it for the message that the tap waits for.
type tappedBody struct {
	io.ReadCloser
	release func()
	tap     *tap
	stream  bool
	held    []byte // the whole body, or the stream's present line
	event   []byte // the data of the stream's present event
}

func (b *tappedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *tappedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	rest := into[:n]
	for b.stream {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		if !whole {
			break
		}
		b.line(append(b.held, line...))
		b.held = b.held[:0]
		rest = after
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

// line takes one line of a stream of server-sent events. An empty one ends an event.
func (b *tappedBody) line(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		b.event = append(b.event, data...)
	} else if len(bytes.TrimSuffix(line, []byte("\r"))) == 0 {
		b.message(b.event)
		b.event = nil
	}
}

// message gives the tap the first message that is an answer.
func (b *tappedBody) message(data []byte) {
	if b.tap == nil || len(data) == 0 {
		return
	}
	var message struct {
		Method string          `json:"method"`
		Result json.RawMessage `json:"result"`
		Error  *jsonrpc.Error  `json:"error"`
	}
	if json.Unmarshal(data, &message) != nil || message.Method != "" {
		return
	}
	switch {
	case message.Error != nil:
		b.tap.answer.CompareAndSwap(nil, &jsonrpc.Response{Error: message.Error})
	case message.Result != nil:
		b.tap.answer.CompareAndSwap(nil, &jsonrpc.Response{Result: message.Result})
	}
}
