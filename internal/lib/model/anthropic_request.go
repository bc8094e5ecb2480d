package model

import (
	"cmp"
	"encoding/json"
)

// anthropicMaxTokens is for a model whose own limit is not known, since the format has no default.
// It is within the limit of every model since Claude 4.
const anthropicMaxTokens = 32_000

var cacheMark = json.RawMessage(`{"type":"ephemeral"}`)

type anthropicRequest struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Stream    bool   `json:"stream"`
	Thinking  struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	Output struct {
		Effort Effort `json:"effort"`
	} `json:"output_config,omitzero"`
	System   []anthropicContent `json:"system,omitempty"`
	Tools    []anthropicTool    `json:"tools,omitempty"`
	Messages []anthropicMessage `json:"messages"`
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

func anthropicParams(req Request) anthropicRequest {
	p := anthropicRequest{Model: req.Model, MaxTokens: cmp.Or(req.MaxTokens, req.Facts.Output, anthropicMaxTokens), Stream: true}
	p.Output.Effort = req.effort()
	if req.Facts.Adaptive {
		p.Thinking.Type = "adaptive"
	}
	if req.System != "" {
		p.System = []anthropicContent{anthropicText(req.System)}
		p.System[0].Cache = cacheMark
	}
	for _, t := range req.Tools {
		p.Tools = append(p.Tools, anthropicTool(t))
	}
	for _, m := range withValidCalls(req.Messages, usualID) {
		message := anthropicMessage{Role: m.Role}
		for _, b := range m.Blocks {
			message.Content = append(message.Content, anthropicContentOf(b))
		}
		p.Messages = append(p.Messages, message)
	}
	markForCache(p.Messages)
	return p
}

// markForCache marks where this request ends, and where the one before it did. Anthropic looks for a cached
// prefix only 20 blocks back from a mark, and one reply with its results can have more.
func markForCache(messages []anthropicMessage) {
	for _, i := range []int{len(messages) - 1, len(messages) - 3} {
		if i >= 0 && messages[i].Role == User {
			content := messages[i].Content
			content[len(content)-1].Cache = cacheMark
		}
	}
}

func anthropicText(text string) anthropicContent {
	c := anthropicContent{Text: text}
	c.Type = "text"
	return c
}

func anthropicContentOf(b Block) anthropicContent {
	var c anthropicContent
	switch b.Kind {
	case Text:
		return anthropicText(b.Text)
	case Thinking:
		_ = json.Unmarshal(b.Raw, &c.signedThinking) // close made it from this type
	case Call:
		c = anthropicContent{ID: b.CallID, Name: b.Name, Input: json.RawMessage(b.arguments())}
		c.Type = "tool_use"
	case Result:
		c = anthropicContent{CallID: b.CallID, Failed: b.Failed, Content: []anthropicContent{anthropicText(b.Text)}}
		c.Type = "tool_result"
	case Image:
		c.Type = "image"
		c.Source = anthropicSource{Type: "base64", MediaType: b.MediaType, Data: b.Data}
	case PDF:
		c.Type = "document"
		c.Source = anthropicSource{Type: "base64", MediaType: pdfType, Data: b.Data}
	}
	return c
}
