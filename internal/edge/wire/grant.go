package wire

import "time"

// A Scope is what a grant permits. An empty list means nothing.
type Scope struct {
	Workspaces   []string `json:"workspaces,omitempty" doc:"Their ids. The conversation's own is always among them."`
	Environments []string `json:"environments,omitempty" enum:"dev,preview,live"`
	Tools        []string `json:"tools,omitempty" doc:"Names from /tools. With shell come job_output and job_stop."`

	Recipients []string `json:"recipients,omitempty" doc:"Where it may publish: hosts, git remotes, e-mail addresses, or operations such as npm publish"` //nolint:lll // a tag cannot be wrapped

	Outside bool `json:"outside,omitempty" doc:"Paths outside its workspaces, and changes to the system. Only an admin can grant it."`
}

// A NewGrant is for a conversation that has had none, or for a new one.
type NewGrant struct {
	Conversation string `json:"conversation,omitempty" doc:"If left out, a conversation is opened, as the other fields say"`
	NewConversation
	Scope
	Limit    string `json:"limit" doc:"The most that may be spent, in the organisation's currency: 5 or 0.25"`
	Duration string `json:"duration,omitempty" doc:"Such as 90m or 8h; 8h if left out, and 24h at most"`
	BindCode bool   `json:"bind_code,omitempty" doc:"Also make a code for an external agent"`
}

// A Grant is an expiring limit on one conversation.
type Grant struct {
	ID           string `json:"id"`
	State        string `json:"state" doc:"active, expired or revoked"`
	Conversation string `json:"conversation"`
	Title        string `json:"title"`
	Level        string `json:"level"`
	Whose        string `json:"whose,omitempty" doc:"Who issued it, if that is not you. Its title and level are then left empty."`
	Scope
	Currency  string    `json:"currency"`
	Limit     string    `json:"limit"`
	Spent     string    `json:"spent"`
	Held      string    `json:"held" doc:"For calls under way"`
	Left      string    `json:"left"`
	Agents    int64     `json:"agents" doc:"How many external agents' credentials are bound to it"`
	BindCode  string    `json:"bind_code,omitempty" doc:"Works once, and is never shown again"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

// A NewCode asks for a code that binds one external agent.
type NewCode struct {
	Environment string `json:"environment,omitempty" enum:"dev,preview,live" doc:"Only this one of the grant's"`
}

// A Code binds one external agent to a grant.
type Code struct {
	BindCode string `json:"bind_code"`
}

// A Tool is something that an agent can use.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Connector   string `json:"connector,omitempty"`
	Environment string `json:"environment,omitempty"`
}
