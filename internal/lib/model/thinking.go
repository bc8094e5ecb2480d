package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
)

// origin identifies a model at a provider.
func (c Config) origin(model string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(string(c.Format)+" "+c.BaseURL+" "+model)))[:16]
}

// withoutForeignThinking returns the messages without the thinking and the signatures of other models, which this one would refuse.
func withoutForeignThinking(messages []Message, origin string) []Message {
	out := make([]Message, len(messages))
	for i, m := range messages {
		out[i].Role = m.Role
		for _, b := range m.Blocks {
			if b.Origin != origin {
				b.Raw = nil
			}
			if b.Kind != Thinking || b.Raw != nil {
				out[i].Blocks = append(out[i].Blocks, b)
			}
		}
	}
	return out
}

// bindsThinking reports whether the model may refuse its own thinking once anything before it has changed.
func bindsThinking(model string) bool { return strings.Contains(model, "claude") }

// keepBoundThinking returns the messages with only the thinking that still follows exactly what it followed when it
// was produced: the system prompt, the tools and the earlier messages. It also returns the prefix of the whole
// request, to store with the reply's thinking.
//
// Thinking that is left out is not part of later prefixes, so it stays out, and the conversation goes on unbroken.
// Anthropic's own drop_block does the same, but needs a beta header that gateways do not all pass on.
func keepBoundThinking(req Request) (messages []Message, prefix string) {
	sum := sha256.New()
	addFields(sum, req.System)
	for _, t := range req.Tools {
		addFields(sum, t.Name, t.Description, string(t.Schema))
	}
	for _, m := range req.Messages {
		before := hex.EncodeToString(sum.Sum(nil)[:12])
		m.Blocks = slices.DeleteFunc(slices.Clone(m.Blocks), func(b Block) bool { return b.Kind == Thinking && b.Prefix != before })
		for _, b := range m.Blocks {
			addFields(sum, string(m.Role), string(b.Kind), b.Text, b.CallID, b.Name, b.Args, string(b.Raw))
			fmt.Fprintf(sum, "%t %d:", b.Failed, len(b.Data))
			sum.Write(b.Data)
		}
		messages = append(messages, m)
	}
	return messages, hex.EncodeToString(sum.Sum(nil)[:12])
}

func addFields(sum hash.Hash, fields ...string) {
	for _, field := range fields {
		fmt.Fprintf(sum, "%d:%s", len(field), field)
	}
}
