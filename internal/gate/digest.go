package gate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/work/call"
)

// approvalTerms is everything that an approval is bound to. Its JSON is hashed, and cards store the hash,
// so the names and the order of the fields must stay as they are.
type approvalTerms struct {
	Tool        string
	ToolDigest  string
	Environment policy.Environment
	Grant       string
	Dir         string
	Version     string
	Args        []byte
	Unsaved     bool
	Price       money.Amount
	// Touches are the findings that are more than routine. A link or a glob can come to mean other files
	// while the arguments stay the same.
	Touches []touch
}

type touch struct {
	Class        policy.Class
	Action       policy.Action
	Target, Real string
	How          string `json:",omitempty"`
}

// digestOf returns the hash of what a person would approve by allowing the call.
func (a assessment) digestOf(c call.Call) (string, error) {
	terms := approvalTerms{
		Tool:        c.Tool,
		ToolDigest:  a.Input.ToolDigest,
		Environment: a.Input.Environment,
		Grant:       a.run.GrantID,
		Dir:         a.env.Scope.Dir,
		Version:     a.plan.Version,
		Args:        c.Args,
		Unsaved:     a.Input.Unsaved != "",
		Price:       a.Price,
	}
	for _, f := range a.Input.Findings {
		if f.Class != policy.Routine {
			terms.Touches = append(terms.Touches, touch{f.Class, f.Action, f.Target, f.Real, f.How})
		}
	}
	data, err := json.Marshal(terms)
	if err != nil {
		return "", fmt.Errorf("making the call's digest: %w", err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data)), nil
}

// hasCard reports whether the call has a card that waits, or an approval that is unused.
func hasCard(c call.Call) bool { return c.State == call.Waiting || c.State == call.Approved }

// matchesCard reports whether the call has a card, and would still do exactly what that card shows.
func (a assessment) matchesCard(c call.Call) bool {
	return hasCard(c) && a.Digest == c.Judgement.Digest
}
