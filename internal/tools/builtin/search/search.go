// Package search is the tool web_search, which asks the SearXNG server that an admin has named.
// It is a small, whole example of a built-in tool: arguments, a plan, and the plan's Run.
package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/netguard"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

const (
	maxQuery   = 1000
	maxAnswer  = 4 << 20
	maxResults = 15
)

type args struct {
	Query string `json:"query"`
	Page  int    `json:"page,omitempty" jsonschema:"counted from 1"`
}

// client follows no redirect: an admin has named this one address, which may well be a private one.
var client = &http.Client{Timeout: 30 * time.Second, CheckRedirect: netguard.NoRedirect}

// Tool returns web_search.
func Tool() tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "web_search",
		Needs:       tool.NeedsSearchEngine,
		Description: "Searches the web, and returns titles, addresses and excerpts. Read a result with fetch_url.",
		Annotations: tool.Annotations{ReadOnly: true, OpenWorld: true},
	}, prepare)
}

func prepare(_ context.Context, env tool.Env, a args) (tool.Plan, error) {
	if env.NoNetwork {
		return tool.Plan{}, errors.New("this workspace has the network turned off")
	}
	if strings.TrimSpace(a.Query) == "" || len(a.Query) > maxQuery {
		return tool.Plan{}, fmt.Errorf("the query holds 1 to %d bytes", maxQuery)
	}
	return tool.Plan{
		Findings:   []policy.Finding{{Class: policy.Routine, Action: policy.Run, Target: "web_search", Text: "searches the web"}},
		Preview:    tool.Preview{Verb: "Search the web for", Subject: a.Query},
		KeepsFiles: true,
		Run: func(ctx context.Context) tool.Result {
			found, err := ask(ctx, env.SearchURL, a)
			if err != nil {
				return tool.Failure(err)
			}
			return found.result()
		},
	}, nil
}

type answer struct {
	Results      []struct{ Title, URL, Content string } `json:"results"`
	Unresponsive [][]string                             `json:"unresponsive_engines"`
}

// ask sends the query to the SearXNG at base, which may be given with or without its /search.
func ask(ctx context.Context, base string, a args) (answer, error) {
	query := url.Values{"q": {a.Query}, "format": {"json"}, "pageno": {strconv.Itoa(max(a.Page, 1))}}
	address := strings.TrimSuffix(strings.TrimRight(base, "/"), "/search") + "/search?" + query.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answer{}, fmt.Errorf("making the request to the search engine: %w", err)
	}
	req.Header.Set("User-Agent", "Remit")
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, fmt.Errorf("the search engine cannot be reached: %w", err)
	}
	defer resp.Body.Close()
	if err := checkStatus(resp); err != nil {
		return answer{}, err
	}

	var found answer
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&found); err != nil {
		return answer{}, errors.New("the search engine does not answer like SearXNG. An admin can check its address under Settings")
	}
	return found, nil
}

func checkStatus(resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusForbidden:
		return errors.New("SearXNG answers 403, which it does while its JSON format is off. " +
			"An admin can add json to search.formats in its settings.yml, and restart it")
	case http.StatusTooManyRequests:
		return errors.New("SearXNG answers 429: its limiter takes Remit for a bot. " +
			"An admin can list this server's address under pass_ip in its limiter.toml")
	}
	return fmt.Errorf("the search engine answers %s. An admin can check its address under Settings", resp.Status)
}

// result words the answer for the model.
func (a answer) result() tool.Result {
	if len(a.Results) == 0 && len(a.Unresponsive) > 0 {
		return tool.Failure(fmt.Errorf("nothing was found, and some of SearXNG's engines did not answer: %v", a.Unresponsive))
	}
	if len(a.Results) == 0 {
		return tool.Result{Text: "Nothing was found."}
	}
	var b strings.Builder
	for i, r := range a.Results[:min(len(a.Results), maxResults)] {
		fmt.Fprintf(&b, "%d. %s\n%s\n%s\n\n", i+1, text.Shorten(r.Title, 200), text.Shorten(r.URL, 2000), text.Shorten(r.Content, 500))
	}
	return tool.Result{Text: strings.TrimSpace(b.String())}
}
