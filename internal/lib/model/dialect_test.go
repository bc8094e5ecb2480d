package model_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"remit/internal/lib/model"
	"remit/internal/lib/model/modeltest"
)

// strict connects to a provider's stand-in, as Remit would to the provider.
func strict(t *testing.T, p modeltest.Provider, script ...modeltest.Reply) (*modeltest.Server, model.Client) {
	t.Helper()
	server := modeltest.Strict(t, p, script...)
	c := model.Config{Format: model.OpenAI, BaseURL: server.BaseURL, Key: modeltest.Key}
	switch p {
	case modeltest.Anthropic:
		c.Format = model.Anthropic
	case modeltest.OpenAI:
	default:
		c.Dialect = model.Dialect(p)
	}
	client, err := model.New(c)
	if err != nil {
		t.Fatal(err)
	}
	return server, client
}

func greeting(name string) model.Request {
	req := hello
	req.Model = name
	return req
}

func chunks(data ...string) modeltest.Reply {
	return modeltest.Reply{Raw: "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

func TestThinkingIsCountedWhereverItIsReported(t *testing.T) {
	for _, p := range modeltest.Providers {
		_, client := strict(t, p, modeltest.Reply{Thinking: strings.Repeat("Hmm.", 5000), Text: "Yes.", Tokens: 90})
		req := greeting(p.Models()[0])
		req.Effort, req.Facts.Efforts = "high", []model.Effort{"high"}
		reply, err := client.Stream(t.Context(), req, ignore)
		if err != nil || reply.Usage.Total() != 5110 || reply.Usage.Output != 5020 {
			t.Errorf("%s: got %+v, %v, want 5,020 of 5,110 tokens as output", p, reply.Usage, err)
		}
	}
}

func TestEveryProviderHeedsTheLimitOnAReply(t *testing.T) {
	for _, p := range modeltest.Providers {
		server, client := strict(t, p, modeltest.Say("Hi."))
		req := greeting(p.Models()[0])
		req.MaxTokens = 2000
		if _, err := client.Stream(t.Context(), req, ignore); err != nil || server.Last().MaxTokens != 2000 {
			t.Errorf("%s: the limit is %d (%v)", p, server.Last().MaxTokens, err)
		}
	}
}

func TestContentMayComeAsAnArray(t *testing.T) {
	server := modeltest.New(t, chunks(
		`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]}}]}`,
		`{"choices":[{"delta":{"content":[{"type":"text","text":"Hel"}]}}]}`,
		`{"choices":[{"delta":{"content":"lo."},"finish_reason":"stop"}]}`,
	))
	var streamed strings.Builder
	_, err := connect(t, model.OpenAI, server.URL).Stream(t.Context(), hello, func(s string) { streamed.WriteString(s) })
	if err != nil || streamed.String() != "Hello." {
		t.Errorf("streamed %q, %v", &streamed, err)
	}
}

func TestAnUnknownFinishIsNotComplete(t *testing.T) {
	for _, reason := range []string{"error", "MALFORMED_FUNCTION_CALL", "insufficient_system_resource"} {
		server := modeltest.New(t, chunks(
			`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"add","arguments":"{}"}}]},"finish_reason":"`+reason+`"}]}`,
		))
		reply, err := connect(t, model.OpenAI, server.URL).Stream(t.Context(), hello, ignore)
		if causeOf(err) != model.CutShort || len(reply.Blocks) > 0 || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %+v, %v", reason, reply, err)
		}
	}
}

func TestErrorsKeepTheirWords(t *testing.T) {
	const passedOn = `{"error":{"message":"Provider returned error","metadata":{"raw":%q}}}`
	for want, body := range map[string]string{
		"Bad schema": `[{"error":{"code":400,"message":"Bad schema","status":"INVALID_ARGUMENT"}}]`,

		"Provider returned error: Bad image":        fmt.Sprintf(passedOn, `{"error":{"message":"Bad image"}}`),
		"Provider returned error: upstream said no": fmt.Sprintf(passedOn, "upstream said no"),

		"seed: Extra inputs are not permitted": `{"message":{"detail":[{"loc":["body","seed"],"msg":"Extra inputs are not permitted"}]}}`,
	} {
		server := modeltest.New(t, modeltest.Reply{Status: http.StatusBadRequest, Body: body})
		_, err := connect(t, model.OpenAI, server.URL).Stream(t.Context(), hello, ignore)
		if got, ok := errors.AsType[*model.Error](err); !ok || got.Detail != want {
			t.Errorf("%s gave %v, want %q", body, err, want)
		}
	}
}

func TestAStreamThatNeverEndsIsEnded(t *testing.T) {
	words := strings.Repeat("word ", 200)
	start := `{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`
	for name, c := range map[string]struct {
		format       model.Format
		first, again string
	}{
		"text":     {model.OpenAI, "{}", `{"choices":[{"delta":{"content":"` + words + `"}}]}`},
		"thinking": {model.OpenAI, "{}", `{"choices":[{"delta":{"reasoning_content":"` + words + `"}}]}`},
		"calls":    {model.OpenAI, "{}", `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}}]}`},
		"Claude's text": {
			model.Anthropic, start,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"` + words + `"}}`,
		},
		"empty blocks": {model.Anthropic, start, start},
		"Responses text": {
			model.Responses, `{"type":"response.output_item.added","item":{"type":"message"}}`,
			`{"type":"response.output_text.delta","delta":"` + words + `"}`,
		},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for data := c.first; ; data = c.again {
				if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
					return
				}
			}
		}))
		req, shown := hello, 0
		req.Facts.Output = 8000
		reply, err := connect(t, c.format, server.URL).Stream(t.Context(), req, func(s string) { shown += len(s) })
		server.Close()
		if causeOf(err) != model.Endless || len(reply.Blocks) > 0 || shown > 20*req.Facts.Output {
			t.Errorf("%s: got %d blocks and %v, after %d bytes", name, len(reply.Blocks), err, shown)
		}
	}
}

func screenshot(t *testing.T, width, height int) model.Block {
	t.Helper()
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return model.Block{Kind: model.Image, MediaType: "image/png", Data: encoded.Bytes()}
}

func TestManyPhoneScreenshotsBreakNoConversation(t *testing.T) {
	phone := screenshot(t, 1179, 2556)
	for _, p := range []modeltest.Provider{modeltest.Anthropic, modeltest.Mistral} {
		server, client := strict(t, p)
		req := greeting(p.Models()[0])
		for n := 1; n <= 25; n++ {
			server.Add(modeltest.Say("Seen."))
			req.Messages = append(slices.Clip(req.Messages), user(phone))
			reply, err := client.Stream(t.Context(), req, ignore)
			if sent := server.Last().Images; err != nil || sent == 0 || sent > 20 {
				t.Fatalf("%s, screenshot %d: %d were sent, %v", p, n, sent, err)
			}
			req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Blocks: reply.Blocks})
		}
		if !strings.Contains(server.Last().Body, "A picture is left out here") {
			t.Errorf("%s is not told of the pictures that were dropped", p)
		}
	}
}

func TestAPictureThatCannotBeSentBecomesANote(t *testing.T) {
	for want, c := range map[string]struct {
		picture model.Block
		facts   model.Facts
	}{
		"it is damaged":             {picture: model.Block{Kind: model.Image, MediaType: "image/png", Data: []byte("\x89PNG")}},
		"this model cannot read it": {screenshot(t, 2, 2), model.Facts{Pictures: new(false)}},
	} {
		server, client := strict(t, modeltest.Anthropic, modeltest.Say("Hi."))
		req := model.Request{Model: modeltest.Anthropic.Models()[0], Facts: c.facts, Messages: []model.Message{user(c.picture)}}
		_, err := client.Stream(t.Context(), req, ignore)
		if err != nil || server.Last().Images > 0 || !strings.Contains(server.Last().Body, want) {
			t.Errorf("got %v for %s", err, server.Last().Body)
		}
	}
}

func TestMistralsModelsGetAPictureOnlyIfListedWithVision(t *testing.T) {
	server, client := strict(t, modeltest.Mistral)
	listed, err := client.Models(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]int{"codestral-latest": 0, "mistral-medium-latest": 1} {
		server.Add(modeltest.Say("Seen."))
		facts := listed[slices.Index(idsOf(listed), id)].Facts
		req := model.Request{Model: id, Facts: facts, Messages: []model.Message{user(screenshot(t, 2, 2))}}
		if _, err := client.Stream(t.Context(), req, ignore); err != nil || server.Last().Images != want {
			t.Errorf("%s got %d pictures, want %d (%v)", id, server.Last().Images, want, err)
		}
	}
}

func TestTheNearestEffortIsSent(t *testing.T) {
	usual := []model.Effort{"low", "medium", "high"}
	for _, c := range []struct {
		asked model.Effort
		takes []model.Effort
		want  string
	}{{"", usual, ""}, {"medium", usual, "medium"}, {"max", usual, "high"}, {"none", usual, "low"}, {"high", nil, ""}} {
		for _, p := range []modeltest.Provider{modeltest.Anthropic, modeltest.OpenAI, modeltest.Gemini} {
			server, client := strict(t, p, modeltest.Say("Hi."))
			req := greeting(p.Models()[0])
			req.Effort, req.Facts.Efforts = c.asked, c.takes
			if _, err := client.Stream(t.Context(), req, ignore); err != nil || server.Last().Effort != c.want {
				t.Errorf("%s: %q became %q, want %q (%v)", p, c.asked, server.Last().Effort, c.want, err)
			}
		}
	}
}

func TestOpenAIsModelsSpeakResponsesBehindAGateway(t *testing.T) {
	for name, want := range map[string][]string{
		"gpt-6.1-sol":         {"/v1/responses", "/v1/chat/completions"}, // the second, since this gateway lacks the first
		"azure/gpt-5.6-terra": {"/v1/responses", "/v1/chat/completions"},
		"openai/gpt-oss-120b": {"/v1/chat/completions"},
		"qwen3":               {"/v1/chat/completions"},
	} {
		var asked []string
		gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked = append(asked, r.URL.Path)
			http.NotFound(w, r)
		}))
		_, err := connect(t, model.OpenAI, gateway.URL).Stream(t.Context(), greeting(name), ignore)
		gateway.Close()
		if causeOf(err) != model.UnknownModel || !slices.Equal(asked, want) {
			t.Errorf("%s went to %v, want %v (%v)", name, asked, want, err)
		}
	}
}

func TestClaudesThinkingGoesBackOnlyUnderItsOwnPrefix(t *testing.T) {
	for name, change := range map[string]func(*model.Request){
		"nothing":            nil,
		"the system prompt":  func(r *model.Request) { r.System += " Today is Monday." },
		"the tools":          func(r *model.Request) { r.Tools = nil },
		"an earlier message": func(r *model.Request) { r.Messages[0] = user(model.Block{Kind: model.Text, Text: "A summary."}) },
	} {
		thinks := modeltest.Reply{Thinking: "Hm.", Text: "Yes."}
		server, client := strict(t, modeltest.Anthropic, thinks, thinks, thinks)
		req := greeting(modeltest.Anthropic.Models()[0])
		var returned []int
		for round := range 3 {
			reply, err := client.Stream(t.Context(), req, ignore)
			if err != nil {
				t.Fatalf("after a change of %s: %v", name, err)
			}
			returned = append(returned, server.Last().Thinking)
			req.Messages = slices.Concat(req.Messages, []model.Message{{Role: model.Assistant, Blocks: reply.Blocks}}, hello.Messages)
			if round == 0 && change != nil {
				change(&req)
			}
		}
		want := []int{0, 0, 1} // only what came before the change is lost
		if change == nil {
			want = []int{0, 1, 2}
		}
		if !slices.Equal(returned, want) {
			t.Errorf("after a change of %s, the requests held %v thoughts, want %v", name, returned, want)
		}
	}
}

func TestListingsHoldTheModelsThatCanWork(t *testing.T) {
	for _, p := range modeltest.Providers {
		_, client := strict(t, p)
		listed, err := client.Models(t.Context())
		if err != nil {
			t.Fatalf("%s: %v", p, err)
		}
		want := slices.DeleteFunc(p.Models(), func(id string) bool { return id == "gemma3:4b" }) // which cannot use tools
		if got := idsOf(listed); !slices.Equal(got, want) {
			t.Errorf("%s lists %v, want %v", p, got, want)
		}
		tellsSizes := p == modeltest.Anthropic || p == modeltest.Mistral
		if tellsSizes && listed[0].Context == 0 {
			t.Errorf("%s: the context is missing from %+v", p, listed[0])
		}
	}
}

func idsOf(listed []model.Listed) (ids []string) {
	for _, m := range listed {
		ids = append(ids, m.ID)
	}
	return ids
}
