package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

const (
	deepSeekThinking = "https://api-docs.deepseek.com/guides/thinking_mode.md"
	deepSeekModels   = "https://api-docs.deepseek.com/zh-cn/api/list-models.md"
)

var deepSeekRules = []rule[*chatRequest]{
	{"model", deepSeekModels, checkDeepSeekModel},
	{"role", "https://github.com/BenedictKing/ccx/issues/149", checkDeepSeekRoles},
	{"part-type", deepSeekModels, checkDeepSeekParts},
	{"max-tokens", deepSeekModels, checkDeepSeekLimit},
	{"effort", deepSeekThinking, checkDeepSeekEffort},
	{"tool-name", "https://github.com/zed-industries/zed/issues/57531", (*chatRequest).checkToolNames},
	{"pairing", "https://github.com/zed-industries/zed/issues/51944; " +
		"https://github.com/FoundationAgents/OpenManus/issues/227", (*chatRequest).checkPairing},
	{"reasoning-content", deepSeekThinking + "; https://github.com/experientiallabs/experiential/pull/890", checkDeepSeekReasoning},
	{"context", deepSeekModels, checkDeepSeekContext},
	{"ignored-limit", "https://github.com/earendil-works/pi/issues/8018", (*chatRequest).checkIgnoredLimit},
}

var deepSeekEfforts = []string{"low", "high", "max"}

var deepSeekProfile = profile{
	models: []knownModel{
		{id: "deepseek-flash", alias: "deepseek-v4-flash", name: "DeepSeek-V4.1-Flash", context: 1_048_576, output: 393_216,
			efforts: deepSeekEfforts, vision: true},
		{id: "deepseek-v4-pro", name: "DeepSeek-V4-Pro", context: 1_048_576, output: 393_216, efforts: deepSeekEfforts},
	},
	checkKey: bearer(withStatus(http.StatusUnauthorized, "Authentication Fails, Your api key is invalid").
		withCode("authentication_error", "")),
	errorBody: func(_ *http.Request, o *objection) string {
		return fmt.Sprintf(`{"error":{"message":%s,"type":%q,"param":null,"code":"invalid_request_error"}}`,
			quote(o.message), cmp.Or(o.code, "invalid_request_error"))
	},
	routes: func(s *standIn, mux *http.ServeMux) {
		read := readOlderChat(func(m chatMessage) bool { return m.fields.text("reasoning_content") != "" })
		for _, root := range []string{"", "/v1"} {
			mux.HandleFunc("POST "+root+"/chat/completions", serve(s, read, deepSeekRules, streamDeepSeek))
			mux.HandleFunc("GET "+root+"/models", s.listModels(deepSeekEntry))
		}
	},
}

func deepSeekEntry(m knownModel) string {
	inputs := quoteAll("text")
	if m.vision {
		inputs = quoteAll("text", "image")
	}
	return fmt.Sprintf(`{"id":%q,"object":"model","owned_by":"deepseek","name":%q,"context_window":%d,"max_output_tokens":%d,`+
		`"input_modalities":%s,"output_modalities":["text"],"effort":{"supported_levels":%s,"default_level":"high"}}`,
		m.id, m.name, m.context, m.output, inputs, quoteAll(m.efforts...))
}

func deepSeekThinks(r *chatRequest) bool {
	return r.fields.child("thinking").text("type") != "disabled" && r.Effort != "none"
}

func checkDeepSeekModel(r *chatRequest) *objection {
	if !r.model.chats() {
		return invalid("Model Not Exist")
	}
	return nil
}

func checkDeepSeekRoles(r *chatRequest) *objection {
	for i, m := range r.Messages {
		if !slices.Contains([]string{"system", "user", "assistant", "tool", "latest_reminder"}, m.Role) {
			return invalid("Failed to deserialize the JSON body into the target type: messages[%d].role: unknown variant `%s`", i, m.Role)
		}
	}
	return nil
}

func checkDeepSeekParts(r *chatRequest) *objection {
	allowed := []string{"text"}
	if r.model.vision {
		allowed = append(allowed, "image_url")
	}
	if kind := r.unknownPartType(allowed...); kind != "" {
		return invalid("Failed to deserialize the JSON body into the target type: unknown variant `%s`, expected `text`", kind)
	}
	return nil
}

func checkDeepSeekLimit(r *chatRequest) *objection {
	if r.fields.has("max_tokens") && (r.MaxTokens < 1 || r.MaxTokens > r.model.output) {
		return invalid("Invalid max_tokens value, the valid range of max_tokens is [1, %d]", r.model.output)
	}
	return nil
}

// checkDeepSeekEffort also takes the levels of other providers, which DeepSeek maps to its own.
func checkDeepSeekEffort(r *chatRequest) *objection {
	if !r.model.takes(r.Effort) && !slices.Contains([]string{"none", "minimal", "medium", "xhigh", "ultra"}, r.Effort) {
		return invalid("Failed to deserialize the JSON body into the target type: reasoning_effort: unknown variant `%s`", r.Effort)
	}
	return nil
}

// checkDeepSeekReasoning holds a request with tools to both of its sources. The docs want the field on every message
// with calls; the service was seen to want it on every reply since the user last spoke, and to take an empty one.
func checkDeepSeekReasoning(r *chatRequest) *objection {
	if len(r.Tools) == 0 || !deepSeekThinks(r) {
		return nil
	}
	turn := r.turnStart()
	for i, m := range r.Messages {
		needed := m.Role == "assistant" && (len(m.Calls) > 0 || i >= turn)
		if needed && !m.fields.has("reasoning_content") {
			return invalid("The `reasoning_content` in the thinking mode must be passed back to the API.")
		}
	}
	return nil
}

func checkDeepSeekContext(r *chatRequest) *objection {
	if total := r.tokens() + r.MaxTokens; total > r.model.context {
		return invalid("This model's maximum context length is %d tokens. However, you requested %d tokens "+
			"(%d in the messages, %d in the completion).", r.model.context, total, r.tokens(), r.MaxTokens)
	}
	return nil
}

func streamDeepSeek(e *events, r *chatRequest, reply Reply) {
	if !deepSeekThinks(r) {
		reply.Thinking = ""
	}
	fmt.Fprint(e.w, ": keep-alive\n\n")
	c := newChunks(e, r)
	c.delta(`"role":"assistant","content":null,"reasoning_content":""`)
	c.text(`"content":null,"reasoning_content":%s`, reply.Thinking)
	c.text(`"content":%s,"reasoning_content":null`, reply.Text)
	c.hold(reply.Hold)
	c.callsInPieces(reply.Calls)
	if reply.Cut {
		return
	}
	cache := fmt.Sprintf(`,"prompt_cache_hit_tokens":%d,"prompt_cache_miss_tokens":%d`, reply.Cached, reply.Tokens-reply.Cached)
	c.tail = chatUsage(reply, reply.outputTokens(), reasoningDetails(reply)+cache)
	c.finish(`"content":"","reasoning_content":null`, chatReason(reply))
	c.done()
}
