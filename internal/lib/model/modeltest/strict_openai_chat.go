package modeltest

var openAIChatRules = []rule[*chatRequest]{
	{"model", catalogue + "openai.json", (*chatRequest).checkOpenAIModel},
	{"unknown-field", openAISDK + "chatcompletion.go", checkOpenAIChatFields},
	{"tools-need-responses", "https://github.com/BerriAI/litellm/pull/34569", checkOpenAIChatTools},
	{"max-tokens", "https://github.com/MuiseDestiny/zotero-gpt/issues/464; " +
		"https://github.com/opencode-ai/opencode/issues/140", checkOpenAIChatLimit},
	{"effort", catalogue + "openai.json", func(r *chatRequest) *objection { return r.checkOpenAIEffort("reasoning_effort", r.Effort) }},
	{"tool-count", "https://github.com/vishalmysore/Tools4AI/issues/16", checkOpenAIChatToolCount},
	{"pairing", "https://github.com/vercel/ai/issues/1623; " +
		"https://github.com/openai/openai-agents-python/issues/873", (*chatRequest).checkPairing},
	{"context", catalogue + "openai.json", func(r *chatRequest) *objection { return r.checkOpenAIContext(r.tokens()) }},
}

func checkOpenAIChatFields(r *chatRequest) *objection {
	name := r.fields.extra(`model messages stream stream_options frequency_penalty presence_penalty logprobs top_logprobs
		max_completion_tokens max_tokens n prompt_cache_key prompt_cache_retention prompt_cache_options safety_identifier
		seed store temperature top_p parallel_tool_calls user audio logit_bias metadata modalities moderation reasoning_effort
		service_tier stop verbosity function_call functions prediction response_format tool_choice tools web_search_options`)
	if name != "" {
		return unknownParameter(name)
	}
	return nil
}

// checkOpenAIChatTools also refuses a request that names no effort, since these models reason by default.
func checkOpenAIChatTools(r *chatRequest) *objection {
	if len(r.Tools) > 0 && r.model.thinks() && r.Effort != "none" {
		return invalid("Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", r.model.id).withCode("", "reasoning_effort")
	}
	return nil
}

func checkOpenAIChatLimit(r *chatRequest) *objection {
	if r.model.thinks() && r.fields.has("max_tokens") {
		return unsupportedParameter("max_tokens")
	}
	if r.limit > r.model.output {
		return invalid("max_tokens is too large: %d. This model supports at most %d completion tokens.", r.limit, r.model.output)
	}
	return nil
}

func checkOpenAIChatToolCount(r *chatRequest) *objection {
	if len(r.Tools) > 128 {
		return invalid("Invalid 'tools': array too long. Expected an array with maximum length 128, "+
			"but got an array with length %d instead.", len(r.Tools)).withCode("array_above_max_length", "tools")
	}
	return nil
}

func streamOpenAIChat(e *events, r *chatRequest, reply Reply) {
	c := newChunks(e, r)
	c.delta(`"role":"assistant","content":"","refusal":null`)
	c.text(`"content":%s`, reply.Text)
	c.hold(reply.Hold)
	c.callsInPieces(reply.Calls)
	if reply.Cut {
		return
	}
	c.finish("", chatReason(reply))
	c.usageAlone(r, chatUsage(reply, reply.outputTokens(), reasoningDetails(reply)))
	c.done()
}
