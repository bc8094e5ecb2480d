package model

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	// defaultSilence leaves a local model time to read a long prompt.
	defaultSilence = 5 * time.Minute
	// silences is how many of them a whole request may take, so that one which trickles also ends.
	silences = 12
	// maxStream bounds the bytes of one reply's stream.
	maxStream = 256 << 20
)

// connections keeps many open to one provider. The default keeps two, so turns that run at once would open one for most requests.
var connections = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost = t.MaxIdleConns
	return t
})

// A transport turns silence and every answer but a success into an *Error. So
// no redirect is followed, which would take the key to another address.
type transport struct {
	key     string
	silence time.Duration
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	longest := silences * t.silence
	ctx, end := context.WithTimeoutCause(req.Context(), longest, &Error{Cause: TimedOut, Detail: "its reply took more than " + longest.String()})
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watch{ctx: ctx, cancel: func(cause error) { cancel(cause); end() }, silence: t.silence}
	w.timer = time.AfterFunc(t.silence, func() {
		cancel(&Error{Cause: TimedOut, Detail: "nothing came for " + t.silence.String()})
	})
	resp, err := connections().RoundTrip(req.WithContext(ctx))
	if err != nil {
		defer w.stop()
		if cause := context.Cause(ctx); cause != nil {
			return nil, cause
		}
		return nil, &Error{Cause: Unreachable, Detail: tidy(err.Error(), t.key)}
	}
	w.body, resp.Body = http.MaxBytesReader(nil, resp.Body, maxStream), w
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, refusal(resp, t.key)
	}
	return resp, nil
}

// A watch is a body that fails once it has been silent for too long.
type watch struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	silence time.Duration
}

func (w *watch) Read(p []byte) (int, error) {
	w.timer.Reset(w.silence)
	n, err := w.body.Read(p)
	if err != nil && w.ctx.Err() != nil {
		return n, context.Cause(w.ctx)
	}
	return n, err
}

func (w *watch) Close() error {
	defer w.stop()
	return w.body.Close()
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}
