package wire

import "time"

// A Judgement is what a call would do, and the verdict on it.
type Judgement struct {
	Tool      string    `json:"tool"`
	Arguments JSON      `json:"arguments" doc:"As the tool gets them, or a string if they are not JSON"`
	Summary   string    `json:"summary"`
	Verdict   string    `json:"verdict,omitempty" doc:"allow, ask or deny; absent until the call is judged"`
	Class     string    `json:"class,omitempty" doc:"That of the deciding finding"`
	Reason    string    `json:"reason,omitempty"`
	Price     string    `json:"price,omitempty" doc:"In the organisation's currency"`
	Findings  []Finding `json:"findings"`
	Preview   Preview   `json:"preview"`
}

// A Finding is one thing that a call would do.
type Finding struct {
	Class  string `json:"class"`
	Action string `json:"action"`
	Target string `json:"target"`
	Real   string `json:"real,omitempty" doc:"Where the target leads through links"`
	Text   string `json:"text"`
}

// A Preview shows a call's effect.
type Preview struct {
	Verb    string       `json:"verb,omitempty"`
	Subject string       `json:"subject,omitempty"`
	Diff    string       `json:"diff,omitempty"`
	Changes []Difference `json:"changes,omitempty" doc:"What it does to records"`
	Body    string       `json:"body,omitempty"`
	Notes   []string     `json:"notes,omitempty"`
}

// A Card is a question to a person about a call, or about a workflow's step.
type Card struct {
	ID    string `json:"id"`
	State string `json:"state" doc:"waiting, allowed, rejected, expired, stale, withdrawn, revoked or covered"`
	Kind  string `json:"kind" doc:"call; approval, for a workflow's step; or unknown, for going on after a call whose outcome is"`
	Judgement
	Quorum         int64      `json:"quorum" doc:"How many must agree"`
	Approvers      []Approver `json:"approvers,omitempty" doc:"Of a workflow's step"`
	Marks          []string   `json:"marks"`
	Undo           string     `json:"undo" doc:"Whether undo covers it, in words"`
	Digest         string     `json:"digest" doc:"Send it with an answer, to be sure of deciding what you saw"`
	Steps          int64      `json:"steps" doc:"2 for what cannot be undone"`
	Begun          bool       `json:"begun" doc:"The first of two steps is taken"`
	RememberAllow  []Offer    `json:"remember_allow,omitempty"`
	RememberReject []Offer    `json:"remember_reject,omitempty"`
	RaiseTo        string     `json:"raise_to,omitempty" doc:"The strictest level at which it would not ask"`
	Call           string     `json:"call"`
	Turn           string     `json:"turn"`
	Conversation   string     `json:"conversation"`
	Workspace      string     `json:"workspace"`
	WorkspaceName  string     `json:"workspace_name"`
	Agent          string     `json:"agent,omitempty" doc:"The sub-agent or external agent that asks"`
	Whose          string     `json:"whose,omitempty" doc:"The person who decides it, if that is not you"`
	DecidedBy      string     `json:"decided_by,omitempty"`
	Rejection      string     `json:"rejection,omitempty" doc:"The reason that the person gave"`
	CreatedAt      time.Time  `json:"created_at"`
	ExpiresAt      time.Time  `json:"expires_at"`
}

// An Offer is one way to remember a decision.
type Offer struct {
	Reach string `json:"reach"`
	Words string `json:"words"`
}

// A Decision is what allowing and rejecting share.
type Decision struct {
	Digest   string `json:"digest,omitempty"`
	Remember string `json:"remember,omitempty" enum:"conversation,workspace"`
	Reach    string `json:"reach,omitempty" enum:"exact,wider,tool"`
}

// An Allow allows a card.
type Allow struct {
	Decision
	Confirm bool    `json:"confirm,omitempty" doc:"The second of two steps, or the confirmation of raise"`
	Raise   string  `json:"raise,omitempty" enum:"auto,full" doc:"Raise the level too"`
	Text    *string `json:"text,omitempty" doc:"Corrects the text of a workflow's approval step, which voids the answers so far"`
}

// A Reject rejects a card.
type Reject struct {
	Decision
	Reason string `json:"reason,omitempty" doc:"The model receives it"`
}

// An Edit replaces the arguments of a card's call.
type Edit struct {
	Digest    string `json:"digest,omitempty"`
	Arguments JSON   `json:"arguments"`
}

// A Seen is a card as a person saw it.
type Seen struct {
	ID     string `json:"id"`
	Digest string `json:"digest,omitempty"`
}

// A Batch decides several cards alike.
type Batch struct {
	Cards  []Seen `json:"cards"`
	Reason string `json:"reason,omitempty"`
}

// Skipped names the cards that a batch did not decide.
type Skipped struct {
	Skipped []string `json:"skipped"`
}

// A Rule is a remembered decision.
type Rule struct {
	ID           string    `json:"id"`
	Effect       string    `json:"effect" doc:"allow or deny"`
	Words        string    `json:"words"`
	Scope        string    `json:"scope" doc:"workspace or conversation"`
	Conversation string    `json:"conversation,omitempty"`
	Class        string    `json:"class,omitempty"`
	Target       string    `json:"target,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
}
