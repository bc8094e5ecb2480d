package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

// anthropicMaxTokens is within the limit of every model since Claude 4. The format has no default.
const anthropicMaxTokens = 32_000

// notInID matches what other providers put in a call's id, and this format refuses.
var notInID = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

type anthropicRequest struct {
	Model     string             `json:"model"`
	MaxTokens int                `json:"max_tokens"`
	Stream    bool               `json:"stream"`
	System    []anthropicContent `json:"system,omitempty"`
	Tools     []anthropicTool    `json:"tools,omitempty"`
	Messages  []anthropicMessage `json:"messages"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type anthropicMessage struct {
	Role    Role               `json:"role"`
	Content []anthropicContent `json:"content"`
}

// anthropicContent is a block of any type, with the fields that its type has.
type anthropicContent struct {
	signedThinking
	Text    string             `json:"text,omitempty"`
	ID      string             `json:"id,omitempty"`
	Name    string             `json:"name,omitempty"`
	Input   json.RawMessage    `json:"input,omitempty"`
	CallID  string             `json:"tool_use_id,omitempty"`
	Content []anthropicContent `json:"content,omitempty"`
	Failed  bool               `json:"is_error,omitempty"`
	Source  anthropicSource    `json:"source,omitzero"`
	Cache   json.RawMessage    `json:"cache_control,omitempty"`
}

type anthropicSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// anthropicParams marks the instructions and the end of the conversation for the cache.
func anthropicParams(req Request, origin string) anthropicRequest {
	cached := json.RawMessage(`{"type":"ephemeral"}`)
	p := anthropicRequest{Model: req.Model, MaxTokens: cmp.Or(req.MaxTokens, anthropicMaxTokens), Stream: true}
	if req.System != "" {
		p.System = []anthropicContent{anthropicText(req.System)}
		p.System[0].Cache = cached
	}
	for _, t := range req.Tools {
		p.Tools = append(p.Tools, anthropicTool(t))
	}
	var last *anthropicContent
	for _, m := range merged(req.Messages) {
		blocks := []anthropicContent{}
		for _, b := range m.Blocks {
			if block, ok := anthropicContentOf(b, origin); ok {
				blocks = append(blocks, block)
				last = &blocks[len(blocks)-1]
			}
		}
		if m.Role == User || len(blocks) > 0 {
			p.Messages = append(p.Messages, anthropicMessage{m.Role, blocks})
		}
	}
	if last != nil && anthropicKinds[last.Type] != Thinking { // which takes no mark
		last.Cache = cached
	}
	return p
}

func anthropicText(text string) (c anthropicContent) {
	c.Type, c.Text = "text", text
	return c
}

func anthropicContentOf(b Block, origin string) (c anthropicContent, ok bool) {
	id := notInID.ReplaceAllString(b.CallID, "_")
	switch b.Kind {
	case Text:
		return anthropicText(b.Text), strings.TrimSpace(b.Text) != ""
	case Thinking:
		ok = b.Origin == origin && json.Unmarshal(b.Raw, &c.signedThinking) == nil
		return c, ok
	case Call:
		c.Type, c.ID, c.Name, c.Input = "tool_use", id, b.Name, json.RawMessage(b.arguments())
	case Result:
		c.Type, c.CallID, c.Failed = "tool_result", id, b.Failed
		c.Content = []anthropicContent{anthropicText(cmp.Or(b.Text, "(no output)"))}
	case Image:
		c.Type, c.Source = "image", anthropicSource{"base64", b.MediaType, b.Data}
	case PDF:
		c.Type, c.Source = "document", anthropicSource{"base64", "application/pdf", b.Data}
	}
	return c, c.Type != ""
}
