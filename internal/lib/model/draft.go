package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
)

const (
	// bytesPerToken is more than a tokenizer averages over a long reply, in any script.
	bytesPerToken = 10
	// unknownOutput is the limit on a reply, in tokens, of a model whose own is not known.
	unknownOutput = 64_000
	// blockCost is what each block counts as, so that a stream of empty ones ends too.
	blockCost = 64
	// sizeAllowance lets the signatures and ids of a reply with a small limit fit.
	sizeAllowance = 64 << 10
)

// A draft is a block that is still arriving.
type draft struct {
	Block
	content strings.Builder // of its text or its arguments
}

// keepRaw stores what the provider wants back with the block.
func (d *draft) keepRaw(value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding what the provider wants back: %w", err)
	}
	d.Raw = raw
	return nil
}

// A partialReply is a reply that is still arriving, in any format. It holds no more than the model can write.
type partialReply struct {
	drafts []*draft
	usage  Usage
	ended  bool
	reason string // why it ended, in the provider's word
	finish Finish // empty if we do not know that word
	onText func(string)

	written int // the bytes that the model wrote
	kept    int // the bytes that the provider wants back, such as ids and signatures
	limit   int // for each of the two
}

func newPartialReply(req Request, onText func(string)) partialReply {
	tokens := cmp.Or(req.MaxTokens, req.Facts.Output, unknownOutput)
	return partialReply{onText: onText, limit: tokens*bytesPerToken + sizeAllowance}
}

func (g *partialReply) overflows() bool { return g.written > g.limit || g.kept > g.limit }

// begin adds a block.
func (g *partialReply) begin(b Block) *draft {
	d := &draft{Block: b}
	g.drafts = append(g.drafts, d)
	g.kept += blockCost + len(b.CallID) + len(b.Name)
	return d
}

// extend adds to a block's text or arguments, and shows text.
func (g *partialReply) extend(d *draft, more string) {
	g.written += len(more)
	if more == "" || g.overflows() {
		return
	}
	d.content.WriteString(more)
	if d.Kind == Text {
		g.onText(more)
	}
}

// end notes why the reply ended.
func (g *partialReply) end(reason string, known map[string]Finish) {
	g.ended = true
	g.reason = reason
	g.finish = known[strings.ToLower(reason)]
}

// finalUsage returns the counts of a reply that has ended. Earlier ones lack most of the output.
func (g *partialReply) finalUsage() Usage {
	if !g.ended {
		return Usage{}
	}
	return g.usage
}

// reply makes a reply of the drafts. Every call gets an id of its own, and a
// reply that is not complete loses its calls, since their arguments may be cut.
func (g *partialReply) reply() Reply {
	reply := Reply{Finish: g.finish, Usage: g.usage}
	ids := map[string]bool{"": true} // a missing id counts as taken
	for _, d := range g.drafts {
		b := d.Block
		if b.Kind != Call {
			b.Text = d.content.String()
			isSigned := b.Kind == Thinking && b.Raw != nil
			if b.Text != "" || isSigned {
				reply.Blocks = append(reply.Blocks, b)
			}
			continue
		}
		if ids[b.CallID] {
			b.CallID = "call_" + rand.Text()
		}
		ids[b.CallID] = true
		b.Args = cmp.Or(d.content.String(), "{}")
		if g.finish == Complete {
			reply.Blocks = append(reply.Blocks, b)
		}
	}
	return reply
}

// arguments returns a call's arguments for the history. Providers refuse one that holds anything but an object.
func (b Block) arguments() string {
	if strings.HasPrefix(strings.TrimSpace(b.Args), "{") && json.Valid([]byte(b.Args)) {
		return b.Args
	}
	return "{}"
}
