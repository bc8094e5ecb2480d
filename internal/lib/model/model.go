// Package model streams replies from language models, in Anthropic's Messages
// format, OpenAI's Responses, or Chat Completions. It knows nothing of Remit.
//
// Start at [Client], and then at Stream in client.go. Each format has one file that writes its request
// (chat_request.go) and one that reads its stream (chat.go). failure.go turns a provider's errors into a [Cause].
//
// It uses no maker's SDK. The two would make the program almost half as large
// again, neither reports a stream that was cut, and most of what the compatible
// servers need (dialect.go) lies outside their types.
package model

import (
	"context"
	"encoding/json"
	"time"
)

// A Client talks to one provider. It never retries.
type Client interface {
	// Stream sends one request and hands each piece of visible text to onText.
	// It returns blocks only if the stream reached a finish reason that we know.
	// Its error is an *Error, or the context's, and may come with the usage.
	Stream(ctx context.Context, req Request, onText func(string)) (Reply, error)
	// Models lists the provider's models, but for those that are known not to chat or use tools.
	Models(ctx context.Context) ([]Listed, error)
}

// A Format is a wire format.
type Format string

// The formats.
const (
	Anthropic Format = "anthropic"
	// OpenAI is Responses for OpenAI's own models, and Chat Completions for all others.
	OpenAI Format = "openai"
	// Responses is for a gateway that gives OpenAI's models other names.
	Responses Format = "responses"
)

// Formats lists them.
var Formats = []Format{OpenAI, Responses, Anthropic}

// Config says how to reach a provider. Nothing is taken from the environment,
// so one provider's key never goes to another.
type Config struct {
	Format  Format
	Dialect Dialect
	BaseURL string // empty for the format's own maker
	Key     string
	// Silence is how long the provider may send nothing before the request times out.
	Silence time.Duration
}

// A Request asks for one reply.
type Request struct {
	Model     string
	Facts     Facts // what is known of the model
	System    string
	Messages  []Message // neighbours may have the same role
	Tools     []Tool
	MaxTokens int    // 0 for the provider's default
	Effort    Effort // empty for the model's default; the nearest that it takes is sent
}

// A Tool is offered to the model.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// A Role is who said something.
type Role string

// The roles. Results of calls are blocks of a User message.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one side's part of the conversation.
type Message struct {
	Role   Role
	Blocks []Block
}

// A Kind is a kind of block.
type Kind string

// The kinds of block.
const (
	Text     Kind = "text"
	Thinking Kind = "thinking"
	Call     Kind = "call"
	Result   Kind = "result"
	Image    Kind = "image"
	PDF      Kind = "pdf"
)

// A Block is one part of a message. Callers store blocks as JSON.
type Block struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitempty"` // Text, Thinking, Result

	CallID string `json:"call_id,omitempty"` // Call, Result; never empty, and unique in its reply
	Name   string `json:"name,omitempty"`    // the tool of a Call, the file of a PDF
	Args   string `json:"args,omitempty"`    // Call: the exact bytes, which may not be valid JSON
	Failed bool   `json:"failed,omitempty"`  // Result

	MediaType string `json:"media_type,omitempty"` // Image
	Data      []byte `json:"data,omitempty"`       // Image, PDF

	// Raw is what the provider wants back unchanged, such as signed thinking. It
	// is sent only to the provider and model that Origin names.
	Raw    json.RawMessage `json:"raw,omitempty"`
	Origin string          `json:"origin,omitempty"`
	// Prefix identifies the request that produced Thinking, for a model that binds the two.
	Prefix string `json:"prefix,omitempty"`
}

// A Finish is why a reply ended.
type Finish string

// The finishes. Only a Complete reply holds calls.
const (
	Complete Finish = "complete"
	TooLong  Finish = "too_long" // it reached the limit on a reply's tokens
	Refused  Finish = "refused"  // the provider's filter ended it
)

// A Reply is the model's whole answer to one request.
type Reply struct {
	Blocks []Block
	Finish Finish
	Usage  Usage
}

// Usage counts tokens. Input leaves out those read from or written to the cache.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
}

// Total is the size of the request and its reply.
func (u Usage) Total() int { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// A Cause is a kind of failure.
type Cause string

// The causes.
const (
	RateLimited  Cause = "rate_limited"
	Unavailable  Cause = "unavailable" // overloaded, or a server's error
	Unreachable  Cause = "unreachable" // no connection
	TimedOut     Cause = "timed_out"
	CutShort     Cause = "cut_short" // the stream ended before its finish reason, or with one that we do not know
	Endless      Cause = "endless"   // the stream went on past the model's limit on a reply
	ContextFull  Cause = "context_full"
	BadKey       Cause = "bad_key"
	NoCredit     Cause = "no_credit"
	UnknownModel Cause = "unknown_model"
	BadRequest   Cause = "bad_request"
)

// An Error is a failed request.
type Error struct {
	Cause      Cause
	Detail     string        // the provider's own words, short and without the key
	RetryAfter time.Duration // if the provider said

	status int // of the answer, if the request was refused
}

func (e *Error) Error() string { return string(e.Cause) + ": " + e.Detail }
