package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

type chatRequest struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	// Every compatible server knows MaxTokens. OpenAI's own reasoning models insist on MaxCompletion.
	MaxTokens     int             `json:"max_tokens,omitempty"`
	MaxCompletion int             `json:"max_completion_tokens,omitempty"`
	Effort        Effort          `json:"reasoning_effort,omitempty"`
	Options       json.RawMessage `json:"stream_options,omitempty"`
	Cache         json.RawMessage `json:"cache_control,omitempty"`
	Tools         []chatTool      `json:"tools,omitempty"`
	Messages      []chatMessage   `json:"messages"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

type chatMessage struct {
	Role    Role        `json:"role"`
	Content chatContent `json:"content"`
	CallID  string      `json:"tool_call_id,omitempty"`
	Calls   []wireCall  `json:"tool_calls,omitempty"`
	reasoning
}

type wireCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"` // Gemini's signature
}

// reasoning is thinking in the fields of a message.
type reasoning struct {
	Thought   *string           `json:"reasoning_content,omitempty"`
	Reasoning string            `json:"reasoning,omitempty"`
	Details   []reasoningDetail `json:"reasoning_details,omitempty"`
}

// A reasoningDetail is one block of thinking, in OpenRouter's form.
type reasoningDetail struct {
	Type      string `json:"type"`
	Index     int    `json:"index"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// keptThinking is the Raw of a Thinking block.
type keptThinking struct {
	reasoning
	AsParts bool `json:"as_parts,omitempty"` // the block's text goes back in the content, as Mistral sent it
}

// chatContent is its parts or, if it has none, its text: a plain string is the one form that every server takes.
type chatContent struct {
	text  string
	parts []chatPart
}

func (c chatContent) MarshalJSON() ([]byte, error) {
	if c.parts != nil {
		return json.Marshal(c.parts)
	}
	return json.Marshal(c.text)
}

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &c.parts)
	}
	return json.Unmarshal(data, &c.text)
}

type chatPart struct {
	Type     string     `json:"type"`
	Text     string     `json:"text,omitempty"`
	Thinking []chatPart `json:"thinking,omitempty"`
	Image    struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
	DocumentURL string `json:"document_url,omitempty"`
}

// nullable matches a schema's type that may also be null.
var nullable = regexp.MustCompile(`"type":\[(?:"null",("\w+")|("\w+"),"null")\]`)

func chatParams(req Request, dialect Dialect) chatRequest {
	quirks := dialects[dialect]
	p := chatRequest{Model: req.Model, Stream: true, MaxTokens: req.MaxTokens, Effort: req.effort()}
	if dialect == Plain && isOpenAIModel(req.Model) {
		p.MaxTokens, p.MaxCompletion = 0, req.MaxTokens
	}
	if !quirks.noStreamOptions {
		p.Options = json.RawMessage(`{"include_usage":true}`)
	}
	if dialect == OpenRouter && strings.HasPrefix(req.Model, "anthropic/") {
		p.Cache = cacheMark // the others cache unasked
	}
	for _, t := range req.Tools {
		if quirks.oneType {
			t.Schema = nullable.ReplaceAll(t.Schema, []byte(`"type":$1$2`))
		}
		p.Tools = append(p.Tools, chatTool{Type: "function", Function: function(t)})
	}
	if req.System != "" {
		p.Messages = append(p.Messages, chatMessage{Role: "system", Content: chatContent{text: req.System}})
	}
	for _, m := range withValidCalls(req.Messages, cmp.Or(quirks.callIDs, usualID)) {
		if m.Role == User {
			p.Messages = append(p.Messages, userMessages(m.Blocks, dialect)...)
		} else {
			p.Messages = append(p.Messages, assistantMessage(m.Blocks, quirks))
		}
	}
	return p
}

func assistantMessage(blocks []Block, quirks quirks) chatMessage {
	m := chatMessage{Role: Assistant}
	for _, b := range blocks {
		switch b.Kind {
		case Text:
			m.Content.text += b.Text
		case Thinking:
			var kept keptThinking
			_ = json.Unmarshal(b.Raw, &kept) // keepThinking made it from this type
			m.reasoning = kept.reasoning
			if kept.AsParts {
				m.Content.parts = []chatPart{{Type: "thinking", Thinking: []chatPart{{Type: "text", Text: b.Text}}}}
			}
		case Call:
			c := wireCall{ID: b.CallID, Type: "function", Extra: b.Raw}
			c.Function.Name, c.Function.Arguments = b.Name, b.arguments()
			m.Calls = append(m.Calls, c)
		}
	}
	if m.Content.parts != nil && m.Content.text != "" {
		m.Content.parts = append(m.Content.parts, chatPart{Type: "text", Text: m.Content.text})
	}
	if quirks.alwaysReasons && m.Thought == nil {
		m.Thought = new("")
	}
	if quirks.unsigned != "" && len(m.Calls) > 0 && m.Calls[0].Extra == nil {
		m.Calls[0].Extra = json.RawMessage(quirks.unsigned) // only a reply's first call is signed
	}
	return m
}

// userMessages returns a message for each result, and then one for all that the user said.
func userMessages(blocks []Block, dialect Dialect) []chatMessage {
	var messages []chatMessage
	var parts []chatPart
	for _, b := range blocks {
		if b.Kind == Result {
			messages = append(messages, chatMessage{Role: "tool", CallID: b.CallID, Content: chatContent{text: b.Text}})
		} else {
			parts = append(parts, userPart(b, dialect))
		}
	}
	if len(parts) == 0 {
		return messages
	}
	if len(messages) > 0 && dialects[dialect].replyAfterResults {
		messages = append(messages, chatMessage{Role: Assistant, Content: chatContent{text: "I have the results."}})
	}
	return append(messages, chatMessage{Role: User, Content: simplestContent(parts)})
}

// userPart spells a text, a picture or a PDF. Each dialect takes a PDF in its own way.
func userPart(b Block, dialect Dialect) chatPart {
	var part chatPart
	switch {
	case b.Kind == Text:
		part.Type, part.Text = "text", b.Text
	case b.Kind == Image:
		part.Type, part.Image.URL = "image_url", dataURL(b.MediaType, b.Data)
	case dialect == Gemini:
		part.Type, part.Image.URL = "image_url", dataURL(pdfType, b.Data)
	case dialect == Mistral:
		part.Type, part.DocumentURL = "document_url", dataURL(pdfType, b.Data)
	default:
		part.Type = "file"
		part.File.Name, part.File.Data = b.Name, dataURL(pdfType, b.Data)
	}
	return part
}

// simplestContent returns the parts as one text, if they are all texts.
func simplestContent(parts []chatPart) chatContent {
	if slices.ContainsFunc(parts, func(p chatPart) bool { return p.Type != "text" }) {
		return chatContent{parts: parts}
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return chatContent{text: strings.Join(texts, "\n\n")}
}
