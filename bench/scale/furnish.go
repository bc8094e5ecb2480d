package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// furnished is enough conversations to fill two pages of each listing, so that both sides show as much.
const furnished = 105

// scriptedModel runs the prompt as a command, and then says that it is done.
func scriptedModel() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent struct {
			Messages []struct{ Role, Content string }
		}
		if json.NewDecoder(r.Body).Decode(&sent) != nil {
			fmt.Fprint(w, `{"data":[{"id":"scripted"}]}`)
			return
		}
		delta := `{"content":"That is **done**."}`
		if last := sent.Messages[len(sent.Messages)-1]; last.Role == "user" {
			arguments := fmt.Sprintf(`{"command":%q}`, last.Content)
			delta = fmt.Sprintf(`{"tool_calls":[{"id":"a","function":{"name":"shell","arguments":%q}}]}`, arguments)
		}
		const usage = `{"prompt_tokens":900,"completion_tokens":30}`
		fmt.Fprintf(w, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}],"usage":%s}`+"\n\n", delta, usage)
	}))
}

// toolServer is an MCP server with one tool.
func toolServer() *httptest.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	server.AddTool(&mcp.Tool{Name: "work", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return new(mcp.CallToolResult), nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return server
	}, &mcp.StreamableHTTPOptions{Stateless: true})
	return httptest.NewServer(handler)
}

// A session calls the API. After its first error it does nothing more.
type session struct {
	*side
	err error
}

// An answer has the fields that any of the routes here gives.
type answer struct {
	ID, State, Digest, Record string
	Items                     []answer
}

func (s *session) call(route, body string, args ...any) (a answer) {
	if s.err != nil {
		return a
	}
	method, path, _ := strings.Cut(route, " ")
	said, err := s.Request(method, "/api/v1"+path, fmt.Sprintf(body, args...))
	s.err = err
	if err == nil && said != "" {
		s.err = json.Unmarshal([]byte(said), &a)
	}
	return a
}

// await returns once the turn is in that state.
func (s *session) await(turn, want string) {
	deadline := time.Now().Add(time.Minute)
	for s.err == nil {
		state := s.call("GET /turns/"+turn, "").State
		if state == want {
			return
		}
		if time.Now().After(deadline) {
			s.err = fmt.Errorf("a turn is %s, and not %s", state, want)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// furnish uses the product, so that each page has something to show. Every conversation has a card.
func (s *side) furnish(project, connector string) error {
	if err := os.MkdirAll(project, 0o755); err != nil {
		return err
	}
	return (&session{side: s}).furnish(project, connector)
}

func (s *session) furnish(project, connector string) error {
	w := s.call("POST /workspaces", `{"folder":%q,"path":%q}`, project, os.Getenv("PATH")).ID
	s.call("PUT /prices", `{"model":"openai/scripted","input":"3","output":"15"}`)
	for i := range furnished {
		c := s.call("POST /conversations", `{"workspace":%q}`, w).ID
		if err := os.WriteFile(fmt.Sprint(project, "/old", i), []byte("old\n"), 0o644); err != nil {
			return err
		}
		turn := s.call("POST /conversations/"+c+"/turns", `{"text":"rm old%d"}`, i).ID
		s.await(turn, "waiting")
		if i < furnished-1 {
			for _, card := range s.call("GET /approvals", "").Items {
				s.call("POST /approvals/"+card.ID+"/allow", "{}")
			}
			s.await(turn, "succeeded")
		}
	}
	s.call("POST /workspaces/"+w+"/snapshots", "")
	s.call("POST /grants", `{"workspace":%q,"tools":["shell"],"limit":"1"}`, w)
	s.call("POST /people", `{"name":"Kim","email":"kim@example.com","role":"member"}`)
	s.call("POST /connectors", `{"name":"crm","url":%q}`, connector)
	s.call("POST /knowledge", `{"name":"Handbook"}`)
	s.call("POST /agents", `{"name":"clerk","instructions":"File it."}`)
	const review = "{name: Review, steps: [{id: ask, approval: {approvers: [owner], show: Well}}]}"
	flow := s.call("POST /workflows", `{"workspace":%q,"yaml":%q}`, w, review).ID
	s.call("POST /workflows/"+flow+"/versions", "")
	s.await(s.call("POST /workflows/"+flow+"/runs", "").ID, "waiting")
	s.call("POST /triggers", `{"name":"Digest","prompt":"true","schedule":"0 8 29 2 *","workspace":%q}`, w)
	s.call("POST /workspaces/"+w+"/records", `{"kind":"document","name":"Notes","text":"# Notes"}`)
	upload := s.call("POST /workspaces/"+w+"/uploads", "id,note\n1,a\n2,b\n").ID
	plan := s.call("POST /workspaces/"+w+"/imports", `{"name":"Orders","upload":%q}`, upload)
	s.call("POST /workspaces/"+w+"/imports", `{"name":"Orders","upload":%q,"digest":%q}`, upload, plan.Digest)
	return s.err
}
