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
	// silences is how many times the silence a whole request may take, so that one which trickles also ends.
	silences = 12
	// maxStream bounds the bytes of one reply's stream.
	maxStream = 256 << 20
)

// connections keeps many open to one provider. The default keeps two, so with several turns at once most requests
// would open a new one.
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
	w := startClocks(req.Context(), t.silence)
	resp, err := connections().RoundTrip(req.WithContext(w.ctx))
	if err != nil {
		defer w.stop()
		if cause := context.Cause(w.ctx); cause != nil {
			return nil, cause
		}
		return nil, &Error{Cause: Unreachable, Detail: cleanDetail(err.Error(), t.key)}
	}

	w.body = http.MaxBytesReader(nil, resp.Body, maxStream)
	resp.Body = w
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, refusedRequest(resp, t.key)
	}
	return resp, nil
}

// A timedBody times a request out, and then stands in for its answer's body: each read starts the timer again.
type timedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelFunc
	timer   *time.Timer
	silence time.Duration
}

// startClocks starts two clocks: one for silence, and one for the whole request.
func startClocks(ctx context.Context, silence time.Duration) *timedBody {
	longest := silences * silence
	tooSlow := &Error{Cause: TimedOut, Detail: "its reply took more than " + longest.String()}
	ctx, cancel := context.WithTimeoutCause(ctx, longest, tooSlow)

	ctx, interrupt := context.WithCancelCause(ctx)
	timer := time.AfterFunc(silence, func() {
		interrupt(&Error{Cause: TimedOut, Detail: "nothing came for " + silence.String()})
	})
	return &timedBody{ctx: ctx, cancel: cancel, timer: timer, silence: silence}
}

func (w *timedBody) Read(p []byte) (int, error) {
	w.timer.Reset(w.silence)
	n, err := w.body.Read(p)
	if err != nil && w.ctx.Err() != nil {
		return n, context.Cause(w.ctx)
	}
	return n, err
}

func (w *timedBody) Close() error {
	defer w.stop()
	return w.body.Close()
}

func (w *timedBody) stop() {
	w.timer.Stop()
	w.cancel()
}
