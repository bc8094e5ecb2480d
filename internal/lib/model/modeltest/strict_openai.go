package modeltest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	openAISDK    = "github.com/openai/openai-go/v3@v3.105.0/"
	responsesSDK = openAISDK + "responses/response.go"
	catalogue    = "charm.land/catwalk@v0.52.86/internal/providers/configs/"
)

var responsesRules = []rule[*responsesRequest]{
	{"model", catalogue + "openai.json", (*responsesRequest).checkOpenAIModel},
	{"unknown-field", responsesSDK, (*responsesRequest).checkFields},
	{"effort", catalogue + "openai.json", (*responsesRequest).checkEffort},
	{"sampling", "https://github.com/OpenHands/software-agent-sdk/issues/1837; " +
		"https://github.com/chatboxai/chatbox/issues/2627", (*responsesRequest).checkSampling},
	{"max-tokens", "https://github.com/earendil-works/pi/issues/6265", (*responsesRequest).checkMaxTokens},
	{"tool-name", "https://github.com/openai/openai-dotnet/issues/441", (*responsesRequest).checkToolNames},
	{"strict-schema", "https://github.com/kevinwatt/mysql-mcp/issues/5; " +
		"https://github.com/lastmile-ai/openai-agents-mcp/issues/2", (*responsesRequest).checkStrictSchemas},
	{"required-field", responsesSDK, (*responsesRequest).checkRequired},
	{"content-type", responsesSDK, (*responsesRequest).checkContentTypes},
	{"phase", responsesSDK, (*responsesRequest).checkPhases},
	{"item-id", "https://github.com/continuedev/continue/issues/11494; " +
		"https://github.com/earendil-works/pi/issues/5149", (*responsesRequest).checkIDs},
	{"call-id", "https://github.com/AnswerDotAI/fastllm/issues/45", (*responsesRequest).checkCallIDs},
	{"not-stored", "https://github.com/vercel/ai/issues/7543", (*responsesRequest).checkStored},
	{"encrypted-content", responsesSDK, (*responsesRequest).checkEncrypted},
	{"following-item", "https://github.com/continuedev/continue/issues/8933", (*responsesRequest).checkFollowers},
	{"missing-reasoning", "https://github.com/cline/cline/issues/12242", (*responsesRequest).checkReasoningKept},
	{"pairing", "https://github.com/symgraph/GhidrAssist/issues/78; " +
		"https://github.com/continuedev/continue/issues/10092", (*responsesRequest).checkPairing},
	{"context", catalogue + "openai.json", func(r *responsesRequest) *objection { return r.checkOpenAIContext(r.tokens()) }},
}

var gptEfforts = []string{"none", "low", "medium", "high", "xhigh", "max"}

var openAIProfile = profile{
	path: "/v1",
	models: []knownModel{
		{id: "text-embedding-3-small"},
		{id: "gpt-6.1-sol", context: 1_050_000, output: 128_000, efforts: gptEfforts[1:]},
		{id: "gpt-6-luna", context: 1_050_000, output: 128_000, efforts: gptEfforts},
		{id: "gpt-5.6-terra", context: 1_050_000, output: 128_000, efforts: gptEfforts},
		{id: "gpt-4.1", context: 1_047_576, output: 32_768},
		{id: "whisper-1"},
	},
	checkKey: bearer(withStatus(http.StatusUnauthorized, "Incorrect API key provided.").withCode("invalid_api_key", "")),
	errorBody: func(_ *http.Request, o *objection) string {
		return fmt.Sprintf(`{"error":{"message":%s,"type":"invalid_request_error","param":%s,"code":%s}}`,
			quote(o.message), quoteOrNull(o.param), quoteOrNull(o.code))
	},
	routes: func(s *standIn, mux *http.ServeMux) {
		mux.HandleFunc("POST /v1/responses", serve(s, readResponses, responsesRules, streamStrictResponses))
		mux.HandleFunc("POST /v1/chat/completions", serve(s, readChat, openAIChatRules, streamOpenAIChat))
		mux.HandleFunc("GET /v1/models", s.listModels(func(m knownModel) string {
			return fmt.Sprintf(`{"id":%q,"object":"model","created":%d,"owned_by":"system","shutdown_date":null}`, m.id, created)
		}))
	},
}

func (e envelope) checkOpenAIModel() *objection {
	if !e.model.chats() {
		return withStatus(http.StatusNotFound, "The model `%s` does not exist or you do not have access to it.", e.asked).
			withCode("model_not_found", "model")
	}
	return nil
}

func (e envelope) checkOpenAIEffort(param, effort string) *objection {
	switch {
	case e.model.takes(effort):
		return nil
	case !e.model.thinks():
		return unsupportedParameter(param)
	}
	return invalid("Unsupported value: '%s' does not support '%s' with this model. Supported values are: '%s'.",
		param, effort, strings.Join(e.model.efforts, "', '")).withCode("unsupported_value", param)
}

func (e envelope) checkOpenAIContext(tokens int) *objection {
	if tokens > e.model.context {
		return invalid("Your input exceeds the context window of this model.").withCode("context_length_exceeded", "input")
	}
	return nil
}

func unknownParameter(param string) *objection {
	return invalid("Unknown parameter: '%s'.", param).withCode("unknown_parameter", param)
}

func unsupportedParameter(param string) *objection {
	return invalid("Unsupported parameter: '%s' is not supported with this model.", param).withCode("unsupported_parameter", param)
}

type responsesRequest struct {
	envelope
	Input     inputItems
	Tools     []responsesTool
	MaxTokens int `json:"max_output_tokens"`
	Reasoning struct{ Effort, Summary string }
}

type responsesTool struct {
	Type, Name string
	Strict     bool
	Parameters *schema
	fields     fields
}

func (t *responsesTool) UnmarshalJSON(data []byte) error {
	type plain responsesTool
	return decode(data, (*plain)(t), &t.fields)
}

type inputItem struct {
	Type, ID, Role, Phase string
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Content, Output       blocks
	fields                fields
}

func (item *inputItem) UnmarshalJSON(data []byte) error {
	type plain inputItem
	item.Type = "message" // which may leave out its type
	return decode(data, (*plain)(item), &item.fields)
}

func (item inputItem) byModel() bool {
	return item.Role == "assistant" || item.Type == "function_call" || item.Type == "reasoning"
}

// inputItems is a list of items, or a string, which stands for one message of the user's.
type inputItems []inputItem

func (all *inputItems) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"role":"user","content":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]inputItem)(all))
}

func readResponses(e envelope) (*responsesRequest, error) {
	r := &responsesRequest{envelope: e}
	if err := json.Unmarshal(e.body, r); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *responsesRequest) blocks() blocks {
	var all blocks
	for _, item := range r.Input {
		all = append(all, item.Content...)
		all = append(all, item.Output...)
	}
	return all
}

func (r *responsesRequest) tokens() int { return r.estimate(r.blocks()) }

func (r *responsesRequest) stores() bool { return string(r.fields["store"]) != "false" }

func (r *responsesRequest) describe() Request {
	d := r.described(parseResponses)
	d.MaxTokens = r.MaxTokens
	d.Effort = r.Reasoning.Effort
	d.Images = len(r.blocks().images())
	d.Tools = len(r.Tools)
	if said := r.fields.text("input"); said != "" {
		d.System, d.Said = r.fields.text("instructions"), []string{said}
	}
	for _, item := range r.Input {
		if item.Type == "reasoning" {
			d.Thinking++
		}
		if item.Role == "developer" {
			for _, b := range item.Content {
				d.System += b.Text
			}
		}
	}
	return d
}

// itemKinds are the kinds of item that a client with tools of its own sends.
var itemKinds = map[string]struct{ required, optional, idStart string }{
	"message":              {"role content", "phase", "msg"},
	"reasoning":            {"summary", "encrypted_content content", "rs"},
	"function_call":        {"call_id name arguments", "async namespace caller", "fc"},
	"function_call_output": {"call_id output", "name namespace caller", "fc"},
	"item_reference":       {"id", "", ""},
}

func (r *responsesRequest) checkFields() *objection {
	name := r.fields.extra(`model input instructions stream stream_options store include reasoning tools tool_choice text
		max_output_tokens max_tool_calls parallel_tool_calls previous_response_id conversation prompt prompt_cache_key
		prompt_cache_retention prompt_cache_options safety_identifier temperature top_logprobs top_p user metadata moderation
		context_management service_tier truncation background background_options access_programs image`)
	if name != "" {
		return unknownParameter(name)
	}
	if name := r.fields.child("reasoning").extra("effort summary generate_summary context mode"); name != "" {
		return unknownParameter("reasoning." + name)
	}
	for i, tool := range r.Tools {
		name := tool.fields.extra("type name description parameters strict async defer_loading allowed_callers output_schema")
		if tool.Type == "function" && name != "" {
			return unknownParameter(fmt.Sprintf("tools[%d].%s", i, name))
		}
	}
	for i, item := range r.Input {
		kind, ok := itemKinds[item.Type]
		if !ok {
			return invalid("Invalid value: '%s'.", item.Type).withCode("invalid_value", fmt.Sprintf("input[%d].type", i))
		}
		if name := item.fields.extra("type id status " + kind.required + " " + kind.optional); name != "" {
			return unknownParameter(fmt.Sprintf("input[%d].%s", i, name))
		}
	}
	return nil
}

func (r *responsesRequest) checkEffort() *objection {
	return r.checkOpenAIEffort("reasoning.effort", r.Reasoning.Effort)
}

func (r *responsesRequest) thinks() bool { return r.model.thinks() && r.Reasoning.Effort != "none" }

func (r *responsesRequest) checkSampling() *objection {
	for _, name := range []string{"temperature", "top_p"} {
		if r.thinks() && r.fields.has(name) {
			return unsupportedParameter(name)
		}
	}
	return nil
}

func (r *responsesRequest) checkMaxTokens() *objection {
	const param = "max_output_tokens"
	if r.fields.has(param) && r.MaxTokens < 16 {
		return invalid("Invalid '%s': integer below minimum value. Expected a value >= 16, but got %d instead.", param, r.MaxTokens).
			withCode("integer_below_min_value", param)
	}
	return nil
}

func (r *responsesRequest) checkToolNames() *objection {
	for i, tool := range r.Tools {
		if tool.Type == "function" && !toolName.MatchString(tool.Name) {
			param := fmt.Sprintf("tools[%d].name", i)
			return invalid("Invalid '%s': string does not match pattern '%s'.", param, toolName).withCode("invalid_value", param)
		}
	}
	return nil
}

func (r *responsesRequest) checkStrictSchemas() *objection {
	for i, tool := range r.Tools {
		if !tool.Strict {
			continue
		}
		if o := tool.Parameters.search("parameters", checkStrictObject); o != nil {
			return invalid("Invalid schema for function '%s': %s", tool.Name, o.message).
				withCode("invalid_function_parameters", fmt.Sprintf("tools[%d].parameters", i))
		}
	}
	return nil
}

func checkStrictObject(path string, s *schema) *objection {
	if s.is("object") && string(s.AdditionalProperties) != "false" {
		return invalid("In context=(%s), 'additionalProperties' is required to be supplied and to be false.", path)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains(s.Required, name) {
			return invalid("In context=(%s), 'required' must include every key in properties. Missing '%s'.", path, name)
		}
	}
	return nil
}

func (r *responsesRequest) checkRequired() *objection {
	for i, item := range r.Input {
		for name := range strings.FieldsSeq(itemKinds[item.Type].required) {
			if !item.fields.has(name) {
				param := fmt.Sprintf("input[%d].%s", i, name)
				return invalid("Missing required parameter: '%s'.", param).withCode("missing_required_parameter", param)
			}
		}
	}
	return nil
}

func (r *responsesRequest) checkContentTypes() *objection {
	for i, item := range r.Input {
		allowed := []string{"input_text", "input_image", "input_file"}
		if item.byModel() {
			allowed = []string{"output_text", "refusal", "reasoning_text"}
		}
		for j, b := range slices.Concat(item.Content, item.Output) {
			if b.fields != nil && !slices.Contains(allowed, b.Type) {
				return invalid("Invalid value: '%s'. Supported values are: '%s'.", b.Type, strings.Join(allowed, "', '")).
					withCode("invalid_value", fmt.Sprintf("input[%d].content[%d]", i, j))
			}
		}
	}
	return nil
}

// checkPhases lets a client drop a phase, which makes the model worse but is no error.
func (r *responsesRequest) checkPhases() *objection {
	for i, item := range r.Input {
		param := fmt.Sprintf("input[%d].phase", i)
		switch {
		case !item.fields.has("phase"):
		case item.Role != "assistant":
			return unknownParameter(param)
		case item.Phase != "commentary" && item.Phase != "final_answer":
			return invalid("Invalid value: '%s'.", item.Phase).withCode("invalid_value", param)
		}
	}
	return nil
}

func (r *responsesRequest) checkIDs() *objection {
	seen := map[string]bool{}
	for i, item := range r.Input {
		if !item.fields.has("id") {
			continue
		}
		if start := itemKinds[item.Type].idStart; !strings.HasPrefix(item.ID, start) {
			param := fmt.Sprintf("input[%d].id", i)
			return invalid("Invalid '%s': '%s'. Expected an ID that begins with '%s'.", param, item.ID, start).
				withCode("invalid_value", param)
		}
		if seen[item.ID] {
			return invalid("Duplicate item found with id %s.", item.ID).withCode("", "input")
		}
		seen[item.ID] = true
	}
	return nil
}

func (r *responsesRequest) checkCallIDs() *objection {
	for i, item := range r.Input {
		param := fmt.Sprintf("input[%d].call_id", i)
		if item.fields.has("call_id") && item.CallID == "" {
			return invalid("Invalid '%s': empty string.", param).withCode("empty_string", param)
		}
		if len(item.CallID) > 64 {
			return invalid("Invalid '%s': string too long. Expected a string with maximum length 64, "+
				"but got a string with length %d instead.", param, len(item.CallID)).withCode("string_above_max_length", param)
		}
	}
	return nil
}

func (r *responsesRequest) checkStored() *objection {
	for _, item := range r.Input {
		isBareReasoning := item.Type == "reasoning" && item.Encrypted == ""
		byID := item.Type == "item_reference" || isBareReasoning
		if made, _ := r.server.recall(item.ID); byID && !made.stored {
			return withStatus(http.StatusNotFound, "Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
				"Try again with `store` set to true, or remove this item from your input.", item.ID).withCode("", "input")
		}
	}
	return nil
}

func (r *responsesRequest) checkEncrypted() *objection {
	for _, item := range r.Input {
		if item.Encrypted == "" {
			continue
		}
		made, ok := r.server.recall(item.Encrypted)
		isAnothers := item.ID != "" && item.ID != made.item
		if !ok || isAnothers {
			return invalid("The encrypted content for item %s could not be verified.", item.ID).withCode("invalid_encrypted_content", "")
		}
	}
	return nil
}

func (r *responsesRequest) checkFollowers() *objection {
	for i, item := range r.Input {
		followed := i+1 < len(r.Input) && r.Input[i+1].byModel()
		if item.Type == "reasoning" && item.ID != "" && !followed {
			return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", item.ID).withCode("", "input")
		}
	}
	return nil
}

// checkReasoningKept wants a message or call that keeps its id to keep the reasoning that led to it too.
func (r *responsesRequest) checkReasoningKept() *objection {
	seen := map[string]bool{}
	for _, item := range r.Input {
		seen[item.ID] = true
		if made, _ := r.server.recall(item.ID); made.item != "" && !seen[made.item] {
			return invalid("Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.",
				item.ID, item.Type, made.item).withCode("", "input")
		}
	}
	return nil
}

func (r *responsesRequest) checkPairing() *objection {
	var open []string
	for _, item := range r.Input {
		switch item.Type {
		case "function_call":
			open = append(open, item.CallID)
		case "function_call_output":
			at := slices.Index(open, item.CallID)
			if at < 0 {
				return invalid("No tool call found for function call output with call_id %s.", item.CallID).withCode("", "input")
			}
			open = slices.Delete(open, at, at+1)
		}
	}
	if len(open) > 0 {
		return invalid("No tool output found for function call %s.", open[0]).withCode("", "input")
	}
	return nil
}
