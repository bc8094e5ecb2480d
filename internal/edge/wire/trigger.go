package wire

import "time"

// A TriggerSetup is what a person chooses for a task, or for an agent's trigger.
type TriggerSetup struct {
	Name     string  `json:"name"`
	Prompt   string  `json:"prompt" doc:"On a schedule, one that starts with ! is a command, which needs no model"`
	Model    string  `json:"model,omitempty" doc:"Its agent's, or the default, if left out"`
	Schedule string  `json:"schedule,omitempty" doc:"daily 02:30, weekly mon 08:00, every 90m, or a cron line"`
	Zone     string  `json:"zone,omitempty" doc:"An IANA time zone; UTC if left out"`
	Mailbox  Mailbox `json:"mailbox,omitzero" required:"false"`

	Workspace string `json:"workspace"`
	Level     string `json:"level,omitempty" enum:"ask,auto,full" doc:"The workspace's present one if left out"`

	Tools []string `json:"tools,omitzero" required:"false" doc:"If left out, its agent's, or the built-in ones and web search; an empty list means none"` //nolint:lll // a tag cannot be wrapped

	Recipients []string `json:"recipients,omitempty" doc:"Where its calls may publish, as in a grant"`
	Limit      string   `json:"limit,omitempty" doc:"The most that one run may spend"`

	OnAsk string `json:"on_ask,omitempty" enum:"fail,hold" doc:"What happens when a call needs a card. If left out, a task fails and an agent holds."` //nolint:lll // a tag cannot be wrapped

	HoldFor  string   `json:"hold_for,omitempty" enum:"1h,1d,7d" doc:"7d if left out"`
	Deputies []string `json:"deputies,omitempty" doc:"Who also decides its cards and hears of failures: ids, addresses or names"`
	Email    string   `json:"email,omitempty" doc:"Where its result goes"`
	Channel  string   `json:"channel,omitempty" doc:"Or the channel that it goes to, by id or name"`
}

// A Mailbox is a folder on an IMAP server.
type Mailbox struct {
	Host     string `json:"host"`
	Port     int    `json:"port,omitempty" doc:"993 for tls, and otherwise 143, if left out"`
	Security string `json:"security,omitempty" enum:"tls,starttls,none"`
	Username string `json:"username"`
	Password string `json:"password,omitempty" doc:"Never shown again. If left out, the stored one stays."`
	Folder   string `json:"folder,omitempty" doc:"INBOX if left out"`
}

// A NewTrigger is a task or, with an agent, one of its triggers.
type NewTrigger struct {
	Agent string `json:"agent,omitempty"`
	Kind  string `json:"kind,omitempty" enum:"schedule,webhook,mail" doc:"schedule if left out, which a task always is"`
	TriggerSetup
	Paused bool `json:"paused,omitempty"`
}

// A Trigger is a task, a trigger of an agent, or a workflow's terms.
type Trigger struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	Agent     string `json:"agent,omitempty"`
	AgentName string `json:"agent_name,omitempty"`
	Owner     string `json:"owner"`
	OwnerName string `json:"owner_name"`
	TriggerSetup
	WithheldTools []string `json:"withheld_tools,omitempty" doc:"The tools of its agent that it leaves out"`
	Paused        bool     `json:"paused"`
	Conversation  string   `json:"conversation,omitempty" doc:"A task's one"`
	URL           string   `json:"url,omitempty" doc:"Where a webhook is sent"`
	Secret        string   `json:"secret,omitempty" doc:"A webhook's, when it has just been made; never shown again"`
	Outlook
	Failures  int64     `json:"failures" doc:"In a row"`
	Problem   string    `json:"problem,omitempty" doc:"Why its mailbox was not read"`
	Last      *Firing   `json:"last,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// An Outlook is what a schedule will do.
type Outlook struct {
	Next    []time.Time `json:"next,omitempty"`
	Warning string      `json:"warning,omitempty" doc:"Set if a held card could make it skip runs"`
}

// A Firing is one due time, webhook, mail or start by hand, and what became of it.
type Firing struct {
	ID           string    `json:"id"`
	Trigger      string    `json:"trigger"`
	Name         string    `json:"name" doc:"Its trigger's"`
	Source       string    `json:"source" doc:"schedule, webhook, mail or hand"`
	State        string    `json:"state" doc:"That of its turn, or skipped"`
	Outcome      string    `json:"outcome" doc:"Its state, or undelivered or delayed if it has succeeded and its result has not arrived"`
	Cause        string    `json:"cause,omitempty"`
	Detail       string    `json:"detail,omitempty"`
	Attempts     int64     `json:"attempts"`
	Turn         string    `json:"turn,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	Result       string    `json:"result,omitempty"`
	Delivery     string    `json:"delivery,omitempty" doc:"pending, sending, sent, failed, blocked or withdrawn; of several, the worst"`
	DueAt        time.Time `json:"due_at"`
	CreatedAt    time.Time `json:"created_at"`
	EndedAt      time.Time `json:"ended_at,omitzero"`
}

// A Receipt answers a webhook.
type Receipt struct {
	ID       string `json:"id" doc:"Of its firing"`
	Repeated bool   `json:"repeated" doc:"Its webhook-id had been seen, so nothing new started"`
}
