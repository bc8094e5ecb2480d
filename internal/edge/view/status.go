package view

import (
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/call"
	"remit/internal/work/card"
)

var refusals = map[call.Refusal]string{
	call.ByPolicy:   "denied",
	call.Invalid:    "invalid",
	call.Rejected:   "rejected",
	call.Expired:    "expired",
	call.OverLimit:  "over the limit",
	call.TurnEnded:  "not run",
	call.GrantEnded: "grant ended",
}

// Status says in a word or two where the call stands.
func (c Call) Status() string {
	switch {
	case c.State == call.Denied:
		return refusals[c.Refusal]
	case c.State == call.Queued && c.Refusal != "":
		return "blocked"
	case c.State == call.Waiting:
		return "needs approval"
	case c.State == call.Dispatched:
		return "running"
	case c.State == call.Unknown:
		return "outcome unknown"
	case c.State == call.Done && c.Result.Failed:
		return "failed"
	}
	return string(c.State)
}

// Grounds says why a call that was more than routine ran, or is empty.
func (c Call) Grounds() string {
	v := c.Judgement.Verdict
	ran := c.State == call.Dispatched || c.State == call.Done || c.State == call.Unknown
	switch {
	case !ran:
		return ""
	case c.Card != nil && c.Card.State == card.Allowed:
		return "allowed by " + c.Card.DecidedByName
	case v.Rule != "":
		return "remembered"
	case slices.ContainsFunc(c.Judgement.Input.Findings, func(f policy.Finding) bool { return f.Scratch }):
		return "its own scratch"
	case v.Class != policy.Routine:
		return string(v.Class) + ", allowed at " + string(c.Judgement.Input.Level)
	}
	return ""
}

// Line names a call in a few words. One that was never judged is known only by its arguments.
func Line(c call.Call) string {
	if c.Judgement.Preview.Verb == "" {
		return text.Shorten(c.Tool+" "+string(c.Args[:min(len(c.Args), 400)]), 200)
	}
	return c.Line()
}
