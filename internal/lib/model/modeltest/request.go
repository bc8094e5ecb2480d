package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Request is what the model was sent, in either format.
type Request struct {
	Header  http.Header
	Body    string
	Model   string
	System  string
	Said    []string // the user's texts, in order
	Notes   []string // the notes of Remit's own agent, which are not among those
	Results []string // the results of calls, in order
	Tools   int      // how many were offered

	ToolNames []string // in the order offered
	ToolBytes int      // the size of the tools' JSON, as sent

	// Only a strict server fills these.
	MaxTokens int    // the limit on the reply, from a field that the provider heeds
	Effort    string // the reasoning effort asked for
	Images    int
	Thinking  int // the thinking blocks, reasoning items or signatures that came back and were accepted
}

// offeredTools reads the tools of a request in any format. A provider's own tool, which has no name, goes by its type.
func offeredTools(body string) (names []string, size int) {
	var sent struct{ Tools json.RawMessage }
	if err := json.Unmarshal([]byte(body), &sent); err != nil {
		return nil, 0
	}
	var tools []struct {
		Type, Name           string
		Function             struct{ Name string }
		FunctionDeclarations []struct{ Name string }
	}
	if err := json.Unmarshal(sent.Tools, &tools); err != nil || len(tools) == 0 {
		return nil, 0
	}
	for _, tool := range tools {
		for _, declared := range tool.FunctionDeclarations {
			names = append(names, declared.Name)
		}
		if name := cmp.Or(tool.Name, tool.Function.Name, tool.Type); name != "" {
			names = append(names, name)
		}
	}
	return names, len(sent.Tools)
}

var note = regexp.MustCompile(`(?s)<remit-note>(.*?)</remit-note>\n*`)

// setNotesApart moves the notes from what was said. Some formats join them with it in one text.
func (r *Request) setNotesApart() {
	var said []string
	for _, text := range r.Said {
		for _, match := range note.FindAllStringSubmatch(text, -1) {
			r.Notes = append(r.Notes, match[1])
		}
		if rest := note.ReplaceAllString(text, ""); rest != "" || text == "" {
			said = append(said, rest)
		}
	}
	r.Said = said
}

// Noted returns the notes as one text.
func (r Request) Noted() string { return strings.Join(r.Notes, "\n") }

// Result returns the last result of a call, or "".
func (r Request) Result() string {
	if len(r.Results) == 0 {
		return ""
	}
	return r.Results[len(r.Results)-1]
}

// content is a string, or a list of parts.
type content []part

type part struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	ID      string  `json:"id"`
	CallID  string  `json:"tool_use_id"`
	Content content `json:"content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var all strings.Builder
	for _, p := range c {
		all.WriteString(p.Text)
	}
	return all.String()
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
	Calls   []part  `json:"tool_calls"`
	CallID  string  `json:"tool_call_id"`
}

// parts returns the message in the terms of Anthropic's format.
func (m message) parts() []part {
	if m.Role == "tool" {
		return []part{{Type: "tool_result", CallID: m.CallID, Content: m.Content}}
	}
	return append(m.Content, m.Calls...)
}

// parse reads a request in Anthropic's format or in Chat Completions. It insists, as providers do, that each call is
// followed by exactly one result before anything else is said. With that error it still returns what it has read.
func parse(header http.Header, body []byte) (Request, error) {
	var sent struct {
		Model    string            `json:"model"`
		System   content           `json:"system"`
		Messages []message         `json:"messages"`
		Tools    []json.RawMessage `json:"tools"`
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, fmt.Errorf("reading the request: %w", err)
	}
	r := Request{Header: header, Body: string(body), Model: sent.Model, System: sent.System.text(), Tools: len(sent.Tools)}
	var open []string
	for _, m := range sent.Messages {
		if m.Role == "assistant" && len(open) > 0 {
			break
		}
		for _, p := range m.parts() {
			switch {
			case m.Role == "system":
				r.System += p.Text
			case p.Type == "tool_use" || p.Type == "function":
				open = append(open, p.ID)
			case p.Type == "tool_result":
				i := slices.Index(open, p.CallID)
				if i < 0 {
					return r, fmt.Errorf("the result for %s answers no call", p.CallID)
				}
				open = slices.Delete(open, i, i+1)
				r.Results = append(r.Results, p.Content.text())
			case m.Role == "user" && len(open) > 0:
				return r, fmt.Errorf("the user speaks before the results of %v", open)
			case m.Role == "user" && p.Type == "text":
				r.Said = append(r.Said, p.Text)
			}
		}
	}
	switch {
	case len(open) > 0:
		return r, fmt.Errorf("the calls %v have no result", open)
	case len(sent.Messages) == 0 || sent.Messages[len(sent.Messages)-1].Role == "assistant":
		return r, errors.New("the last message is not the user's")
	}
	return r, nil
}
