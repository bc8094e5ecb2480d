package modeltest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Provider is a service that Strict can stand in for.
type Provider string

// The providers that have a stand-in.
const (
	Anthropic Provider = "anthropic"
	OpenAI    Provider = "openai"
	Gemini    Provider = "gemini"
	Mistral   Provider = "mistral"
	DeepSeek  Provider = "deepseek"
	Ollama    Provider = "ollama"
)

// Providers lists them all.
var Providers = []Provider{Anthropic, OpenAI, Gemini, Mistral, DeepSeek, Ollama}

// Key is the only key that the stand-ins accept. Ollama asks for none.
const Key = "stand-in-key"

// A Refusal is a rule that a request broke, and what the provider says about it.
type Refusal struct{ Rule, Message string }

// A profile is what sets one provider apart.
type profile struct {
	path      string // of its address, after the host
	models    []knownModel
	checkKey  func(http.Header) *objection
	errorBody func(*http.Request, *objection) string
	routes    func(*standIn, *http.ServeMux)
}

var profiles = map[Provider]profile{
	Anthropic: anthropicProfile,
	OpenAI:    openAIProfile,
	Gemini:    geminiProfile,
	Mistral:   mistralProfile,
	DeepSeek:  deepSeekProfile,
	Ollama:    ollamaProfile,
}

// Models returns the ids of the chat models that the provider's stand-in lists.
func (p Provider) Models() []string {
	var ids []string
	for _, m := range profiles[p].models {
		if m.chats() {
			ids = append(ids, m.id)
		}
	}
	return ids
}

// Strict starts a server that refuses what the provider refuses, and otherwise answers from the script in the
// provider's own shape. A refusal takes no reply and does not fail the test, since a client must recover from some.
func Strict(t testing.TB, p Provider, script ...Reply) *Server {
	t.Helper()
	profile, ok := profiles[p]
	if !ok {
		t.Fatalf("there is no stand-in for %q", p)
	}
	s := &standIn{Server: &Server{script: script}, profile: profile, issued: map[string]thought{}, loaded: map[string]int{}}
	mux := http.NewServeMux()
	profile.routes(s, mux)
	s.listen(t, mux)
	s.BaseURL = s.URL + profile.path
	return s.Server
}

// Refusals returns the rules broken so far. They include those of a request that the provider answers after
// silently ignoring a part of it; such a request does take a reply.
func (s *Server) Refusals() []Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) record(rule string, o *objection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = append(s.refusals, Refusal{rule, o.message})
}

// A standIn is one account at one provider: it knows only the signatures that it made itself.
type standIn struct {
	*Server
	profile

	state  sync.Mutex
	issued map[string]thought // by signature, encrypted content or id
	loaded map[string]int     // the context sizes of the models in Ollama's memory
}

// A thought is what a provider hides in a signature.
type thought struct {
	model, text string
	prefix      prefix // Anthropic: the conversation before it
	previous    string // Anthropic: the signature of the thinking before it
	item        string // OpenAI: the id of the reasoning item
	stored      bool   // OpenAI: its id alone finds it
}

// issue returns a new token that stands for t.
func (s *standIn) issue(start string, t thought) string {
	token := start + rand.Text()
	s.remember(token, t)
	return token
}

func (s *standIn) remember(token string, t thought) {
	s.state.Lock()
	defer s.state.Unlock()
	s.issued[token] = t
}

func (s *standIn) recall(token string) (thought, bool) {
	s.state.Lock()
	defer s.state.Unlock()
	t, ok := s.issued[token]
	return t, ok
}

// A knownModel is a model of a provider's list.
type knownModel struct {
	id, alias       string // a request may use either
	name            string
	context, output int // in tokens; a model that cannot chat has no output
	efforts         []string
	vision, noTools bool
}

func (m knownModel) chats() bool { return m.output > 0 }

func (m knownModel) thinks() bool { return len(m.efforts) > 0 }

// takes reports whether the model accepts the effort. Every model accepts a request that names none.
func (m knownModel) takes(effort string) bool {
	return effort == "" || slices.Contains(m.efforts, effort)
}

func (s *standIn) find(id string) (knownModel, bool) {
	for _, m := range s.models {
		if id != "" && (id == m.id || id == m.alias) {
			return m, true
		}
	}
	return knownModel{}, false
}

// entries writes each model as the provider lists it, with commas between.
func (s *standIn) entries(entry func(knownModel) string) string {
	var all []string
	for _, m := range s.models {
		all = append(all, entry(m))
	}
	return strings.Join(all, ",")
}

// listModels answers with a list in OpenAI's shape.
func (s *standIn) listModels(entry func(knownModel) string) http.HandlerFunc {
	return s.withKey(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, `{"object":"list","data":[`+s.entries(entry)+`]}`)
	})
}

// An objection is a provider's error, before it takes the shape of that provider's body.
type objection struct {
	status               int // 200 where the provider silently ignores a part of the request
	code, param, message string
}

func withStatus(status int, format string, args ...any) *objection {
	return &objection{status: status, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *objection {
	return withStatus(http.StatusBadRequest, format, args...)
}

func ignored(format string, args ...any) *objection {
	return withStatus(http.StatusOK, format, args...)
}

func (o *objection) withCode(code, param string) *objection {
	o.code, o.param = code, param
	return o
}

// A rule is one thing that a provider insists on. Rules are checked in order, so each may rely on those above it.
// The source confirms the rule; where it does not quote the error, the wording is only close to the provider's.
type rule[R any] struct {
	name   string
	source string
	check  func(R) *objection
}

// An envelope is what requests of every format have in common.
type envelope struct {
	server *standIn
	header http.Header
	body   []byte
	fields fields
	asked  string     // the model's id, as sent
	model  knownModel // zero if the provider has no such model
}

// described returns the request as parse reads it. The provider's rules have already judged the history,
// so a complaint of parse's is of no account.
func (e envelope) described(parse parser) Request {
	r, _ := parse(e.header, e.body)
	r.Header, r.Body, r.Model = e.header, string(e.body), e.asked
	return r
}

// estimate counts the request's tokens: one in four bytes, but a flat rate for a picture or file.
func (e envelope) estimate(parts blocks) int {
	size, attached := len(e.body), 0
	for _, p := range parts {
		if n := p.attachedBytes(); n > 0 {
			size -= n
			attached++
		}
	}
	return size/4 + 1000*attached
}

// A wireRequest is a request in one of the providers' formats.
type wireRequest interface {
	describe() Request
	tokens() int
}

// serve is an endpoint that reads a request, holds it to the rules, and streams the next reply.
func serve[R wireRequest](
	s *standIn, read func(envelope) (R, error), rules []rule[R], stream func(*events, R, Reply),
) http.HandlerFunc {
	return s.withKey(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		e, err := s.open(r.Header, body)
		if err != nil {
			s.refuse(w, r, "json", invalid("The request body is not valid JSON: %v", err))
			return
		}
		request, err := read(e)
		if err != nil {
			s.refuse(w, r, "json", invalid("The request body has a field of the wrong type: %v", err))
			return
		}
		for _, rule := range rules {
			o := rule.check(request)
			if o == nil {
				continue
			}
			if o.status != http.StatusOK {
				s.refuse(w, r, rule.name, o)
				return
			}
			s.record(rule.name, o)
		}
		if string(e.fields["stream"]) != "true" {
			s.refuse(w, r, "stream", invalid("Unlike its provider, this stand-in answers only with a stream."))
			return
		}
		s.play(w, r, request.describe(), request.tokens(), func(out *events, reply Reply) { stream(out, request, reply) })
	})
}

func (s *standIn) open(header http.Header, body []byte) (envelope, error) {
	e := envelope{server: s, header: header, body: body}
	if err := json.Unmarshal(body, &e.fields); err != nil {
		return envelope{}, err
	}
	e.asked = e.fields.text("model")
	e.model, _ = s.find(e.asked)
	return e, nil
}

func (s *standIn) withKey(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if o := s.checkKey(r.Header); o != nil {
			s.refuse(w, r, "key", o)
			return
		}
		next(w, r)
	}
}

// bearer asks for the key in the Authorization header.
func bearer(otherwise *objection) func(http.Header) *objection {
	return func(h http.Header) *objection {
		if h.Get("Authorization") != "Bearer "+Key {
			return otherwise
		}
		return nil
	}
}

func (s *standIn) refuse(w http.ResponseWriter, r *http.Request, rule string, o *objection) {
	s.record(rule, o)
	writeJSON(w, o.status, s.errorBody(r, o))
}

func writeJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// created is the time on every model and reply, in Unix seconds.
const created = 1790000000

// answerTokens is what the text and calls of every reply count as.
const answerTokens = 20

// thinkingTokens is what the reply's thinking counts as, on top of answerTokens.
func (r Reply) thinkingTokens() int { return (len(r.Thinking) + 3) / 4 }

func (r Reply) outputTokens() int { return answerTokens + r.thinkingTokens() }

func quoteOrNull(s string) string {
	if s == "" {
		return "null"
	}
	return quote(s)
}

func quoteAll(all ...string) string {
	quoted := make([]string, len(all))
	for i, s := range all {
		quoted[i] = quote(s)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
