package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"remit/internal/agents/external"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/foreign"
	"remit/internal/work/tool"
)

// A payload holds the fields that any of the clients sends.
type payload struct {
	Event    string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	Dir      string          `json:"cwd"`
	Prompt   string          `json:"prompt,omitempty"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Ref      string          `json:"tool_use_id,omitempty"`
	Response json.RawMessage `json:"tool_response,omitempty"`
	Error    json.RawMessage `json:"error,omitempty"`

	Mode string `json:"permission_mode,omitempty"` // Claude Code's

	Parent string `json:"parent_tool_use_id,omitempty"` // Codex's
	Remote bool   `json:"tool_target_is_remote,omitempty"`

	MCP struct { // Gemini CLI's
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context,omitzero"`

	Reply string `json:"prompt_response,omitempty"` // Gemini CLI's too

	// Status is how a turn has ended: completed, aborted or error. Cursor sends it, and so does the plugin for OpenCode.
	Status string `json:"status,omitempty"`

	CursorVersion string          `json:"cursor_version,omitempty"`
	Conversation  string          `json:"conversation_id,omitempty"`
	Roots         []string        `json:"workspace_roots,omitempty"`
	Output        json.RawMessage `json:"tool_output,omitempty"`
	ErrorMessage  string          `json:"error_message,omitempty"`

	Probe bool `json:"remit_probe,omitempty"` // the doctor's
}

// An Event is what a client has sent to its hook.
type Event struct {
	// Client is the one that sent it, which for Claude Code's hook may be Cursor.
	Client *Client
	step   step
	payload
}

// Read parses an event. One that cannot be read may have been a call, and is returned as one.
func (c *Client) Read(data []byte) (Event, error) {
	e := Event{Client: c, step: before}
	if err := e.decode(data); err != nil {
		return e, fmt.Errorf("the hook's input is not a client's JSON: %w", err)
	}
	if c == claude && e.CursorVersion != "" {
		e.Client = cursor
	}
	e.step = e.Client.step(e.Event)
	return e, nil
}

func (p *payload) decode(data []byte) error {
	decoded, err := text.Decode(data)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(decoded), p); err != nil {
		return err
	}
	if p.Event == "" {
		return errors.New("it has no hook_event_name")
	}
	return nil
}

// IsCall reports whether the client waits for permission to use a tool.
func (e Event) IsCall() bool { return e.step == before }

// NeedsServer is false for an event that is no reason to start one, such as leaving an agent.
func (e Event) NeedsServer() bool { return e.step != end && e.step != permission }

// session takes Claude Code's folder from its variable, since its cwd follows the agent's cd.
func (e Event) session(project string) external.Session {
	s := external.Session{Client: e.Client.Name, Key: cmp.Or(e.Conversation, e.Session), Dir: e.Dir}
	switch {
	case e.Client == claude:
		s.Dir = cmp.Or(project, e.Dir)
	case e.Client == cursor && len(e.Roots) > 0:
		s.Dir = e.Roots[0]
	}
	s.Dir = cmp.Or(s.Dir, "/") // a window without a folder has no workspace
	return s
}

func (e Event) call(s external.Session) external.HookCall {
	name := e.Tool
	args := foreign.Args{Dir: cmp.Or(e.Dir, s.Dir), Input: e.Input}
	switch {
	case e.Remote: // its paths mean nothing here, so it is a tool that Remit does not know
		name = "remote_" + name
	case e.MCP.Server != "":
		name = "mcp__" + e.MCP.Server + "__" + e.MCP.Tool
	case e.Client == codex && (name == "Bash" || name == "apply_patch"):
		name, args = plainCommand(name, args)
	}
	return external.HookCall{Ref: e.Ref, Tool: name, Args: marshal(args)}
}

// patchLine is the form in which Codex's models pass a patch through the shell.
var patchLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:cd ([\w/][\w/-]*) && )?apply_?patch <<'(\w+)'\n`)
})

// plainCommand gives one act of Codex the same arguments in each of its events. Its own
// question adds a description, and a patch in a command line comes again as apply_patch.
func plainCommand(name string, args foreign.Args) (string, foreign.Args) {
	var input map[string]json.RawMessage
	var command string
	if json.Unmarshal(args.Input, &input) != nil || json.Unmarshal(input["command"], &command) != nil {
		return name, args // the gate says what is wrong with it
	}
	if dir, patch, ok := patchIn(command); ok && name == "Bash" {
		if filepath.IsAbs(dir) {
			args.Dir = ""
		}
		name, command = "apply_patch", patch
		args.Dir = filepath.Join(args.Dir, dir)
	}
	args.Input = marshal(map[string]string{"command": command})
	return name, args
}

// patchIn returns the patch in a command line that does nothing but apply one, and the folder that it changes to first.
func patchIn(command string) (dir, patch string, ok bool) {
	m := patchLine().FindStringSubmatch(command)
	if m == nil {
		return "", "", false
	}
	start, dir, endMarker := m[0], m[1], m[2]
	body := command[len(start)-1:] + "\n" // from the first line's end, so that the marker always follows a newline
	patch, rest, _ := strings.Cut(body, "\n"+endMarker+"\n")
	if strings.TrimSpace(rest) != "" {
		return "", "", false
	}
	return dir, strings.TrimSpace(patch), true
}

// noReply is the reply that Gemini CLI reports for a turn that was cancelled, or failed, before its model said anything.
const noReply = "[no response text]"

// ending reads an event that ends a turn.
func (e Event) ending() external.Ending {
	switch {
	case e.Event == "Interrupt" || e.Status == "aborted":
		return external.Interrupted
	case e.Event == "StopFailure" || e.Status == "error":
		return external.Broken
	case e.Event == "SessionEnd" || e.Reply == noReply:
		return external.Unreported
	}
	return external.Completed
}

// result reads how a call has ended, from whichever fields its client uses.
func (e Event) result() tool.Result {
	r := tool.Result{Failed: e.step == failure}
	var parts struct {
		Stdout, Stderr *string
		LLMContent     json.RawMessage
		Error          struct{ Message string }
	}
	_ = json.Unmarshal(e.Response, &parts) // any other shape is kept as it is
	switch {
	case parts.Error.Message != "":
		r.Text, r.Failed = parts.Error.Message, true
	case parts.Stdout != nil && parts.Stderr != nil:
		r.Text = strings.TrimSpace(*parts.Stdout + "\n" + *parts.Stderr)
	default:
		r.Text = cmp.Or(textOf(e.Error), e.ErrorMessage, textOf(parts.LLMContent), textOf(e.Response), textOf(e.Output))
	}
	return r
}

// textOf returns a JSON string's text, or any other value's JSON.
func textOf(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}
