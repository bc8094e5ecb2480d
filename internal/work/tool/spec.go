package tool

import (
	"encoding/json"
	"strings"

	"remit/internal/decide/policy"
)

// A Spec is a tool's definition, as the model sees it.
type Spec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	Annotations Annotations     `json:"annotations"`

	// DeclaredSchema is set if a connector's own schema holds more than the providers of models accept.
	DeclaredSchema json.RawMessage `json:"declared_schema,omitempty"`
	// Title and OutputSchema are passed on to external agents, if a connector gave them.
	Title        string          `json:"title,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	// Connector names the connector that offers the tool, and Environment is the one that
	// the connector is tied to. Both are empty for a built-in tool.
	Connector   string             `json:"connector,omitempty"`
	Environment policy.Environment `json:"environment,omitempty"`
	// Device is set for a tool that controls a phone or a desktop. The form for a grant leaves those off.
	Device bool `json:"device,omitempty"`
	// Origin identifies what stands behind a connector's tool. When that changes, so does the tool's digest.
	Origin string `json:"origin,omitempty"`

	// The fields below are no part of a tool's digest, which is made from its JSON.

	// Needs is what the organisation must have turned on for a built-in tool.
	Needs Need `json:"-"`
	// OptIn is set for a built-in tool that a saved agent or a task gets only if a person chooses it.
	OptIn bool `json:"-"`
}

// A Need is something that a tool cannot work without, and that an admin can turn off.
type Need int

// The needs.
const (
	NeedsNothing Need = iota
	NeedsCommands
	NeedsWeb
	NeedsSearchEngine // and the web
	NeedsSubAgents
)

// isUsual reports whether a saved agent or a task gets the tool unasked. Of connectors' tools, that is a web search alone.
func (s Spec) isUsual() bool {
	if s.Connector == "" {
		return !s.OptIn
	}
	return strings.HasSuffix(s.Name, "web_search") || strings.HasSuffix(s.Name, "search_web")
}

// WholeSchema returns the schema that arguments are checked against, and that external agents see.
func (s Spec) WholeSchema() json.RawMessage {
	if s.DeclaredSchema != nil {
		return s.DeclaredSchema
	}
	return s.Schema
}

// The tools that only external agents get, and that do not pass the gate.
const (
	GrantBind     = "grant_bind"
	ActionStatus  = "action_status"
	ActionPrepare = "action_prepare"
)

// GatewayTools lists them. No other tool may take their names.
var GatewayTools = []string{GrantBind, ActionStatus, ActionPrepare}

// Annotations are what a tool declares about itself, in the terms of MCP.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
	// Declared is set for a connector's tool. The fields above then hold the protocol's default for each hint that it left out.
	Declared *Hints `json:"declared,omitempty"`
}

// Hints are annotations as they travel in MCP, where leaving one out says something too.
type Hints struct {
	Title       string `json:"title,omitempty"`
	ReadOnly    *bool  `json:"readOnlyHint,omitempty"`
	Destructive *bool  `json:"destructiveHint,omitempty"`
	Idempotent  *bool  `json:"idempotentHint,omitempty"`
	OpenWorld   *bool  `json:"openWorldHint,omitempty"`
}

// Annotations reads the hints with the protocol's defaults.
func (h Hints) Annotations() Annotations {
	readOnly := h.ReadOnly != nil && *h.ReadOnly
	return Annotations{
		ReadOnly: readOnly, Destructive: !readOnly && (h.Destructive == nil || *h.Destructive),
		OpenWorld: h.OpenWorld == nil || *h.OpenWorld, Declared: &h,
	}
}

// Hints returns what outside clients are told.
func (a Annotations) Hints() Hints {
	if a.Declared != nil {
		return *a.Declared
	}
	return Hints{ReadOnly: &a.ReadOnly, Destructive: &a.Destructive, OpenWorld: &a.OpenWorld}
}
