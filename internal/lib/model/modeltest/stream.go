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
func pieces(s string) (quoted []string) {
	for piece := range slices.Chunk([]rune(s), max(12, len(s)/50)) {
		quoted = append(quoted, quote(string(piece)))
	}
	return quoted
}

func reason(r Reply, end, calls, tooLong string) string {
	switch {
	case r.TooLong:
		return tooLong
	case len(r.Calls) > 0:
		return calls
	}
	return end
}

func streamAnthropic(e *events, r Reply) {
	e.send("message_start", `{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","content":[],"usage":{"input_tokens":%d,"output_tokens":1}}}`, e.number, r.Tokens)
	index := 0
	block := func(start, delta, content string, last ...string) {
		e.send("content_block_start", `{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)
		var deltas []string
		for _, piece := range pieces(content) {
			deltas = append(deltas, fmt.Sprintf(delta, piece))
		}
		for _, d := range append(deltas, last...) {
			e.send("content_block_delta", `{"type":"content_block_delta","index":%d,"delta":%s}`, index, d)
		}
		e.send("content_block_stop", `{"type":"content_block_stop","index":%d}`, index)
		index++
	}
	if r.Thinking != "" {
		block(`{"type":"thinking","thinking":"","signature":""}`, `{"type":"thinking_delta","thinking":%s}`, r.Thinking, `{"type":"signature_delta","signature":"signed"}`)
	}
	if r.Text != "" {
		block(`{"type":"text","text":""}`, `{"type":"text_delta","text":%s}`, r.Text)
	}
	e.hold(r.Hold)
	for i, c := range r.Calls {
		block(fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%s,"input":{}}`, e.number, i, quote(c.Name)), `{"type":"input_json_delta","partial_json":%s}`, c.Args)
	}
	if !r.Cut {
		e.send("message_delta", `{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":20}}`, reason(r, "end_turn", "tool_use", "max_tokens"))
		e.send("message_stop", `{"type":"message_stop"}`)
	}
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
		delta(`"tool_calls":[{"index":%d,"id":"call_%d_%d","type":"function","function":{"name":%s,"arguments":""}}]`, i, e.number, i, quote(c.Name))
		for _, piece := range pieces(c.Args) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, piece)
		}
	}
	if !r.Cut {
		e.send("", `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, reason(r, "stop", "tool_calls", "length"))
		e.send("", `{"object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":20}}`, r.Tokens)
		e.send("", "[DONE]")
	}
}
