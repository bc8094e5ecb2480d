package wire

import "time"

// An AgentSetup describes a saved agent.
type AgentSetup struct {
	Name         string `json:"name"`
	Purpose      string `json:"purpose,omitempty"`
	Instructions string `json:"instructions"`
	Model        string `json:"model,omitempty" doc:"The default model if left out"`

	Tools []string `json:"tools,omitzero" required:"false" doc:"Names from /tools. If left out, the built-in ones and web search; an empty list means none."` //nolint:lll // a tag cannot be wrapped

	Knowledge []string `json:"knowledge,omitempty" doc:"Knowledge areas, by id or name"`
	WarnCalls int      `json:"warn_calls,omitempty" doc:"The workspace's if left out"`
	MaxCalls  int      `json:"max_calls,omitempty" doc:"The workspace's if left out"`
}

// An Agent is reusable instructions, tools and knowledge.
type Agent struct {
	ID string `json:"id"`
	AgentSetup
	Owner      string    `json:"owner"`
	OwnerName  string    `json:"owner_name"`
	SharedWith []string  `json:"shared_with,omitempty" doc:"People's ids; only for its owner and admins"`
	CreatedAt  time.Time `json:"created_at"`
}

// A Forecast says whether the result of one of an agent's triggers would be delivered.
type Forecast struct {
	Trigger string `json:"trigger" doc:"Its name"`
	Blocked string `json:"blocked,omitempty" doc:"Why it would not be, if its run met personal data"`
}

// A HandingOver names a new owner.
type HandingOver struct {
	Person string `json:"person" doc:"An id, an e-mail address or a name"`
}
