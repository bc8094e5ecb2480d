package model

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
)

type openAIClient struct{ endpoint }

func (c openAIClient) Models(ctx context.Context) ([]string, error) {
	return c.models(ctx, c.base.JoinPath("models"))
}

func (c openAIClient) Stream(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	origin := c.origin(req.Model)
	request, err := json.Marshal(openAIParams(req, origin))
	if err != nil {
		return Reply{}, &Error{Cause: BadRequest, Detail: err.Error()}
	}
	r := openAIReply{open: map[int]*draft{}, onText: onText}
	r.text.Kind, r.thinking.Kind = Text, Thinking
	// It reads to the end, since the usage comes after the finish reason.
	if err := c.stream(ctx, "chat/completions", request, r.add); r.finish == "" {
		return Reply{}, err
	}
	return r.reply(origin)
}

// A chunk is what we read of one event, with the fields that other makers have added to the format.
type chunk struct {
	Choices []struct {
		Delta struct {
			Content   string      `json:"content"`
			Refusal   string      `json:"refusal"`
			Reasoning string      `json:"reasoning"`
			Calls     []callDelta `json:"tool_calls"`
			reasoning
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Details    struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
}

type callDelta struct {
	Index int `json:"index"`
	wireCall
}

// An openAIReply gathers a stream's chunks.
type openAIReply struct {
	text, thinking draft
	calls          []*draft
	open           map[int]*draft
	thought        strings.Builder // what came as reasoning_content
	details        []json.RawMessage
	usage          Usage
	finish         Finish
	onText         func(string)
}

func (r *openAIReply) add(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return err
	}
	if u := c.Usage; u != nil {
		r.usage = Usage{max(u.Prompt-u.Details.Cached-u.Details.Written, 0), u.Completion, u.Details.Cached, u.Details.Written}
	}
	if len(c.Choices) == 0 || r.finish != "" {
		return nil
	}
	delta := c.Choices[0].Delta
	if more := delta.Content + delta.Refusal; more != "" {
		r.text.content.WriteString(more)
		r.onText(more)
	}
	r.thinking.content.WriteString(cmp.Or(delta.Thought, delta.Reasoning))
	r.thought.WriteString(delta.Thought)
	r.details = append(r.details, delta.Details...)
	for _, part := range delta.Calls {
		r.addCall(part)
	}
	r.finish = openAIFinish(c.Choices[0].FinishReason)
	return nil
}

// addCall does not trust the index alone, since some servers give every call index 0.
// A call starts with a new id or, where there are none, with a second name.
func (r *openAIReply) addCall(part callDelta) {
	d := r.open[part.Index]
	if d == nil || part.Function.Name != "" && d.Name != "" && (part.ID != "" && part.ID != d.CallID || json.Valid([]byte(d.content.String()))) {
		d = &draft{Block: Block{Kind: Call}}
		r.open[part.Index], r.calls = d, append(r.calls, d)
	}
	d.CallID, d.Name = cmp.Or(d.CallID, part.ID), cmp.Or(d.Name, part.Function.Name)
	d.content.WriteString(part.Function.Arguments)
	if part.Extra != nil {
		d.Raw = part.Extra
	}
}

func (r *openAIReply) reply(origin string) (_ Reply, err error) {
	if r.thought.Len() > 0 || len(r.details) > 0 {
		r.thinking.Raw, err = json.Marshal(reasoning{r.thought.String(), r.details})
	}
	return finish(append([]*draft{&r.thinking, &r.text}, r.calls...), r.finish, r.usage, origin), err
}

func openAIFinish(reason string) Finish {
	switch reason {
	case "", "error":
		return ""
	case "length", "max_tokens", "model_length":
		return TooLong
	case "content_filter", "sensitive":
		return Refused
	}
	return Complete
}
