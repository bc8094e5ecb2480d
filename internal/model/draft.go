package model

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// A draft is a block that is still arriving.
type draft struct {
	Block
	content strings.Builder // of its text or its arguments
}

// finish makes a reply of the drafts. Every call gets an id of its own, and a
// reply that is not complete loses its calls, since their arguments may be cut.
func finish(drafts []*draft, how Finish, usage Usage, origin string) Reply {
	reply := Reply{Finish: how, Usage: usage}
	ids := map[string]bool{"": true}
	for _, d := range drafts {
		b := d.Block
		if b.Raw != nil {
			b.Origin = origin
		}
		if b.Kind != Call {
			if b.Text = d.content.String(); b.Text != "" || b.Raw != nil {
				reply.Blocks = append(reply.Blocks, b)
			}
			continue
		}
		if ids[b.CallID] {
			b.CallID = "call_" + rand.Text()
		}
		ids[b.CallID], b.Args = true, cmp.Or(d.content.String(), "{}")
		if how == Complete {
			reply.Blocks = append(reply.Blocks, b)
		}
	}
	return reply
}

// origin identifies a model at a provider.
func (c Config) origin(model string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(string(c.Format)+" "+c.BaseURL+" "+model)))[:16]
}

// arguments returns a call's arguments for the history. Providers refuse one that holds anything but an object.
func (b Block) arguments() string {
	if strings.HasPrefix(strings.TrimSpace(b.Args), "{") && json.Valid([]byte(b.Args)) {
		return b.Args
	}
	return "{}"
}

// merged joins neighbouring messages of the same role, since some providers insist that roles alternate.
func merged(messages []Message) []Message {
	var out []Message
	for _, m := range messages {
		if len(m.Blocks) == 0 {
			continue
		}
		if len(out) == 0 || out[len(out)-1].Role != m.Role {
			out = append(out, Message{Role: m.Role})
		}
		last := &out[len(out)-1]
		last.Blocks = append(last.Blocks, m.Blocks...)
	}
	return out
}
