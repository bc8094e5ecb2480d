package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// OllamaContext is the context that Ollama's stand-in loads a chat model with, whatever the model was trained for.
// The real one picks 4,096, 32,768 or 262,144 tokens by its video memory, and tells which only in /api/ps.
const OllamaContext = 32_768

const ollamaSource = "github.com/ollama/ollama@v0.40.4/"

// Ollama has no rules on unknown fields, on the order of roles or on pairing.
var ollamaRules = []rule[*chatRequest]{
	{"part-type", ollamaSource + "openai/openai.go", checkOllamaParts},
	{"arguments", ollamaSource + "openai/openai.go", checkOllamaArguments},
	{"model", ollamaSource + "server/routes.go", checkOllamaModel},
	{"effort", ollamaSource + "server/routes.go; " + ollamaSource + "openai/openai.go", checkOllamaEffort},
	{"tools", ollamaSource + "server/images.go", checkOllamaTools},
	{"vision", ollamaSource + "llm/llama_server.go; https://github.com/dottxt-ai/outlines/issues/1892", checkOllamaVision},
	{"ignored-limit", ollamaSource + "openai/openai.go", (*chatRequest).checkIgnoredLimit},
	{"context", ollamaSource + "server/prompt.go", checkOllamaContext},
}

var ollamaEfforts = []string{"minimal", "low", "medium", "high", "xhigh", "ultra", "max"}

var ollamaProfile = profile{
	path: "/v1",
	// The name is that of the model's architecture.
	models: []knownModel{
		{id: "nomic-embed-text:latest", alias: "nomic-embed-text", name: "nomic-bert", context: 2048, noTools: true},
		{id: "qwen3-vl:8b", name: "qwen3vl", context: 262_144, output: OllamaContext, efforts: ollamaEfforts, vision: true},
		{id: "qwen3:8b", name: "qwen3", context: 40_960, output: OllamaContext, efforts: ollamaEfforts},
		{id: "llama3.2:latest", alias: "llama3.2", name: "llama", context: 131_072, output: OllamaContext},
		{id: "gemma3:4b", name: "gemma3", context: 131_072, output: OllamaContext, vision: true, noTools: true},
	},
	checkKey:  func(http.Header) *objection { return nil },
	errorBody: ollamaError,
	routes: func(s *standIn, mux *http.ServeMux) {
		mux.HandleFunc("POST /v1/chat/completions", serve(s, readOllamaChat, ollamaRules, streamOllama))
		mux.HandleFunc("GET /v1/models", s.listModels(func(m knownModel) string {
			return fmt.Sprintf(`{"id":%q,"object":"model","created":%d,"owned_by":"library"}`, m.id, created)
		}))
		mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Ollama is running") })
		mux.HandleFunc("GET /api/version", func(w http.ResponseWriter, _ *http.Request) {
			writeJSON(w, http.StatusOK, `{"version":"0.40.4"}`)
		})
		mux.HandleFunc("GET /api/tags", s.ollamaTags)
		mux.HandleFunc("GET /api/ps", s.ollamaRunning)
		mux.HandleFunc("POST /api/show", s.ollamaShow)
		mux.HandleFunc("POST /api/generate", s.ollamaLoad)
		mux.HandleFunc("POST /api/chat", s.ollamaLoad)
	},
}

func ollamaError(r *http.Request, o *objection) string {
	if strings.HasPrefix(r.URL.Path, "/api/") {
		return `{"error":` + quote(o.message) + `}`
	}
	kinds := map[int]string{http.StatusBadRequest: "invalid_request_error", http.StatusNotFound: "not_found_error"}
	return fmt.Sprintf(`{"error":{"message":%s,"type":%q,"param":null,"code":null}}`,
		quote(o.message), cmp.Or(kinds[o.status], "api_error"))
}

const ollamaTime = "2026-09-21T00:00:00Z"

func ollamaIdentity(m knownModel) string {
	return fmt.Sprintf(`"name":%q,"model":%q,"size":5000000000,"digest":%q`, m.id, m.id, digest(m.id))
}

// ollamaDetails gives the context that the model was trained for, which is not the one that it runs with.
func ollamaDetails(m knownModel) string {
	return fmt.Sprintf(`"details":{"parent_model":"","format":"gguf","family":%q,"families":[%q],`+
		`"quantization_level":"Q4_K_M","context_length":%d}`, m.name, m.name, m.context)
}

func ollamaCapabilities(m knownModel) string {
	has := map[string]bool{
		"completion": m.chats(), "embedding": !m.chats(), "tools": !m.noTools, "vision": m.vision, "thinking": m.thinks(),
	}
	all := []string{"completion", "embedding", "tools", "vision", "thinking"}
	return `"capabilities":` + quoteAll(slices.DeleteFunc(all, func(name string) bool { return !has[name] })...)
}

func (s *standIn) ollamaTags(w http.ResponseWriter, _ *http.Request) {
	entries := s.entries(func(m knownModel) string {
		return fmt.Sprintf(`{%s,"modified_at":%q,%s,%s}`, ollamaIdentity(m), ollamaTime, ollamaDetails(m), ollamaCapabilities(m))
	})
	writeJSON(w, http.StatusOK, `{"models":[`+entries+`]}`)
}

func (s *standIn) ollamaRunning(w http.ResponseWriter, _ *http.Request) {
	s.state.Lock()
	defer s.state.Unlock()
	var entries []string
	for _, m := range s.models {
		if size, ok := s.loaded[m.id]; ok {
			entries = append(entries, fmt.Sprintf(`{%s,%s,"expires_at":%q,"size_vram":5000000000,"context_length":%d}`,
				ollamaIdentity(m), ollamaDetails(m), ollamaTime, size))
		}
	}
	writeJSON(w, http.StatusOK, `{"models":[`+strings.Join(entries, ",")+`]}`)
}

// A nativeRequest is a request to Ollama's own API.
type nativeRequest struct {
	Model, Name, Prompt string
	Messages            []json.RawMessage
	Options             struct {
		Context int `json:"num_ctx"`
	}
}

// readNative returns the request and the model that it names, or answers with a refusal.
func (s *standIn) readNative(w http.ResponseWriter, r *http.Request) (nativeRequest, knownModel, bool) {
	var sent nativeRequest
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
		s.refuse(w, r, "json", invalid("%v", err))
		return sent, knownModel{}, false
	}
	id := cmp.Or(sent.Model, sent.Name)
	m, ok := s.find(id)
	if !ok {
		s.refuse(w, r, "model", withStatus(http.StatusNotFound, "model '%s' not found", id))
	}
	return sent, m, ok
}

func (s *standIn) ollamaShow(w http.ResponseWriter, r *http.Request) {
	_, m, ok := s.readNative(w, r)
	if !ok {
		return
	}
	writeJSON(w, http.StatusOK, fmt.Sprintf(`{%s,"model_info":{"general.architecture":%q,"%s.context_length":%d},%s,"modified_at":%q}`,
		ollamaDetails(m), m.name, m.name, m.context, ollamaCapabilities(m), ollamaTime))
}

// ollamaLoad answers a request without a prompt, which only brings the model into memory.
func (s *standIn) ollamaLoad(w http.ResponseWriter, r *http.Request) {
	sent, m, ok := s.readNative(w, r)
	if !ok {
		return
	}
	if !m.chats() {
		s.refuse(w, r, "model", invalid("%q does not support %s", m.id, strings.TrimPrefix(r.URL.Path, "/api/")))
		return
	}
	if sent.Prompt != "" || len(sent.Messages) > 0 {
		s.refuse(w, r, "native", invalid("Unlike Ollama, this stand-in answers a prompt only at /v1/chat/completions."))
		return
	}
	s.load(m, cmp.Or(sent.Options.Context, OllamaContext))
	writeJSON(w, http.StatusOK, fmt.Sprintf(`{"model":%q,"created_at":%q,"done":true,"done_reason":"load"}`, m.id, ollamaTime))
}

func (s *standIn) load(m knownModel, context int) {
	s.state.Lock()
	defer s.state.Unlock()
	s.loaded[m.id] = min(context, m.context)
}

func readOllamaChat(e envelope) (*chatRequest, error) {
	r, err := readOlderChat(func(m chatMessage) bool { return m.fields.text("reasoning") != "" })(e)
	if err != nil {
		return nil, err
	}
	r.Effort = cmp.Or(r.fields.child("reasoning").text("effort"), r.Effort)
	return r, nil
}

var ollamaImage = regexp.MustCompile(`^data:(image/(jpeg|jpg|png|webp))?;base64,`)

func checkOllamaParts(r *chatRequest) *objection {
	for _, m := range r.Messages {
		if !m.fields.has("content") && m.Calls == nil {
			return invalid("invalid message content type: <nil>")
		}
	}
	if r.unknownPartType("text", "image_url", "input_audio") != "" {
		return invalid("invalid message format")
	}
	for _, b := range r.blocks().images() {
		if !ollamaImage.MatchString(cmp.Or(b.fields.child("image_url").text("url"), b.fields.text("image_url"))) {
			return invalid("invalid image input")
		}
	}
	return nil
}

func checkOllamaArguments(r *chatRequest) *objection {
	for _, m := range r.Messages {
		for _, c := range m.Calls {
			var arguments fields
			if err := json.Unmarshal([]byte(c.Function.Arguments), &arguments); err != nil {
				return invalid("invalid tool call arguments")
			}
		}
	}
	return nil
}

func checkOllamaModel(r *chatRequest) *objection {
	if r.model.id == "" {
		return withStatus(http.StatusNotFound, "model '%s' not found", r.asked)
	}
	if !r.model.chats() {
		return invalid("%q does not support chat", r.asked)
	}
	return nil
}

func checkOllamaEffort(r *chatRequest) *objection {
	switch {
	case r.Effort == "none" || r.model.takes(r.Effort):
		return nil
	case !slices.Contains(ollamaEfforts, r.Effort):
		return invalid("invalid reasoning value: %q", r.Effort)
	}
	return invalid("%q does not support thinking", r.asked)
}

func checkOllamaTools(r *chatRequest) *objection {
	if len(r.Tools) > 0 && r.model.noTools {
		return invalid("registry.ollama.ai/library/%s does not support tools", r.model.id)
	}
	return nil
}

func checkOllamaVision(r *chatRequest) *objection {
	if len(r.blocks().images()) > 0 && !r.model.vision {
		return invalid("This model does not support multimodal requests.")
	}
	return nil
}

func checkOllamaContext(r *chatRequest) *objection {
	if r.tokens() > OllamaContext {
		return ignored("the oldest messages were cut: the prompt has %d tokens, and the context %d", r.tokens(), OllamaContext)
	}
	return nil
}

func streamOllama(e *events, r *chatRequest, reply Reply) {
	// This endpoint cannot ask for a context, so it undoes a load with another one.
	r.server.load(r.model, OllamaContext)
	reply.Tokens = min(reply.Tokens, OllamaContext)
	if !r.model.thinks() || r.Effort == "none" {
		reply.Thinking = ""
	}
	c := newChunks(e, r)
	c.head += `,"system_fingerprint":"fp_ollama"`
	c.delta(`"role":"assistant","content":""`)
	c.text(`"content":"","reasoning":%s`, reply.Thinking)
	c.text(`"content":%s`, reply.Text)
	c.hold(reply.Hold)
	for i, call := range reply.Calls {
		c.delta(`"content":"","tool_calls":[{"id":"call_%s","index":%d,"type":"function",%s}]`,
			strings.ToLower(rand.Text()[:8]), i, call.asFunction())
	}
	if reply.Cut {
		return
	}
	c.finish("", chatReason(reply))
	c.usageAlone(r, chatUsage(reply, reply.outputTokens(), ""))
	c.done()
}
