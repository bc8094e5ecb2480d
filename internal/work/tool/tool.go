// Package tool is the contract between the gate and the things that an agent can use.
//
// A call has two halves. A tool's Prepare works out what the call would do, and returns a Plan without changing
// anything. The gate judges that plan, and only the gate calls its Run. Start reading at Tool and Plan.
// Typed makes a tool from a struct of arguments, and a Box holds the tools that are on offer.
package tool

import (
	"context"
	"encoding/json"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/money"
)

// A Tool is something that an agent can use.
type Tool struct {
	Spec
	// Revision, if set, identifies the definition in place of its hash. Cards and remembered allows are bound
	// to that, so a built-in tool sets it when its wording changes and its calls still mean the same.
	Revision string
	// Prepare works out what a call would do, and changes nothing. The arguments
	// already fit the schema. An error makes the call invalid; its text goes to
	// the model, so it says what to do instead, and it never reveals anything of
	// a file that the call's findings would ask about.
	Prepare func(ctx context.Context, env Env, args json.RawMessage) (Plan, error)
}

// Env is where a call runs.
type Env struct {
	WorkspaceID    string
	ConversationID string
	Scope          judge.Scope
	Level          policy.Level // the level in force
	Vars           []Var        // from the workspace's settings; PATH is among them once known
	NoNetwork      bool
	// ReadOnly has commands see a workspace that they cannot write.
	ReadOnly bool
	// Confined keeps commands from writing outside the workspace at every level.
	Confined bool
	// NotAdmin is set unless the agent is an admin's. Its commands get none of the server's sign-ins.
	NotAdmin bool
	// Hosts are the private hosts, addresses and ranges that an admin lets fetch_url reach.
	Hosts []string
	// Rejected holds the paths whose reading a remembered decision rejects. A sandbox hides them at every level.
	Rejected []string
	// Allowed holds the files and folders in which a remembered decision allows reading secrets.
	Allowed []string
	// Given holds the secret files that the workspace's programs have ever been given.
	Given []string
	// Remembers, if set, reports whether a finding would pass on a remembered decision alone.
	Remembers func(policy.Finding) bool
	// HasCard is set once the call has been put before a person.
	HasCard bool
	// HasSeen, if set, reports whether the model has been shown all of a text, or has written it.
	HasSeen func(ctx context.Context, digest string) (bool, error)
	// Ahead holds the files as the earlier, not yet run calls of the group would
	// leave them, by real path. A plan made with it is shown, and never run.
	Ahead map[string]File
	// PersonID is whom the agent of the run works for.
	PersonID, RunID string
	// Closed holds the environments that the grant or the run's narrowing keeps it from.
	Closed []policy.Environment
	// SearchURL is where the organisation's SearXNG answers, if it has one.
	SearchURL string
	// Tokens maps each text that would give away a token in the workspace's settings to what a result shows instead.
	Tokens map[string]string
	// HandedOut does the same for the secrets that programs have been given. It applies to any file that is not a
	// secret itself.
	HandedOut map[string]string
}

// HiddenToken stands in a result for such a token. The gate refuses a call that repeats it, since the call would
// write it over the real one.
const HiddenToken = "[token hidden by Remit]"

// A Var is a variable for commands. The gate redacts secret values from results.
type Var struct {
	Name, Value string
	Secret      bool
}

// A File is a file's content, or its absence.
type File struct {
	Content []byte
	Gone    bool
}

// A Plan is one call, judged and ready. What it runs is what it previews.
type Plan struct {
	Findings []policy.Finding
	Preview  Preview
	// Version identifies what the preview was made from, such as a hash of a
	// file's old content. An approval holds only while it stays the same.
	Version string
	// Leaves holds the files as this call would leave them, by real path.
	Leaves map[string]File
	// KeepsFiles is set if the call provably changes no file, so that it needs no lease and no snapshot.
	KeepsFiles bool
	// Unforeseen is set if it may change files that its findings do not name, as a script may.
	Unforeseen bool
	// Unconfined is set for a command that no sandbox would hold.
	Unconfined bool
	// Reaches holds the hosts off this machine to which the arguments may go, or Anywhere.
	Reaches []string
	// Tasks, if there are any, go to sub-agents, and the plan has no Run.
	Tasks []Task
	// Environment is the one that the call reads or writes, if it concerns any.
	Environment policy.Environment
	// Price is what the call costs. Unpriced is set if nobody knows.
	Price    money.Amount
	Unpriced bool
	// Cost, if set, tells after Run what the call has really cost. Price is then the most that it may.
	Cost func() (cost money.Amount, tokens int)
	// Barred says, as a sentence, why the person's rights do not reach to the call.
	Barred string
	// Run does the work, and returns soon after ctx ends. Only the gate calls it.
	Run func(ctx context.Context) Result
}

// Anywhere is what a call reaches that runs unknown code with the network.
const Anywhere = "anywhere"

// A Task is the work of one sub-agent. What it leaves empty, it inherits.
type Task struct {
	Name, Text string
	Mode       policy.Mode
	Tools      []string
}

// A Preview shows the effect of a call. All of it is untrusted text.
type Preview struct {
	// Verb and Subject make the call's line: "Run" "go test ./...", "Edit" "src/main.go".
	Verb    string `json:"verb"`
	Subject string `json:"subject"`
	// Command is set when Subject is a command line, which findings' spans point into.
	Command bool `json:"command,omitempty"`
	// Diff is a unified diff of a file's old and new text.
	Diff string `json:"diff,omitempty"`
	// Changes are what it does to records.
	Changes []Change `json:"changes,omitempty"`
	// Body is other content that the call carries, such as a request's body.
	Body string `json:"body,omitempty"`
	// Notes are Remit's own remarks: "Runs outside the sandbox."
	Notes []string `json:"notes,omitempty"`
	Todo  []Todo   `json:"todo,omitempty"`
}

// A Todo is one item of the agent's to-do list.
type Todo struct {
	Text   string `json:"text"`
	Status string `json:"status"` // pending, doing or done
}

// MaxResult is how many bytes of a result the gate keeps. A tool that can page
// stays below it, and says how to get the rest.
const MaxResult = 48 << 10

// A Result is what the model gets back.
type Result struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
	// Images go to the model with the text, and show in the chat.
	Images []Image `json:"images,omitempty"`
	// Raw is a connector's whole result, which an external agent gets instead of Text and Images.
	Raw json.RawMessage `json:"raw,omitempty"`
	// Shows, if it has a digest, is what the model knows of a file through this call.
	Shows Passage `json:"-"`
}

// A Passage is some lines of a text, which is named by its digest.
type Passage struct {
	Digest             string
	First, Last, Lines int // counted from 1
	// Written is set if the model knows it without reading the call's result.
	Written bool
}

// An Image is a PNG, JPEG, GIF or WebP picture.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Failure is the result of a call that ran and failed.
func Failure(err error) Result { return Result{Text: err.Error(), Failed: true} }
