// Package hook puts other coding agents, such as Claude Code, behind the gate. Such an agent is called a client
// here. It runs its own tools, but asks its hook, `remit hook CLIENT`, before each call and reports to it afterwards.
//
// Start at Handler.Handle, which answers one event: event.go reads it, and answer.go words the reply. Besides,
// settings.go registers the hook in a client's settings, and check.go tests that it works.
package hook

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The time-outs that the clients are given.
const (
	Patience = 8 * time.Hour   // for a call, and so the longest that a card can hold one
	Briefly  = 5 * time.Minute // for every other event
)

// A step is what a client's event means to Remit.
type step int

const (
	ignored step = iota
	prompt
	before
	permission // the client is about to ask its own question
	after
	failure
	end
)

type event struct {
	name string
	step step
}

// A Client is a coding agent that Remit can hold.
type Client struct {
	Name, Title string
	// Prompts says what becomes of the client's own questions, and Caveat what else its user must know.
	Prompts, Caveat string

	// The settings are in file, under the folder that variable names, or else under folder in the home folder.
	variable, folder, file string
	events                 []event
	// What the client's reader of JSON forgives.
	takesComments, takesBOM bool
}

const promptsReplaced = "Remit's cards replace its own permission prompts. To have both, connect with --keep-prompts."

var (
	claude = &Client{
		Name: "claude", Title: "Claude Code", Prompts: promptsReplaced,
		variable: "CLAUDE_CONFIG_DIR", folder: ".claude", file: "settings.json", takesBOM: true,
		events: []event{
			{"UserPromptSubmit", prompt}, {"PreToolUse", before}, {"PostToolUse", after}, {"PostToolUseFailure", failure},
			{"Stop", end}, {"Interrupt", end}, {"StopFailure", end}, {"SessionEnd", end},
		},
	}
	codex = &Client{
		Name: "codex", Title: "Codex", Prompts: promptsReplaced,
		Caveat:   "Codex silently skips a hook until you trust it: start codex, enter /hooks, and trust all of Remit's.",
		variable: "CODEX_HOME", folder: ".codex", file: "hooks.json",
		events: []event{
			{"UserPromptSubmit", prompt}, {"PreToolUse", before}, {"PermissionRequest", permission}, {"PostToolUse", after},
			{"Stop", end}, {"Interrupt", end},
		},
	}
	gemini = &Client{
		Name: "gemini", Title: "Gemini CLI",
		Prompts:  "No hook can replace its own prompts. To be asked by Remit alone, start it with --yolo.",
		Caveat:   "Gemini CLI runs no hook in a folder that you have not told it to trust.",
		variable: "GEMINI_CLI_HOME", file: ".gemini/settings.json", takesComments: true,
		events: []event{{"BeforeAgent", prompt}, {"BeforeTool", before}, {"AfterTool", after}, {"AfterAgent", end}, {"SessionEnd", end}},
	}
	cursor = &Client{
		Name: "cursor", Title: "Cursor",
		Prompts: "Its own prompts follow its own settings.",
		Caveat:  "Remit's tests cover Cursor's payloads, but not Cursor itself: try a harmless deletion first.",
		folder:  ".cursor", file: "hooks.json",
		events: []event{
			{"beforeSubmitPrompt", prompt}, {"preToolUse", before}, {"postToolUse", after}, {"postToolUseFailure", failure}, {"stop", end},
		},
	}
	opencode = &Client{
		Name: "opencode", Title: "OpenCode", Prompts: promptsReplaced,
		variable: "XDG_CONFIG_HOME", folder: ".config", file: "opencode/plugins/remit.js",
		events: []event{{"prompt", prompt}, {"before", before}, {"after", after}, {"failure", failure}, {"end", end}}, // from plugin.js
	}
)

// Clients lists them all.
var Clients = []*Client{claude, codex, gemini, cursor, opencode}

// Names returns the clients' names.
func Names() []string {
	var names []string
	for _, c := range Clients {
		names = append(names, c.Name)
	}
	return names
}

// Named returns the client of that name.
func Named(name string) (*Client, error) {
	for _, c := range Clients {
		if c.Name == name {
			return c, nil
		}
	}
	return nil, fmt.Errorf("%q is not a client: use %s", name, strings.Join(Names(), ", "))
}

// File returns the path of the settings that hold the client's hooks.
func (c *Client) File() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding the home folder: %w", err)
	}
	return filepath.Abs(filepath.Join(cmp.Or(os.Getenv(c.variable), filepath.Join(home, c.folder)), c.file))
}

func (c *Client) step(name string) step {
	for _, e := range c.events {
		if e.name == name {
			return e.step
		}
	}
	if c == cursor { // it runs Claude Code's hooks too
		return claude.step(name)
	}
	return ignored
}

// callEvent names the event that comes before a call.
func (c *Client) callEvent() string {
	for _, e := range c.events {
		if e.step == before {
			return e.name
		}
	}
	return ""
}
