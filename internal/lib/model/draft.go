package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"
)

const (
	// bytesPerToken is more than a tokenizer averages over a long reply, in any script.
	bytesPerToken = 10
	// unknownOutput is the limit on a reply, in tokens, of a model whose own is not known.
	unknownOutput = 64_000
	// blockCost is what each block counts as, so that a stream of empty ones ends too.
	blockCost = 64
	// slack lets the signatures and ids of a reply with a small limit fit.
	slack = 64 << 10
)

// A draft is a block that is still arriving.
type draft struct {
	Block
	content strings.Builder // of its text or its arguments
}

// A gathering is a reply that is still arriving, in any format. It holds no more than the model can write.
type gathering struct {
	drafts []*draft
	usage  Usage
	ended  bool
	reason string // why it ended, in the provider's word
	finish Finish // empty if we do not know that word
	onText func(string)

	limit         int // in bytes, for each of the two counts
	written, kept int // the bytes of what the model wrote, and of what the provider wants back
}

func newGathering(req Request, onText func(string)) gathering {
	return gathering{onText: onText, limit: cmp.Or(req.MaxTokens, req.Facts.Output, unknownOutput)*bytesPerToken + slack}
}

func (g *gathering) overflows() bool { return g.written > g.limit || g.kept > g.limit }

// begin adds a block.
func (g *gathering) begin(b Block) *draft {
	d := &draft{Block: b}
	g.drafts = append(g.drafts, d)
	g.kept += blockCost + len(b.CallID) + len(b.Name)
	return d
}

// extend adds to a block's text or arguments, and shows text.
func (g *gathering) extend(d *draft, more string) {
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
func (g *gathering) end(reason string, known map[string]Finish) {
	g.ended, g.reason, g.finish = true, reason, known[strings.ToLower(reason)]
}

// finalUsage returns the counts of a reply that has ended. Earlier ones lack most of the output.
func (g *gathering) finalUsage() Usage {
	if !g.ended {
		return Usage{}
	}
	return g.usage
}

// reply makes a reply of the drafts. Every call gets an id of its own, and a
// reply that is not complete loses its calls, since their arguments may be cut.
func (g *gathering) reply() Reply {
	reply := Reply{Finish: g.finish, Usage: g.usage}
	ids := map[string]bool{"": true}
	for _, d := range g.drafts {
		b := d.Block
		if b.Kind != Call {
			b.Text = d.content.String()
			if b.Text != "" || b.Kind == Thinking && b.Raw != nil {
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
