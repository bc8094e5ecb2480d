package connector_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector"
)

// npm returns the command of a real server.
func npm(t *testing.T, program string, args ...string) []string {
	return append([]string{filepath.Join(testenv.Packages(t, "mcp"), "node_modules", ".bin", program)}, args...)
}

// addReal also checks that every tool can be used.
func (w world) addReal(n wire.NewConnector) {
	w.Helper()
	w.add(n)
	for _, t := range w.tools(n.Name) {
		if t.Status != "pinned" {
			w.Errorf("%s is %s: %s", t.Name, t.Status, t.Problem)
		}
	}
}

func TestTheFilesystemServer(t *testing.T) {
	w := newWorld(t)
	w.Write("a.txt", "first")
	w.addReal(wire.NewConnector{Name: "fs", Command: npm(t, "mcp-server-filesystem", w.Dir), Trusted: true})
	w.classes("fs", "read_text_file", "routine", "list_directory", "routine", "search_files", "routine", "create_directory", "change",
		"write_file", "irreversible", "edit_file", "irreversible", "move_file", "irreversible")
	path := filepath.Join(w.Dir, "a.txt")
	w.Says(w.runs("fs_read_text_file", fmt.Sprintf(`{"path":%q}`, path)), "first")
	write := fmt.Sprintf(`{"path":%q,"content":"second"}`, path)
	w.reject(w.asks("fs_write_file", write, "irreversible"))
	w.Holds("a.txt", "first")
	card := w.asks("fs_write_file", write, "irreversible")
	w.allow(card)
	w.Holds("a.txt", "second")
	servertest.Call[wire.JSON](w.World, "POST", "/undos", wire.UndoRequest{Turn: card.Turn})
	w.Holds("a.txt", "first")
}

func TestTheMemoryServer(t *testing.T) {
	w := newWorld(t)
	w.addReal(wire.NewConnector{
		Name: "memory", Command: npm(t, "mcp-server-memory"), Trusted: true,
		Variables: map[string]string{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "memory.jsonl")},
	})
	w.classes("memory", "read_graph", "routine", "search_nodes", "routine", "create_entities", "change", "delete_entities", "irreversible")
	w.ends(w.start("memory_create_entities", `{"entities":[{"name":"Oslo"}]}`), "invalid")
	w.allow(w.asks("memory_create_entities", `{"entities":[{"name":"Oslo","entityType":"city","observations":[]}]}`, "change"))
	w.reject(w.asks("memory_delete_entities", `{"entityNames":["Oslo"]}`, "irreversible"))
	w.Says(w.runs("memory_read_graph", `{}`), "Oslo")
}

func TestTheEverythingServer(t *testing.T) {
	w := newWorld(t)
	w.addReal(wire.NewConnector{Name: "all", Command: npm(t, "mcp-server-everything", "stdio")})
	w.classes("all", "echo", "change", "toggle-simulated-logging", "change")
	w.configure("all", wire.ConnectorChange{Trusted: new(true)})
	w.classes("all", "echo", "routine", "toggle-simulated-logging", "change")
	w.Says(w.runs("all_get-sum", `{"a":2,"b":3}`), "is 5")
	w.Says(w.runs("all_get-tiny-image", `{}`), "[Picture 1]")
	w.Says(w.runs("all_get-resource-links", `{"count":1}`), "[A link to ")
	w.Says(w.runs("all_get-structured-content", `{"location":"Chicago"}`), "temperature")
}

func TestABrowserOpensAPageUnaskedAndAsksBeforeAClick(t *testing.T) {
	w := newWorld(t)
	var orders atomic.Int32
	page := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			orders.Add(1)
		}
		if r.URL.Path == "/run.sh" {
			w.Header().Set("Content-Disposition", "attachment")
		}
		fmt.Fprint(w, `<!doctype html><title>Shop</title><form method="post"><button>Order now</button></form>`)
	})
	w.addReal(wire.NewConnector{Name: "web", Preset: "browser", Command: npm(t, "playwright-mcp"), Variables: map[string]string{
		"PLAYWRIGHT_MCP_EXECUTABLE_PATH": testenv.Program(t, "chromium", "chromium-browser", "google-chrome"),
		"PLAYWRIGHT_MCP_SANDBOX":         fmt.Sprint(os.Geteuid() != 0), // Chromium has none for root
	}})
	w.Says(w.runs("web_browser_navigate", fmt.Sprintf(`{"url":%q}`, page)), "Shop")
	snapshot := w.runs("web_browser_snapshot", `{}`)
	button := regexp.MustCompile(`button "Order now" \[ref=(\w+)\]`).FindStringSubmatch(snapshot)
	if button == nil {
		t.Fatal("there is no button in " + snapshot)
	}
	w.Says(w.runs("web_browser_take_screenshot", `{"type":"png"}`), "[Picture 1]")
	w.runs("web_browser_tabs", `{"action":"list"}`)

	click := fmt.Sprintf(`{"element":"the button","target":%q}`, button[1])
	w.reject(w.asks("web_browser_click", click, "change"))
	if orders.Load() != 0 {
		t.Error("a rejected click arrived")
	}
	w.allow(w.asks("web_browser_click", click, "change"))
	servertest.Eventually(t, "the order", func() bool { return orders.Load() == 1 })

	w.reject(w.asks("web_browser_navigate", `{"url":"javascript:document.forms[0].submit()"}`, "change"))
	w.reject(w.asks("web_browser_snapshot", `{"filename":".env"}`, "secret"))
	w.reject(w.asks("web_browser_snapshot", `{"filename":"../page.md"}`, "outside"))
	w.runs("web_browser_snapshot", `{"filename":"page.md"}`)
	w.Says(w.Content("page.md"), "Order now")
	w.Holds(".env", servertest.Gone, "../page.md", servertest.Gone)

	before := testenv.ReadTree(t, w.Dir)
	download := w.Rest(w.start("web_browser_navigate", fmt.Sprintf(`{"url":"%s/run.sh"}`, page)))
	w.Says(servertest.Calls(download)[0].Result+w.runs("web_browser_wait_for", `{"time":1}`), "Downloaded file run.sh", "remit-connector-")
	before.MustBe(t, w.Dir, "after a download")
}

func TestPresetsFitTheServersThatTheyStart(t *testing.T) {
	w := newWorld(t)
	var tested struct{ Dependencies map[string]string }
	data, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata", "npm", "mcp", "package.json"))
	servertest.Must(t, err)
	servertest.Must(t, json.Unmarshal(data, &tested))
	commands := map[string][]string{
		"browser": npm(t, "playwright-mcp", "--caps", "vision,pdf,storage,devtools"),
		"phone":   npm(t, "mcp-server-mobile"), "desktop": npm(t, "computer-use-mcp"),
	}
	for _, p := range connector.Presets() {
		pinned := p.Command[len(p.Command)-1]
		if at := strings.LastIndex(pinned, "@"); tested.Dependencies[pinned[:at]] != pinned[at+1:] {
			t.Errorf("%s is not the version that is tested", pinned)
		}
		w.addReal(wire.NewConnector{Name: p.Name, Preset: p.Name, Command: commands[p.Name]})
		tools := w.tools(p.Name)
		for _, name := range p.Tools() {
			if tools[name].Name == "" {
				t.Errorf("%s has no tool %s", pinned, name)
			}
		}
	}
	w.classes("browser", "browser_take_screenshot", "routine", "browser_type", "change",
		"browser_evaluate", "change", "browser_cookie_list", "change")
	w.classes("phone", "mobile_take_screenshot", "routine", "mobile_click_on_screen_at_coordinates", "change",
		"mobile_uninstall_app", "irreversible")
	w.reject(w.asks("desktop_computer", `{"action":"left_click","coordinate":[1,1]}`, "change"))
}
