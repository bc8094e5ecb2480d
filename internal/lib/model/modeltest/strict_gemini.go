package modeltest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var geminiRules = []rule[*chatRequest]{
	{"unknown-field", "https://github.com/liliMozi/openhanako/issues/394", checkGeminiFields},
	{"model", catalogue + "gemini.json", checkGeminiModel},
	{"effort", catalogue + "gemini.json", checkGeminiEffort},
	{"schema", "https://github.com/Gitlawb/openclaude/pull/93", checkGeminiSchemas},
	{"empty-content", "https://github.com/microsoft/autogen/issues/5762", checkGeminiContent},
	{"part-type", "https://github.com/matheus-sancha/excalimathpad/blob/a90b6a9a2fa9900b7940bb125f79918397827d6d/" +
		"docs/research/attachment-hand-check.md", checkGeminiParts},
	{"pairing", "https://github.com/pydantic/pydantic-ai/issues/1879", checkGeminiResults},
	{"signature-missing", "https://ai.google.dev/gemini-api/docs/thought-signatures", checkGeminiSigned},
	{"signature-unchanged", "https://ai.google.dev/gemini-api/docs/thought-signatures", checkGeminiSignatures},
	{"context", catalogue + "gemini.json", checkGeminiContext},
}

var geminiEfforts = []string{"minimal", "low", "medium", "high"}

func geminiModel(id, name string, output int, efforts []string) knownModel {
	return knownModel{id: id, alias: "models/" + id, name: name, context: 1_048_576, output: output, efforts: efforts}
}

var geminiProfile = profile{
	path: "/v1beta/openai",
	models: []knownModel{
		geminiModel("gemini-4-argon", "Gemini 4 Argon", 65_536, geminiEfforts[1:]),
		geminiModel("gemini-3.8-flash", "Gemini 3.8 Flash", 65_536, geminiEfforts[1:]),
		geminiModel("gemini-3.5-flash-lite", "Gemini 3.5 Flash-Lite", 65_536, geminiEfforts),
		geminiModel("gemini-embedding-001", "Gemini Embedding 001", 0, nil),
	},
	checkKey: bearer(invalid("Please pass a valid API key")), // a 400, not a 401
	errorBody: func(r *http.Request, o *objection) string {
		status := "INVALID_ARGUMENT"
		if o.status == http.StatusNotFound {
			status = "NOT_FOUND"
		}
		body := fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q}}`, o.status, quote(o.message), status)
		if r.Method == http.MethodGet {
			return body // only a chat's errors come in an array
		}
		return "[" + body + "]"
	},
	routes: func(s *standIn, mux *http.ServeMux) {
		mux.HandleFunc("POST /v1beta/openai/chat/completions", serve(s, readGeminiChat, geminiRules, streamGeminiChat))
		mux.HandleFunc("GET /v1beta/openai/models", s.listModels(func(m knownModel) string {
			return fmt.Sprintf(`{"id":%q,"object":"model","owned_by":"google","display_name":%q}`, m.alias, m.name)
		}))
	},
}

// dummySignatures stand in for the signature of a call that another model made.
var dummySignatures = []string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"}

func thoughtSignature(f fields) string {
	return f.child("extra_content").child("google").text("thought_signature")
}

// signatures returns the signatures on the messages and their calls, other than the dummies.
func (r *chatRequest) signatures() []string {
	var all []string
	for _, m := range r.Messages {
		all = append(all, thoughtSignature(m.fields))
		for _, c := range m.Calls {
			all = append(all, thoughtSignature(c.fields))
		}
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" || slices.Contains(dummySignatures, s) })
}

func readGeminiChat(e envelope) (*chatRequest, error) {
	r, err := readChat(e)
	if err != nil {
		return nil, err
	}
	r.thoughts = len(r.signatures())
	return r, nil
}

func checkGeminiFields(r *chatRequest) *objection {
	name := r.fields.extra(`model messages stream stream_options max_tokens max_completion_tokens temperature top_p n stop
		tools tool_choice parallel_tool_calls reasoning_effort response_format presence_penalty modalities audio user
		service_tier extra_body`)
	if name != "" {
		return invalid("Invalid JSON payload received. Unknown name %q: Cannot find field.", name)
	}
	return nil
}

func checkGeminiModel(r *chatRequest) *objection {
	if !r.model.chats() {
		return withStatus(http.StatusNotFound, "models/%s is not found for API version v1beta, or is not supported for generateContent.",
			strings.TrimPrefix(r.asked, "models/"))
	}
	return nil
}

func checkGeminiEffort(r *chatRequest) *objection {
	if !r.model.takes(r.Effort) {
		return invalid("Thinking level %s is not supported for this model.", strings.ToUpper(r.Effort))
	}
	return nil
}

func checkGeminiSchemas(r *chatRequest) *objection {
	for _, tool := range r.Tools {
		s := tool.Function.Parameters
		if s == nil {
			continue
		}
		for _, name := range s.Required {
			if _, ok := s.Properties[name]; !ok {
				return invalid("schema at top-level requires unspecified property '%s'", name)
			}
		}
	}
	return nil
}

func checkGeminiContent(r *chatRequest) *objection {
	for _, m := range r.Messages {
		if m.Role != "tool" && len(m.Calls) == 0 && m.Content.empty() {
			return invalid("Unable to submit request because it has an empty text parameter.")
		}
	}
	if r.turnStart() == 0 {
		return invalid("* GenerateContentRequest.contents: contents is not specified")
	}
	return nil
}

// checkGeminiParts refuses OpenAI's part for a PDF. Gemini reads one from an image_url.
func checkGeminiParts(r *chatRequest) *objection {
	if slices.ContainsFunc(r.blocks(), func(b block) bool { return b.Type == "file" }) {
		return invalid("Invalid content part type: file")
	}
	return nil
}

// checkGeminiResults wants a call for each result, whose function has no name without one.
func checkGeminiResults(r *chatRequest) *objection {
	called := map[string]bool{}
	for i, m := range r.Messages {
		if m.Role == "tool" && !called[m.CallID] {
			return invalid("* GenerateContentRequest.contents[%d].parts[0].function_response.name: Name cannot be empty.", i)
		}
		for _, c := range m.Calls {
			called[c.ID] = true
		}
	}
	return nil
}

// checkGeminiSigned wants a signature on the first call of each step since the user last spoke.
func checkGeminiSigned(r *chatRequest) *objection {
	for _, m := range r.Messages[r.turnStart():] {
		if len(m.Calls) > 0 && thoughtSignature(m.Calls[0].fields) == "" {
			return invalid("Function call is missing a thought_signature in functionCall parts. "+
				"Additional data, function call `default_api:%s`.", m.Calls[0].Function.Name)
		}
	}
	return nil
}

func checkGeminiSignatures(r *chatRequest) *objection {
	for _, signature := range r.signatures() {
		if _, ok := r.server.recall(signature); !ok {
			return invalid("Corrupted thought signature.")
		}
	}
	return nil
}

func checkGeminiContext(r *chatRequest) *objection {
	if r.tokens() > r.model.context {
		return invalid("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", r.tokens(), r.model.context)
	}
	return nil
}

// streamGeminiChat never shows the thinking, and counts it only in total_tokens. Each call comes whole and without
// an index. A reply with calls ends with "stop" too: https://github.com/googleapis/python-genai/issues/2868.
func streamGeminiChat(e *events, r *chatRequest, reply Reply) {
	c := newChunks(e, r)
	if r.StreamOptions.IncludeUsage {
		c.tail = chatUsage(reply, answerTokens, "") // on every chunk, so a client must not add them up
	}
	// These models always sign a reply: on its first call, or else at its end.
	signed := fmt.Sprintf(`,"extra_content":{"google":{"thought_signature":%q}}`, r.server.issue("Ep", thought{}))
	c.text(`"role":"assistant","content":%s`, reply.Text)
	c.hold(reply.Hold)
	for _, call := range reply.Calls {
		c.delta(`"role":"assistant","tool_calls":[{"id":"function-call-%s","type":"function",%s%s}]`,
			rand.Text(), call.asFunction(), signed)
		signed = ""
	}
	if reply.Cut {
		return
	}
	c.finish(`"role":"assistant"`+signed, reason(reply, "stop", "stop", "length"))
	c.done()
}
