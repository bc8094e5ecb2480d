package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
)

const (
	anthropicAddress = "https://api.anthropic.com"
	openAIAddress    = "https://api.openai.com/v1"
)

type client struct{ endpoint }

// New returns the client for a provider.
func New(c Config) (Client, error) {
	e, err := newEndpoint(c)
	if err != nil {
		return nil, err
	}
	return client{e}, nil
}

func newEndpoint(c Config) (endpoint, error) {
	if !slices.Contains(Formats, c.Format) {
		return endpoint{}, fmt.Errorf("%q is not a format", c.Format)
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"Remit"}}
	if c.Key != "" { // a local server needs none
		header.Set("Authorization", "Bearer "+c.Key)
	}
	maker := openAIAddress
	if c.Format == Anthropic {
		maker = anthropicAddress
		header.Set("Anthropic-Version", anthropicVersion)
	}
	base, err := parseBaseURL(cmp.Or(c.BaseURL, maker))
	if err != nil {
		return endpoint{}, err
	}
	guard := transport{key: c.Key, silence: cmp.Or(c.Silence, defaultSilence)}
	return endpoint{Config: c, base: base, header: header, client: &http.Client{Transport: guard}}, nil
}

var errNoWebAddress = errors.New("its address must start with http:// or https://")

func parseBaseURL(address string) (*url.URL, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return nil, errNoWebAddress
	}
	if base.Scheme != "http" && base.Scheme != "https" {
		return nil, errNoWebAddress
	}
	base.Path = cmp.Or(base.Path, "/")
	return base, nil
}

func (c client) Stream(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	origin := c.origin(req.Model)
	req.Messages = c.fitAttachments(req)
	req.Messages = withoutForeignThinking(req.Messages, origin)
	var prefix string
	if bindsThinking(req.Model) {
		req.Messages, prefix = keepBoundThinking(req)
	}

	reply, err := c.ask(ctx, req, onText)
	if err != nil {
		return Reply{Usage: reply.Usage}, err // a failed request may still cost tokens
	}
	for i, b := range reply.Blocks {
		if b.Raw != nil {
			reply.Blocks[i].Origin, reply.Blocks[i].Prefix = origin, prefix
		}
	}
	return reply, nil
}

// ask sends the request in the format that its model speaks.
func (c client) ask(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	switch {
	case c.Format == Anthropic:
		return c.askMessages(ctx, req, onText)
	case c.Format == Responses || c.base.Host == "api.openai.com":
		return c.askResponses(ctx, req, onText)
	case c.Dialect != Plain || !isOpenAIModel(req.Model):
		return c.askChat(ctx, req, onText)
	}
	reply, err := c.askResponses(ctx, req, onText)
	if lacksRoute(err) { // a gateway from before Responses, which can still serve the older models
		return c.askChat(ctx, req, onText)
	}
	return reply, err
}

// openAIModels matches the names of OpenAI's own models, also after a gateway's prefix. Its open ones, gpt-oss, run elsewhere.
var openAIModels = regexp.MustCompile(`(^|[/.])(gpt-\d|o\d($|-)|codex-|chatgpt-)`)

func isOpenAIModel(model string) bool { return openAIModels.MatchString(model) }

// lacksRoute reports whether the server has refused a request because it does not serve that path.
func lacksRoute(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failure.status)
}
