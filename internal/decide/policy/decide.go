package policy

import (
	"cmp"
	"fmt"
	"slices"

	"remit/internal/lib/text"
)

// An Effect is what happens to a call.
type Effect int

// The zero value refuses, so a forgotten case cannot let a call through.
const (
	Deny Effect = iota
	Ask
	Allow
)

var effectNames = []string{"deny", "ask", "allow"}

func (e Effect) String() string { return effectNames[e] }

// MarshalText stores an effect by name.
func (e Effect) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads a name that it does not know as Deny.
func (e *Effect) UnmarshalText(name []byte) error {
	*e = Effect(max(slices.Index(effectNames, string(name)), 0))
	return nil
}

// Input is everything that a verdict depends on.
type Input struct {
	Tool       string    `json:"tool,omitempty"`
	ToolDigest string    `json:"tool_digest,omitempty"` // of the tool's definition
	Findings   []Finding `json:"findings"`
	Level      Level     `json:"level"` // the level in force
	Rules      []Rule    `json:"rules,omitempty"`
	ConfirmAll bool      `json:"confirm_all,omitempty"`
	Bounds     Bounds    `json:"bounds,omitzero"`

	Workspace   string      `json:"workspace,omitempty"`
	Environment Environment `json:"environment,omitempty"` // the one that the call concerns, if any
	// Unconfined is set for a command that no sandbox holds, and MayWrite if it could then change a file.
	Unconfined bool `json:"unconfined,omitempty"`
	MayWrite   bool `json:"may_write,omitempty"`
	// Unsaved says why the files could not be saved before the call, if they could not.
	Unsaved string `json:"unsaved,omitempty"`
}

// A Verdict is the decision on one call.
type Verdict struct {
	Effect Effect `json:"effect"`
	// Twice is set when the card takes two steps.
	Twice bool `json:"twice,omitempty"`
	// Class is that of the deciding finding.
	Class  Class  `json:"class"`
	Reason string `json:"reason"`
	// Rule is the id of the remembered decision that settled it, if one did.
	Rule string `json:"rule,omitempty"`
	// Bounded is set for a denial by the role, the mode, the grant or the budget.
	Bounded bool `json:"bounded,omitempty"`
}

// Decide gives a call its verdict, in three steps:
//
//  1. Each finding is decided alone, and the strictest outcome wins: deny, then ask twice, then ask, then allow.
//  2. A call that the role, the mode, the grant or the budget does not permit is denied.
//  3. An allowed call still asks if the conversation confirms every call, or if it could not be undone.
func Decide(in Input) Verdict {
	deciding := strictestOutcome(in)
	v := Verdict{
		Effect: deciding.effect,
		Twice:  deciding.twice(),
		Class:  deciding.finding.Class,
		Reason: deciding.reason(in.Level),
		Rule:   deciding.rule.ID,
	}
	if deciding.final() {
		return v
	}

	if f, why := in.refusal(); why != "" {
		return Verdict{Effect: Deny, Class: cmp.Or(f.Class, v.Class), Reason: why, Bounded: true}
	}

	if why := in.whyConfirm(); v.Effect == Allow && why != "" {
		return Verdict{Effect: Ask, Twice: in.Has(Irreversible), Class: v.Class, Reason: why}
	}
	return v
}

// whyConfirm says why even an allowed call must ask, or is empty.
func (in Input) whyConfirm() string {
	switch {
	case in.Unsaved != "":
		return "This would run unasked, but it cannot be undone. " + in.Unsaved
	case in.ConfirmAll:
		return "This conversation confirms every call."
	}
	return ""
}

// An outcome is the decision on one finding.
type outcome struct {
	effect  Effect
	finding Finding
	rule    Rule // the remembered decision that settled it, if one did
}

// strictestOutcome decides each finding. A call without findings is routine.
func strictestOutcome(in Input) outcome {
	strictest := outcome{effect: Allow, finding: Finding{Class: Routine}}
	for i, f := range in.Findings {
		if o := decideOne(in, f); i == 0 || o.stricter(strictest) {
			strictest = o
		}
	}
	return strictest
}

// decideOne decides a finding by its class, the level and the remembered decisions. A remembered rejection
// holds at every level. A remembered allow only spares a card: it never lifts a denial.
func decideOne(in Input, f Finding) outcome {
	if f.Class.isForbidden() {
		return outcome{effect: Deny, finding: f}
	}
	for _, rule := range in.Rules {
		if rule.rejects(in, f) {
			return outcome{effect: Deny, finding: f, rule: rule}
		}
	}
	if effect := f.Class.At(in.Level); effect != Ask {
		return outcome{effect: effect, finding: f}
	}

	for _, rule := range in.Rules {
		if rule.allows(in, f) {
			return outcome{effect: Allow, finding: f, rule: rule}
		}
	}
	if f.Scratch && f.Class == Delete {
		return outcome{effect: Allow, finding: f}
	}
	return outcome{effect: Ask, finding: f}
}

// final reports whether the finding is forbidden, or a person has rejected it. The verdict then gives that
// reason, even if a bound would deny the call too.
func (o outcome) final() bool {
	rejected := o.rule.Effect == Deny && o.rule.Match != ""
	return o.effect == Deny && (o.finding.Class.isForbidden() || rejected)
}

func (o outcome) twice() bool { return o.effect == Ask && o.finding.Class == Irreversible }

func (o outcome) stricter(other outcome) bool {
	if o.effect != other.effect {
		return o.effect < other.effect
	}
	if o.twice() != other.twice() {
		return o.twice()
	}
	return o.finding.Class.Graver(other.finding.Class)
}

// reason explains the outcome to a person, in whole sentences.
func (o outcome) reason(level Level) string {
	f := o.finding
	what := text.Sentence(f.Text)
	why := classTable[f.Class.rank()].why
	if f.OnlyEndangers() {
		why = "running programs beside such a file"
	}
	switch {
	case o.rule.Words != "" && o.effect == Deny:
		return what + " A remembered decision rejects " + o.rule.Words + "."
	case o.rule.Words != "":
		return what + " A remembered decision allows " + o.rule.Words + "."
	case f.Scratch && o.effect == Allow:
		return what + " The agent made it in this conversation, and nobody has changed it since."
	case f.Class == Routine:
		return "Ordinary work in the workspace."
	case f.Class.isForbidden():
		return what + " This is forbidden at every level."
	case o.effect == Deny:
		return fmt.Sprintf("%s The level %s denies %s; auto would offer a card.", what, level, why)
	case o.twice():
		return fmt.Sprintf("%s The level %s asks twice before %s.", what, level, why)
	case o.effect == Ask:
		return fmt.Sprintf("%s The level %s asks about %s.", what, level, why)
	}
	return fmt.Sprintf("%s The level %s allows %s.", what, level, why)
}

// Trimmed returns the input without the rules that touch none of its findings, and the grant's other tools.
// It has the same verdict at every level, and is smaller to store.
func (in Input) Trimmed() Input {
	in.Rules = slices.DeleteFunc(slices.Clone(in.Rules), func(r Rule) bool {
		return !slices.ContainsFunc(in.Findings, func(f Finding) bool { return r.allows(in, f) || r.rejects(in, f) })
	})
	if in.Bounds.Grant != nil {
		g := *in.Bounds.Grant
		g.Tools = slices.DeleteFunc(slices.Clone(g.Tools), func(name string) bool { return name != in.Tool })
		in.Bounds.Grant = &g
	}
	return in
}

// Remembers reports whether a remembered decision allows a finding, and neither a
// rejection nor a bound stands against it. Adding such a finding to a call changes no verdict.
func (in Input) Remembers(f Finding) bool {
	return slices.ContainsFunc(in.Rules, func(r Rule) bool { return r.allows(in, f) }) &&
		decideOne(in, f).effect == Allow && in.refuses(f) == ""
}

// Has reports whether a finding is of one of the classes.
func (in Input) Has(classes ...Class) bool {
	return slices.ContainsFunc(in.Findings, func(f Finding) bool { return slices.Contains(classes, f.Class) })
}

// NeedsOwnCard reports whether the call's card must be decided by itself: neither
// "allow all" nor a raised level releases it.
func (in Input) NeedsOwnCard() bool { return in.Has(Irreversible, Bulk) }

// Unasked returns the strictest level, looser than the input's, at which the call would run unasked.
func (in Input) Unasked() (Level, bool) {
	if in.Bounds.Mode == Coordinate {
		return "", false
	}
	for _, level := range Levels[in.Level.rank()+1:] {
		in.Level = level
		if Decide(in).Effect == Allow {
			return level, true
		}
	}
	return "", false
}
