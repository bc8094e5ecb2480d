package modeltest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An api is one endpoint of a provider, with the least request that it takes.
type api struct {
	provider Provider
	path     string
	least    string
	rules    map[string]string // their sources, by name
}

func sources[R any](rules []rule[R]) map[string]string {
	all := map[string]string{}
	for _, r := range rules {
		all[r.name] = r.source
	}
	return all
}

const (
	hi     = `{"role":"user","content":"hi"}`
	sayHi  = `"messages":[` + hi + `]`
	hello  = `{"role":"assistant","content":"hello"}`
	chatAt = "/chat/completions"

	claudeTool   = `{"name":"ls","input_schema":{"type":"object"}}`
	claudeCall   = `{"role":"assistant","content":[{"type":"tool_use","id":"t1","name":"ls","input":{}}]}`
	claudeResult = `{"type":"tool_result","tool_use_id":"t1","content":"a.txt"}`
	mark         = `"cache_control":{"type":"ephemeral"}`

	chatTool   = `{"type":"function","function":{"name":"ls","parameters":{"type":"object"}}}`
	chatCalls  = `{"role":"assistant","tool_calls":[{"id":"abcdefghi","type":"function","function":{"name":"ls","arguments":"{}"}}]}`
	chatResult = `{"role":"tool","tool_call_id":"abcdefghi","content":"a.txt"}`
	chatImage  = `{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}`
	chatFile   = `{"role":"user","content":[{"type":"file","file":{"file_data":"AAAA"}}]}`

	gptTool   = `{"type":"function","name":"ls","parameters":{"type":"object"}}`
	gptCall   = `{"type":"function_call","call_id":"c1","name":"ls","arguments":"{}"}`
	gptResult = `{"type":"function_call_output","call_id":"c1","output":"a.txt"}`
)

var (
	claude    = api{Anthropic, "/v1/messages", `"model":"claude-opus-5-5","max_tokens":4000,` + sayHi, sources(anthropicRules)}
	responses = api{OpenAI, "/responses", `"model":"gpt-6.1-sol","store":false,"input":"hi"`, sources(responsesRules)}
	gptChat   = api{OpenAI, chatAt, `"model":"gpt-6-luna",` + sayHi, sources(openAIChatRules)}
	gemini    = api{Gemini, chatAt, `"model":"gemini-3.8-flash",` + sayHi, sources(geminiRules)}
	mistral   = api{Mistral, chatAt, `"model":"mistral-medium-latest",` + sayHi, sources(mistralRules)}
	deepSeek  = api{DeepSeek, chatAt, `"model":"deepseek-v4-pro",` + sayHi, sources(deepSeekRules)}
	ollama    = api{Ollama, chatAt, `"model":"qwen3:8b",` + sayHi, sources(ollamaRules)}
)

// send makes a request with the key. Headers are names and values in turn.
func send(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+Key)
	request.Header.Set("Anthropic-Version", "2026-10-21")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

// ask sends the least request, with the fields of changes in place of its own.
func (a api) ask(t *testing.T, s *Server, changes string, headers ...string) (int, string) {
	t.Helper()
	var all fields
	for _, part := range []string{`"stream":true,` + a.least, changes} {
		if err := json.Unmarshal([]byte("{"+part+"}"), &all); err != nil {
			t.Fatal(err)
		}
	}
	body, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	return send(t, http.MethodPost, s.BaseURL+a.path, string(body), headers...)
}

// accept sends a request that must break no rule, and returns a stream in which every event is JSON.
func (a api) accept(t *testing.T, s *Server, changes string, headers ...string) string {
	t.Helper()
	before := len(s.Refusals())
	status, stream := a.ask(t, s, changes, headers...)
	if status != http.StatusOK || len(s.Refusals()) > before {
		t.Fatalf("status %d, refusals %v", status, s.Refusals()[before:])
	}
	for line := range strings.Lines(stream) {
		data, ok := strings.CutPrefix(line, "data: ")
		if ok && data != "[DONE]\n" && !json.Valid([]byte(data)) {
			t.Errorf("an event is not JSON: %s", data)
		}
	}
	return stream
}

func list(name string, items ...string) string {
	return quote(name) + ":[" + strings.Join(items, ",") + "]"
}

func messages(all ...string) string { return list("messages", all...) }

func from(role string, parts ...string) string {
	return `{"role":"` + role + `",` + list("content", parts...) + `}`
}

func times(n int, item string) []string { return slices.Repeat([]string{item}, n) }

func long(tokens int) string {
	return `{"role":"user","content":"` + strings.Repeat("word", tokens) + `"}`
}

func pictureOf(mediaType, data string) string {
	return fmt.Sprintf(`{"type":"image","source":{"type":"base64","media_type":%q,"data":"%s"}}`, mediaType, data)
}

func pngOf(t *testing.T, width int) string {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

// last returns the last value that the pattern's group has in the stream.
func last(t *testing.T, stream, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(stream, -1)
	if len(found) == 0 {
		t.Fatalf("no %s in\n%s", pattern, stream)
	}
	return found[len(found)-1][1]
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in\n%s", part, text)
		}
	}
}

// A breach is a request that breaks a rule. SIGNATURE and the like in it stand for what the server has sent before.
type breach struct {
	rule    string
	status  int
	changes string
}

func claudeBreaches(t *testing.T) []breach {
	const haiku = `"model":"claude-haiku-4-5",`
	picture := func(width int) string { return pictureOf("image/png", pngOf(t, width)) }
	thinking := func(text string) string {
		return from("assistant", `{"type":"thinking","signature":"SIGNATURE","thinking":"`+text+`"}`, `{"type":"text","text":"hello"}`)
	}
	return []breach{
		{"version", 400, ""},
		{"request-size", 413, messages(long(8_000_000))},
		{"model", 404, `"model":"claude-sonnet-4-5-20250929"`},
		{"unknown-field", 400, `"model":"claude-sonnet-4-6","temperature":0`},
		{"unknown-field", 400, messages(from("user", `{"type":"text","text":"hi","id":"1"}`))},
		{"binding-beta", 400, `"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`},
		{"max-tokens", 400, haiku + `"max_tokens":64001`},
		{"thinking-type", 400, `"thinking":{"type":"disabled"}`},
		{"thinking-type", 400, haiku + `"thinking":{"type":"adaptive"}`},
		{"thinking-budget", 400, haiku + `"thinking":{"type":"enabled","budget_tokens":4000}`},
		{"effort", 400, haiku + `"output_config":{"effort":"low"}`},
		{"forced-tool", 400, list("tools", claudeTool) + `,"tool_choice":{"type":"any"}`},
		{"tool-definition", 400, `"tools":[{"name":"a.b","input_schema":{"type":"object"}}]`},
		{"roles", 400, messages(hi, hello)},
		{"empty-text", 400, messages(from("user", `{"type":"text","text":"hi"}`, `{"type":"text","text":""}`))},
		{"call-shape", 400, strings.ReplaceAll(messages(hi, claudeCall, from("user", claudeResult)), "t1", "t:1")},
		{"pairing", 400, messages(hi, claudeCall, from("user", `{"type":"text","text":"hi"}`, claudeResult))},
		{"pairing", 400, messages(from("user", claudeResult))},
		{"cache-marks", 400, mark + "," + list("system", times(4, `{"type":"text","text":"Be brief.",`+mark+`}`)...)},
		{"image-count", 400, haiku + messages(from("user", times(101, picture(1))...))},
		{"image-bytes", 400, messages(from("user", pictureOf("image/png", strings.Repeat("A", 11<<20))))},
		{"image-type", 400, messages(from("user", pictureOf("image/jpeg", pngOf(t, 1))))},
		{"image-pixels", 400, messages(from("user", picture(8001)))},
		{"image-pixels", 400, messages(from("user", times(21, picture(2001))...))},
		{"thinking-unchanged", 400, messages(hi, thinking("other words"), hi)},
		{"thinking-binding", 400, `"system":"A new day.",` + messages(hi, thinking(""), hi)},
		{"context", 400, haiku + messages(long(200_000))},
	}
}

func responsesBreaches() []breach {
	const reasoning = `{"type":"reasoning","id":"REASONING","summary":[],"encrypted_content":"ENCRYPTED"}`
	return []breach{
		{"model", 404, `"model":"text-embedding-3-small"`},
		{"unknown-field", 400, `"max_tokens":100`},
		{"unknown-field", 400, list("tools", chatTool)},
		{"effort", 400, `"reasoning":{"effort":"none"}`},
		{"sampling", 400, `"temperature":0`},
		{"max-tokens", 400, `"max_output_tokens":15`},
		{"tool-name", 400, `"tools":[{"type":"function","name":"a.b"}]`},
		{"strict-schema", 400, `"tools":[{"type":"function","name":"ls","strict":true,"parameters":{"type":"object"}}]`},
		{"required-field", 400, list("input", hi, `{"type":"reasoning","id":"rs_1"}`, hello, hi)},
		{"content-type", 400, list("input", hi, from("assistant", `{"type":"input_text","text":"hello"}`), hi)},
		{"phase", 400, `"input":[{"role":"user","content":"hi","phase":"commentary"}]`},
		{"item-id", 400, list("input", hi, `{"id":"toolu_1",`+gptCall[1:], gptResult)},
		{"call-id", 400, strings.ReplaceAll(list("input", hi, gptCall, gptResult), "c1", strings.Repeat("c", 65))},
		{"not-stored", 404, list("input", hi, `{"type":"reasoning","id":"REASONING","summary":[]}`, hello, hi)},
		{"encrypted-content", 400, list("input", hi, strings.Replace(reasoning, "ENCRYPTED", "gAAAAAother", 1), hello, hi)},
		{"following-item", 400, list("input", hi, reasoning, hi)},
		{"missing-reasoning", 400, list("input", hi, `{"id":"MESSAGE",`+hello[1:], hi)},
		{"pairing", 400, list("input", hi, gptCall, hi)},
		{"context", 400, list("input", long(1_050_000))},
	}
}

func signedCalls(signature string) string {
	return strings.Replace(chatCalls, `"id"`, `"extra_content":{"google":{"thought_signature":"`+signature+`"}},"id"`, 1)
}

func TestEveryRuleNamesItsSource(t *testing.T) {
	place := regexp.MustCompile(`^(https://\S+|\S+@v\d\S+)$`) // an address, or a file in a version of a Go module
	count := 0
	for _, a := range []api{claude, responses, gptChat, gemini, mistral, deepSeek, ollama} {
		count += len(a.rules)
		for name, all := range a.rules {
			for source := range strings.SplitSeq(all, "; ") {
				if !place.MatchString(source) {
					t.Errorf("%s%s: the source of %s is %q", a.provider, a.path, name, source)
				}
			}
		}
	}
	t.Logf("%d rules", count)
}

func TestEveryRuleRefusesARequest(t *testing.T) {
	tools := list("tools", chatTool)
	badName := strings.Replace(tools, `"ls"`, `"a.b"`, 1)
	for _, c := range []struct {
		api
		breaches []breach
	}{
		{claude, claudeBreaches(t)},
		{responses, responsesBreaches()},
		{gptChat, []breach{
			{"model", 404, `"model":"gpt-0"`},
			{"unknown-field", 400, `"thinking":{}`},
			{"tools-need-responses", 400, tools},
			{"max-tokens", 400, `"max_tokens":100`},
			{"effort", 400, `"model":"gpt-4.1","reasoning_effort":"low"`},
			{"tool-count", 400, `"model":"gpt-4.1",` + list("tools", times(129, chatTool)...)},
			{"pairing", 400, messages(hi, chatCalls, hi)},
			{"context", 400, messages(long(1_050_000))},
		}},
		{gemini, []breach{
			{"unknown-field", 400, `"store":false`},
			{"model", 404, `"model":"models/gemini-embedding-001"`},
			{"effort", 400, `"reasoning_effort":"xhigh"`},
			{"schema", 400, strings.Replace(tools, `"object"`, `"object","required":["path"]`, 1)},
			{"empty-content", 400, messages(hi, `{"role":"assistant","content":""}`, hi)},
			{"part-type", 400, messages(chatFile)},
			{"pairing", 400, messages(hi, chatCalls, strings.Replace(chatResult, "abcdefghi", "other", 1))},
			{"signature-missing", 400, messages(hi, chatCalls, chatResult)},
			{"signature-unchanged", 400, messages(hi, signedCalls("other"), chatResult)},
			{"context", 400, messages(long(1_048_576))},
		}},
		{mistral, []breach{
			{"unknown-field", 422, `"max_completion_tokens":100`},
			{"unknown-field", 422, `"stream_options":{"include_usage":true}`},
			{"unknown-field", 422, messages(hi, `{"reasoning_content":"",`+hello[1:], hi)},
			{"model", 400, `"model":"mistral-embed"`},
			{"effort", 400, `"reasoning_effort":"low"`},
			{"part-type", 422, messages(from("user", `{"type":"input_text","text":"hi"}`))},
			{"part-type", 422, messages(chatFile)},
			{"part-type", 400, `"model":"codestral-latest",` + messages(hi, from("assistant", `{"type":"thinking","thinking":[]}`), hi)},
			{"last-role", 400, messages(hi, hello)},
			{"role-order", 400, messages(hi, chatCalls, chatResult, hi)},
			{"pairing", 400, messages(hi, chatCalls, hi)},
			{"empty-assistant", 400, messages(hi, `{"role":"assistant","content":""}`, hi)},
			{"call-id", 400, strings.ReplaceAll(messages(hi, chatCalls, chatResult), "abcdefghi", "call_1234")},
			{"tool-name", 400, badName},
			{"context", 400, `"max_tokens":262144`},
		}},
		{deepSeek, []breach{
			{"model", 400, `"model":"deepseek-chat"`},
			{"role", 400, messages(`{"role":"developer","content":"Be brief."}`, hi)},
			{"part-type", 400, messages(chatImage)},
			{"max-tokens", 400, `"max_tokens":393217`},
			{"effort", 400, `"reasoning_effort":"some"`},
			{"tool-name", 400, badName},
			{"pairing", 400, messages(hi, chatResult)},
			{"reasoning-content", 400, tools + "," + messages(hi, chatCalls, chatResult, hello, hi)},
			{"context", 400, `"max_tokens":393216,` + messages(long(700_000))},
			{"ignored-limit", 200, `"max_completion_tokens":100`},
		}},
		{ollama, []breach{
			{"part-type", 400, messages(chatFile)},
			{"arguments", 400, messages(hi, strings.Replace(chatCalls, `"{}"`, `"{"`, 1), chatResult)},
			{"model", 404, `"model":"qwen3"`},
			{"effort", 400, `"model":"llama3.2","reasoning_effort":"low"`},
			{"tools", 400, `"model":"gemma3:4b",` + tools},
			{"vision", 400, messages(chatImage)},
			{"ignored-limit", 200, `"max_completion_tokens":100`},
			{"context", 200, messages(long(OllamaContext))},
		}},
	} {
		untried := maps.Clone(c.rules)
		for _, b := range c.breaches {
			delete(untried, b.rule)
			t.Run(string(c.provider)+c.path+"/"+b.rule, func(t *testing.T) { c.expectRefusal(t, b) })
		}
		if len(untried) > 0 {
			t.Errorf("%s%s: no request breaks %v", c.provider, c.path, slices.Sorted(maps.Keys(untried)))
		}
	}
}

func (a api) expectRefusal(t *testing.T, b breach) {
	s := Strict(t, a.provider, Reply{Thinking: "Hm.", Text: "hello"}, Say("second"))
	first := a.accept(t, s, "")
	for name, pattern := range map[string]string{
		"SIGNATURE": `"signature":"(\w+)"`, "ENCRYPTED": `"encrypted_content":"(\w+)"`, "REASONING": `(rs_\w+)`, "MESSAGE": `(msg_\w+)`,
	} {
		if strings.Contains(b.changes, name) {
			b.changes = strings.ReplaceAll(b.changes, name, last(t, first, pattern))
		}
	}
	var headers []string
	if b.rule == "version" {
		headers = []string{"Anthropic-Version", ""}
	}

	status, body := a.ask(t, s, b.changes, headers...)
	refusals := s.Refusals()
	if status != b.status || len(refusals) != 1 || refusals[0].Rule != b.rule {
		t.Fatalf("status %d, want %d; refusals %v", status, b.status, refusals)
	}
	if status == http.StatusOK {
		contains(t, body, "second")
		return
	}
	if !json.Valid([]byte(body)) || (body[0] == '[') != (a.provider == Gemini) {
		t.Errorf("the error has the wrong shape: %s", body)
	}
	contains(t, a.accept(t, s, ""), "second") // the refusal took no reply
}

func TestEachProviderTakesItsOwnReplyBack(t *testing.T) {
	tools := list("tools", chatTool) + `,"max_tokens":4000,"reasoning_effort":"high"`
	const usage = `,"stream_options":{"include_usage":true}`
	withThought := func(field string) func(*testing.T, string) string {
		return func(*testing.T, string) string { return messages(hi, "{"+field+","+chatCalls[1:], chatResult) }
	}
	for _, c := range []struct {
		api
		settings string
		shape    []string
		next     func(t *testing.T, stream string) string
	}{
		{
			claude,
			list("tools", claudeTool) + `,"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"high"}`,
			[]string{`"thinking":"Hm."`, `"input_tokens":60`, `"cache_read_input_tokens":40`, `"stop_reason":"tool_use"`},
			func(t *testing.T, stream string) string {
				thinking := `[{"type":"thinking","thinking":"Hm.","signature":"` + last(t, stream, `"signature":"(\w+)"`) + `"},`
				return messages(hi, strings.Replace(claudeCall, "[", thinking, 1), from("user", claudeResult))
			},
		},
		{
			responses,
			list("tools", gptTool) + `,"max_output_tokens":4000,"reasoning":{"effort":"high","summary":"auto"}`,
			[]string{`"delta":"Hm."`, `"phase":"commentary"`, "response.function_call_arguments.delta", `"cached_tokens":40`},
			func(t *testing.T, stream string) string {
				result := strings.Replace(gptResult, "c1", last(t, stream, `"call_id":"(\w+)"`), 1)
				return list("input", hi, last(t, stream, `"output":\[(.+)\],"store"`), result)
			},
		},
		{
			gemini, tools + usage, []string{`"completion_tokens":20,"total_tokens":121`, `"finish_reason":"stop"`},
			func(t *testing.T, stream string) string {
				return messages(hi, signedCalls(last(t, stream, `"thought_signature":"(\w+)"`)), chatResult)
			},
		},
		{
			mistral, tools, []string{`"content":[{"type":"thinking"`, `"completion_tokens":21`},
			withThought(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]`),
		},
		{deepSeek, tools, []string{`"reasoning_content":"Hm."`, `"prompt_cache_hit_tokens":40`}, withThought(`"reasoning_content":"Hm."`)},
		{ollama, tools + usage, []string{`"reasoning":"Hm."`, `"prompt_tokens":100`}, withThought(`"reasoning":"Hm."`)},
	} {
		t.Run(string(c.provider), func(t *testing.T) {
			s := Strict(t, c.provider,
				Reply{Thinking: "Hm.", Text: "Looking.", Calls: []Call{{"ls", "{}"}}, Tokens: 100, Cached: 40},
				Reply{Text: "One", TooLong: true})
			stream := c.accept(t, s, c.settings)
			contains(t, stream, c.shape...)
			stream = c.accept(t, s, c.settings+","+c.next(t, stream))
			last(t, stream, `"(?:stop_reason|finish_reason|reason)":"(max_tokens|length|max_output_tokens)"`)

			r := s.Last()
			got := fmt.Sprintln(r.Said, r.Results, r.ToolNames, r.ToolBytes > 0, r.MaxTokens, r.Effort, r.Thinking)
			if want := "[hi] [a.txt] [ls] true 4000 high 1\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestGeminiTakesForeignCalls(t *testing.T) {
	s := Strict(t, Gemini, Say("one"), Say("two"))
	gemini.accept(t, s, messages(hi, chatCalls, chatResult, hello, hi))
	gemini.accept(t, s, messages(hi, signedCalls("skip_thought_signature_validator"), chatResult))
}

func TestClaudeTakesAnEmptyPrefill(t *testing.T) {
	claude.accept(t, Strict(t, claude.provider, Say("hello")), `"model":"claude-haiku-4-5",`+messages(hi, from("assistant")))
}

func TestDeepSeekTakesAReminder(t *testing.T) {
	deepSeek.accept(t, Strict(t, deepSeek.provider, Say("hello")), messages(`{"role":"latest_reminder","content":"Be brief."}`, hi))
}

func TestWhatClaudesThinkingIsBoundTo(t *testing.T) {
	const (
		cat  = `{"name":"cat","input_schema":{"type":"object"}}`
		drop = `,"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	)
	s := Strict(t, Anthropic)
	s.Handle(func(Request) Reply { return Reply{Thinking: "Hm.", Text: "hello"} })
	start := `"system":"Be brief.",` + list("tools", claudeTool, cat) + ","
	reply := func(t *testing.T, changes string) string {
		signature := last(t, claude.accept(t, s, start+changes, "Anthropic-Beta", bindingBeta), `"signature":"(\w+)"`)
		return from("assistant", `{"type":"thinking","thinking":"","signature":"`+signature+`"}`, `{"type":"text","text":"hello"}`)
	}
	one := reply(t, messages(hi))
	two := reply(t, messages(hi, one, hi))
	three := reply(t, messages(hi, one, hi, two, hi))
	whole := messages(hi, one, hi, two, hi, three, hi)
	changed := `"system":"A new day."` + drop + ","
	four := reply(t, changed+whole)

	const refused = -1
	for _, c := range []struct {
		name, changes string
		kept          int
		dropped       string
	}{
		{"nothing changes", whole, 3, ""},
		{"a cache mark", `"system":[{"type":"text","text":"Be brief.",` + mark + `}],` + whole, 3, ""},
		{"the order of tools", list("tools", cat, claudeTool) + "," + whole, 3, ""},
		{"a deferred tool", list("tools", claudeTool, cat, `{"defer_loading":true,"name":"x","input_schema":{"type":"object"}}`) +
			"," + whole, 3, ""},
		{"a system message at the end", messages(hi, one, hi, `{"role":"system","content":"Plan only."}`), 1, ""},
		{"the first thinking is gone", messages(hi, hello, hi, two, hi, three, hi), 2, ""},
		{"a model that reads it", `"model":"claude-fable-5-1",` + whole, 3, ""},
		{"a model that does not", `"model":"claude-sonnet-5-5","system":"A new day.",` + whole, 0, "model_binding_mismatch"},
		{"drop_block", changed + whole, 0, "prefix_binding_mismatch"},
		{"thinking made since drop_block", changed + messages(hi, one, hi, two, hi, three, hi, four, hi), 1, "prefix_binding_mismatch"},
		{"a tool is gone", list("tools", cat) + "," + whole, refused, ""},
		{"the first messages are gone", messages(hi, two, hi), refused, ""},
		{"thinking is gone from the middle", messages(hi, one, hi, hello, hi, three, hi), refused, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			status, body := claude.ask(t, s, start+c.changes, "Anthropic-Beta", bindingBeta)
			if c.kept == refused {
				contains(t, body, "bound to a different conversation")
				return
			}
			if status != http.StatusOK || s.Last().Thinking != c.kept {
				t.Fatalf("status %d, %d blocks kept, want %d: %s", status, s.Last().Thinking, c.kept, body)
			}
			contains(t, body, c.dropped)
		})
	}
}

func TestModelsAreListedForTheKey(t *testing.T) {
	for _, p := range Providers {
		t.Run(string(p), func(t *testing.T) {
			s := Strict(t, p)
			url := s.BaseURL + "/models"
			if p == Anthropic {
				url = s.BaseURL + "/v1/models"
			}
			_, body := send(t, http.MethodGet, url, "")
			if !json.Valid([]byte(body)) {
				t.Errorf("the list is not JSON: %s", body)
			}
			contains(t, body, p.Models()...)
			status, _ := send(t, http.MethodGet, url, "", "Authorization", "Bearer other")
			if (status == http.StatusOK) != (p == Ollama) {
				t.Errorf("another key got status %d", status)
			}
		})
	}
}

func TestOllamaTellsItsContextOnceAModelIsLoaded(t *testing.T) {
	s := Strict(t, Ollama)
	for _, step := range []struct{ method, path, want string }{
		{http.MethodGet, "version", `"version"`},
		{http.MethodGet, "tags", `"name":"qwen3:8b"`},
		{http.MethodPost, "show", `"qwen3.context_length":40960},"capabilities":["completion","tools","thinking"]`},
		{http.MethodGet, "ps", `{"models":[]}`},
		{http.MethodPost, "generate", `"done_reason":"load"`},
		{http.MethodGet, "ps", `"context_length":32768`},
	} {
		_, body := send(t, step.method, s.URL+"/api/"+step.path, `{"model":"qwen3:8b"}`)
		if !json.Valid([]byte(body)) {
			t.Errorf("%s is not JSON: %s", step.path, body)
		}
		contains(t, body, step.want)
	}
}

func TestTheLenientServerNamesTheTools(t *testing.T) {
	s := New(t, Say("hello"))
	send(t, http.MethodPost, s.URL+"/v1"+chatAt, "{"+sayHi+","+list("tools", chatTool)+"}")
	if r := s.Last(); !slices.Equal(r.ToolNames, []string{"ls"}) || r.ToolBytes != len("["+chatTool+"]") {
		t.Errorf("tools %v in %d bytes", r.ToolNames, r.ToolBytes)
	}
}
