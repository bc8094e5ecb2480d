package modeltest

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// A responseStream is one reply in the Responses format.
type responseStream struct {
	*events
	request  *responsesRequest
	id       string
	sequence int
	made     thought  // what the server remembers of each item
	output   []string // the items that are done
}

func streamStrictResponses(e *events, r *responsesRequest, reply Reply) {
	s := &responseStream{events: e, request: r, id: "resp_" + rand.Text(), made: thought{stored: r.stores()}}
	if !r.thinks() {
		reply.Thinking = ""
	}
	s.response("response.created", "in_progress", "null", "null")
	s.response("response.in_progress", "in_progress", "null", "null")
	if reply.Thinking != "" {
		s.reasoning(reply.Thinking)
	}
	if reply.Text != "" {
		s.message(reply)
	}
	s.hold(reply.Hold)
	for i, c := range reply.Calls {
		s.call(c, itemStatus(reply.TooLong && i == len(reply.Calls)-1))
	}
	if reply.Cut {
		return
	}
	usage := fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":0},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}`,
		reply.Tokens, reply.Cached, reply.outputTokens(), reply.thinkingTokens(), reply.Tokens+reply.outputTokens())
	if reply.TooLong {
		s.response("response.incomplete", "incomplete", `{"reason":"max_output_tokens"}`, usage)
		return
	}
	s.response("response.completed", "completed", "null", usage)
}

func itemStatus(cutShort bool) string {
	if cutShort {
		return "incomplete"
	}
	return "completed"
}

func (s *responseStream) event(name, format string, args ...any) {
	s.send(name, `{"type":%q,%s,"sequence_number":%d}`, name, fmt.Sprintf(format, args...), s.sequence)
	s.sequence++
}

func (s *responseStream) response(event, status, incomplete, usage string) {
	s.event(event, `"response":{"id":%q,"object":"response","created_at":%d,"status":%q,"error":null,"incomplete_details":%s,`+
		`"model":%q,"output":[%s],"store":%t,"usage":%s}`,
		s.id, created, status, incomplete, s.request.model.id, strings.Join(s.output, ","), s.request.stores(), usage)
}

// add announces an item, and returns the fields by which events name it.
func (s *responseStream) add(id, item string) string {
	s.request.server.remember(id, s.made)
	s.event("response.output_item.added", `"item":%s,"output_index":%d`, item, len(s.output))
	return fmt.Sprintf(`"item_id":%q,"output_index":%d`, id, len(s.output))
}

func (s *responseStream) done(item string) {
	s.event("response.output_item.done", `"item":%s,"output_index":%d`, item, len(s.output))
	s.output = append(s.output, item)
}

func (s *responseStream) deltas(event, at, text string) {
	for _, piece := range pieces(text) {
		s.event(event, `%s,"delta":%s`, at, piece)
	}
}

// reasoning shows the thinking only to a client that asked for a summary. As at OpenAI, the encrypted content
// that comes with the announcement is not yet the one to send back.
func (s *responseStream) reasoning(thinking string) {
	const item = `{"id":%q,"type":"reasoning","content":[],"encrypted_content":%q,"summary":[%s]}`
	id := "rs_" + rand.Text()
	s.made.item = id
	at := s.add(id, fmt.Sprintf(item, id, "gAAAAA"+rand.Text(), "")) + `,"summary_index":0`
	summary := ""
	if s.request.Reasoning.Summary != "" {
		summary = `{"type":"summary_text","text":` + quote(thinking) + `}`
		s.event("response.reasoning_summary_part.added", `%s,"part":{"type":"summary_text","text":""}`, at)
		s.deltas("response.reasoning_summary_text.delta", at, thinking)
		s.event("response.reasoning_summary_text.done", `%s,"text":%s`, at, quote(thinking))
		s.event("response.reasoning_summary_part.done", `%s,"part":%s`, at, summary)
	}
	s.done(fmt.Sprintf(item, id, s.request.server.issue("gAAAAA", s.made), summary))
}

func (s *responseStream) message(reply Reply) {
	const (
		item = `{"id":%q,"type":"message","status":%q,"role":"assistant"%s,"content":[%s]}`
		part = `{"type":"output_text","annotations":[],"logprobs":[],"text":%s}`
	)
	phase := ""
	if s.request.model.thinks() {
		phase = fmt.Sprintf(`,"phase":%q`, reason(reply, "final_answer", "commentary", "final_answer"))
	}
	id, whole := "msg_"+rand.Text(), fmt.Sprintf(part, quote(reply.Text))
	at := s.add(id, fmt.Sprintf(item, id, "in_progress", phase, "")) + `,"content_index":0`
	s.event("response.content_part.added", `%s,"part":`+part, at, `""`)
	s.deltas("response.output_text.delta", at, reply.Text)
	s.event("response.output_text.done", `%s,"text":%s`, at, quote(reply.Text))
	s.event("response.content_part.done", `%s,"part":%s`, at, whole)
	s.done(fmt.Sprintf(item, id, itemStatus(reply.TooLong && len(reply.Calls) == 0), phase, whole))
}

func (s *responseStream) call(c Call, status string) {
	const item = `{"id":%q,"type":"function_call","status":%q,"arguments":%s,"call_id":%q,"name":%s}`
	id, callID := "fc_"+rand.Text(), "call_"+rand.Text()
	at := s.add(id, fmt.Sprintf(item, id, "in_progress", `""`, callID, quote(c.Name)))
	s.deltas("response.function_call_arguments.delta", at, c.Args)
	s.event("response.function_call_arguments.done", `%s,"arguments":%s`, at, quote(c.Args))
	s.done(fmt.Sprintf(item, id, status, quote(c.Args), callID, quote(c.Name)))
}
