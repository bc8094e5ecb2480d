package wire

import "time"

// A WorkflowFile is a workflow's YAML, for the workflow of its name or for a new one.
type WorkflowFile struct {
	YAML      string `json:"yaml"`
	Workspace string `json:"workspace" doc:"Where a new one runs"`
}

// A WorkflowDraft replaces a workflow's draft.
type WorkflowDraft struct {
	YAML     string `json:"yaml"`
	Revision int64  `json:"revision,omitempty" doc:"If given, the draft must still have it"`
}

// A Publishing makes the draft the next version.
type Publishing struct {
	Revision int64 `json:"revision,omitempty" doc:"If given, the draft must still have it"`
}

// A WorkflowName is a workflow in a listing.
type WorkflowName struct {
	ID        string    `json:"id" doc:"Also that of its trigger, which holds its terms"`
	Name      string    `json:"name"`
	Owner     string    `json:"owner"`
	Workspace string    `json:"workspace"`
	Version   int64     `json:"version" doc:"The latest that is published, or 0"`
	CreatedAt time.Time `json:"created_at"`
}

// A Workflow comes with its draft.
type Workflow struct {
	WorkflowName
	YAML     string          `json:"yaml"`
	Revision int64           `json:"revision"`
	Changed  bool            `json:"changed" doc:"The draft is not what the latest version says"`
	Faults   []WorkflowFault `json:"faults"`
}

// A WorkflowFault is one reason why a draft cannot be published.
type WorkflowFault struct {
	Line    int    `json:"line"`
	Step    string `json:"step,omitempty"`
	Message string `json:"message"`
}

// A WorkflowVersion never changes.
type WorkflowVersion struct {
	Number    int64     `json:"number"`
	Author    string    `json:"author"`
	YAML      string    `json:"yaml,omitempty" doc:"Left out of listings"`
	CreatedAt time.Time `json:"created_at"`
}

// A WorkflowDiff is how two versions differ.
type WorkflowDiff struct {
	Diff string `json:"diff" doc:"Unified"`
}

// A WorkflowSchedule is a workflow's one schedule.
type WorkflowSchedule struct {
	Schedule string `json:"schedule" minLength:"1" doc:"daily 02:30, weekly mon 08:00, every 90m, or a cron line"`
	Zone     string `json:"zone,omitempty" doc:"An IANA time zone; UTC if left out"`
	Input    string `json:"input,omitempty" doc:"That of each scheduled run"`
}

// A WorkflowInput starts a run.
type WorkflowInput struct {
	Input string `json:"input,omitempty"`
}

// A WorkflowRun is a run of one version or, in a listing, a due time that started none.
type WorkflowRun struct {
	ID           string    `json:"id" doc:"That of its turn"`
	Workflow     string    `json:"workflow"`
	Version      int64     `json:"version,omitempty"`
	State        string    `json:"state" doc:"ready, running, waiting, succeeded, failed, stopped or skipped"`
	Outcome      string    `json:"outcome" doc:"Its state, or undelivered or delayed if it has succeeded and a result has not arrived"`
	Cause        string    `json:"cause,omitempty"`
	Detail       string    `json:"detail,omitempty"`
	Source       string    `json:"source,omitempty" doc:"hand, schedule or webhook; in listings"`
	Starter      string    `json:"starter,omitempty" doc:"Left out of listings, as input and cost are"`
	Input        string    `json:"input,omitempty"`
	Output       string    `json:"output,omitempty" doc:"That of its last step"`
	Cost         string    `json:"cost,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
	EndedAt      time.Time `json:"ended_at,omitzero"`
}

// A WorkflowStep is one pass of a run through a step.
type WorkflowStep struct {
	Number    int64     `json:"number"`
	Step      string    `json:"step"`
	Kind      string    `json:"kind" doc:"agent, branch, loop, approval or deliver"`
	Pass      string    `json:"pass,omitempty" doc:"That of each loop around it, such as 2.1"`
	State     string    `json:"state" doc:"running, waiting, succeeded, failed, stopped, rejected or timed_out"`
	Outcome   string    `json:"outcome" doc:"Its state, or undelivered or delayed if its result has not arrived"`
	Input     string    `json:"input,omitempty"`
	Output    string    `json:"output,omitempty"`
	Detail    string    `json:"detail,omitempty"`
	Card      string    `json:"card,omitempty"`
	Delivery  string    `json:"delivery,omitempty" doc:"pending, sending, sent, failed, blocked or withdrawn"`
	Cost      string    `json:"cost"`
	Tokens    int64     `json:"tokens"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// An Approver may decide a card about a workflow's step.
type Approver struct {
	Name   string `json:"name"`
	Agreed bool   `json:"agreed"`
}
