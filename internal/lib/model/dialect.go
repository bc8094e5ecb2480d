package model

import "regexp"

// A Dialect names a server whose Chat Completions differ from the usual ones.
type Dialect string

// The dialects. Package modeltest has the rules of most, each with its source.
const (
	Plain      Dialect = ""
	DeepSeek   Dialect = "deepseek"
	Gemini     Dialect = "gemini"
	Groq       Dialect = "groq"
	Mistral    Dialect = "mistral"
	Ollama     Dialect = "ollama"
	OpenRouter Dialect = "openrouter"
	XAI        Dialect = "xai"
)

// quirks are how a dialect differs. The zero value is the usual way.
type quirks struct {
	maxPictures int // in one request, if that is fewer than usual
	noPDFs      bool
	callIDs     *regexp.Regexp // the form of a call's id, if it is not the usual one
	// noStreamOptions is for a server that refuses the field, and sends the usage anyway.
	noStreamOptions bool
	// replyAfterResults is for a server that refuses a user's message straight after a result.
	replyAfterResults bool
	// alwaysReasons is for a server that wants reasoning_content in every reply, also one that another model wrote.
	alwaysReasons bool
	// wantsReasoning is for a server that takes its thinking back in the field reasoning, as it sent it.
	wantsReasoning bool
	// oneType is for a server that may refuse a list of types in a schema.
	oneType bool
	// unsigned stands in for the signature of a call that another model made.
	unsigned string
}

var dialects = map[Dialect]quirks{
	DeepSeek: {noPDFs: true, alwaysReasons: true},
	Gemini:   {oneType: true, unsigned: `{"google":{"thought_signature":"skip_thought_signature_validator"}}`},
	Groq:     {noPDFs: true, maxPictures: 5},
	Mistral:  {maxPictures: 8, callIDs: regexp.MustCompile(`^[a-zA-Z0-9]{9}$`), noStreamOptions: true, replyAfterResults: true},
	Ollama:   {noPDFs: true, wantsReasoning: true},
	XAI:      {noPDFs: true},
}
