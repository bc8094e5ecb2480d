package hook

import (
	"strings"

	"remit/internal/lib/text"
)

// An answer is what a hook prints. Each client gets only its own fields: one unknown key voids an answer to Codex.
type answer struct {
	Specific specific `json:"hookSpecificOutput,omitzero"` // Claude Code and Codex

	Decision string `json:"decision,omitempty"` // Gemini CLI, and the plugin for OpenCode
	Reason   string `json:"reason,omitempty"`

	Permission string `json:"permission,omitempty"` // Cursor
	ToAgent    string `json:"agent_message,omitempty"`
	ToUser     string `json:"user_message,omitempty"`
	Continue   bool   `json:"continue,omitempty"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	Request  struct {
		Behavior string `json:"behavior"`
	} `json:"decision,omitzero"`
}

func (c *Client) deny(reason string) answer {
	switch c {
	case claude, codex:
		return answer{Specific: specific{Event: "PreToolUse", Decision: "deny", Reason: reason}}
	case cursor:
		return answer{Permission: "deny", ToAgent: reason, ToUser: reason}
	}
	return answer{Decision: "deny", Reason: reason}
}

// allow lets a call go on. Only Claude Code can be told here to skip its own prompt.
func (c *Client) allow(skipPrompt bool) answer {
	switch {
	case c == claude && skipPrompt:
		return answer{Specific: specific{Event: "PreToolUse", Decision: "allow", Reason: "Allowed by Remit."}}
	case c == claude || c == codex:
		return answer{}
	case c == cursor:
		return answer{Permission: "allow"}
	}
	return answer{Decision: "allow"}
}

// permit answers Codex's own question in its user's place.
func permit() answer {
	var a answer
	a.Specific.Event = "PermissionRequest"
	a.Specific.Request.Behavior = "allow"
	return a
}

// goOn answers an event that is no call. Cursor always wants JSON, and in the others what is printed may reach the model.
func (c *Client) goOn() answer { return answer{Continue: c == cursor} }

// printed returns what the hook prints, which for the zero answer is nothing.
func (a answer) printed() []byte {
	if a == (answer{}) {
		return nil
	}
	return marshal(a)
}

// Undecided returns what to print when Remit could not handle the event. A call is denied; after anything else the client goes on.
func (e Event) Undecided(why error) []byte {
	if !e.IsCall() {
		return e.Client.goOn().printed()
	}
	cause := text.Sentence(strings.TrimSpace(why.Error()))
	return e.Client.deny("Not run, since Remit could not decide on it: " + cause + " The user can run `remit doctor`.").printed()
}

// LeftToOwnHook returns what to print if the event has come to another client's hook, as Cursor's come to Claude
// Code's, and its own client's hook will decide on it too. Otherwise it returns nil.
func (e Event) LeftToOwnHook(to *Client) []byte {
	if to == e.Client || !e.Client.connected() {
		return nil
	}
	return answer{Permission: "allow", Continue: true}.printed()
}
