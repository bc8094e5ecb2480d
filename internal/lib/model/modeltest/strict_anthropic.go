package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	claudeDocs   = "https://platform.claude.com/docs/en/"
	anthropicSDK = "github.com/anthropics/anthropic-sdk-go/v2@v2.19.0/"
	claudeSkill  = "https://github.com/anthropics/skills/blob/main/skills/claude-api/shared/"
	claudeVision = claudeDocs + "build-with-claude/vision.md"

	bindingBeta = "thinking-binding-controls-2026-08-01"
)

var anthropicRules = []rule[*messagesRequest]{
	{"version", claudeDocs + "api/versioning", (*messagesRequest).checkVersion},
	{"request-size", claudeVision, (*messagesRequest).checkSize},
	{"model", claudeSkill + "error-codes.md", (*messagesRequest).checkModel},
	{"unknown-field", anthropicSDK + "message.go; " + claudeDocs + "api/versioning", (*messagesRequest).checkFields},
	{"binding-beta", anthropicSDK + "betamessage.go", (*messagesRequest).checkBindingBeta},
	{"max-tokens", anthropicSDK + "model.go", (*messagesRequest).checkMaxTokens},
	{"thinking-type", claudeDocs + "build-with-claude/thinking-troubleshooting.md", (*messagesRequest).checkThinkingType},
	{"thinking-budget", anthropicSDK + "message.go", (*messagesRequest).checkBudget},
	{"effort", anthropicSDK + "model.go", (*messagesRequest).checkEffort},
	{"forced-tool", claudeDocs + "models/opus-5-5/whats-new-opus-5-5; " +
		claudeDocs + "models/sonnet-5-5/whats-new-sonnet-5-5; " +
		"https://github.com/mastra-ai/mastra/issues/7507", (*messagesRequest).checkToolChoice},
	{"tool-definition", anthropicSDK + "message.go; " +
		"https://github.com/home-assistant/core/issues/147760; " +
		"https://github.com/anthropics/claude-code/issues/10687; " +
		"https://github.com/anthropics/claude-code/issues/5973", (*messagesRequest).checkTools},
	{"roles", anthropicSDK + "message.go; " + claudeSkill + "preserved-thinking-migration/causes.md", (*messagesRequest).checkRoles},
	{"empty-text", "https://github.com/anthropics/claude-code/issues/4416; " +
		"https://github.com/anthropics/claude-code/issues/49171; " +
		"https://github.com/bytedance/trae-agent/issues/230", (*messagesRequest).checkText},
	{"call-shape", "https://github.com/HKUDS/nanobot/pull/4356; " +
		"https://github.com/anthropics/claude-code/issues/21317; " +
		"https://github.com/anthropics/claude-code/issues/6695", (*messagesRequest).checkCalls},
	{"pairing", claudeDocs + "agents-and-tools/tool-use/handle-tool-calls.md", (*messagesRequest).checkPairing},
	{"cache-marks", "https://github.com/agentjido/req_llm/issues/480", (*messagesRequest).checkCacheMarks},
	{"image-count", claudeVision, (*messagesRequest).checkImageCount},
	{"image-bytes", claudeVision, (*messagesRequest).checkImageBytes},
	{"image-type", "https://github.com/anthropics/claude-code/issues/12015", (*messagesRequest).checkImageTypes},
	{"image-pixels", claudeVision, (*messagesRequest).checkImagePixels},
	{"thinking-unchanged", anthropicSDK + "message.go", (*messagesRequest).checkSignatures},
	{"thinking-binding", claudeSkill + "preserved-thinking-migration/causes.md", (*messagesRequest).checkBinding},
	{"context", anthropicSDK + "model.go", (*messagesRequest).checkContext},
}

var claudeEfforts = []string{"low", "medium", "high", "xhigh", "max"}

var anthropicProfile = profile{
	models: []knownModel{
		{id: "claude-opus-5-5", name: "Claude Opus 5.5", context: 1_000_000, output: 128_000, efforts: claudeEfforts},
		{id: "claude-sonnet-5-5", name: "Claude Sonnet 5.5", context: 1_000_000, output: 128_000, efforts: claudeEfforts},
		{id: "claude-fable-5-1", name: "Claude Fable 5.1", context: 1_000_000, output: 128_000, efforts: claudeEfforts},
		{id: "claude-sonnet-4-6", name: "Claude Sonnet 4.6", context: 200_000, output: 128_000,
			efforts: []string{"low", "medium", "high", "max"}},
		{id: "claude-haiku-4-5-20251001", alias: "claude-haiku-4-5", name: "Claude Haiku 4.5", context: 200_000, output: 64_000},
	},
	checkKey: func(h http.Header) *objection {
		// The docs show the first header, and the SDK sends the second.
		if h.Get("X-Api-Key") != Key && h.Get("Authorization") != "Bearer "+Key {
			return withStatus(http.StatusUnauthorized, "invalid x-api-key").withCode("authentication_error", "")
		}
		return nil
	},
	errorBody: func(_ *http.Request, o *objection) string {
		return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s},"request_id":"req_%s"}`,
			cmp.Or(o.code, "invalid_request_error"), quote(o.message), rand.Text())
	},
	routes: func(s *standIn, mux *http.ServeMux) {
		mux.HandleFunc("POST /v1/messages", serve(s, readMessages, anthropicRules, streamMessages))
		mux.HandleFunc("GET /v1/models", s.withKey(s.listClaudes))
	},
}

// claudeThinking is how a Claude model thinks.
type claudeThinking struct {
	types []string // of thinking that a request may ask for
	reads []string // the other models whose thinking it keeps; the rest is dropped without an error

	// A current model thinks unasked, hides its thinking unless asked, and binds it to the conversation.
	current bool
}

var (
	olderClaudes = []string{"claude-sonnet-4-6", "claude-haiku-4-5-20251001"}
	opusAndOlder = append([]string{"claude-opus-5-5"}, olderClaudes...)
)

var claudes = map[string]claudeThinking{
	"claude-opus-5-5":           {types: []string{"adaptive"}, reads: olderClaudes, current: true},
	"claude-sonnet-5-5":         {types: []string{"adaptive", "between_tools"}, reads: olderClaudes, current: true},
	"claude-fable-5-1":          {types: []string{"adaptive"}, reads: opusAndOlder, current: true},
	"claude-sonnet-4-6":         {types: []string{"adaptive", "enabled", "disabled"}, reads: olderClaudes},
	"claude-haiku-4-5-20251001": {types: []string{"enabled", "disabled"}},
}

func (s *standIn) listClaudes(w http.ResponseWriter, r *http.Request) {
	if o := checkAnthropicVersion(r.Header); o != nil {
		s.refuse(w, r, "version", o)
		return
	}
	writeJSON(w, http.StatusOK, fmt.Sprintf(`{"data":[%s],"has_more":false,"first_id":%q,"last_id":%q}`,
		s.entries(claudeEntry), s.models[0].id, s.models[len(s.models)-1].id))
}

func claudeEntry(m knownModel) string {
	supported := func(all, has []string) string {
		var each []string
		for _, name := range all {
			each = append(each, fmt.Sprintf(`%q:{"supported":%t}`, name, slices.Contains(has, name)))
		}
		return strings.Join(each, ",")
	}
	common := []string{"batch", "citations", "code_execution", "image_input", "pdf_input", "structured_outputs"}
	return fmt.Sprintf(`{"type":"model","id":%q,"display_name":%q,"line":%q,"created_at":"2026-09-21T00:00:00Z",`+
		`"lifecycle":"active","deprecated_at":null,"retires_at":null,"max_input_tokens":%d,"max_tokens":%d,`+
		`"capabilities":{%s,"effort":{"supported":%t,%s},"thinking":{"supported":true,"types":{%s}}}}`,
		m.id, m.name, strings.Split(m.id, "-")[1], m.context, m.output,
		supported(common, common), len(m.efforts) > 0, supported(claudeEfforts, m.efforts),
		supported([]string{"adaptive", "between_tools", "disabled", "enabled"}, claudes[m.id].types))
}

type messagesRequest struct {
	envelope
	MaxTokens int `json:"max_tokens"`
	System    blocks
	Tools     []fields
	Messages  []struct {
		Role    string
		Content blocks
	}
	Thinking struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
		Binding       struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	}
	Output     struct{ Effort string } `json:"output_config"`
	ToolChoice struct{ Type string }   `json:"tool_choice"`

	claude claudeThinking
	placed []placedBlock // every block of the messages, also those within results
	replay replay
}

// A placedBlock is a block and the path by which an error names it.
type placedBlock struct {
	block
	path string
}

func readMessages(e envelope) (*messagesRequest, error) {
	r := &messagesRequest{envelope: e, claude: claudes[e.model.id]}
	if err := json.Unmarshal(e.body, r); err != nil {
		return nil, err
	}
	for i, m := range r.Messages {
		for j, b := range m.Content {
			path := fmt.Sprintf("messages.%d.content.%d", i, j)
			r.placed = append(r.placed, placedBlock{b, path})
			for k, inner := range b.Content {
				r.placed = append(r.placed, placedBlock{inner, fmt.Sprintf("%s.tool_result.content.%d", path, k)})
			}
		}
	}
	r.replay = r.replayThinking()
	return r, nil
}

func (r *messagesRequest) blocks() blocks {
	var all blocks
	for _, p := range r.placed {
		all = append(all, p.block)
	}
	return all
}

func (r *messagesRequest) tokens() int { return r.estimate(r.blocks()) }

func (r *messagesRequest) describe() Request {
	d := r.described(parse)
	d.MaxTokens = r.MaxTokens
	d.Effort = r.Output.Effort
	d.Images = len(r.blocks().images())
	d.Thinking = r.replay.kept
	return d
}

func (r *messagesRequest) hasBindingBeta() bool {
	return strings.Contains(strings.Join(r.header.Values("Anthropic-Beta"), ","), bindingBeta)
}

func checkAnthropicVersion(h http.Header) *objection {
	version := h.Get("Anthropic-Version")
	switch version {
	case "2023-06-01", "2026-10-21":
		return nil
	case "":
		return invalid("anthropic-version: header is required")
	default:
		return invalid("anthropic-version: %q is not a valid version", version)
	}
}

func (r *messagesRequest) checkVersion() *objection { return checkAnthropicVersion(r.header) }

func (r *messagesRequest) checkSize() *objection {
	if len(r.body) > 32_000_000 {
		return withStatus(http.StatusRequestEntityTooLarge, "Request exceeds the maximum size").withCode("request_too_large", "")
	}
	return nil
}

func (r *messagesRequest) checkModel() *objection {
	if !r.model.chats() {
		return withStatus(http.StatusNotFound, "model: %s", r.asked).withCode("not_found_error", "")
	}
	return nil
}

var claudeBlockFields = map[string]string{
	"text":              "type text cache_control citations",
	"image":             "type source cache_control",
	"document":          "type source cache_control citations context title",
	"thinking":          "type thinking signature",
	"redacted_thinking": "type data",
	"tool_use":          "type id name input cache_control caller toolset_name",
	"tool_result":       "type tool_use_id content is_error cache_control toolset_name",
	"tool_reference":    "type tool_name cache_control",
}

var claudeThinkingFields = map[string]string{
	"adaptive": "display block_binding",
	"enabled":  "display block_binding budget_tokens",
}

func (r *messagesRequest) checkFields() *objection {
	const extra = "%s: Extra inputs are not permitted"
	allowed := `model messages max_tokens stream system thinking tools tool_choice output_config cache_control metadata
		stop_sequences service_tier speed container diagnostics inference_geo`
	if r.header.Get("Anthropic-Version") == "2023-06-01" && !r.claude.current {
		allowed += " temperature top_p top_k"
	}
	if name := r.fields.extra(allowed); name != "" {
		return invalid(extra, name)
	}
	if name := r.fields.child("thinking").extra("type " + claudeThinkingFields[r.Thinking.Type]); name != "" {
		return invalid(extra, "thinking."+r.Thinking.Type+"."+name)
	}
	for i, tool := range r.Tools {
		name := tool.extra(`type name description input_schema cache_control strict defer_loading eager_input_streaming
			allowed_callers input_examples`)
		if name != "" {
			return invalid(extra, fmt.Sprintf("tools.%d.custom.%s", i, name))
		}
	}
	for _, b := range r.placed {
		allowed, ok := claudeBlockFields[b.Type]
		if !ok {
			return invalid("%s: Input tag '%s' found using 'type' does not match any of the expected tags", b.path, b.Type)
		}
		if name := b.fields.extra(allowed); name != "" {
			return invalid(extra, b.path+"."+b.Type+"."+name)
		}
	}
	return nil
}

func (r *messagesRequest) checkBindingBeta() *objection {
	if !r.fields.child("thinking").has("block_binding") {
		return nil
	}
	if !r.hasBindingBeta() {
		return invalid("thinking.%s.block_binding: Extra inputs are not permitted", r.Thinking.Type)
	}
	if !slices.Contains([]string{"", "error", "drop_block"}, r.Thinking.Binding.OnMismatch) {
		return invalid("thinking.%s.block_binding.prefix_mismatch_behavior: Input should be 'error' or 'drop_block'", r.Thinking.Type)
	}
	return nil
}

func (r *messagesRequest) checkMaxTokens() *objection {
	if !r.fields.has("max_tokens") {
		return invalid("max_tokens: Field required")
	}
	if r.MaxTokens > r.model.output {
		return invalid("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s",
			r.MaxTokens, r.model.output, r.model.id)
	}
	return nil
}

func (r *messagesRequest) checkThinkingType() *objection {
	if r.fields.has("thinking") && !slices.Contains(r.claude.types, r.Thinking.Type) {
		return invalid(`"thinking.type.%s" is not supported for this model.`, r.Thinking.Type)
	}
	return nil
}

func (r *messagesRequest) checkBudget() *objection {
	switch {
	case r.Thinking.Type != "enabled":
		return nil
	case r.Thinking.Budget < 1024:
		return invalid("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
	case r.Thinking.Budget >= r.MaxTokens:
		return invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")
	}
	return nil
}

func (r *messagesRequest) checkEffort() *objection {
	effort := r.Output.Effort
	if !r.model.takes(effort) {
		return invalid("This model does not support effort level '%s'.", effort)
	}
	if r.Thinking.Type == "between_tools" && (effort == "xhigh" || effort == "max") {
		return invalid("output_config.effort '%s' is not supported when thinking is disabled.", effort)
	}
	return nil
}

func (r *messagesRequest) checkToolChoice() *objection {
	forced := r.ToolChoice.Type == "any" || r.ToolChoice.Type == "tool"
	if forced && (r.claude.current || r.Thinking.Type == "enabled") {
		return invalid(`tool_choice: type "tool" and "any" are not supported for this model.`)
	}
	return nil
}

var (
	claudeToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)
	claudeCallID   = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
)

func (r *messagesRequest) checkTools() *objection {
	seen := map[string]bool{}
	for i, tool := range r.Tools {
		name, input := tool.text("name"), tool.child("input_schema")
		switch {
		case !claudeToolName.MatchString(name):
			return invalid("tools.%d.custom.name: String should match pattern '%s'", i, claudeToolName)
		case seen[name]:
			return invalid("tools: Tool names must be unique.")
		case input.text("type") != "object":
			return invalid("tools.%d.custom.input_schema.type: Input should be 'object'", i)
		case input.has("oneOf") || input.has("allOf") || input.has("anyOf"):
			return invalid("tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		seen[name] = true
	}
	return nil
}

func (r *messagesRequest) checkRoles() *objection {
	if len(r.Messages) == 0 {
		return invalid("messages: at least one message is required")
	}
	for i, m := range r.Messages {
		isAllowedSystem := m.Role == "system" && r.claude.current && i > 0
		if m.Role != "user" && m.Role != "assistant" && !isAllowedSystem {
			return invalid("messages.%d: Unexpected role %q.", i, m.Role)
		}
	}
	// Of the models here, only the one from before adaptive thinking continues a reply that the client began.
	if r.Messages[len(r.Messages)-1].Role == "assistant" && slices.Contains(r.claude.types, "adaptive") {
		return invalid("This model does not support assistant message prefill. The conversation must end with a user message.")
	}
	return nil
}

func (r *messagesRequest) checkText() *objection {
	for i, m := range r.Messages {
		said := slices.ContainsFunc(m.Content, func(b block) bool { return b.Type != "text" || strings.TrimSpace(b.Text) != "" })
		emptyPrefill := i == len(r.Messages)-1 && m.Role == "assistant" && m.Content.empty()
		if !said && !emptyPrefill {
			return invalid("messages.%d: all messages must have non-empty content", i)
		}
	}
	for _, b := range append(r.blocks(), r.System...) {
		// An empty string, which has no fields, is fine as a result or as the system prompt.
		if b.Type == "text" && b.Text == "" && b.fields != nil {
			return invalid("messages: text content blocks must be non-empty")
		}
		if b.IsError && b.Content.empty() {
			return invalid("messages: tool_result: content cannot be empty if `is_error` is true")
		}
	}
	return nil
}

func (r *messagesRequest) checkCalls() *objection {
	seen := map[string]bool{}
	for _, b := range r.placed {
		switch {
		case b.Type != "tool_use":
			continue
		case !claudeCallID.MatchString(b.ID):
			return invalid("%s.tool_use.id: String should match pattern '%s'", b.path, claudeCallID)
		case seen[b.ID]:
			return invalid("%s: `tool_use` ids must be unique", b.path)
		case b.fields.child("input") == nil:
			return invalid("%s.tool_use.input: Input should be a valid dictionary", b.path)
		}
		seen[b.ID] = true
	}
	return nil
}

// checkPairing wants the results of a turn's calls first in the next turn. Messages of one role in a row are one turn.
func (r *messagesRequest) checkPairing() *objection {
	var open []string
	var calledAt int
	unanswered := func() *objection {
		return invalid("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s.",
			calledAt, strings.Join(open, ", "))
	}
	answering := false
	for i, m := range r.Messages {
		for j, b := range m.Content {
			switch {
			case b.Type == "tool_result":
				at := slices.Index(open, b.CallID)
				if at < 0 || m.Role != "user" {
					return invalid("messages.%d.content.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s.", i, j, b.CallID)
				}
				open = slices.Delete(open, at, at+1)
				answering = len(open) > 0
			case len(open) > 0 && (answering || m.Role != "assistant"):
				return unanswered()
			case b.Type == "tool_use":
				open, calledAt = append(open, b.ID), i
			}
		}
	}
	if len(open) > 0 {
		return unanswered()
	}
	return nil
}

func (r *messagesRequest) checkCacheMarks() *objection {
	places := append([]fields{r.fields}, r.Tools...)
	for _, b := range append(r.blocks(), r.System...) {
		places = append(places, b.fields)
	}
	marks := slices.DeleteFunc(places, func(f fields) bool { return !f.has("cache_control") })
	if len(marks) > 4 {
		return invalid("A maximum of 4 blocks with cache_control may be provided. Found %d.", len(marks))
	}
	return nil
}

func (r *messagesRequest) checkImageCount() *objection {
	limit := 600
	if r.model.context <= 200_000 {
		limit = 100
	}
	if n := len(r.blocks().images()); n > limit {
		return invalid("Too much media: 0 document pages + %d images > %d", n, limit)
	}
	return nil
}

// inlineImages returns the pictures that the request holds itself, not by address.
func (r *messagesRequest) inlineImages() []placedBlock {
	return slices.DeleteFunc(slices.Clone(r.placed), func(b placedBlock) bool { return !b.isImage() || b.Source.MediaType == "" })
}

func (b placedBlock) pictureSize() (image.Config, error) {
	data, err := base64.StdEncoding.DecodeString(b.Source.Data)
	if err != nil {
		return image.Config{}, fmt.Errorf("decoding the picture: %w", err)
	}
	return pictureSize(b.Source.MediaType, data)
}

func (r *messagesRequest) checkImageBytes() *objection {
	const limit = 10 << 20
	for _, b := range r.inlineImages() {
		if size := len(b.Source.Data); size > limit {
			return invalid("%s.image.source.base64: image exceeds 10 MB maximum: %d bytes > %d bytes", b.path, size, limit)
		}
	}
	return nil
}

func (r *messagesRequest) checkImageTypes() *objection {
	for _, b := range r.inlineImages() {
		if _, err := b.pictureSize(); err != nil {
			return invalid("%s.image.source.base64: Image does not match the provided media type %s", b.path, b.Source.MediaType)
		}
	}
	return nil
}

func (r *messagesRequest) checkImagePixels() *objection {
	limit, when := 8000, ""
	if len(r.blocks().images()) > 20 {
		limit, when = 2000, " for many-image requests"
	}
	for _, b := range r.inlineImages() {
		size, _ := b.pictureSize() // the rule above has read it
		if max(size.Width, size.Height) > limit {
			return invalid("%s.image.source.base64.data: At least one of the image dimensions exceed max allowed size%s: %d pixels",
				b.path, when, limit)
		}
	}
	return nil
}

func (r *messagesRequest) checkContext() *objection {
	if r.tokens() > r.model.context {
		return invalid("prompt is too long: %d tokens > %d maximum", r.tokens(), r.model.context)
	}
	return nil
}
