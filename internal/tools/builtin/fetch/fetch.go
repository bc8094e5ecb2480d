// Package fetch is the tool fetch_url, which returns a web page as readable text, or calls a web API.
//
// Reading is routine, and any other method counts as publishing. Every connection goes through package
// netguard, which refuses private addresses. Start reading at prepare; page.go turns an answer into text.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"remit/internal/decide/policy"
	"remit/internal/lib/netguard"
	"remit/internal/work/tool"
)

const (
	timeLimit    = 60 * time.Second
	maxRedirects = 10
)

var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

type args struct {
	URL     string            `json:"url" jsonschema:"an http or https address"`
	Method  string            `json:"method,omitempty" jsonschema:"GET if left out"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	Raw     bool              `json:"raw,omitempty" jsonschema:"return a page's HTML instead of its text"`
	Offset  int               `json:"offset,omitempty" jsonschema:"where to go on in a long page, as the last result said"`
}

// Tool returns fetch_url on that network.
func Tool(network netguard.Network) tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "fetch_url",
		Needs:       tool.NeedsWeb,
		Description: "Fetches a public web page as readable text, or calls a web API. For a server on this machine, use curl in the shell.",
		Annotations: tool.Annotations{OpenWorld: true},
	}, func(_ context.Context, env tool.Env, a args) (tool.Plan, error) { return prepare(network, env, a) })
}

func prepare(network netguard.Network, env tool.Env, a args) (tool.Plan, error) {
	a.Method = cmp.Or(strings.ToUpper(a.Method), http.MethodGet)
	u, err := a.check()
	if err != nil {
		return tool.Plan{}, err
	}
	if env.NoNetwork {
		return tool.Plan{}, errors.New("this workspace has the network turned off")
	}
	allowed, err := netguard.Parse(env.Hosts)
	if err != nil {
		return tool.Plan{}, fmt.Errorf("reading the allowed hosts: %w", err)
	}

	operation := a.Method + " " + strings.ToLower(u.Host)
	finding := policy.Finding{
		Class: policy.Routine, Action: policy.Run, Target: operation + " " + cmp.Or(u.EscapedPath(), "/"), Wider: operation,
		Text: "opens a page of " + u.Host,
	}
	preview := tool.Preview{Verb: "Fetch", Subject: a.URL, Body: a.content()}
	if !a.onlyReads() {
		finding.Class = policy.Publish
		finding.Text = fmt.Sprintf("sends a %s request to %s", a.Method, u.Host)
		preview.Verb = a.Method
	}
	return tool.Plan{
		Findings:   []policy.Finding{finding},
		Preview:    preview,
		KeepsFiles: true,
		Reaches:    []string{strings.ToLower(u.Hostname())},
		Run: func(ctx context.Context) tool.Result {
			return a.send(ctx, &http.Client{Transport: network.Transport(allowed), Timeout: timeLimit, CheckRedirect: a.redirect})
		},
	}, nil
}

func isWebAddress(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// check returns the request's address, or says what is wrong with the arguments.
func (a args) check() (*url.URL, error) {
	u, err := url.Parse(a.URL)
	if err != nil || !isWebAddress(u) {
		return nil, errors.New("the url must start with http:// or https://, and name a host")
	}
	switch {
	case !slices.Contains(methods, a.Method):
		return nil, fmt.Errorf("the method must be one of %s", strings.Join(methods, ", "))
	case a.Body != "" && a.onlyReads():
		return nil, fmt.Errorf("a %s request has no body; use POST", a.Method)
	}
	for name, value := range a.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %q holds a character that a header cannot", name)
		}
		if strings.Contains(strings.ToLower(name), "-method") {
			return nil, fmt.Errorf("the header %s would change the method; set method instead", name)
		}
	}
	return u, nil
}

func (a args) onlyReads() bool { return a.Method == http.MethodGet || a.Method == http.MethodHead }

// content returns all that the request sends besides its address.
func (a args) content() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		b.WriteString(name + ": " + a.Headers[name] + "\n")
	}
	return strings.TrimSpace(b.String() + "\n" + a.Body)
}

// redirect follows only reads: what a person allowed goes to the address on the card, and to no other.
func (a args) redirect(_ *http.Request, via []*http.Request) error {
	switch {
	case !a.onlyReads():
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	return nil
}

func (a args) send(ctx context.Context, client *http.Client) tool.Result {
	req, err := http.NewRequestWithContext(ctx, a.Method, a.URL, strings.NewReader(a.Body))
	if err != nil {
		return tool.Failure(err)
	}
	req.Header.Set("User-Agent", "Remit")
	for name, value := range a.Headers {
		req.Header.Set(name, value)
	}
	resp, err := client.Do(req)
	if errors.Is(err, netguard.ErrPrivate) {
		err = fmt.Errorf("%w. An admin can list it under Settings", err)
	}
	if err != nil {
		return tool.Failure(err)
	}
	defer resp.Body.Close()
	heading := strings.TrimSpace(fmt.Sprintf("%s %s", resp.Status, resp.Request.URL))
	if to := resp.Header.Get("Location"); to != "" {
		heading += "\nLocation: " + to
	}
	page, err := readable(resp, a.Raw)
	if err != nil {
		return tool.Failure(fmt.Errorf("%s\n%w", heading, err))
	}
	return tool.Result{Text: heading + "\n\n" + part(page, a.Offset), Failed: resp.StatusCode >= http.StatusBadRequest}
}
