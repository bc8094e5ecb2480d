package connector_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestABadDefinitionSpoilsOnlyItsOwnTool(t *testing.T) {
	w := newWorld(t)
	bad := map[string]string{
		"none":     `"description":"x"`,
		"list":     `"inputSchema":{"type":"array"}`,
		"word":     `"inputSchema":"object"`,
		"property": `"inputSchema":{"type":"object","properties":{"a":5}}`,
		"remote":   `"inputSchema":{"type":"object","properties":{"a":{"$ref":"` + w.Model.URL + `/schema"}}}`,
		"circle":   `"inputSchema":{"type":"object","$ref":"#"}`,
		"hint":     `"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":"yes"}`,
		"huge":     `"inputSchema":{"type":"object"},"description":"` + strings.Repeat("x", 200<<10) + `"`,
	}
	s := script{Tools: []string{
		"5", `{"inputSchema":{"type":"object"}}`, define("look", reads), define("look", destroys),
		`{"name":"tree","inputSchema":{"type":"object","properties":{"in":{"$ref":"#"},"id":{"pattern":"^(?!x)"}}},` +
			`"annotations":` + reads + `}`,
	}}
	for name, rest := range bad {
		s.Tools = append(s.Tools, fmt.Sprintf(`{"name":%q,%s}`, name, rest))
	}
	w.serve("odd", s)
	w.runs("odd_look", `{}`)
	w.runs("odd_tree", `{"in":{"in":{"id":"a"}}}`)
	tools := w.tools("odd")
	for name := range bad {
		if tool := tools[name]; tool.Status != "unusable" || tool.Problem == "" || strings.Contains(w.Model.Last().Body, "odd_"+name) {
			t.Errorf("%s is %s, or was offered", name, tool.Status)
		}
	}
}

func TestEachToolGetsAFreeNameThatProvidersTake(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("n", 70)
	s := w.serve("read", script{Tools: []string{
		define("file", reads), define("a.b", reads), define("a/b", reads), define(long+"1", reads), define(long+"2", reads),
	}})
	tools := w.tools("read")
	for own, want := range map[string]string{
		"file": "read_file_2", "a.b": "read_a_b", "a/b": "read_a_b_2",
		long + "1": "read_" + long[:59], long + "2": "read_" + long[:57] + "_2",
	} {
		if got := tools[own].Name; got != want {
			t.Errorf("%s is offered as %s, want %s", own, got, want)
		}
	}
	w.runs("read_a_b_2", `{}`)
	w.got(s, "a/b {}")
}

func TestEveryKindOfResultIsReadable(t *testing.T) {
	w := newWorld(t)
	s := script{Tools: []string{define("look", reads)}, Results: map[string]string{}}
	cases := []struct{ result, status, says string }{
		{`{"content":[]}`, "done", "empty"},
		{`{"content":[],"structuredContent":{"n":1}}`, "done", `{"n":1}`},
		{`{"content":[{"type":"text","text":"no such row"}],"isError":true}`, "failed", "no such row"},
		{`{"content":[{"type":"text","text":"a\u0000b"}]}`, "done", "b"},
		{`{"content":[{"type":"image","data":"AAAA","mimeType":"image/png"}]}`, "done", "left out"},
		{`{"content":[{"type":"resource","resource":{"uri":"x:1","text":"inside"}},{"type":"new"}]}`, "done", "inside"},
		{`{"content":"words"}`, "failed", "not a result of MCP"},
		{`{"content":[{"type":"text","text":"start ` + strings.Repeat("x", 5<<20) + `"}]}`, "done", "start x"},
	}
	server := w.serve("odd", s)
	w.Says(w.fails("odd_look", `{"do":"refuse"}`), "not today")
	for _, c := range cases {
		s.Results["look"] = c.result
		server.Follow(s)
		result := w.ends(w.start("odd_look", `{}`), c.status)
		w.Says(result, c.says)
		if len(result) > 64<<10 {
			t.Errorf("a result holds %d bytes", len(result))
		}
	}
}
