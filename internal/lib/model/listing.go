package model

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A listing is a provider's answer, which has one shape in every format.
type listing[Entry any] struct {
	Data []Entry `json:"data"`
}

func (c client) Models(ctx context.Context) ([]Listed, error) {
	switch {
	case c.Format == Anthropic:
		return c.anthropicModels(ctx)
	case c.Dialect == Ollama:
		if models, err := c.ollamaModels(ctx); !lacksRoute(err) { // a proxy may pass on only /v1
			return models, err
		}
	}
	return c.compatibleModels(ctx)
}

type anthropicEntry struct {
	ID           string `json:"id"`
	Lifecycle    string `json:"lifecycle"`
	Input        int    `json:"max_input_tokens"`
	Output       int    `json:"max_tokens"`
	Capabilities struct {
		Effort   map[Effort]json.RawMessage `json:"effort"`
		Thinking struct {
			Types struct {
				Adaptive support `json:"adaptive"`
			} `json:"types"`
		} `json:"thinking"`
	} `json:"capabilities"`
}

type support struct {
	Supported bool `json:"supported"`
}

func (c client) anthropicModels(ctx context.Context) ([]Listed, error) {
	address := c.base.JoinPath("v1/models")
	query := address.Query()
	query.Set("limit", "1000")
	address.RawQuery = query.Encode()
	answer, err := fetch[listing[anthropicEntry]](ctx, c.endpoint, address, nil)
	if err != nil {
		return nil, err
	}
	var models []Listed
	for _, entry := range answer.Data {
		if entry.Lifecycle != "retired" {
			models = append(models, Listed{ID: entry.ID, Facts: entry.facts()})
		}
	}
	return models, nil
}

func (e anthropicEntry) facts() Facts {
	f := Facts{Context: e.Input, Output: e.Output, Adaptive: e.Capabilities.Thinking.Types.Adaptive.Supported}
	for _, effort := range Efforts {
		var taken support
		if json.Unmarshal(e.Capabilities.Effort[effort], &taken) == nil && taken.Supported {
			f.Efforts = append(f.Efforts, effort)
		}
	}
	return f
}

// A compatibleEntry holds what each server adds to OpenAI's listing, which has only the names.
type compatibleEntry struct {
	ID string `json:"id"`

	// Groq's, and vLLM's.
	Window      int `json:"context_window"`
	Completion  int `json:"max_completion_tokens"`
	ModelLength int `json:"max_model_len"`

	// DeepSeek's.
	MaxOutput int      `json:"max_output_tokens"`
	Inputs    []string `json:"input_modalities"`

	// Mistral's.
	MaxContext   int `json:"max_context_length"`
	Capabilities struct {
		Tools     *bool `json:"function_calling"`
		Vision    *bool `json:"vision"`
		Reasoning bool  `json:"reasoning"`
	} `json:"capabilities"`

	// OpenRouter's.
	ContextLength int      `json:"context_length"`
	Parameters    []string `json:"supported_parameters"`
	Top           struct {
		Completion int `json:"max_completion_tokens"`
	} `json:"top_provider"`
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	} `json:"architecture"`
	Pricing tokenPrices `json:"pricing"`
}

// tokenPrices are in US dollars for one token.
type tokenPrices struct {
	Prompt     string `json:"prompt"`
	Completion string `json:"completion"`
	CacheRead  string `json:"input_cache_read"`
	CacheWrite string `json:"input_cache_write"`
}

// notForChat matches the names of models for other work, which most listings do not mark.
var notForChat = regexp.MustCompile(`(?i)embed|whisper|moderation|dall-e|davinci|babbage|imagen|imagine|orpheus|` +
	`(^|[-/])(tts|image|audio|realtime|transcribe|live|sora|veo|lyria|ocr|aqa|guard)($|-)`)

func (c client) compatibleModels(ctx context.Context) ([]Listed, error) {
	answer, err := fetch[listing[json.RawMessage]](ctx, c.endpoint, c.base.JoinPath("models"), nil)
	if err != nil {
		return nil, err
	}
	var models []Listed
	for _, raw := range answer.Data {
		var entry compatibleEntry
		_ = json.Unmarshal(raw, &entry) // a field that another server gives another type stays unknown, and the rest is read
		if c.Dialect == Gemini {
			entry.ID = strings.TrimPrefix(entry.ID, "models/")
		}
		if entry.ID != "" && entry.usesTools() {
			models = append(models, Listed{ID: entry.ID, Facts: entry.facts()})
		}
	}
	return models, nil
}

func (e compatibleEntry) usesTools() bool {
	switch {
	case e.Capabilities.Tools != nil:
		return *e.Capabilities.Tools
	case e.Parameters != nil:
		return slices.Contains(e.Parameters, "tools")
	}
	return !notForChat.MatchString(e.ID)
}

func (e compatibleEntry) facts() Facts {
	f := Facts{
		Context:  cmp.Or(e.ContextLength, e.MaxContext, e.Window, e.ModelLength),
		Output:   cmp.Or(e.Top.Completion, e.Completion, e.MaxOutput),
		Pictures: e.Capabilities.Vision,
		Price:    e.Pricing.perMillion(),
	}
	if inputs := slices.Concat(e.Architecture.Inputs, e.Inputs); len(inputs) > 0 {
		f.Pictures = new(slices.Contains(inputs, "image"))
	}
	if e.Capabilities.Reasoning {
		f.Efforts = []Effort{"none", "high"}
	}
	if slices.Contains(e.Parameters, "reasoning") {
		f.Efforts = []Effort{"low", "medium", "high"}
	}
	return f
}

// perMillion returns nil unless the price is given. A router that chooses among models gives -1.
func (t tokenPrices) perMillion() *Price {
	var amounts [4]float64
	for i, written := range [4]string{t.Prompt, t.Completion, cmp.Or(t.CacheRead, t.Prompt), cmp.Or(t.CacheWrite, t.Prompt)} {
		perToken, err := strconv.ParseFloat(written, 64)
		inRange := perToken >= 0 && perToken <= 1 // false for NaN too
		if err != nil || !inRange {
			return nil
		}
		amounts[i] = perToken * 1e6
	}
	return &Price{Input: amounts[0], Output: amounts[1], CacheRead: amounts[2], CacheWrite: amounts[3]}
}
