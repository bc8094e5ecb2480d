package model

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// reasoning is thinking as a provider sends it, and wants it back.
type reasoning struct {
	Thought string            `json:"reasoning_content,omitempty"`
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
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

type openAIRequest struct {
	Model     string          `json:"model"`
	MaxTokens int             `json:"max_completion_tokens,omitempty"`
	Stream    bool            `json:"stream"`
	Options   json.RawMessage `json:"stream_options"`
	Tools     []openAITool    `json:"tools,omitempty"`
	Messages  []openAIMessage `json:"messages"`
}

type openAITool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

type openAIMessage struct {
	Role    Role          `json:"role"`
	Content openAIContent `json:"content"`
	CallID  string        `json:"tool_call_id,omitempty"`
	Calls   []wireCall    `json:"tool_calls,omitempty"`
	reasoning
}

// openAIContent is its parts or, if it has none, its text: a plain string is the one form that every server takes.
type openAIContent struct {
	text  string
	parts []openAIPart
}

func (c openAIContent) MarshalJSON() ([]byte, error) {
	if c.parts != nil {
		return json.Marshal(c.parts)
	}
	return json.Marshal(c.text)
}

type openAIPart struct {
	Type  string  `json:"type"`
	Text  *string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
}

func openAIParams(req Request, origin string) openAIRequest {
	p := openAIRequest{Model: req.Model, MaxTokens: req.MaxTokens, Stream: true, Options: json.RawMessage(`{"include_usage":true}`)}
	for _, t := range req.Tools {
		p.Tools = append(p.Tools, openAITool{"function", function(t)})
	}
	if req.System != "" {
		p.Messages = append(p.Messages, openAIMessage{Role: "system", Content: openAIContent{text: req.System}})
	}
	for _, m := range merged(req.Messages) {
		if m.Role == User {
			p.Messages = append(p.Messages, userMessages(m.Blocks)...)
		} else {
			p.Messages = append(p.Messages, assistant(m.Blocks, origin))
		}
	}
	return p
}

func assistant(blocks []Block, origin string) openAIMessage {
	m := openAIMessage{Role: Assistant}
	for _, b := range blocks {
		if b.Origin != origin {
			b.Raw = nil
		}
		switch b.Kind {
		case Text:
			m.Content.text += b.Text
		case Thinking:
			_ = json.Unmarshal(b.Raw, &m.reasoning) // it fails only where there is nothing to send back
		case Call:
			c := wireCall{ID: b.CallID, Type: "function", Extra: b.Raw}
			c.Function.Name, c.Function.Arguments = b.Name, b.arguments()
			m.Calls = append(m.Calls, c)
		}
	}
	return m
}

// userMessages returns a message for each result, and then one for all that the user said.
func userMessages(blocks []Block) (messages []openAIMessage) {
	var parts []openAIPart
	var texts []string
	for _, b := range blocks {
		var part openAIPart
		switch b.Kind {
		case Result:
			messages = append(messages, openAIMessage{Role: "tool", CallID: b.CallID, Content: openAIContent{text: cmp.Or(b.Text, "(no output)")}})
		case Text:
			part.Type, part.Text, texts = "text", &b.Text, append(texts, b.Text)
		case Image:
			part.Type, part.Image.URL = "image_url", dataURL(b.MediaType, b.Data)
		case PDF:
			part.Type, part.File.Name, part.File.Data = "file", b.Name, dataURL("application/pdf", b.Data)
		}
		if part.Type != "" {
			parts = append(parts, part)
		}
	}
	switch {
	case len(parts) > len(texts):
		return append(messages, openAIMessage{Role: User, Content: openAIContent{parts: parts}})
	case len(texts) > 0:
		return append(messages, openAIMessage{Role: User, Content: openAIContent{text: strings.Join(texts, "\n\n")}})
	}
	return messages
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}
