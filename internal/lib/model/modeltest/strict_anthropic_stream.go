package modeltest

import (
	"crypto/rand"
	"fmt"
)

func (r *messagesRequest) thinks() bool {
	return r.claude.current || r.Thinking.Type == "adaptive" || r.Thinking.Type == "enabled"
}

func (r *messagesRequest) hidesThinking() bool {
	if r.Thinking.Display == "" {
		return r.claude.current
	}
	return r.Thinking.Display == "omitted"
}

func streamMessages(e *events, r *messagesRequest, reply Reply) {
	send := func(name, format string, args ...any) { e.send(name, `{"type":"`+name+`"`+format+`}`, args...) }
	blocks := blockStream{events: e}
	if !r.thinks() {
		reply.Thinking = ""
	}

	input := fmt.Sprintf(`"input_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":%d`,
		reply.Tokens-reply.Cached, reply.Cached)
	send("message_start", `,"message":{"model":%q,"id":"msg_%s","type":"message","role":"assistant","content":[],`+
		`"stop_reason":null,"stop_sequence":null,"usage":{%s,"output_tokens":1,"service_tier":"standard"}%s}`,
		r.model.id, rand.Text(), input, r.transformations())
	send("ping", "")
	if reply.Thinking != "" {
		made := thought{model: r.model.id, text: reply.Thinking, prefix: r.replay.end, previous: r.replay.last[r.model.id]}
		if r.hidesThinking() {
			made.text = ""
		}
		blocks.thinking(made.text, r.server.issue("Eq", made))
	}
	if reply.Text != "" {
		blocks.text(reply.Text)
	}
	e.hold(reply.Hold)
	for _, c := range reply.Calls {
		start := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%s,"input":{},"caller":{"type":"direct"}}`,
			rand.Text(), quote(c.Name))
		blocks.call(start, c.Args)
	}
	if reply.Cut {
		return
	}
	send("message_delta", `,"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{%s,"output_tokens":%d}`,
		reason(reply, "end_turn", "tool_use", "max_tokens"), input, reply.outputTokens())
	send("message_stop", "")
}
