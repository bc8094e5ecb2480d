package provider

import (
	"fmt"
	"strings"

	"remit/internal/lib/model"
)

var explanations = map[model.Cause]struct{ what, hint string }{
	model.RateLimited:  {"is limiting how fast it may be asked", "Wait a little, then try again."},
	model.Unavailable:  {"is overloaded or has a fault", "Wait a little, then try again."},
	model.Unreachable:  {"cannot be reached", "Check its address under Settings, and that it is running."},
	model.TimedOut:     {"did not answer in time", "Try again."},
	model.CutShort:     {"broke off its reply, so nothing in it was run", "Try again."},
	model.BadKey:       {"refused the key", "Check the key, in your shell or under Settings, and what its account may use."},
	model.NoCredit:     {"says that the account is out of credit", "Add credit with the provider, then try again."},
	model.UnknownModel: {"does not know this model", "Choose another one; `remit model list` names them."},
	model.BadRequest:   {"refused the request", "If its reason does not help, put the request in other words, or choose another model."},
	model.Endless: {
		"went on past the model's limit on a reply, so the reply was ended and nothing in it was run",
		"Try again, or choose another model.",
	},
	model.ContextFull: {
		"says that the conversation is too long for the model",
		"Start a new conversation, send less at once, or choose a model with a larger context.",
	},
}

// Explain says in plain words why a request to a provider failed, and what would help.
// The name is the provider's, or that of one of its models.
func Explain(name string, e *model.Error) (what, hint string) {
	provider, _, _ := strings.Cut(name, "/")
	known := explanations[e.Cause]
	what = fmt.Sprintf("the provider %s %s", provider, known.what)
	if e.Detail != "" {
		what += " (" + strings.TrimSuffix(e.Detail, ".") + ")"
	}
	return what, known.hint
}
