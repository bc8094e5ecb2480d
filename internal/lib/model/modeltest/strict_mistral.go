package modeltest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	mistralTypes     = "https://github.com/mistralai/client-python/blob/main/src/mistralai/client/models/"
	mistralSDK       = mistralTypes + "chatcompletionstreamrequest.py"
	mistralValidator = "https://github.com/mistralai/mistral-common/blob/main/src/mistral_common/protocol/instruct/validator.py"
)

var mistralRules = []rule[*chatRequest]{
	{"unknown-field", mistralSDK + "; https://github.com/charmbracelet/crush/issues/1590", checkMistralFields},
	{"model", mistralSDK, checkMistralModel},
	{"effort", "https://github.com/mozilla-ai/any-llm/pull/1241", checkMistralEffort},
	{"part-type", mistralTypes + "contentchunk.py; https://github.com/0xPlaygrounds/rig/pull/2331; " +
		"https://github.com/mistralai/mistral-vibe/issues/758", checkMistralParts},
	{"last-role", mistralValidator, checkMistralLastRole},
	{"role-order", mistralValidator, checkMistralOrder},
	{"pairing", mistralValidator, pairedOr(invalid("Not the same number of function calls and responses").withCode(mistralOrder, ""))},
	{"empty-assistant", "https://github.com/solbrowse/extension/issues/16", checkMistralAssistant},
	{"call-id", mistralValidator, checkMistralCallIDs},
	{"tool-name", mistralValidator, (*chatRequest).checkToolNames},
	{"context", mistralSDK, checkMistralContext},
}

const mistralOrder = "invalid_request_message_order"

var mistralEfforts = []string{"none", "high"}

var mistralProfile = profile{
	path: "/v1",
	// A reply may fill what the prompt leaves of the context.
	models: []knownModel{
		{id: "mistral-embed", alias: "mistral-embed-2312", context: 8192, noTools: true},
		{id: "mistral-medium-latest", alias: "mistral-medium-3-5", context: 262_144, output: 262_144,
			efforts: mistralEfforts, vision: true},
		{id: "mistral-small-latest", alias: "mistral-small-2603", context: 262_144, output: 262_144,
			efforts: mistralEfforts, vision: true},
		{id: "codestral-latest", alias: "codestral-2508", context: 256_000, output: 256_000},
	},
	checkKey:  bearer(withStatus(http.StatusUnauthorized, "Unauthorized")),
	errorBody: mistralError,
	routes: func(s *standIn, mux *http.ServeMux) {
		read := readOlderChat(func(m chatMessage) bool {
			return slices.ContainsFunc(m.Content, func(b block) bool { return b.Type == "thinking" })
		})
		mux.HandleFunc("POST /v1/chat/completions", serve(s, read, mistralRules, streamMistral))
		mux.HandleFunc("GET /v1/models", s.listModels(func(m knownModel) string {
			return fmt.Sprintf(`{"id":%q,"object":"model","created":%d,"owned_by":"mistralai","name":%q,"aliases":[%q],`+
				`"max_context_length":%d,"deprecation":null,"type":"base",`+
				`"capabilities":{"completion_chat":%t,"function_calling":%t,"reasoning":%t,"vision":%t}}`,
				m.id, created, m.alias, m.alias, m.context, m.chats(), !m.noTools, m.thinks(), m.vision)
		}))
	},
}

// mistralError has no "error" field around it, and the message of a 422 is an object.
func mistralError(_ *http.Request, o *objection) string {
	message := quote(o.message)
	kind := cmp.Or(o.code, "invalid_request_error")
	switch o.status {
	case http.StatusUnauthorized:
		return `{"detail":` + message + `}`
	case http.StatusUnprocessableEntity:
		var place []string
		for step := range strings.SplitSeq("body."+o.param, ".") {
			if strings.Trim(step, "0123456789") != "" {
				step = quote(step)
			}
			place = append(place, step)
		}
		text := strings.TrimPrefix(o.message, o.param+": ")
		message = fmt.Sprintf(`{"detail":[{"type":%q,"loc":[%s],"msg":%s}]}`, o.code, strings.Join(place, ","), quote(text))
		kind = "invalid_request_error"
	}
	return fmt.Sprintf(`{"object":"error","message":%s,"type":%q,"param":null,"code":null}`, message, kind)
}

func unprocessable(code, param, message string) *objection {
	return withStatus(http.StatusUnprocessableEntity, "%s: %s", param, message).withCode(code, param)
}

func unknownTag(param, tag string) *objection {
	return unprocessable("union_tag_invalid", param, "Input tag '"+tag+"' does not match any of the expected tags")
}

var mistralMessageFields = map[string]string{
	"system":    "role content",
	"user":      "role content",
	"assistant": "role content tool_calls prefix",
	"tool":      "role content tool_call_id name",
}

func checkMistralFields(r *chatRequest) *objection {
	extra := func(param string) *objection {
		return unprocessable("extra_forbidden", param, "Extra inputs are not permitted")
	}
	name := r.fields.extra(`model messages temperature top_p max_tokens stream stop random_seed metadata response_format tools
		tool_choice presence_penalty frequency_penalty n prediction parallel_tool_calls reasoning_effort prompt_mode guardrails
		prompt_cache_key service_tier safe_prompt`)
	if name != "" {
		return extra(name)
	}
	for i, m := range r.Messages {
		path := fmt.Sprintf("messages.%d", i)
		allowed, ok := mistralMessageFields[m.Role]
		if !ok {
			return unknownTag(path, m.Role)
		}
		if name := m.fields.extra(allowed); name != "" {
			return extra(path + "." + m.Role + "." + name)
		}
		for j, c := range m.Calls {
			if name := c.fields.extra("id type function index"); name != "" {
				return extra(fmt.Sprintf("%s.assistant.tool_calls.%d.%s", path, j, name))
			}
		}
	}
	return nil
}

func checkMistralModel(r *chatRequest) *objection {
	if !r.model.chats() {
		return invalid("Invalid model: %s", r.asked).withCode("invalid_model", "")
	}
	return nil
}

func checkMistralEffort(r *chatRequest) *objection {
	if !r.model.takes(r.Effort) {
		return invalid("reasoning_effort %s is not supported for this model", r.Effort)
	}
	return nil
}

var mistralParts = []string{"text", "image_url", "document_url", "reference", "file", "thinking", "input_audio"}

func checkMistralParts(r *chatRequest) *objection {
	for i, m := range r.Messages {
		for j, b := range m.Content {
			path := fmt.Sprintf("messages.%d.%s.content.%d", i, m.Role, j)
			switch {
			case !slices.Contains(mistralParts, b.Type):
				return unknownTag(path, b.Type)
			case b.Type == "file" && !b.fields.has("file_id"): // unlike OpenAI's, this part only names an upload
				return unprocessable("missing", path+".file_id", "Field required")
			case b.Type == "thinking" && !r.model.thinks():
				return invalid("Reasoning input is not enabled for this model").withCode("invalid_request_invalid_args", "")
			}
		}
	}
	return nil
}

func checkMistralLastRole(r *chatRequest) *objection {
	if len(r.Messages) == 0 {
		return invalid("Conversation must have at least one message").withCode(mistralOrder, "")
	}
	last := r.Messages[len(r.Messages)-1]
	if last.Role != "user" && last.Role != "tool" && string(last.fields["prefix"]) != "true" {
		return invalid("Expected last role User or Tool (or Assistant with prefix True) for serving but got %s", last.Role).
			withCode(mistralOrder, "")
	}
	return nil
}

// mistralFollowers are the roles that may come after each role.
var mistralFollowers = map[string][]string{
	"system":    {"system", "user", "assistant"},
	"user":      {"system", "user", "assistant"},
	"assistant": {"user", "assistant", "tool"},
	"tool":      {"assistant", "tool"},
}

func checkMistralOrder(r *chatRequest) *objection {
	for i, m := range r.Messages[1:] {
		if before := r.Messages[i].Role; !slices.Contains(mistralFollowers[before], m.Role) {
			return invalid("Unexpected role '%s' after role '%s'", m.Role, before).withCode(mistralOrder, "")
		}
	}
	return nil
}

func checkMistralAssistant(r *chatRequest) *objection {
	for _, m := range r.Messages {
		if m.Role == "assistant" && len(m.Calls) == 0 && m.Content.empty() {
			return invalid("Assistant message must have either content or tool_calls, but not none.")
		}
	}
	return nil
}

var mistralCallID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func checkMistralCallIDs(r *chatRequest) *objection {
	for _, m := range r.Messages {
		for _, c := range m.Calls {
			if !mistralCallID.MatchString(c.ID) {
				return invalid("Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", c.ID)
			}
		}
	}
	return nil
}

func checkMistralContext(r *chatRequest) *objection {
	if total := r.tokens() + r.MaxTokens; total > r.model.context {
		return invalid("Prompt contains %d tokens and 0 draft tokens, too large for model with %d maximum context length",
			total, r.model.context)
	}
	return nil
}

// streamMistral sends content as a list while the model thinks, and as a string from the second piece of its text:
// https://github.com/mistralai/client-python/pull/511. The last chunk holds all the calls, and the usage unasked.
func streamMistral(e *events, r *chatRequest, reply Reply) {
	if r.Effort != "high" {
		reply.Thinking = ""
	}
	c := newChunks(e, r)
	c.delta(`"role":"assistant","content":""`)
	c.text(`"content":[{"type":"thinking","thinking":[{"type":"text","text":%s}]}]`, reply.Thinking)
	for i, piece := range pieces(reply.Text) {
		if i == 0 && reply.Thinking != "" {
			c.delta(`"content":[{"type":"thinking","thinking":[]},{"type":"text","text":%s}]`, piece)
			continue
		}
		c.delta(`"content":%s`, piece)
	}
	c.hold(reply.Hold)
	if reply.Cut {
		return
	}
	var calls []string
	for i, call := range reply.Calls {
		calls = append(calls, fmt.Sprintf(`{"id":%q,%s,"index":%d}`, rand.Text()[:9], call.asFunction(), i))
	}
	last := `"content":""`
	if len(calls) > 0 {
		last += `,"tool_calls":[` + strings.Join(calls, ",") + `]`
	}
	c.tail = chatUsage(reply, reply.outputTokens(), "")
	c.finish(last, chatReason(reply))
	c.done()
}
