package mcp_test

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"

	"remit/internal/lib/testenv"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

// The results that the suite wants of its tools. The connector's name, test, completes theirs.
const (
	words   = `{"type":"text","text":"This is a simple text response for testing."}`
	picture = `{"type":"image","mimeType":"image/png",` +
		`"data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="}`
	resource = `{"type":"resource","resource":{"uri":"test://resource","mimeType":"text/plain","text":"Embedded."}}`
)

var fixtures = map[string]string{
	"simple_text":            `{"content":[` + words + `]}`,
	"image_content":          `{"content":[` + picture + `]}`,
	"audio_content":          `{"content":[{"type":"audio","mimeType":"audio/wav","data":"UklGRgAAAABXQVZF"}]}`,
	"embedded_resource":      `{"content":[` + resource + `]}`,
	"multiple_content_types": `{"content":[` + words + `,` + picture + `,` + resource + `]}`,
	"error_handling":         `{"content":[` + words + `],"isError":true}`,
	"tool_with_progress":     "",
	"logging_tool":           "",
	"streaming_elicitation":  "",
}

const richTool = `{"name":"schema_2020_12_tool","inputSchema":{
	"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","additionalProperties":false,
	"$defs":{"address":{"$anchor":"addressDef","type":"object"}},
	"properties":{"from":{"$ref":"#addressDef"},"to":{"$ref":"#/$defs/address"}},
	"allOf":[{"anyOf":[{"required":["from"]},{"required":["to"]}]}],
	"if":{"required":["from"]},"then":{"required":["to"]},"else":{"maxProperties":1}}}`

// TestConformance fails on any failure that testdata does not list, and on any listed one that passes.
func TestConformance(t *testing.T) {
	suite := filepath.Join(testenv.Packages(t, "mcp"), "node_modules", ".bin", "conformance")
	if exec.Command(testenv.Program(t, "node"), "--eval", `process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)`).Run() != nil {
		testenv.Missing(t, "the conformance suite needs Node 22 or later")
	}
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			// The suite cannot send a token, so a proxy at the server's public address adds it, and changes nothing else.
			front := httptest.NewUnstartedServer(nil)
			defer front.Close()
			w := withAgent(servertest.New(t, func(c *server.Config) {
				c.PublicURL = "http://" + front.Listener.Addr().String()
			}))
			target, err := url.Parse(w.Server.URL)
			servertest.Must(t, err)
			proxy := httputil.NewSingleHostReverseProxy(target)
			proxy.Transport, front.Config.Handler = w, proxy
			front.Start()

			script, granted := connectortest.Script{Results: fixtures}, []string{}
			for name := range fixtures {
				script.Tools = append(script.Tools, connectortest.Tool(name, connectortest.Reads))
				granted = append(granted, "test_"+name)
			}
			s := w.serve("test", script)
			w.serve("json", connectortest.Script{Tools: []string{richTool}})
			w.bound(append(granted, "json_schema_2020_12_tool")...)

			expected, err := filepath.Abs(filepath.Join("testdata", "expected-failures-"+protocol+".yaml"))
			servertest.Must(t, err)
			cmd := exec.CommandContext(t.Context(), suite, "server",
				"--url", front.URL+"/mcp", "--requirements", protocol, "--expected-failures", expected)
			cmd.Dir = t.TempDir()
			out, err := cmd.CombinedOutput()
			t.Logf("%s", out)
			if err != nil {
				t.Error(err)
			}
			w.Says(string(out), "✓ json-schema-2020-12") // which the suite does not score
			// A refusal of Remit's could pass for the results of these.
			for _, name := range []string{"simple_text", "error_handling", "tool_with_progress"} {
				w.Says(fmt.Sprint(s.Calls()), name)
			}
		})
	}
}
