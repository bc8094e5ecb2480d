package wire

import (
	"encoding/json"
	"time"
)

// JSON is any JSON value.
type JSON = json.RawMessage

// A Conversation is a chat with one agent in one workspace.
type Conversation struct {
	ID         string    `json:"id"`
	Workspace  string    `json:"workspace"`
	Title      string    `json:"title"`
	Folder     string    `json:"folder" doc:"Where its commands start"`
	Model      string    `json:"model,omitempty"`
	Effort     string    `json:"effort,omitempty" doc:"How hard its model reasons; absent for the one in the settings"`
	Mode       string    `json:"mode" doc:"answer, plan, execute or coordinate"`
	Grant      string    `json:"grant,omitempty"`
	Client     string    `json:"client,omitempty" doc:"Set for an external agent's: mcp, or the client whose hooks call"`
	Agent      string    `json:"agent,omitempty" doc:"Its saved agent"`
	Trigger    string    `json:"trigger,omitempty" doc:"The task or trigger whose runs go to it"`
	ConfirmAll bool      `json:"confirm_all"`
	Archived   bool      `json:"archived"`
	Unread     bool      `json:"unread"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
}

// A NewConversation opens one.
type NewConversation struct {
	Workspace string `json:"workspace,omitempty" doc:"Needed, unless carry is given"`
	Folder    string `json:"folder,omitempty"`
	Mode      string `json:"mode,omitempty" enum:"answer,plan,execute,coordinate"`
	Agent     string `json:"agent,omitempty" doc:"The id of a saved agent"`
	Carry     string `json:"carry,omitempty" doc:"A conversation whose workspace, settings and messages it takes along"`
}

// A ConversationChange sets the fields that it holds.
type ConversationChange struct {
	Title *string `json:"title,omitempty"`
	Model *string `json:"model,omitempty"`

	Effort *string `json:"effort,omitempty" doc:"none, minimal, low, medium, high, xhigh or max; default or empty for the one in the settings"` //nolint:lll // a tag cannot be wrapped

	Mode       *string `json:"mode,omitempty" enum:"answer,plan,execute,coordinate"`
	ConfirmAll *bool   `json:"confirm_all,omitempty"`
	Archived   *bool   `json:"archived,omitempty"`
}

// A NewTurn is a user's message.
type NewTurn struct {
	Text     string   `json:"text" doc:"If it starts with !, the rest is a command that goes through the gate without a model"`
	Files    []Upload `json:"files,omitempty"`
	Model    string   `json:"model,omitempty"`
	PickFrom string   `json:"pick_from,omitempty" doc:"The provider whose model Remit picks, if none is chosen"`
	Effort   string   `json:"effort,omitempty" enum:"none,minimal,low,medium,high,xhigh,max,default" doc:"Becomes the conversation's"`

	Variables []Variable `json:"variables,omitempty" doc:"They join the conversation's, which its commands get over those of the workspace. Only the workspace's owner may set any."` //nolint:lll // a tag cannot be wrapped

	Mode     string `json:"mode,omitempty" enum:"answer,plan,execute,coordinate" doc:"Becomes the conversation's"`
	MaxCalls int    `json:"max_calls,omitempty"`
	OnAsk    string `json:"on_ask,omitempty" enum:"wait,fail" doc:"What happens when a call needs a card; wait if left out"`
}

// An Upload is a text file, a picture or a PDF.
type Upload struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// An Instruction adds to a turn under way.
type Instruction struct {
	Text string `json:"text"`
}

// A Turn is one user message and all the work that it causes.
type Turn struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Workspace    string `json:"workspace"`
	State        string `json:"state" doc:"ready, running, waiting, succeeded, failed or stopped"`

	Cause string `json:"cause,omitempty" doc:"Why it did not succeed: stopped, call_limit, expired, needs_approval, outcome_unknown, denied, command_failed, model_failed, grant_ended, grant_used_up, quota_exceeded, price_unknown, unavailable or fault"` //nolint:lll // a tag cannot be wrapped

	Detail       string    `json:"detail,omitempty"`
	Mode         string    `json:"mode"`
	Agent        string    `json:"agent,omitempty" doc:"The saved agent, task or external agent whose turn it is"`
	Triggered    bool      `json:"triggered,omitempty" doc:"A task or a trigger started it"`
	Level        string    `json:"level"`
	Model        string    `json:"model,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
	EndedAt      time.Time `json:"ended_at,omitzero"`
	PersonalData bool      `json:"personal_data,omitempty" doc:"Set if it met protected data"`
	Messages     []Message `json:"messages,omitempty"`
}

// A Message is one part of a conversation.
type Message struct {
	ID   string `json:"id"`
	Seq  int64  `json:"seq"`
	Turn string `json:"turn"`

	Kind string `json:"kind" doc:"prompt, command, again or instruction from the user; reply or summary from the model; nudge or notice from Remit; task for a sub-agent; external for an external agent's calls"` //nolint:lll // a tag cannot be wrapped

	Agent     string    `json:"agent,omitempty" doc:"The sub-agent whose it is"`
	State     string    `json:"state" doc:"streaming, complete or cut"`
	Text      string    `json:"text"`
	Files     []File    `json:"files,omitempty"`
	Calls     []Call    `json:"calls,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// A File is attached to a message.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
}

// A Call is one use of one tool.
type Call struct {
	ID      string `json:"id"`
	State   string `json:"state" doc:"queued, waiting, approved, dispatched, done, denied or unknown"`
	Refusal string `json:"refusal,omitempty" doc:"Why it was not run: policy, invalid, rejected, expired, limit, turn_ended or grant_ended"`
	Status  string `json:"status" doc:"Its state, for people"`
	Judgement
	Edited bool   `json:"edited,omitempty"`
	Result string `json:"result,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	Images int    `json:"images,omitempty" doc:"How many pictures its result has, at /calls/{id}/images/0 and on"`
	Card   string `json:"card,omitempty"`
}

// A Job is a command that outlives its turn.
type Job struct {
	ID        string    `json:"id"`
	Command   string    `json:"command"`
	Running   bool      `json:"running"`
	ExitCode  int       `json:"exit_code"`
	Ports     []int     `json:"ports,omitempty"`
	StartedAt time.Time `json:"started_at"`
}
