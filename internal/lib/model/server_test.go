package model_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"remit/internal/account/provider"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// Gemini's own format insists on both. The stand-in checks only the part that its Chat Completions are known to refuse.
func TestGeminiGetsWholeSchemasAndAResultForEachCall(t *testing.T) {
	standIn := modeltest.Strict(t, modeltest.Gemini)
	w := servertest.New(t, func(c *server.Config) {
		c.Providers.Environment = provider.Environment{"gemini_base_url": standIn.BaseURL, "gemini_key": modeltest.Key}
	})
	w.Model = standIn
	w.Ends(w.Send("Hello"), "")
	_, note, _ := strings.Cut(standIn.Last().Noted(), "find_tools can load ")
	note, _, _ = strings.Cut(note, "\n")
	_, names, _ := strings.Cut(note, ": ")

	for some := range slices.Chunk(strings.Split(names, ", "), 20) {
		calls := modeltest.Use(
			modeltest.Tool("find_tools", "query", strings.Join(some, " ")),
			modeltest.Tool("read_file", "path", "nothing"),
		)
		w.Ends(w.Send("Go", calls), "", "done", "failed")
		for _, name := range some {
			if !slices.Contains(standIn.Last().ToolNames, name) {
				t.Errorf("%q was not loaded", name)
			}
		}
		var sent struct {
			Tools []struct {
				Function struct {
					Name       string
					Parameters *jsonschema.Schema
				}
			}
			Messages []struct {
				CallID string                `json:"tool_call_id"`
				Calls  []struct{ ID string } `json:"tool_calls"`
			}
		}
		servertest.Must(t, json.Unmarshal([]byte(standIn.Last().Body), &sent))
		for _, tool := range sent.Tools {
			checkWhole(t, tool.Function.Name, tool.Function.Parameters)
		}
		for i, m := range sent.Messages {
			for j, call := range m.Calls {
				if at := i + 1 + j; at >= len(sent.Messages) || sent.Messages[at].CallID != call.ID {
					t.Errorf("message %d is not the result of %s", at, call.ID)
				}
			}
		}
	}
}

// checkWhole wants the items of every array and every required property to be described.
func checkWhole(t *testing.T, path string, s *jsonschema.Schema) {
	t.Helper()
	if s.Items != nil {
		checkWhole(t, path+"[]", s.Items)
	} else if s.Type == "array" || slices.Contains(s.Types, "array") {
		t.Errorf("%s is an array without items", path)
	}
	for _, name := range s.Required {
		if s.Properties[name] == nil {
			t.Errorf("%s requires %s, which it lacks", path, name)
		}
	}
	for name, property := range s.Properties {
		checkWhole(t, path+"."+name, property)
	}
	for _, choice := range s.AnyOf {
		checkWhole(t, path, choice)
	}
}
