package model

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Ollama's compatible API says nothing of sizes, and cuts a prompt that is too long without a word. Its own API
// tells the context that a model really runs with, which is a setting of the server's and far below the model's.

// ollamaURL returns an address of Ollama's own API, which lies beside /v1.
func (e endpoint) ollamaURL(path string) *url.URL { return e.base.JoinPath("..", "api", path) }

type ollamaList struct {
	Models []struct {
		Name    string `json:"name"`
		Context int    `json:"context_length"` // of one that is loaded
		Remote  string `json:"remote_host"`    // of one that runs in the maker's cloud
	} `json:"models"`
}

// contextOf returns the context of a loaded model, or 0.
func (l ollamaList) contextOf(name string) int {
	for _, m := range l.Models {
		if strings.EqualFold(m.Name, name) || strings.EqualFold(m.Name, name+":latest") {
			return m.Context
		}
	}
	return 0
}

type ollamaDetails struct {
	Capabilities []string `json:"capabilities"` // an old server gives none
	Parameters   string   `json:"parameters"`
}

var ownContext = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

func (d ollamaDetails) facts() Facts {
	f := Facts{}
	if match := ownContext.FindStringSubmatch(d.Parameters); match != nil {
		f.Context, _ = strconv.Atoi(match[1]) // one that is out of range stays unknown until the model is loaded
	}
	if d.Capabilities != nil {
		f.Pictures = new(slices.Contains(d.Capabilities, "vision"))
	}
	if slices.Contains(d.Capabilities, "thinking") {
		f.Efforts = []Effort{"none", "low", "medium", "high"}
	}
	return f
}

// modelBody returns the body of a request that only names a model.
func modelBody(model string) []byte {
	body, _ := json.Marshal(struct { // strings and booleans always have a JSON form
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
	}{Model: model})
	return body
}

// ollamaModels loads no model, so it knows the context only of those that are loaded or set their own.
func (e endpoint) ollamaModels(ctx context.Context) ([]Listed, error) {
	installed, err := fetch[ollamaList](ctx, e, e.ollamaURL("tags"), nil)
	if err != nil {
		return nil, err
	}
	loaded, err := fetch[ollamaList](ctx, e, e.ollamaURL("ps"), nil)
	if err != nil {
		return nil, err
	}
	var models []Listed
	for _, m := range installed.Models {
		details, err := fetch[ollamaDetails](ctx, e, e.ollamaURL("show"), modelBody(m.Name))
		if err != nil {
			return nil, err
		}
		if details.Capabilities != nil && !slices.Contains(details.Capabilities, "tools") {
			continue
		}
		facts := Facts{Context: loaded.contextOf(m.Name)}.Or(details.facts())
		if m.Remote == "" && !strings.HasSuffix(m.Name, "cloud") {
			facts.Price = &Price{}
		}
		models = append(models, Listed{ID: m.Name, Facts: facts})
	}
	return models, nil
}

// OllamaContext returns the context with which an Ollama runs a model now, or 0 if it does not tell.
// It has the model loaded first if it is not, as a request would.
func OllamaContext(ctx context.Context, c Config, model string) (int, error) {
	e, err := newEndpoint(c)
	if err != nil {
		return 0, err
	}
	size, err := e.loadedContext(ctx, model)
	if err != nil {
		return 0, err
	}
	if size > 0 {
		return size, nil
	}
	// Without a prompt, this request only loads the model.
	if _, err := fetch[struct{}](ctx, e, e.ollamaURL("generate"), modelBody(model)); err != nil {
		return 0, err
	}
	return e.loadedContext(ctx, model)
}

// loadedContext returns the context of a model that Ollama has in memory, or 0.
func (e endpoint) loadedContext(ctx context.Context, model string) (int, error) {
	loaded, err := fetch[ollamaList](ctx, e, e.ollamaURL("ps"), nil)
	if err != nil {
		return 0, err
	}
	return loaded.contextOf(model), nil
}
