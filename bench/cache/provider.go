package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

type call struct{ name, args string }

// A format is a provider's way to answer, and to cache.
type format struct {
	name, model string
	// marked is set if it caches only up to the parts that a request marks.
	marked bool
	// calling is the stream of a call, with places for its number, its tool and its arguments, and ending that of the last reply.
	calling, ending string
}

var formats = []format{
	{
		name: "Anthropic Messages", model: "anthropic/claude-sonnet-5-5", marked: true,
		calling: `data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"call%d","name":%q}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":%q}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
		ending: `data: {"type":"content_block_start","index":0,"content_block":{"type":"text"}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Done."}}

data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
	},
	{
		name: "OpenAI Responses", model: "openai/gpt-6.1-sol",
		calling: `data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"call%d","name":%q,"arguments":%q}}

data: {"type":"response.completed","response":{"status":"completed"}}`,
		ending: `data: {"type":"response.output_text.delta","delta":"Done."}

data: {"type":"response.completed","response":{"status":"completed"}}`,
	},
	{
		name: "Chat Completions", model: "openai/local",
		calling: `data: {"choices":[{"delta":{"tool_calls":[{"id":"call%d","function":{"name":%q,"arguments":%q}}]},` +
			`"finish_reason":"tool_calls"}]}`,
		ending: `data: {"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}`,
	},
}

type digest [sha256.Size]byte

// A provider answers from a script. Like a real one, it reads from its cache the longest
// beginning of a request that, byte for byte, was the beginning of an earlier one.
type provider struct {
	format format
	script []call

	mu                                 sync.Mutex
	cache                              map[digest]bool
	requests, sent, cached, firstTools int
}

// A request is one in any of the formats.
type request struct {
	Tools, System, Instructions json.RawMessage
	Input, Messages             []json.RawMessage
}

// parts returns the request in the order in which a model reads it. Anthropic's marks stand on a message's blocks.
func (r request) parts() []json.RawMessage {
	parts := slices.Concat([]json.RawMessage{r.Tools, r.System, r.Instructions}, r.Input)
	for _, raw := range r.Messages {
		var message struct{ Content []json.RawMessage }
		if json.Unmarshal(raw, &message) != nil {
			message.Content = []json.RawMessage{raw} // its content is a string
		}
		parts = append(parts, message.Content...)
	}
	return parts
}

var mark = []byte(`,"cache_control":{"type":"ephemeral"}`)

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var sent request
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
		http.NotFound(w, r) // it lists no models
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(sent)
	if n := p.requests - 1; n < len(p.script) {
		fmt.Fprintf(w, p.format.calling+"\n\n", n, p.script[n].name, p.script[n].args)
		return
	}
	fmt.Fprint(w, p.format.ending+"\n\n")
}

func (p *provider) count(r request) {
	if p.requests == 0 {
		p.firstTools = len(r.Tools)
	}
	var beginning digest
	size, cached := 0, 0
	for _, part := range r.parts() {
		plain := bytes.ReplaceAll(part, mark, nil)
		beginning = sha256.Sum256(append(beginning[:], plain...))
		size += len(plain)
		if p.cache[beginning] {
			cached = size
		}
		if !p.format.marked || len(plain) < len(part) {
			p.cache[beginning] = true
		}
	}
	p.requests++
	p.sent += size
	p.cached += cached
}
