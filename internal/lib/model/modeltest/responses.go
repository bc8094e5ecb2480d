package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// A history is a request of another format, in the terms of Anthropic's.
type history struct {
	Model    string            `json:"model"`
	System   string            `json:"system"`
	Messages []message         `json:"messages"`
	Tools    []json.RawMessage `json:"tools"`
}

func (h *history) add(role string, parts ...part) {
	if last := len(h.Messages) - 1; last >= 0 && h.Messages[last].Role == role {
		h.Messages[last].Content = append(h.Messages[last].Content, parts...)
		return
	}
	h.Messages = append(h.Messages, message{Role: role, Content: parts})
}

func (h *history) parse(header http.Header, original []byte) (Request, error) {
	body, err := json.Marshal(h)
	if err != nil {
		return Request{}, fmt.Errorf("translating the request: %w", err)
	}
	r, err := parse(header, body)
	r.Body = string(original)
	return r, err
}

// parseResponses reads OpenAI's Responses format, which Codex speaks.
func parseResponses(header http.Header, body []byte) (Request, error) {
	var sent struct {
		Model, Instructions string
		Tools               []json.RawMessage
		Input               []struct {
			Type, Role      string
			CallID          string `json:"call_id"`
			Content, Output content
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, fmt.Errorf("reading the request: %w", err)
	}
	h := history{Model: sent.Model, System: sent.Instructions, Tools: sent.Tools}
	for _, item := range sent.Input {
		switch item.Type {
		case "function_call", "custom_tool_call":
			h.add("assistant", part{Type: "tool_use", ID: item.CallID})
		case "function_call_output", "custom_tool_call_output":
			h.add("user", part{Type: "tool_result", CallID: item.CallID, Content: item.Output})
		case "message", "": // a message may leave out its type
			h.add(item.Role, part{Type: "text", Text: item.Content.text()})
		}
	}
	return h.parse(header, body)
}

// streamResponses sends arguments that are not JSON as the input of a free-form tool, such as apply_patch.
func streamResponses(e *events, r Reply) {
	send := func(name, format string, args ...any) { e.send(name, `{"type":"`+name+`",`+format+`}`, args...) }
	send("response.created", `"response":{"id":"resp_%d"}`, e.number)
	if r.Text != "" {
		const message = `"item":{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s}]}`
		send("response.output_item.done", message, e.number, quote(r.Text))
	}
	e.hold(r.Hold)
	for i, c := range r.Calls {
		body := fmt.Sprintf(`"type":"custom_tool_call","input":%s`, quote(c.Args))
		if json.Valid([]byte(c.Args)) {
			body = fmt.Sprintf(`"type":"function_call","arguments":%s`, quote(c.Args))
		}
		send("response.output_item.done", `"item":{%s,"call_id":"call_%d_%d","name":%s}`, body, e.number, i, quote(c.Name))
	}
	if !r.Cut {
		const response = `"response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":20,"total_tokens":%d}}`
		send("response.completed", response, e.number, r.Tokens, r.Tokens+20)
	}
}
