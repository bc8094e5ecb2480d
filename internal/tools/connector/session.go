package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/lib/pause"
)

// A session is one connection to a connector, and the process behind it if there is one.
type session struct {
	link    *link
	place   string
	folders []string // that the connector is told it may work in

	life  context.Context // its cause says why it ended
	end   context.CancelCauseFunc
	ready chan struct{} // closed once it has connected and listed, or has failed to

	client *mcp.ClientSession
	http   *http.Client // nil for a process
	listing
	listeners sync.Map // func(tool.Progress) by a call's progress token

	users int // these two are guarded by the link
	used  time.Time
}

func newSession(l *link, place string, folders []string) *session {
	s := &session{link: l, place: place, folders: folders, ready: make(chan struct{})}
	s.life, s.end = context.WithCancelCause(l.cs.life)
	s.turn, s.announced, s.pages = make(chan struct{}, 1), make(chan struct{}, 1), map[string]json.RawMessage{}
	return s
}

// live connects, and follows the connector's changes. When it returns, nothing of the session is left.
func (s *session) live() {
	late := time.AfterFunc(startWait, func() { s.end(fmt.Errorf("it did not answer within %v", startWait)) })
	hangUp, err := s.connect()
	if err == nil {
		defer hangUp()
		err = s.refresh(s.life, time.Time{})
	}
	late.Stop()
	if err != nil {
		s.end(err)
	}
	close(s.ready)
	for hourly := time.Tick(idleLife); s.life.Err() == nil; {
		select {
		case <-s.life.Done():
		case <-hourly:
			if presets[s.link.Setup.Preset].PerWorkspace && s.idle() {
				s.retire()
			}
		case <-s.announced:
			if s.refresh(s.life, time.Time{}) != nil {
				s.retire()
			}
			pause.For(s.life, time.Second) // a connector may announce without end
		}
	}
	s.retire()
}

const (
	olderProtocol = "2025-11-25"
	newerProtocol = "2026-07-28"
	// discoverWait is how long the newer protocol's first request may go unanswered, as older servers may leave it.
	discoverWait = 5 * time.Second
)

// connect speaks the newer protocol if the connector does, and else the older one.
func (s *session) connect() (hangUp func(), err error) {
	var impatient atomic.Bool
	hangUp, err = s.attempt("", &impatient)
	refused, _ := errors.AsType[*refusal](err)
	switch _, died := errors.AsType[*exit](err); {
	case err == nil || s.life.Err() != nil:
		return hangUp, err
	case died: // some older servers end at a request that they do not know
		return s.attempt(olderProtocol, nil)
	case impatient.Load() || refused != nil && refused.passing: // it was only slow to start, or its token had lapsed
		return s.attempt("", nil)
	}
	return nil, err
}

// attempt connects once. With impatient, it waits only briefly for the newer protocol, and reports there if it gave up.
func (s *session) attempt(protocol string, impatient *atomic.Bool) (hangUp func(), err error) {
	ctx, cancel := context.WithCancelCause(s.life)
	transport, stop, err := s.transport(ctx, cancel)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	s.client, err = s.newClient(impatient).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		err = explain(ctx, err)
		cancel(nil)
		stop()
		return nil, err
	}
	lost := make(chan struct{})
	go func() {
		defer close(lost)
		s.end(explain(ctx, errors.Join(s.client.Wait(), errRetired)))
	}()
	return func() {
		cancel(nil)
		stop()
		_ = s.client.Close() // the connector may be gone already
		<-lost
	}, nil
}

func (s *session) transport(ctx context.Context, lost context.CancelCauseFunc) (_ mcp.Transport, stop func(), _ error) {
	if s.link.Setup.URL != "" {
		s.http, stop = s.link.dial(ctx)
		return &mcp.StreamableClientTransport{Endpoint: s.link.Setup.URL, HTTPClient: s.http, MaxEventSize: maxMessage}, stop, nil
	}
	p, err := s.link.start(lost)
	if err != nil {
		return nil, nil, err
	}
	return p, p.stop, nil
}

func (s *session) self() *mcp.Implementation {
	return &mcp.Implementation{Name: "remit", Title: "Remit", Version: s.link.cs.config.Version}
}

// newClient returns a client that offers the connector nothing: no model, no questions to people, and no repeating of a call.
func (s *session) newClient(impatient *atomic.Bool) *mcp.Client {
	options := &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { s.announce() },
		ProgressNotificationHandler: s.passProgress,
	}
	if s.folders != nil {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{} //nolint:staticcheck // the presets' servers know no other way
	}
	client := mcp.NewClient(s.self(), options)
	for _, folder := range s.folders {
		root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")}
		client.AddRoots(&mcp.Root{URI: root.String()}) //nolint:staticcheck // as above
	}
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "server/discover" && impatient != nil {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, discoverWait)
				defer func() { impatient.Store(ctx.Err() != nil); cancel() }()
			}
			return next(ctx, method, req)
		}
	})
	return client
}

// explain prefers the reason why a context ended to the error that this caused.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*refusal](err); ok {
		return refusal
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the address, which may hold a key
	}
	return err
}

// A tap takes the answer to one request as it came. The SDK's own types lose
// absent hints and large numbers, and fail a whole listing over one bad tool.
type tap struct {
	answer atomic.Pointer[jsonrpc.Response]
}

type tapKey struct{}

// An errorAnswer is the connector's own refusal of a request.
type errorAnswer struct{ error }

// ask has send make one request, and returns its result. That is nil if the SDK had it in its cache.
func (s *session) ask(ctx context.Context, send func(context.Context) error) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	t := new(tap)
	err := send(context.WithValue(ctx, tapKey{}, t))
	switch answer := t.answer.Load(); {
	case answer != nil && answer.Error != nil:
		return nil, errorAnswer{answer.Error}
	case answer != nil:
		return append(json.RawMessage{}, answer.Result...), nil
	case err == nil:
		return nil, nil
	case s.link.Setup.URL == "":
		<-ctx.Done() // without an answer the process has ended, and the session is about to say why
	}
	return nil, explain(ctx, err)
}
