package model

import (
	"context"
	"encoding/json"
	"fmt"
)

// anthropicVersion names the revision of the format that these types follow.
const anthropicVersion = "2026-10-21"

// askMessages speaks Anthropic's Messages format.
func (c client) askMessages(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	r := anthropicReply{partialReply: newPartialReply(req, onText), open: map[int64]*anthropicBlock{}}
	if err := stream(ctx, c.endpoint, "v1/messages", anthropicParams(req), &r.partialReply, r.add); err != nil {
		return Reply{Usage: r.finalUsage()}, err
	}
	return r.reply(), nil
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
	partialReply
	open map[int64]*anthropicBlock
}

type anthropicBlock struct {
	*draft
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

var anthropicFinishes = map[string]Finish{
	"end_turn": Complete, "tool_use": Complete, "stop_sequence": Complete,
	"max_tokens": TooLong, "model_context_window_exceeded": TooLong,
	"refusal": Refused,
}

func (r *anthropicReply) add(data []byte) error {
	var e anthropicEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return fmt.Errorf("reading an event: %w", err)
	}
	b := r.open[e.Index]
	switch {
	case e.Type == "message_start":
		r.count(e.Message.Usage)
	case e.Type == "message_delta":
		r.count(e.Usage)
		if e.Delta.StopReason != "" {
			r.end(e.Delta.StopReason, anthropicFinishes)
			return errReplyComplete
		}
	case e.Type == "content_block_start" && anthropicKinds[e.Start.Type] != "":
		r.open[e.Index] = r.start(e.Start)
	case e.Type == "content_block_delta" && b != nil:
		r.kept += len(e.Delta.Signature)
		b.signed.Signature += e.Delta.Signature
		r.extend(b.draft, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON)
	case e.Type == "content_block_stop" && b != nil:
		return b.close()
	}
	return nil
}

func (r *anthropicReply) start(piece anthropicPiece) *anthropicBlock {
	b := &anthropicBlock{
		draft:  r.begin(Block{Kind: anthropicKinds[piece.Type], CallID: piece.ID, Name: piece.Name}),
		input:  string(piece.Input),
		signed: signedThinking{Type: piece.Type, Signature: piece.Signature, Data: piece.Data},
	}
	r.kept += len(piece.Input) + len(piece.Signature) + len(piece.Data)
	r.extend(b.draft, piece.Text+piece.Thinking)
	return b
}

// count takes the counts that an event gives. They are totals, and one that it lacks is 0.
func (r *anthropicReply) count(sent anthropicUsage) {
	r.usage = Usage{
		Input:      max(r.usage.Input, sent.Input),
		Output:     max(r.usage.Output, sent.Output),
		CacheRead:  max(r.usage.CacheRead, sent.CacheRead),
		CacheWrite: max(r.usage.CacheWrite, sent.CacheWrite),
	}
}

// close completes a block: a call whose arguments came whole gets them, and thinking gets its signature.
func (b *anthropicBlock) close() error {
	if b.Kind == Call && b.content.Len() == 0 {
		b.content.WriteString(b.input)
	}
	if b.Kind != Thinking {
		return nil
	}
	if b.signed.Data == "" {
		b.signed.Thinking = new(b.content.String())
	}
	return b.keepRaw(b.signed)
}
