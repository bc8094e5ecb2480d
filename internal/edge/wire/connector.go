package wire

// A Connector is an MCP server whose tools agents can use. Only admins see how it is reached.
type Connector struct {
	Name        string `json:"name"`
	State       string `json:"state" doc:"idle, connected, failing or needs_sign_in. An idle one starts with the next call."`
	Failure     string `json:"failure,omitempty"`
	Environment string `json:"environment"`
	Trusted     bool   `json:"trusted"`
	Timeout     int    `json:"timeout_seconds"`
	Price       string `json:"price,omitempty" doc:"Of a call to which no rule gives one"`
	Preset      string `json:"preset,omitempty"`
	Suggested   string `json:"suggested_preset,omitempty" doc:"A preset that is made for its command"`
	Tools       int    `json:"tools"`
	Unseen      int    `json:"unseen_tools" doc:"How many are new or changed, and wait for an admin"`

	Command   []string          `json:"command,omitempty"`
	Dir       string            `json:"dir,omitempty"`
	URL       string            `json:"url,omitempty"`
	OAuth     bool              `json:"oauth,omitempty"`
	HasToken  bool              `json:"has_token,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	Secrets   []string          `json:"secrets,omitempty" doc:"The names of its secret variables"`
}

// A NewConnector has a command, a preset or an address.
type NewConnector struct {
	Name    string   `json:"name"`
	Preset  string   `json:"preset,omitempty" doc:"browser, phone or desktop. It brings a command, unless one is given."`
	Command []string `json:"command,omitempty" doc:"A program and its arguments. No shell runs it."`
	Dir     string   `json:"dir,omitempty" doc:"Where the command runs; a folder of its own if left out"`
	Path    string   `json:"path,omitempty" doc:"The command's PATH; the server's if left out"`

	URL          string `json:"url,omitempty" doc:"The address of a server that speaks streamable HTTP"`
	Token        string `json:"token,omitempty" doc:"Sent as a bearer token"`
	OAuth        bool   `json:"oauth,omitempty"`
	ClientID     string `json:"client_id,omitempty" doc:"For OAuth, if Remit cannot register itself"`
	ClientSecret string `json:"client_secret,omitempty"`

	Variables   map[string]string `json:"variables,omitempty" doc:"A command's environment, or the headers of each request"`
	Secrets     map[string]string `json:"secrets,omitempty" doc:"Variables that are stored encrypted, and hidden in results"`
	Environment string            `json:"environment,omitempty" doc:"dev, preview or live; dev if left out"`
	Trusted     bool              `json:"trusted,omitempty" doc:"Believe the tools that say they only read"`

	Price string `json:"price,omitempty" doc:"Of a call to which no rule gives one. Under a spending limit, a call without a price is denied."` //nolint:lll // a tag cannot be wrapped

	Timeout int `json:"timeout_seconds,omitempty" doc:"Of one call; 120 if left out"`
}

// A ConnectorChange changes the fields that it holds.
type ConnectorChange struct {
	Command     []string          `json:"command,omitempty"`
	Path        *string           `json:"path,omitempty"`
	Token       *string           `json:"token,omitempty" doc:"Empty to remove it"`
	Variables   map[string]string `json:"variables,omitempty" doc:"To add or replace"`
	Secrets     map[string]string `json:"secrets,omitempty" doc:"To add or replace"`
	Unset       []string          `json:"unset,omitempty" doc:"The names of variables and secrets to remove"`
	Environment *string           `json:"environment,omitempty"`
	Trusted     *bool             `json:"trusted,omitempty"`
	Price       *string           `json:"price,omitempty" doc:"Empty to remove it"`
	Timeout     *int              `json:"timeout_seconds,omitempty"`
}

// A ConnectorTool is one tool of a connector.
type ConnectorTool struct {
	Name        string     `json:"name" doc:"As agents call it"`
	OwnName     string     `json:"own_name" doc:"As the connector calls it"`
	Class       string     `json:"class" doc:"Of a call that meets no rule's condition"`
	Price       string     `json:"price,omitempty" doc:"Of such a call. Left out if nobody has set one."`
	Status      string     `json:"status" doc:"pinned, new, changed or unusable"`
	Problem     string     `json:"problem,omitempty" doc:"Why it is unusable"`
	Description string     `json:"description"`
	Annotations JSON       `json:"annotations" doc:"As it declares them"`
	Rules       []ToolRule `json:"rules" doc:"An admin's, in order"`
	PresetRules []ToolRule `json:"preset_rules,omitempty" doc:"They follow an admin's"`
	Digest      string     `json:"digest" doc:"Of its definition"`
	Diff        string     `json:"diff,omitempty" doc:"From the pinned definition"`
}

// A ToolRule gives a class, a price or both to the calls that meet its condition.
type ToolRule struct {
	When  string `json:"when,omitempty" doc:"CEL, with the arguments in args. Left out for every call."`
	Class string `json:"class,omitempty"`
	Price string `json:"price,omitempty" doc:"A decimal amount"`
}

// Definitions are those that an admin has seen.
type Definitions struct {
	Digests map[string]string `json:"digests" doc:"By the tool's name"`
}

// A ConnectorPreset is a connector that Remit knows.
type ConnectorPreset struct {
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Command []string `json:"command"`
}

// A ConnectorSignIn is OAuth that has begun.
type ConnectorSignIn struct {
	URL string `json:"url" doc:"To open within 10 minutes, in a browser where the same admin is signed in to Remit"`
}
