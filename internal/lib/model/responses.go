package model

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// askResponses speaks OpenAI's Responses format. It stores nothing with the provider: each request carries the whole
// conversation, with the model's reasoning as the provider encrypted it.
func (c client) askResponses(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	r := responsesReply{partialReply: newPartialReply(req, onText), key: c.Key}
	if err := stream(ctx, c.endpoint, "responses", responsesParams(req), &r.partialReply, r.add); err != nil {
		return Reply{Usage: r.finalUsage()}, err
	}
	return r.reply(), nil
}

// A responsesEvent is what we read of one event.
type responsesEvent struct {
	Type     string     `json:"type"`
	Delta    string     `json:"delta"`
	Item     outputItem `json:"item"`
	Response struct {
		Error      json.RawMessage `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int         `json:"input_tokens"`
			Output  int         `json:"output_tokens"`
			Details cacheCounts `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

// An outputItem is a message, a call or reasoning, with the fields that its type has.
type outputItem struct {
	reasoningItem
	messagePhase
	Content []struct {
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A reasoningItem is reasoning as it must be sent back.
type reasoningItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

// A messagePhase tells a remark between calls from the final answer. Models work worse without it.
type messagePhase struct {
	Phase string `json:"phase,omitempty"`
}

var responsesFinishes = map[string]Finish{"completed": Complete, "max_output_tokens": TooLong, "content_filter": Refused}

// A responsesReply gathers a stream's events. Items come one after another, and each is repeated whole at its end.
type responsesReply struct {
	partialReply
	key  string
	text *draft // of the message that is arriving
}

func (r *responsesReply) add(data []byte) error {
	var e responsesEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return fmt.Errorf("reading an event: %w", err)
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		if r.text == nil {
			r.text = r.begin(Block{Kind: Text})
		}
		r.extend(r.text, e.Delta)
	case "response.function_call_arguments.delta", "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.written += len(e.Delta) // it is taken from the whole item
	case "response.output_item.done":
		return r.addItem(e.Item)
	case "response.completed":
		return r.close("completed", e)
	case "response.incomplete":
		return r.close(e.Response.Incomplete.Reason, e)
	case "response.failed":
		return streamFailure(e.Response.Error, r.key)
	case "error":
		return streamFailure(data, r.key)
	}
	return nil
}

// addItem takes an item that has arrived whole.
func (r *responsesReply) addItem(item outputItem) error {
	switch item.Type {
	case "message":
		return r.addMessage(item)
	case "reasoning":
		return r.addReasoning(item)
	case "function_call":
		d := r.begin(Block{Kind: Call, CallID: item.CallID, Name: item.Name})
		d.content.WriteString(item.Arguments)
		r.kept += len(item.Arguments)
	}
	return nil
}

func (r *responsesReply) addReasoning(item outputItem) error {
	if item.Encrypted == "" {
		return nil // its id alone names nothing, since nothing is stored
	}
	d := r.begin(Block{Kind: Thinking})
	if err := d.keepRaw(item.reasoningItem); err != nil {
		return err
	}
	r.kept += len(d.Raw)
	return nil
}

func (r *responsesReply) addMessage(item outputItem) error {
	d := r.text
	r.text = nil
	if d == nil { // a gateway may send a message only whole
		var whole strings.Builder
		for _, part := range item.Content {
			whole.WriteString(part.Text + part.Refusal)
		}
		d = r.begin(Block{Kind: Text})
		r.extend(d, whole.String())
	}
	if item.Phase == "" {
		return nil
	}
	if err := d.keepRaw(item.messagePhase); err != nil {
		return err
	}
	r.kept += len(d.Raw)
	return nil
}

func (r *responsesReply) close(reason string, e responsesEvent) error {
	r.usage = e.Response.Usage.Details.split(e.Response.Usage.Input, e.Response.Usage.Output)
	r.end(reason, responsesFinishes)
	return errReplyComplete
}
