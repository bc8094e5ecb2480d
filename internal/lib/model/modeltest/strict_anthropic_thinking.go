package modeltest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A prefix is the digests of what a thinking block is bound to.
type prefix struct{ system, tools, messages string }

// A replay is what becomes of the thinking that a request sends back.
type replay struct {
	kept    int
	dropped []droppedThinking
	forged  string // the path of the first block that is not as it was made

	end  prefix            // of the reply to this request
	last map[string]string // the signature of each model's last kept block
}

type droppedThinking struct {
	path    string
	changed string // what differs before it, or "" if this model cannot read it
}

// replayThinking walks the conversation, and compares each thinking block with what came before it when it was made.
func (r *messagesRequest) replayThinking() replay {
	now := prefix{system: digest(r.System.canonical())}
	var offered []string
	deferred := map[string]string{}
	for _, tool := range r.Tools {
		if string(tool["defer_loading"]) == "true" {
			deferred[tool.text("name")] = tool.canonical()
			continue
		}
		offered = append(offered, tool.canonical())
	}
	slices.Sort(offered) // their order does not count
	now.tools = digest(offered...)

	result := replay{last: map[string]string{}}
	for i, m := range r.Messages {
		for j, b := range m.Content {
			if b.Type == "thinking" || b.Type == "redacted_thinking" {
				r.judgeThinking(&result, placedBlock{b, fmt.Sprintf("messages.%d.content.%d", i, j)}, now)
				continue
			}
			if text := (blocks{b}).canonical(); text != "" {
				now.messages = digest(now.messages, m.Role, text)
			}
			// A deferred tool counts only from where a result refers to it.
			for _, inner := range b.Content {
				if inner.Type == "tool_reference" {
					now.tools = digest(now.tools, deferred[inner.fields.text("tool_name")])
				}
			}
		}
	}
	result.end = now
	return result
}

func (r *messagesRequest) judgeThinking(result *replay, b placedBlock, now prefix) {
	made, ok := r.server.recall(b.Signature)
	if !ok || !b.fields.has("thinking") || b.fields.text("thinking") != made.text {
		result.forged = cmp.Or(result.forged, b.path)
		return
	}
	if made.model != r.model.id && !slices.Contains(r.claude.reads, made.model) {
		result.dropped = append(result.dropped, droppedThinking{path: b.path})
		return
	}
	if changed := made.changed(now, result.last[made.model]); changed != "" {
		result.dropped = append(result.dropped, droppedThinking{b.path, changed})
		return
	}
	result.kept++
	result.last[made.model] = b.Signature
}

// changed says what differs from the conversation that t was made in, or "". The first block that is kept may follow
// any other, so thinking may be removed from the start of a conversation but not from its middle.
func (t thought) changed(now prefix, previous string) string {
	switch {
	case !claudes[t.model].current:
		return ""
	case now.system != t.prefix.system:
		return "The `system` prompt differs from the one this block was created with."
	case now.tools != t.prefix.tools:
		return "The `tools` differ from those this block was created with."
	case now.messages != t.prefix.messages:
		return "The messages before this block differ from those it was created with."
	case previous != "" && previous != t.previous:
		return "The `thinking` block that preceded this one when it was created is missing from this request."
	}
	return ""
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// canonical writes the blocks without what may change: cache marks, white space around text, and a string for a block.
func (all blocks) canonical() string {
	var out strings.Builder
	for _, b := range all {
		if b.Type != "text" {
			rest := maps.Clone(b.fields)
			delete(rest, "content")
			fmt.Fprintf(&out, "{%s[%s]}", rest.canonical(), b.Content.canonical())
			continue
		}
		if text := strings.TrimSpace(b.Text); text != "" {
			out.WriteString(quote(text))
		}
	}
	return out.String()
}

// canonical writes the fields without a cache mark, and with one order of keys and one spelling of numbers.
func (f fields) canonical() string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if name == "cache_control" {
			continue
		}
		var value any
		_ = json.Unmarshal(f[name], &value) // it was read as JSON once already
		spelled, _ := json.Marshal(value)   // and what was read can be written
		fmt.Fprintf(&out, "%q:%s,", name, spelled)
	}
	return out.String()
}

func (r *messagesRequest) checkSignatures() *objection {
	if r.replay.forged != "" {
		return invalid("%s: Invalid `signature` in `thinking` block", r.replay.forged)
	}
	return nil
}

func (r *messagesRequest) checkBinding() *objection {
	at := slices.IndexFunc(r.replay.dropped, func(d droppedThinking) bool { return d.changed != "" })
	if at < 0 || r.Thinking.Binding.OnMismatch == "drop_block" {
		return nil
	}
	first := r.replay.dropped[at]
	hint := ""
	if !r.hasBindingBeta() {
		hint = " That setting requires the `" + bindingBeta + "` value in the `anthropic-beta` header."
	}
	return invalid("%s: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "+
		"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".%s %s",
		first.path, hint, first.changed)
}

// transformations is the field that reports dropped thinking, which comes only with the beta header.
func (r *messagesRequest) transformations() string {
	if !r.hasBindingBeta() {
		return ""
	}
	var all []string
	for _, d := range r.replay.dropped {
		why := "prefix_binding_mismatch"
		if d.changed == "" {
			why = "model_binding_mismatch"
		}
		all = append(all, fmt.Sprintf(`{"type":"thinking_dropped","path":%q,"reason":%q}`, d.path, why))
	}
	return `,"input_transformations":[` + strings.Join(all, ",") + `]`
}
