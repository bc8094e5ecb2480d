package modeltest

import (
	"fmt"
	"net/http"
	"slices"
)

// events is one reply's stream.
type events struct {
	w      http.ResponseWriter
	r      *http.Request
	number int // of the request, which makes ids unique
}

// send writes one event, with a name if it has one.
func (e *events) send(name, format string, args ...any) {
	if name != "" {
		fmt.Fprintf(e.w, "event: %s\n", name)
	}
	fmt.Fprintf(e.w, "data: "+format+"\n\n", args...)
	e.w.(http.Flusher).Flush()
}

func (e *events) hold(until chan struct{}) {
	if until != nil {
		select {
		case <-until:
		case <-e.r.Context().Done():
		}
	}
}

// pieces cuts s as a stream would, and quotes each piece.
func pieces(s string) []string {
	var quoted []string
	for piece := range slices.Chunk([]rune(s), max(12, len(s)/50)) {
		quoted = append(quoted, quote(string(piece)))
	}
	return quoted
}

// reason picks the word with which a format says why this reply has ended.
func reason(r Reply, end, calls, tooLong string) string {
	switch {
	case r.TooLong:
		return tooLong
	case len(r.Calls) > 0:
		return calls
	}
	return end
}

// A blockStream sends the content of a reply in Anthropic's format.
type blockStream struct {
	*events
	index int
}

// block sends a block's start, its content in pieces of the form delta, any last deltas, and its end.
func (s *blockStream) block(start, delta, content string, last ...string) {
	s.send("content_block_start", `{"type":"content_block_start","index":%d,"content_block":%s}`, s.index, start)
	var deltas []string
	for _, piece := range pieces(content) {
		deltas = append(deltas, fmt.Sprintf(delta, piece))
	}
	for _, d := range append(deltas, last...) {
		s.send("content_block_delta", `{"type":"content_block_delta","index":%d,"delta":%s}`, s.index, d)
	}
	s.send("content_block_stop", `{"type":"content_block_stop","index":%d}`, s.index)
	s.index++
}

func (s *blockStream) thinking(text, signature string) {
	signed := fmt.Sprintf(`{"type":"signature_delta","signature":%q}`, signature)
	s.block(`{"type":"thinking","thinking":"","signature":""}`, `{"type":"thinking_delta","thinking":%s}`, text, signed)
}

func (s *blockStream) text(text string) {
	s.block(`{"type":"text","text":""}`, `{"type":"text_delta","text":%s}`, text)
}

func (s *blockStream) call(start, arguments string) {
	s.block(start, `{"type":"input_json_delta","partial_json":%s}`, arguments)
}

func streamAnthropic(e *events, r Reply) {
	e.send("message_start", `{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant",`+
		`"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}}`, e.number, r.Tokens)
	blocks := blockStream{events: e}
	if r.Thinking != "" {
		blocks.thinking(r.Thinking, "signed")
	}
	if r.Text != "" {
		blocks.text(r.Text)
	}
	e.hold(r.Hold)
	for i, c := range r.Calls {
		start := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%s,"input":{}}`, e.number, i, quote(c.Name))
		blocks.call(start, c.Args)
	}
	if r.Cut {
		return
	}
	stop := reason(r, "end_turn", "tool_use", "max_tokens")
	e.send("message_delta", `{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":20}}`, stop)
	e.send("message_stop", `{"type":"message_stop"}`)
}

func streamOpenAI(e *events, r Reply) {
	delta := func(format string, args ...any) {
		e.send("", `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{`+format+`},"finish_reason":null}]}`, args...)
	}
	delta(`"role":"assistant"`)
	for _, piece := range pieces(r.Thinking) {
		delta(`"reasoning_content":%s`, piece)
	}
	for _, piece := range pieces(r.Text) {
		delta(`"content":%s`, piece)
	}
	e.hold(r.Hold)
	for i, c := range r.Calls {
		const start = `"tool_calls":[{"index":%d,"id":"call_%d_%d","type":"function","function":{"name":%s,"arguments":""}}]`
		delta(start, i, e.number, i, quote(c.Name))
		for _, piece := range pieces(c.Args) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, piece)
		}
	}
	if !r.Cut {
		e.send("", `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, chatReason(r))
		e.send("", `{"object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":20}}`, r.Tokens)
		e.send("", "[DONE]")
	}
}
