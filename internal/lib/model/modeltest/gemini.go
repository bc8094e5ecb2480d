package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// onlyStreams keeps Gemini's other methods, such as counting tokens, from taking a reply of the script.
func onlyStreams(answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.PathValue("call"), ":streamGenerateContent") {
			http.NotFound(w, r)
			return
		}
		answer(w, r)
	}
}

// parseGemini reads Google's format, in which a result names its call by the tool.
func parseGemini(header http.Header, body []byte) (Request, error) {
	var sent struct {
		SystemInstruction struct{ Parts content }
		Tools             []struct{ FunctionDeclarations []json.RawMessage }
		Contents          []struct {
			Role  string
			Parts []struct {
				Text                           string
				FunctionCall, FunctionResponse *struct {
					Name     string
					Response struct{ Output, Error string }
				}
			}
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, fmt.Errorf("reading the request: %w", err)
	}
	h := history{System: sent.SystemInstruction.Parts.text()}
	for _, t := range sent.Tools {
		h.Tools = append(h.Tools, t.FunctionDeclarations...)
	}
	for _, c := range sent.Contents {
		role := strings.Replace(c.Role, "model", "assistant", 1)
		for _, p := range c.Parts {
			result := p.FunctionResponse
			switch {
			case p.FunctionCall != nil:
				h.add(role, part{Type: "tool_use", ID: p.FunctionCall.Name})
			case result != nil:
				output := content{{Text: result.Response.Output + result.Response.Error}}
				h.add(role, part{Type: "tool_result", CallID: result.Name, Content: output})
			default:
				h.add(role, part{Type: "text", Text: p.Text})
			}
		}
	}
	return h.parse(header, body)
}

func streamGemini(e *events, r Reply) {
	const chunk = `{"candidates":[{"content":{"role":"model","parts":[%s]}%s}],` +
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":20}}`
	for _, piece := range pieces(r.Text) {
		e.send("", chunk, `{"text":`+piece+`}`, "", r.Tokens)
	}
	e.hold(r.Hold)
	var calls []string
	for _, c := range r.Calls {
		calls = append(calls, fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}}`, quote(c.Name), c.Args))
	}
	if !r.Cut {
		finish := fmt.Sprintf(`,"finishReason":%q`, reason(r, "STOP", "STOP", "MAX_TOKENS"))
		e.send("", chunk, strings.Join(calls, ","), finish, r.Tokens)
	}
}
