package wire

// A Workspace is one or more folders that agents work in.
type Workspace struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Folders   []string `json:"folders"`
	Gone      []string `json:"gone,omitempty" doc:"Those of its folders that are no longer at their paths"`
	Owner     string   `json:"owner"`
	OwnerName string   `json:"owner_name"`
	Access    string   `json:"access,omitempty" doc:"The caller's: own, read, work or publish"`
	Level     string   `json:"level"`
	WarnCalls int      `json:"warn_calls"`
	MaxCalls  int      `json:"max_calls"`
	NoNetwork bool     `json:"no_network"`

	DeleteScratch bool `json:"delete_scratch" doc:"An agent may delete, unasked, what it made in its conversation and nobody changed since"`

	RequireGrants bool `json:"require_grants" doc:"In a conversation without a grant, every call is confirmed by hand"`
}

// An OpenWorkspace finds the workspace of a folder on the server, or makes one.
type OpenWorkspace struct {
	Folder string `json:"folder" doc:"A full path, or the name or id of one of the caller's workspaces"`
	Path   string `json:"path,omitempty" doc:"The PATH of its commands"`

	Shell map[string]string `json:"shell,omitempty" doc:"The variables of its owner's shell, which count in place of the server's. Never stored or shown"` //nolint:lll // a tag cannot be wrapped
}

// A WorkspaceChange sets the fields that it holds.
type WorkspaceChange struct {
	Name          *string   `json:"name,omitempty"`
	Folders       *[]string `json:"folders,omitempty"`
	WarnCalls     *int      `json:"warn_calls,omitempty"`
	MaxCalls      *int      `json:"max_calls,omitempty"`
	NoNetwork     *bool     `json:"no_network,omitempty"`
	DeleteScratch *bool     `json:"delete_scratch,omitempty"`
	RequireGrants *bool     `json:"require_grants,omitempty"`
}

// A Variable is given to a workspace's commands.
type Variable struct {
	Name string `json:"name"`
	Value
}

// A Value is a variable's. A secret one is never shown again.
type Value struct {
	Value  string `json:"value"`
	Secret bool   `json:"secret,omitempty"`
}

// A Shield is the level in force, and what it follows from.
type Shield struct {
	Level        string            `json:"level" doc:"The lowest of the three, and of the mode's"`
	Organisation string            `json:"organisation"`
	Workspace    string            `json:"workspace"`
	Conversation string            `json:"conversation,omitempty"`
	ConfirmsAll  string            `json:"confirms_all,omitempty" doc:"Why every call is confirmed by hand, if it is"`
	Barred       map[string]string `json:"barred,omitempty" doc:"Why you cannot choose a level, by its name"`
}

// A LevelChange sets a level.
type LevelChange struct {
	Level   string `json:"level" doc:"ask, auto or full. Empty lets a conversation follow its workspace."`
	Confirm bool   `json:"confirm,omitempty" doc:"Needed for a raise; the error without it explains the level"`
	Allow   []Seen `json:"allow,omitempty" doc:"Waiting cards to allow too"`
}

// A Provider serves models.
type Provider struct {
	Name            string `json:"name"`
	Format          string `json:"format"`
	BaseURL         string `json:"base_url,omitempty"`
	HasKey          bool   `json:"has_key"`
	ContextTokens   int    `json:"context_tokens,omitempty"`
	FromEnvironment bool   `json:"from_environment"`
}

// A ProviderSetup adds or replaces a provider.
type ProviderSetup struct {
	Format        string `json:"format,omitempty" enum:"anthropic,openai,responses" doc:"A known provider needs none"`
	BaseURL       string `json:"base_url,omitempty"`
	Key           string `json:"key,omitempty"`
	ContextTokens int    `json:"context_tokens,omitempty"`
}

// A Model can be named in a turn.
type Model struct {
	Name          string   `json:"name"`
	Default       bool     `json:"default"`
	ContextTokens int      `json:"context_tokens,omitempty" doc:"Absent if it is unknown"`
	OutputTokens  int      `json:"output_tokens,omitempty" doc:"The most of one reply; absent if it is unknown"`
	Efforts       []string `json:"efforts,omitempty" doc:"The efforts of reasoning that it takes"`
	Price         *Price   `json:"price,omitempty" doc:"Absent if it is unknown"`
}

// An Environment sets up providers until the server ends. It holds "model", and for a known
// provider NAME_key and NAME_base_url. It is never stored.
type Environment map[string]string

// A System describes the server.
type System struct {
	Version string  `json:"version"`
	URL     string  `json:"url"`
	Sandbox Sandbox `json:"sandbox"`
}

// A Sandbox is what confines commands.
type Sandbox struct {
	Tier    string   `json:"tier"`
	Label   string   `json:"label"`
	Limits  []string `json:"limits" doc:"What it does not protect"`
	Skipped []string `json:"skipped" doc:"Why each stronger tier is not used"`
}
