package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	pool    *pool
	key     string   // under which the pool keeps it
	folders []string // that the connector is told it may work in

	life  context.Context // its cause says why it ended
	end   context.CancelCauseFunc
	ready chan struct{} // closed once it has connected and listed, or has failed to

	client *mcp.ClientSession // set before ready closes
	listing
	listeners sync.Map // func(tool.Progress) by a call's progress token

	users int // these two are guarded by the pool
	used  time.Time
}

func newSession(pl *pool, key string, folders []string) *session {
	life, end := context.WithCancelCause(pl.cs.life)
	return &session{
		pool: pl, key: key, folders: folders, life: life, end: end, ready: make(chan struct{}),
		listing: listing{announced: make(chan struct{}, 1), busy: make(chan struct{}, 1)},
	}
}

// run connects, and follows the connector's changes. When it returns, nothing of the session is left.
func (s *session) run() {
	late := time.AfterFunc(startWait, func() { s.end(fmt.Errorf("it did not answer within %v", startWait)) })
	hangUp, err := s.connect()
	if err != nil {
		s.end(err)
	} else {
		defer hangUp()
		if err := s.refresh(s.life, time.Time{}); err != nil {
			s.end(err)
		}
	}
	late.Stop()
	close(s.ready)

	s.followChanges()
	s.retire()
}

// followChanges lists the tools again whenever the connector announces a change, until the session ends.
// It also retires a workspace's own session once that is idle.
func (s *session) followChanges() {
	idleCheck := time.NewTicker(idleLife)
	defer idleCheck.Stop()
	for s.life.Err() == nil {
		select {
		case <-s.life.Done():
		case <-idleCheck.C:
			if presets[s.pool.Setup.Preset].PerWorkspace && s.idle() {
				s.retire()
			}
		case <-s.announced:
			if err := s.refresh(s.life, time.Time{}); err != nil {
				s.retire()
			}
			pause.For(s.life, time.Second) // a connector may announce without end
		}
	}
}

const (
	// olderProtocol is the last version that begins with initialize. The newer one begins with server/discover.
	olderProtocol = "2025-11-25"
	// discoverWait is how long server/discover may go unanswered, as older servers may leave it.
	discoverWait = 5 * time.Second
)

// connect speaks the newer protocol if the connector does, and else the older one.
func (s *session) connect() (hangUp func(), err error) {
	var gaveUp atomic.Bool
	hangUp, err = s.attempt("", &gaveUp)
	if err == nil {
		return hangUp, nil
	}
	if s.life.Err() != nil {
		return nil, err
	}
	if _, died := errors.AsType[*exitError](err); died { // some older servers end at a request that they do not know
		return s.attempt(olderProtocol, nil)
	}
	refused, isRefusal := errors.AsType[*refusal](err)
	tokenLapsed := isRefusal && refused.temporary
	if gaveUp.Load() || tokenLapsed { // if we gave up, it may only have been slow to start
		return s.attempt("", nil)
	}
	return nil, err
}

// attempt connects once, with that protocol or else the newest. If gaveUp is not nil, it waits
// only discoverWait for the answer to server/discover, and sets gaveUp if none came.
func (s *session) attempt(protocol string, gaveUp *atomic.Bool) (hangUp func(), err error) {
	ctx, cancel := context.WithCancelCause(s.life)
	transport, stop, err := s.transport(ctx, cancel)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	s.client, err = s.newClient(gaveUp).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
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

// transport starts the connector's command, or prepares the way to its address. The caller must call stop.
func (s *session) transport(ctx context.Context, lost context.CancelCauseFunc) (t mcp.Transport, stop func(), err error) {
	if address := s.pool.Setup.URL; address != "" {
		client, stop := s.pool.dial(ctx)
		return &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: maxMessage}, stop, nil
	}
	conn, stop, err := s.pool.start(lost)
	if err != nil {
		return nil, nil, err
	}
	return conn, stop, nil
}

// newClient returns a client that offers the connector nothing: no model, no questions to people, and no repeating of a call.
func (s *session) newClient(gaveUp *atomic.Bool) *mcp.Client {
	options := &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { s.announce() },
		ProgressNotificationHandler: s.passProgress,
	}
	if s.folders != nil {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{} //nolint:staticcheck // the presets' servers know no other way
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "remit", Title: "Remit", Version: s.pool.cs.config.Version}, options)
	for _, folder := range s.folders {
		root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")}
		client.AddRoots(&mcp.Root{URI: root.String()}) //nolint:staticcheck // as above
	}
	if gaveUp != nil {
		client.AddSendingMiddleware(limitDiscover(gaveUp))
	}
	return client
}

// limitDiscover gives server/discover only discoverWait to be answered, and reports in gaveUp whether it was not.
func limitDiscover(gaveUp *atomic.Bool) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method != "server/discover" {
				return next(ctx, method, req)
			}
			ctx, cancel := context.WithTimeout(ctx, discoverWait)
			defer cancel()
			result, err := next(ctx, method, req)
			gaveUp.Store(ctx.Err() != nil)
			return result, err
		}
	}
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

// A tap keeps the answer to one of the SDK's requests as it came. It travels in the request's
// context, and the transport fills it. The SDK's own types would lose absent hints and large
// numbers, and fail a whole listing over one bad tool.
type tap struct {
	answer atomic.Pointer[jsonrpc.Response]
}

type tapKey struct{}

// An errorAnswer is the connector's own refusal of a request.
type errorAnswer struct{ error }

// ask has send make one request with the SDK, and returns its result as it came. That is nil if the SDK had it in its cache.
func (s *session) ask(ctx context.Context, send func(context.Context) error) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	t := new(tap)
	err := send(context.WithValue(ctx, tapKey{}, t))
	if answer := t.answer.Load(); answer != nil { // it counts even if the SDK could not decode it
		if answer.Error != nil {
			return nil, errorAnswer{answer.Error}
		}
		return append(json.RawMessage{}, answer.Result...), nil
	}
	if err == nil {
		return nil, nil
	}
	if s.pool.Setup.URL == "" {
		<-ctx.Done() // without an answer the process has ended, and the session is about to say why
	}
	return nil, explain(ctx, err)
}
