package grant

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
)

// The limits of a grant's lists.
const (
	maxItems     = 2000
	maxRecipient = 300
)

// CommandTools are what a grant of commands names. Naming the first brings the others along.
var CommandTools = []string{"shell", "job_output", "job_stop"}

// Terms are what a person asks a grant to be.
type Terms struct {
	policy.Scope
	Limit money.Amount
	Life  time.Duration // 0 for defaultLife
}

// ParseTerms reads a limit and a duration as people type them. The duration may be empty.
func ParseTerms(limit, life string) (t Terms, err error) {
	t.Limit, err = money.Parse(limit)
	if err != nil {
		return t, fault.Invalid("the limit: %v", err)
	}
	life = strings.ReplaceAll(life, " ", "")
	if life == "" {
		return t, nil
	}
	t.Life, err = time.ParseDuration(life)
	if err != nil || t.Life <= 0 {
		return t, fault.Invalid("%q is not how long a grant can last", life).WithHint("Write it as 30m or 8h, up to 24h.")
	}
	return t, nil
}

// Tidy checks the terms against the tools that exist, and returns them with each list sorted.
func (t Terms) Tidy(tools []string) (Terms, error) {
	t.Life = cmp.Or(t.Life, defaultLife)
	switch {
	case t.Life < time.Second || t.Life > maxLife:
		return t, fault.Invalid("a grant lasts from a second to 24 hours")
	case t.Limit < 0:
		return t, fault.Invalid("a limit cannot be below 0")
	case len(t.Workspaces)+len(t.Environments)+len(t.Tools)+len(t.Recipients) > maxItems:
		return t, fault.TooLarge("a grant names at most %d things", maxItems)
	}
	for _, e := range t.Environments {
		if _, err := policy.ParseEnvironment(string(e)); err != nil {
			return t, fault.Invalid("%v", err)
		}
	}
	for _, name := range t.Tools {
		if !slices.Contains(tools, name) {
			return t, fault.Invalid("there is no tool %q", name).
				WithHint("The tools are %s.", text.Shorten(strings.Join(tools, ", "), 1000))
		}
	}
	if slices.Contains(t.Tools, CommandTools[0]) {
		t.Tools = slices.Concat(t.Tools, CommandTools)
	}
	var recipients []string
	for _, typed := range t.Recipients {
		if len(typed) > maxRecipient || typed != text.Storable(typed) || strings.Contains(typed, "*") {
			return t, fault.Invalid("%q is not a recipient", text.Shorten(typed, 60)).
				WithHint("Name a host, a git remote, an e-mail address, or an operation such as “npm publish”. There are no wildcards.")
		}
		if r := policy.Recipient(typed); r != "" {
			recipients = append(recipients, r)
		}
	}
	t.Workspaces = set(t.Workspaces)
	t.Environments = set(t.Environments)
	t.Tools = set(t.Tools)
	t.Recipients = set(recipients)
	return t, nil
}

// set is never nil, so that an empty list is stored and shown as one.
func set[T cmp.Ordered](items []T) []T {
	return append([]T{}, slices.Compact(slices.Sorted(slices.Values(items)))...)
}
