package wire

// The states of a HookReply.
const (
	HookDone    = "done"
	HookWaiting = "waiting"
)

// A HookReply answers one event of a coding agent that runs its own tools.
type HookReply struct {
	State string `json:"state" enum:"done,waiting" doc:"While a card waits, send the same event again"`
	Print JSON   `json:"print,omitempty" doc:"What the hook prints for its client, if anything"`
	Link  string `json:"link,omitempty" doc:"The waiting card's page"`
}
