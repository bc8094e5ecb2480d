package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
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

// makers holds the address of each format's own maker.
var makers = map[Format]string{Anthropic: "https://api.anthropic.com", OpenAI: "https://api.openai.com/v1"}

// New returns the client for a provider.
func New(c Config) (Client, error) {
	if makers[c.Format] == "" {
		return nil, fmt.Errorf("%q is not a format", c.Format)
	}
	base, err := url.Parse(cmp.Or(c.BaseURL, makers[c.Format]))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("its address must start with http:// or https://")
	}
	base.Path = cmp.Or(base.Path, "/")
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"Remit"}}
	e := endpoint{c, base, header, &http.Client{Transport: transport{c.Key, cmp.Or(c.Silence, defaultSilence)}}}
	if c.Key != "" { // a local server needs none
		header.Set("Authorization", "Bearer "+c.Key)
	}
	if c.Format == Anthropic {
		header.Set("Anthropic-Version", anthropicVersion)
		return anthropicClient{e}, nil
	}
	return openAIClient{e}, nil
}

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
		return nil, cmp.Or(context.Cause(ctx), error(&Error{Cause: Unreachable, Detail: tidy(err.Error(), t.key)}))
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
	if err != nil {
		err = cmp.Or(context.Cause(w.ctx), err)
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
