package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// askChat speaks Chat Completions. It reads to the stream's end, since the usage comes after the finish reason.
func (c client) askChat(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	r := chatReply{partialReply: newPartialReply(req, onText), open: map[int]*draft{}}
	r.thinking = r.begin(Block{Kind: Thinking})
	r.text = r.begin(Block{Kind: Text})
	if err := stream(ctx, c.endpoint, "chat/completions", chatParams(req, c.Dialect), &r.partialReply, r.add); err != nil {
		return Reply{Usage: r.finalUsage()}, err
	}
	if err := r.keepThinking(dialects[c.Dialect]); err != nil {
		return Reply{Usage: r.usage}, c.failure(ctx, err)
	}
	return r.reply(), nil
}

// A chunk is what we read of one event, with the fields that other makers have added to the format.
type chunk struct {
	Choices []struct {
		Delta        chatDelta `json:"delta"`
		FinishReason string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
}

type chatDelta struct {
	Content   chatContent       `json:"content"`
	Refusal   string            `json:"refusal"`
	Reasoning string            `json:"reasoning"`
	Thought   string            `json:"reasoning_content"`
	Details   []reasoningDetail `json:"reasoning_details"`
	Calls     []callDelta       `json:"tool_calls"`
}

type callDelta struct {
	Index int `json:"index"`
	wireCall
}

type chatUsage struct {
	Prompt     int         `json:"prompt_tokens"`
	Completion int         `json:"completion_tokens"`
	Total      int         `json:"total_tokens"`
	Details    cacheCounts `json:"prompt_tokens_details"`
	CacheHits  int         `json:"prompt_cache_hit_tokens"` // DeepSeek's
}

// counts takes the output from the total where that is more: Gemini and xAI count thinking only there.
func (u chatUsage) counts() Usage {
	u.Details.Read = max(u.Details.Read, u.CacheHits)
	return u.Details.split(u.Prompt, max(u.Completion, u.Total-u.Prompt))
}

// cacheCounts are the parts of the input that were read from the cache, and written to it.
type cacheCounts struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

// split returns the usage for a provider whose count of the input includes the cached tokens.
func (c cacheCounts) split(input, output int) Usage {
	return Usage{Input: max(input-c.Read-c.Written, 0), Output: output, CacheRead: c.Read, CacheWrite: c.Written}
}

var chatFinishes = map[string]Finish{
	"stop": Complete, "tool_calls": Complete, "function_call": Complete,
	"end_turn": Complete, "tool_use": Complete, "stop_sequence": Complete, "eos": Complete, "eos_token": Complete,
	"length": TooLong, "max_tokens": TooLong, "model_length": TooLong,
	"content_filter": Refused, "sensitive": Refused, "safety": Refused, "refusal": Refused,
}

// A chatReply gathers a stream's chunks.
type chatReply struct {
	partialReply
	text, thinking *draft
	open           map[int]*draft // the calls, by their index
	// The forms in which thinking came, which are those in which it goes back.
	asField, asParts bool
	details          []reasoningDetail
}

func (r *chatReply) add(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("reading an event: %w", err)
	}
	if c.Usage != nil {
		r.usage = c.Usage.counts()
	}
	if len(c.Choices) == 0 || r.ended {
		return nil
	}
	delta := c.Choices[0].Delta
	r.addContent(delta)
	for _, piece := range delta.Details {
		r.addDetail(piece)
	}
	for _, part := range delta.Calls {
		r.addCall(part)
	}
	if reason := c.Choices[0].FinishReason; reason != "" {
		kind, _, _ := strings.Cut(reason, ":") // Gemini adds the cause: "content_filter: RECITATION"
		r.end(kind, chatFinishes)
		r.reason = reason
	}
	return nil
}

func (r *chatReply) addContent(delta chatDelta) {
	r.extend(r.thinking, cmp.Or(delta.Thought, delta.Reasoning))
	r.asField = r.asField || delta.Thought != ""
	for _, part := range delta.Content.parts {
		for _, thought := range part.Thinking {
			r.extend(r.thinking, thought.Text)
			r.asParts = true
		}
		r.extend(r.text, part.Text)
	}
	r.extend(r.text, delta.Content.text+delta.Refusal)
}

// addDetail joins the pieces of one block of reasoning, since its signature is for the whole.
func (r *chatReply) addDetail(piece reasoningDetail) {
	r.kept += len(piece.Text) + len(piece.Summary) + len(piece.Data) + len(piece.Signature)
	if n := len(r.details); n > 0 && piece.Data == "" {
		last := &r.details[n-1]
		if last.Type == piece.Type && last.Index == piece.Index && last.Signature == "" {
			last.Text += piece.Text
			last.Summary += piece.Summary
			last.Signature = piece.Signature
			return
		}
	}
	r.kept += blockCost + len(piece.Type) + len(piece.ID) + len(piece.Format)
	r.details = append(r.details, piece)
}

func (r *chatReply) addCall(part callDelta) {
	d := r.open[part.Index]
	if d == nil || startsAnother(part, d) {
		d = r.begin(Block{Kind: Call, CallID: part.ID, Name: part.Function.Name})
		r.open[part.Index] = d
	}
	d.CallID = cmp.Or(d.CallID, part.ID)
	d.Name = cmp.Or(d.Name, part.Function.Name)
	r.extend(d, part.Function.Arguments)
	if part.Extra != nil {
		d.Raw = part.Extra
		r.kept += len(part.Extra)
	}
}

// startsAnother does not trust the index alone, since some servers give every call index 0.
// A call starts with a new id or, where there are none, with a second name.
func startsAnother(part callDelta, open *draft) bool {
	if part.Function.Name == "" || open.Name == "" {
		return false
	}
	hasNewID := part.ID != "" && part.ID != open.CallID
	return hasNewID || json.Valid([]byte(open.content.String()))
}

// keepThinking stores the thinking as the provider wants it back, if it does.
func (r *chatReply) keepThinking(quirks quirks) error {
	kept := keptThinking{AsParts: r.asParts}
	kept.Details = r.details
	if r.asField {
		kept.Thought = new(r.thinking.content.String())
	}
	if quirks.wantsReasoning {
		kept.Reasoning = r.thinking.content.String()
	}
	wantedBack := r.asField || r.asParts || kept.Reasoning != "" || len(r.details) > 0
	if !wantedBack {
		return nil
	}
	return r.thinking.keepRaw(kept)
}
