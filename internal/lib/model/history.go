package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

// mergeNeighbours joins neighbouring messages of the same role, since some providers insist that roles alternate.
// It leaves out blank texts, which most refuse.
func mergeNeighbours(messages []Message) []Message {
	var out []Message
	for _, m := range messages {
		for _, b := range m.Blocks {
			if b.Kind == Text && strings.TrimSpace(b.Text) == "" {
				continue
			}
			if len(out) == 0 || out[len(out)-1].Role != m.Role {
				out = append(out, Message{Role: m.Role})
			}
			last := &out[len(out)-1]
			last.Blocks = append(last.Blocks, b)
		}
	}
	return out
}

// What most providers take as a call's id, and what all take as a tool's name.
var (
	usualID   = regexp.MustCompile(`^[\w-]{1,40}$`)
	notInName = regexp.MustCompile(`[^\w-]`)
)

// withValidCalls returns the messages with calls that this provider takes, though another may have made them. An id that
// does not match the form, or that an earlier call had, is replaced in the call and its result, always by the same one.
func withValidCalls(messages []Message, form *regexp.Regexp) []Message {
	used := map[string]bool{}
	sent := map[string]string{} // each call's own id, to the one that is sent
	out := mergeNeighbours(messages)
	for _, m := range out {
		for i := range m.Blocks {
			b := &m.Blocks[i]
			switch b.Kind {
			case Call:
				id := b.CallID
				for !form.MatchString(id) || used[id] {
					id = fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:9]
				}
				used[id] = true
				sent[b.CallID] = id
				b.CallID = id
				b.Name = validToolName(b.Name)
			case Result:
				b.CallID = sent[b.CallID]
				b.Text = cmp.Or(b.Text, "(no output)")
			}
		}
	}
	return out
}

// validToolName makes a tool's name one that every provider takes. The model may have made the name up.
func validToolName(name string) string {
	name = notInName.ReplaceAllString(name, "_")
	return cmp.Or(name[:min(len(name), 64)], "unnamed")
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}
