// Package modeltest is a scripted model on loopback. It speaks the wire formats of
// Remit and of other coding agents, and refuses a history that a real provider would refuse.
// [New] is lenient about the rest; [Strict] stands in for one provider, with all of its rules.
// A test scripts each [Reply], and then looks at the [Request] that the model was sent.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Reply is one scripted answer.
type Reply struct {
	Thinking string
	Text     string
	Calls    []Call
	TooLong  bool // it ends at the limit on tokens
	Tokens   int  // the input tokens that it reports
	Cached   int  // how many of those came from the cache; only a strict server reports them

	Cut  bool          // the stream ends before its finish reason
	Hold chan struct{} // the stream waits after its text until this closes
	Raw  string        // the whole stream, instead of all the above

	Status     int // if set, the request fails with Body
	Body       string
	RetryAfter string
}

// A Call is one use of a tool.
type Call struct{ Name, Args string }

// Say is a reply of text alone.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply of calls alone.
func Use(calls ...Call) Reply { return Reply{Calls: calls} }

// Tool is a call whose arguments are names and string values in turn.
func Tool(name string, pairs ...string) Call {
	var fields []string
	for pair := range slices.Chunk(pairs, 2) {
		fields = append(fields, quote(pair[0])+":"+quote(pair[1]))
	}
	return Call{name, "{" + strings.Join(fields, ",") + "}"}
}

// Shell is a call of the shell tool.
func Shell(command string) Call { return Tool("shell", "command", command) }

// Fail is a failed request.
func Fail(status int, message string) Reply {
	return Reply{Status: status, Body: `{"type":"error","error":{"type":"error","message":` + quote(message) + `}}`}
}

// A Server answers each request with the next reply of its script.
type Server struct {
	URL string // for Anthropic's format and Gemini's; Chat Completions and Responses are at URL + "/v1"

	// BaseURL is what a person would give as the address of a strict server's provider.
	BaseURL string

	mu       sync.Mutex
	script   []Reply
	handler  func(Request) Reply
	requests []Request
	refusals []Refusal
}

// New starts a server that ends with the test.
func New(t testing.TB, script ...Reply) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.answer(t, parse, streamAnthropic))
	mux.HandleFunc("POST /v1/chat/completions", s.answer(t, parse, streamOpenAI))
	mux.HandleFunc("POST /v1/responses", s.answer(t, parseResponses, streamResponses))
	mux.HandleFunc("POST /v1beta/models/{call}", onlyStreams(s.answer(t, parseGemini, streamGemini)))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"object":"list","data":[{"id":"scripted"},{"id":"scripted-mini"}]}`)
	})
	s.listen(t, mux)
	return s
}

func (s *Server) listen(t testing.TB, mux *http.ServeMux) {
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
}

// Add extends the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Handle answers the requests that come after the script.
func (s *Server) Handle(handler func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Requests returns what the server has been asked so far, except the requests that it turned down.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request, or none.
func (s *Server) Last() Request {
	all := s.Requests()
	if len(all) == 0 {
		return Request{}
	}
	return all[len(all)-1]
}

// next records a request, and returns its reply and its number, which counts from 1.
func (s *Server) next(r Request) (reply Reply, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	switch {
	case len(s.script) > 0:
		reply, s.script = s.script[0], s.script[1:]
	case s.handler != nil:
		reply = s.handler(r)
	default:
		reply = Fail(http.StatusBadRequest, "the script has ended")
	}
	return reply, len(s.requests)
}

// A parser reads a request in one format, and fails if a provider would refuse its history.
type parser func(http.Header, []byte) (Request, error)

// answer serves one format of the lenient server.
func (s *Server) answer(t testing.TB, parse parser, stream func(*events, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		request, err := parse(r.Header, body)
		if err != nil {
			t.Errorf("a provider would refuse this request: %v\n%s", err, body)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.play(w, r, request, len(body)/4, stream)
	}
}

// play answers an accepted request, of about so many tokens, with the next reply.
func (s *Server) play(w http.ResponseWriter, r *http.Request, request Request, tokens int, stream func(*events, Reply)) {
	request.ToolNames, request.ToolBytes = offeredTools(request.Body)
	request.setNotesApart()
	reply, number := s.next(request)
	if reply.Status != 0 {
		w.Header().Set("Retry-After", reply.RetryAfter)
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, reply.Body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if reply.Raw != "" {
		fmt.Fprint(w, reply.Raw)
		return
	}
	reply.Tokens = cmp.Or(reply.Tokens, tokens)
	stream(&events{w: w, r: r, number: number}, reply)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always has a JSON form
	return string(quoted)
}
