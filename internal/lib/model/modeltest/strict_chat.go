package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
)

// A chatRequest is a request in the Chat Completions format, of which five providers each speak a dialect.
type chatRequest struct {
	envelope
	Messages []chatMessage
	Tools    []struct {
		Function struct {
			Name       string
			Parameters *schema
		}
	}
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Effort              string `json:"reasoning_effort"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// What these mean depends on the dialect, whose reader sets them.
	limit    int // on the reply
	thoughts int // that came back
}

type chatMessage struct {
	Role    string
	Content blocks
	CallID  string     `json:"tool_call_id"`
	Calls   []chatCall `json:"tool_calls"`
	fields  fields
}

func (m *chatMessage) UnmarshalJSON(data []byte) error {
	type plain chatMessage
	return decode(data, (*plain)(m), &m.fields)
}

type chatCall struct {
	ID       string
	Function struct{ Name, Arguments string }
	fields   fields
}

func (c *chatCall) UnmarshalJSON(data []byte) error {
	type plain chatCall
	return decode(data, (*plain)(c), &c.fields)
}

// readChat reads the dialect of a provider that knows both names for the limit on a reply.
func readChat(e envelope) (*chatRequest, error) {
	r := &chatRequest{envelope: e}
	if err := json.Unmarshal(e.body, r); err != nil {
		return nil, err
	}
	r.limit = cmp.Or(r.MaxCompletionTokens, r.MaxTokens)
	return r, nil
}

// readOlderChat reads the dialect of a provider that knows only max_tokens. It counts the messages with thinking
// by hasThought.
func readOlderChat(hasThought func(chatMessage) bool) func(envelope) (*chatRequest, error) {
	return func(e envelope) (*chatRequest, error) {
		r, err := readChat(e)
		if err != nil {
			return nil, err
		}
		r.limit = r.MaxTokens
		for _, m := range r.Messages {
			if hasThought(m) {
				r.thoughts++
			}
		}
		return r, nil
	}
}

func (r *chatRequest) blocks() blocks {
	var all blocks
	for _, m := range r.Messages {
		all = append(all, m.Content...)
	}
	return all
}

func (r *chatRequest) tokens() int { return r.estimate(r.blocks()) }

func (r *chatRequest) describe() Request {
	d := r.described(parse)
	d.MaxTokens = r.limit
	d.Effort = r.Effort
	d.Images = len(r.blocks().images())
	d.Thinking = r.thoughts
	return d
}

// turnStart returns the index of the first message after the user last spoke.
func (r *chatRequest) turnStart() int {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return i + 1
		}
	}
	return 0
}

// unknownPartType returns the type of a part that is not among the allowed ones, or "".
func (r *chatRequest) unknownPartType(allowed ...string) string {
	for _, b := range r.blocks() {
		if !slices.Contains(allowed, b.Type) {
			return cmp.Or(b.Type, "none")
		}
	}
	return ""
}

// checkPairing wants each call's result before anything else is said, in OpenAI's words.
func (r *chatRequest) checkPairing() *objection {
	var open []string
	for _, m := range r.Messages {
		if m.Role == "tool" {
			at := slices.Index(open, m.CallID)
			if at < 0 {
				return invalid("Messages with role 'tool' must be a response to a preceding message with 'tool_calls'")
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, c := range m.Calls {
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 {
		return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.")
	}
	return nil
}

// pairedOr is the rule on pairing, for a provider with words of its own.
func pairedOr(otherwise *objection) func(*chatRequest) *objection {
	return func(r *chatRequest) *objection {
		if r.checkPairing() != nil {
			return otherwise
		}
		return nil
	}
}

func (r *chatRequest) checkToolNames() *objection {
	for _, tool := range r.Tools {
		if !toolName.MatchString(tool.Function.Name) {
			return invalid("Invalid function name %q: it does not match the pattern '%s'.", tool.Function.Name, toolName)
		}
	}
	return nil
}

// checkIgnoredLimit is for a provider that skips a field that it does not know, and so sets no limit.
func (r *chatRequest) checkIgnoredLimit() *objection {
	if r.MaxCompletionTokens > 0 && r.MaxTokens == 0 {
		return ignored("max_completion_tokens was ignored: only max_tokens limits the reply")
	}
	return nil
}

// chunks is one reply in the Chat Completions format.
type chunks struct {
	*events
	head string // the fields that every chunk starts with
	tail string // and ends with
}

func newChunks(e *events, r *chatRequest) *chunks {
	const head = `"id":"chatcmpl-%s","object":"chat.completion.chunk","created":%d,"model":%q`
	return &chunks{events: e, head: fmt.Sprintf(head, rand.Text(), created, r.model.id)}
}

func (c *chunks) delta(format string, args ...any) {
	c.send("", `{%s,"choices":[{"index":0,"delta":{%s},"finish_reason":null}]%s}`, c.head, fmt.Sprintf(format, args...), c.tail)
}

// text sends s in pieces, each in a delta of the format.
func (c *chunks) text(format, s string) {
	for _, piece := range pieces(s) {
		c.delta(format, piece)
	}
}

// callsInPieces sends each call's name, and then its arguments.
func (c *chunks) callsInPieces(calls []Call) {
	for i, call := range calls {
		c.delta(`"tool_calls":[{"index":%d,"id":"call_%s","type":"function","function":{"name":%s,"arguments":""}}]`,
			i, rand.Text(), quote(call.Name))
		for _, piece := range pieces(call.Args) {
			c.delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, piece)
		}
	}
}

func (c *chunks) finish(delta, reason string) {
	c.send("", `{%s,"choices":[{"index":0,"delta":{%s},"finish_reason":%q}]%s}`, c.head, delta, reason, c.tail)
}

// usageAlone sends the chunk without choices that a client gets only if it asks.
func (c *chunks) usageAlone(r *chatRequest, usage string) {
	if r.StreamOptions.IncludeUsage {
		c.send("", `{%s,"choices":[]%s}`, c.head, usage)
	}
}

func (c *chunks) done() { c.send("", "[DONE]") }

// chatUsage is a chunk's usage field, with a comma before it.
func chatUsage(reply Reply, completion int, more string) string {
	return fmt.Sprintf(`,"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d}%s}`, reply.Tokens, completion, reply.Tokens+reply.outputTokens(), reply.Cached, more)
}

func reasoningDetails(reply Reply) string {
	return fmt.Sprintf(`,"completion_tokens_details":{"reasoning_tokens":%d}`, reply.thinkingTokens())
}

func chatReason(reply Reply) string { return reason(reply, "stop", "tool_calls", "length") }

func (c Call) asFunction() string {
	return fmt.Sprintf(`"function":{"name":%s,"arguments":%s}`, quote(c.Name), quote(c.Args))
}
