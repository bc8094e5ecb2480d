package chat

// Asked is what the request for a reply held besides the messages before it. Later
// requests repeat it, so that each begins with the last, and the provider can cache that.
type Asked struct {
	Model string `json:"model,omitempty"` // PROVIDER/MODEL
	// Notes holds those that were new, or had changed.
	Notes []Note `json:"notes,omitempty"`
	// Loaded names the tools that the model had loaded.
	Loaded  []string `json:"loaded,omitempty"`
	Without Omission `json:"without,omitzero"`
	// ReplyLimit is the most tokens that the provider permits a reply, if it has refused the model's own limit.
	ReplyLimit int `json:"reply_limit,omitempty"`
}

// A Note tells the model of something that can change, such as the date or the project's
// instructions. It holds until another has the same subject.
type Note struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

// An Omission is what a request left out of the earlier messages, because its provider refused it whole.
type Omission struct {
	Thinking    bool `json:"thinking,omitempty"`
	Attachments bool `json:"attachments,omitempty"`
	// Latest is what had come since the reply before: its results, and the messages of turns that failed.
	Latest bool `json:"latest,omitempty"`
	// Notes is the request's own new notes, as far as they quote files or the repository.
	Notes bool `json:"notes,omitempty"`
	// Calls has the earlier calls told in words instead, and only the core tools offered.
	Calls bool `json:"calls,omitempty"`
}

// And returns what either leaves out.
func (o Omission) And(other Omission) Omission {
	return Omission{
		Thinking: o.Thinking || other.Thinking, Attachments: o.Attachments || other.Attachments,
		Latest: o.Latest || other.Latest, Notes: o.Notes || other.Notes, Calls: o.Calls || other.Calls,
	}
}
