package model

import (
	"encoding/json"
	"regexp"
	"slices"
)

type responsesRequest struct {
	Model        string   `json:"model"`
	Stream       bool     `json:"stream"`
	Store        bool     `json:"store"`
	Include      []string `json:"include,omitempty"`
	MaxTokens    int      `json:"max_output_tokens,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
	Reasoning    struct {
		Effort Effort `json:"effort"`
	} `json:"reasoning,omitzero"`
	Tools []responsesTool `json:"tools,omitempty"`
	Input []inputItem     `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is true unless it is sent, and would then have the model fill in every optional argument.
	Strict bool `json:"strict"`
}

// An inputItem is an item of any type, with the fields that its type has.
type inputItem struct {
	reasoningItem
	messagePhase
	Role      Role        `json:"role,omitempty"`
	Content   []inputPart `json:"content,omitempty"`
	CallID    string      `json:"call_id,omitempty"`
	Name      string      `json:"name,omitempty"`
	Arguments string      `json:"arguments,omitempty"`
	Output    string      `json:"output,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	FileName string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

// neverReasons matches the models that refuse to be asked for their reasoning.
var neverReasons = regexp.MustCompile(`gpt-[34]|chat`)

func responsesParams(req Request) responsesRequest {
	p := responsesRequest{Model: req.Model, Stream: true, MaxTokens: req.MaxTokens, Instructions: req.System}
	p.Reasoning.Effort = req.effort()
	if !neverReasons.MatchString(req.Model) {
		p.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range req.Tools {
		p.Tools = append(p.Tools, responsesTool{Type: "function", function: function(t)})
	}
	for _, m := range withValidCalls(req.Messages, usualID) {
		if m.Role == User {
			p.Input = append(p.Input, userItems(m.Blocks)...)
		} else {
			p.Input = append(p.Input, assistantItems(m.Blocks)...)
		}
	}
	return p
}

func assistantItems(blocks []Block) []inputItem {
	var items []inputItem
	for i, b := range blocks {
		var item inputItem
		switch b.Kind {
		case Thinking:
			// Reasoning is refused without the item that it led to, which a reply that was cut has lost.
			leadsOn := slices.ContainsFunc(blocks[i:], func(next Block) bool { return next.Kind != Thinking })
			if !leadsOn || json.Unmarshal(b.Raw, &item.reasoningItem) != nil || item.Encrypted == "" {
				continue
			}
		case Text:
			_ = json.Unmarshal(b.Raw, &item.messagePhase) // it fails only where the message had no phase
			item.Type = "message"
			item.Role = Assistant
			item.Content = []inputPart{{Type: "output_text", Text: b.Text}}
		case Call:
			item = inputItem{CallID: b.CallID, Name: b.Name, Arguments: b.arguments()}
			item.Type = "function_call"
		}
		items = append(items, item)
	}
	return items
}

// userItems returns an item for each result, and then one for all that the user said.
func userItems(blocks []Block) []inputItem {
	var items []inputItem
	said := inputItem{Role: User}
	said.Type = "message"
	for _, b := range blocks {
		switch b.Kind {
		case Result:
			result := inputItem{CallID: b.CallID, Output: b.Text}
			result.Type = "function_call_output"
			items = append(items, result)
		case Text:
			said.Content = append(said.Content, inputPart{Type: "input_text", Text: b.Text})
		case Image:
			said.Content = append(said.Content, inputPart{Type: "input_image", ImageURL: dataURL(b.MediaType, b.Data), Detail: "auto"})
		case PDF:
			said.Content = append(said.Content, inputPart{Type: "input_file", FileName: b.Name, FileData: dataURL(pdfType, b.Data)})
		}
	}
	if len(said.Content) > 0 {
		items = append(items, said)
	}
	return items
}
