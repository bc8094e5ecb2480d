package model

import (
	"context"
	"encoding/json"
)

// anthropicVersion names the revision of the format that these types follow.
const anthropicVersion = "2026-10-21"

type anthropicClient struct{ endpoint }

func (c anthropicClient) Models(ctx context.Context) ([]string, error) {
	listing := c.base.JoinPath("v1/models")
	query := listing.Query()
	query.Set("limit", "1000")
	listing.RawQuery = query.Encode()
	return c.models(ctx, listing)
}

func (c anthropicClient) Stream(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	origin := c.origin(req.Model)
	request, err := json.Marshal(anthropicParams(req, origin))
	if err != nil {
		return Reply{}, &Error{Cause: BadRequest, Detail: err.Error()}
	}
	r := anthropicReply{open: map[int64]*anthropicBlock{}, onText: onText}
	if err := c.stream(ctx, "v1/messages", request, r.add); r.finish == "" {
		return Reply{}, err
	}
	return finish(r.drafts, r.finish, r.usage, origin), nil
}

// An anthropicEvent is what we read of one event.
type anthropicEvent struct {
	Type    string `json:"type"`
	Index   int64  `json:"index"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	Usage anthropicUsage `json:"usage"`
	Start anthropicPiece `json:"content_block"`
	Delta anthropicPiece `json:"delta"`
}

// An anthropicPiece is the start of a block, or more of a block or of the message.
type anthropicPiece struct {
	Type        string          `json:"type"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        string          `json:"data"`
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// An anthropicReply gathers a stream's events.
type anthropicReply struct {
	drafts []*draft
	open   map[int64]*anthropicBlock
	usage  Usage
	finish Finish
	onText func(string)
}

type anthropicBlock struct {
	draft
	input  string // the arguments, if they came whole with the block's start
	signed signedThinking
}

// signedThinking is thinking as it must be sent back.
type signedThinking struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"` // of redacted thinking
}

var anthropicKinds = map[string]Kind{"text": Text, "thinking": Thinking, "redacted_thinking": Thinking, "tool_use": Call}

func (r *anthropicReply) add(data []byte) error {
	var e anthropicEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return err
	}
	b := r.open[e.Index]
	switch {
	case e.Type == "message_start":
		r.count(e.Message.Usage)
	case e.Type == "message_delta":
		r.count(e.Usage)
		if r.finish = anthropicFinish(e.Delta.StopReason); r.finish != "" {
			return errOver
		}
	case e.Type == "content_block_start" && anthropicKinds[e.Start.Type] != "":
		start := e.Start
		b = &anthropicBlock{input: string(start.Input), signed: signedThinking{Type: start.Type, Signature: start.Signature, Data: start.Data}}
		b.Block = Block{Kind: anthropicKinds[start.Type], CallID: start.ID, Name: start.Name}
		r.open[e.Index], r.drafts = b, append(r.drafts, &b.draft)
		r.extend(b, start.Text+start.Thinking)
	case e.Type == "content_block_delta" && b != nil:
		b.signed.Signature += e.Delta.Signature
		r.extend(b, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON)
	case e.Type == "content_block_stop" && b != nil:
		return b.close()
	}
	return nil
}

func (r *anthropicReply) extend(b *anthropicBlock, more string) {
	b.content.WriteString(more)
	if b.Kind == Text && more != "" {
		r.onText(more)
	}
}

// count takes the counts that an event gives. They are totals, and one that it lacks is 0.
func (r *anthropicReply) count(sent anthropicUsage) {
	u := r.usage
	r.usage = Usage{max(u.Input, sent.Input), max(u.Output, sent.Output), max(u.CacheRead, sent.CacheRead), max(u.CacheWrite, sent.CacheWrite)}
}

func (b *anthropicBlock) close() (err error) {
	switch {
	case b.Kind == Call && b.content.Len() == 0:
		b.content.WriteString(b.input)
	case b.Kind == Thinking:
		if b.signed.Data == "" {
			b.signed.Thinking = new(b.content.String())
		}
		b.Raw, err = json.Marshal(b.signed)
	}
	return err
}

func anthropicFinish(reason string) Finish {
	switch reason {
	case "":
		return ""
	case "max_tokens", "model_context_window_exceeded":
		return TooLong
	case "refusal":
		return Refused
	}
	return Complete
}
