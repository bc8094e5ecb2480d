// Package wire is the JSON of the API and of the command line. Programs rely on it: add fields, and never rename or
// remove one.
//
// The tags also make the OpenAPI document: doc describes a field, enum and the like bound it, and a field without
// omitempty is required. Package route says which operation takes and gives which of these types.
package wire

// A Problem is an error, as in RFC 9457.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"Stable, for programs"`
	Detail string `json:"detail" doc:"The cause"`
	Hint   string `json:"hint,omitempty" doc:"The next step"`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type of a problem.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// A List is one page of a listing.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page, if there is one"`
}

// An Event says that something has changed. Read its subject to see how.
type Event struct {
	Seq int64 `json:"seq"`

	Kind string `json:"kind" doc:"settings, workspace, conversation, turn, message, text, call, card, grant, trigger, job, snapshot or undo. After reset, read everything again."` //nolint:lll // a tag cannot be wrapped

	Workspace    string `json:"workspace,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Turn         string `json:"turn,omitempty"`
	Subject      string `json:"subject,omitempty"`
	State        string `json:"state,omitempty"`
	Text         string `json:"text,omitempty" doc:"What a text event appends to its message"`
}
