package wire

import "time"

// A NewAction is a call that an external agent wants to make.
type NewAction struct {
	Tool      string `json:"tool" minLength:"1" maxLength:"200"`
	Arguments JSON   `json:"arguments,omitempty" doc:"An object; {} if left out"`
}

// The states of an Action.
const (
	ActionPrepared = "prepared"
	ActionWaiting  = "waiting"
	ActionApproved = "approved"
	ActionRunning  = "running"
	ActionDone     = "done"
	ActionDenied   = "denied"
	ActionUnknown  = "unknown"
)

// An Action is where an external agent's call stands.
type Action struct {
	ID      string `json:"id,omitempty" doc:"That of its card if it has one, and else of the call. A prepared one has none."`
	State   string `json:"state" enum:"prepared,waiting,approved,running,done,denied,unknown"`
	Summary string `json:"summary"`
	Verdict string `json:"verdict" doc:"allow, ask or deny"`
	Class   string `json:"class,omitempty" doc:"The risk of this very call"`
	Reason  string `json:"reason,omitempty"`
	Price   string `json:"price,omitempty"`
	Link    string `json:"link,omitempty" doc:"Its card's page"`
	Failed  bool   `json:"failed,omitempty" doc:"It ran, and failed"`
	Replay  bool   `json:"replay,omitempty" doc:"The result is that of an earlier, identical call"`
	Unbound bool   `json:"unbound,omitempty" doc:"The credential has no grant, so each call is confirmed by hand"`
	Result  string `json:"result,omitempty" doc:"The tool's own text, once it has run"`
	Note    string `json:"note,omitempty" doc:"What Remit tells the agent: where the call stands, and what to do next"`
}

// A BindCode attaches a grant to the credential that sends it.
type BindCode struct {
	Code string `json:"code" maxLength:"200"`
}

// A Binding is a grant that is attached to an agent's credential.
type Binding struct {
	Grant     string    `json:"grant"`
	Workspace string    `json:"workspace"`
	ExpiresAt time.Time `json:"expires_at"`
	Note      string    `json:"note" doc:"What it permits, in words"`
}
