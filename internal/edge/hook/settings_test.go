//go:build unix

package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

var setup = Setup{Program: "/opt/my tools/it's/remit", Home: "/data/$HOME"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// settingsOf gives the client a made-up home folder, and settings unless they are empty.
func settingsOf(t *testing.T, c *Client, content string) (file string) {
	t.Setenv("HOME", t.TempDir())
	for _, other := range Clients {
		if other.variable != "" {
			t.Setenv(other.variable, "")
		}
	}
	file, err := c.File()
	must(t, err)
	if content != "" {
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(content), 0o640))
	}
	return file
}

func content(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return string(data)
}

func connect(t *testing.T, c *Client, s Setup, wantChange bool) {
	t.Helper()
	if changed, err := c.Connect(s); err != nil || changed != wantChange {
		t.Fatalf("connecting: changed %v, %v", changed, err)
	}
}

func disconnect(t *testing.T, c *Client, wantChange bool) {
	t.Helper()
	if changed, err := c.Disconnect(); err != nil || changed != wantChange {
		t.Fatalf("disconnecting: changed %v, %v", changed, err)
	}
}

// within reports whether all of a's bytes are in b, in order.
func within(a, b string) bool {
	for i := range len(b) {
		a = strings.TrimPrefix(a, b[i:i+1])
	}
	return a == ""
}

const usersOwn = `{
    "model": "opus",
    "big": 12345678901234567890.10,
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "logger 'before the remit hook' >&2"}]}
        ],
        "Notification": []
    },
    "env": {"GRÜSSE": "\u00e9 <b>"}
}
`

const commented = `// Mine.
{
	/* the look */ "ui": {"theme": "ANSI"}, // for now
	"hooks": {
		"BeforeTool": [
			// none yet
		],
		"AfterTool": [{"hooks": [{"command": "fmt"}]} /* keep */] // formats
	}
	// the end
}`

func TestOtherSettingsKeepTheirBytes(t *testing.T) {
	const doesMore = `{"hooks": {"Stop": [{"hooks": [{"command": "log.sh; remit hook claude"}, {"command": "/opt/premit hook claude"}]}]}}`
	for name, c := range map[string]struct {
		*Client
		old string
	}{
		"own hooks":             {claude, usersOwn},
		"Windows":               {claude, bom + strings.ReplaceAll(usersOwn, "\n", "\r\n")},
		"a line that does more": {claude, doesMore},
		"one line":              {claude, `{"model":"opus"}`},
		"no settings":           {claude, "{}\n"},
		"hooks twice":           {claude, `{"hooks": 1, "hooks": {"Stop": [{"hooks": [{"command": "say"}]}]}}`},
		"Codex":                 {codex, usersOwn},
		"comments":              {gemini, commented},
		"comments, Windows":     {gemini, strings.ReplaceAll(commented, "\n", "\r\n")},
		"only a comment":        {gemini, "{\n  // later\n}\n"},
		"comment after last":    {gemini, "{\"a\": 1 // why\n}"},
		"Cursor":                {cursor, `{"version": 1, "hooks": {"preToolUse": [{"command": "./audit.sh"}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			file := settingsOf(t, c.Client, c.old)
			connect(t, c.Client, setup, true)
			connected := content(t, file)
			if line, err := c.registered([]byte(connected)); err != nil || !strings.Contains(line, "exit 2") || !within(c.old, connected) {
				t.Fatalf("the hook is %q (%v) in\n%s", line, err, connected)
			}
			if strings.Contains(c.old, "\r\n") && strings.Count(connected, "\n") != strings.Count(connected, "\r\n") {
				t.Errorf("the line ends are mixed: %q", connected)
			}
			connect(t, c.Client, setup, false)
			connect(t, c.Client, Setup{Program: "/moved/remit", KeepPrompts: true}, true)
			if moved := content(t, file); strings.Count(moved, "--keep-prompts") != len(c.events) || strings.Contains(moved, "my tools") {
				t.Errorf("after a second setup:\n%s", moved)
			}
			disconnect(t, c.Client, true)
			disconnect(t, c.Client, false)
			if info, _ := os.Stat(file); content(t, file) != c.old || info.Mode() != 0o640 {
				t.Errorf("got %v\n%s\nwant\n%s", info.Mode(), content(t, file), c.old)
			}
		})
	}
}

func TestWhatWasAddedMeanwhileStays(t *testing.T) {
	file := settingsOf(t, gemini, "")
	connect(t, gemini, setup, true)
	edited := strings.Replace(content(t, file), `"hooks": [`, "\"hooks\": [\n// mine first\n{\"command\": \"mine\"}, // then Remit's", 1)
	must(t, os.WriteFile(file, []byte(edited), 0o600))
	disconnect(t, gemini, true)
	left := content(t, file)
	plain, err := hujson.Minimize([]byte(left))
	_, unread := gemini.parse([]byte(left))
	keepsComments := strings.Contains(left, "// mine first") && strings.Contains(left, "// then Remit's")
	if err != nil || unread != nil || string(plain) != `{"hooks":{"BeforeAgent":[{"hooks":[{"command":"mine"}]}]}}` || !keepsComments {
		t.Errorf("got %v, %v:\n%s", err, unread, left)
	}
}

func TestSettingsThatDoNotParseAreLeftAlone(t *testing.T) {
	const ours = `"x": {"command": "remit hook claude"}`
	for old, why := range map[string]string{
		"{\n" + ours + "\n":                             "line 3",
		"{\n" + ours + ",\n}":                           "line 2: Claude Code accepts no comma",
		"{" + ours + " // why\n}":                       "it has a comment",
		"[{" + ours + "}]":                              "not a JSON object",
		"{" + ours + `, "hooks": []}`:                   `"hooks" is not an object`,
		"{" + ours + ", \"name\": \"Jos\xe9\"}":         "UTF-8",
		"{" + ours + "}" + strings.Repeat(" ", 1<<20):   "at most 1 MiB",
		"{" + ours + `,"a":` + strings.Repeat("[", 1e5): "left as it is",
	} {
		file := settingsOf(t, claude, old)
		_, connecting := claude.Connect(setup)
		_, disconnecting := claude.Disconnect()
		for _, err := range []error{connecting, disconnecting} {
			if err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), file) || content(t, file) != old {
				t.Errorf("%.60q: got %v, want %q", old, err, why)
			}
		}
	}
}

func TestBothGuardsAndTheTimeOutAreInTheSettings(t *testing.T) {
	for c, want := range map[*Client]limits{
		claude: {OnFailure: "block", Timeout: 8 * 3600}, codex: {OnFailure: "block", Timeout: 8 * 3600},
		gemini: {Timeout: 8 * 3600 * 1000}, cursor: {FailClosed: true, Timeout: 8 * 3600},
	} {
		file := settingsOf(t, c, "")
		connect(t, c, setup, true)
		var settings struct{ Hooks map[string][]json.RawMessage }
		must(t, json.Unmarshal([]byte(content(t, file)), &settings))
		entry := settings.Hooks[c.callEvent()][0]
		if info, _ := os.Stat(file); limitsOf(entry) != want || !strings.Contains(string(entry), ">&2; exit 2; }") || info.Mode() != 0o600 {
			t.Errorf("%s has %s, and the mode %v", c.Name, entry, info.Mode())
		}
	}
}

func TestALinkToADotfilesFolderStaysOne(t *testing.T) {
	file, kept := settingsOf(t, claude, "{}"), filepath.Join(t.TempDir(), "claude.json")
	must(t, os.Rename(file, kept))
	must(t, os.Symlink(kept, file))
	connect(t, claude, setup, true)
	if to, err := os.Readlink(file); to != kept || !mentionsHook(content(t, kept)) {
		t.Errorf("the link leads to %q, %v", to, err)
	}
}

func TestAClientsVariableMovesItsSettings(t *testing.T) {
	files := map[*Client]string{
		claude: "settings.json", codex: "hooks.json", gemini: ".gemini/settings.json", opencode: "opencode/plugins/remit.js",
	}
	for c, want := range files {
		settingsOf(t, c, "")
		dir := t.TempDir()
		t.Setenv(c.variable, dir)
		connect(t, c, setup, true)
		if !mentionsHook(content(t, filepath.Join(dir, want))) {
			t.Errorf("%s is not connected", c.Name)
		}
	}
}

func TestOnlyRemitsOwnPluginIsReplacedOrRemoved(t *testing.T) {
	file := settingsOf(t, opencode, "export const Mine = 1;\n")
	disconnect(t, opencode, false)
	if _, err := opencode.Connect(setup); err == nil || content(t, file) != "export const Mine = 1;\n" {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(file))
	connect(t, opencode, setup, true)
	connect(t, opencode, setup, false)
	disconnect(t, opencode, true)
	if _, err := os.Stat(file); err == nil {
		t.Error("the plugin is still there")
	}
}

func TestSettingsThatWeakenTheHookAreNoticed(t *testing.T) {
	for _, c := range []struct {
		*Client
		old, new, want string
	}{
		{claude, `"hooks": {`, `"disableAllHooks": true, "hooks": {`, "turn hooks off"},
		{gemini, `"hooks": {`, `"hooksConfig": {"disabled": ["remit"]}, "hooks": {`, "turn hooks off"},
		{claude, `28800`, `60`, "only part"},
		{claude, `"onFailure"`, `"async": true, "onFailure"`, "only part"},
		{codex, `"PostToolUse"`, `"Other"`, "only part"},
		{codex, `"hooks": {`, `"hooks": {,`, "cannot read its settings"},
		{opencode, `throw new Error`, `console.log`, "only part"},
	} {
		file := settingsOf(t, c.Client, "")
		connect(t, c.Client, setup, true)
		weakened := strings.Replace(content(t, file), c.old, c.new, 1)
		if _, err := c.registered([]byte(weakened)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v", c.Name, c.new, err)
		}
	}
}
