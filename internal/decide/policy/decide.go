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

// Decide gives a call its verdict. Each finding is decided alone, and the
// strictest outcome wins: deny, then ask twice, then ask, then allow.
func Decide(in Input) Verdict {
	deciding := outcome{effect: Allow, finding: Finding{Class: Routine}}
	for i, f := range in.Findings {
		if o := decideOne(in, f); i == 0 || o.stricter(deciding) {
			deciding = o
		}
	}
	v := Verdict{
		Effect: deciding.effect,
		Twice:  deciding.twice(),
		Class:  deciding.finding.Class,
		Reason: deciding.reason(in.Level),
		Rule:   deciding.rule.ID,
	}
	if f, why := in.refusal(); why != "" && !deciding.final() {
		return Verdict{Class: cmp.Or(f.Class, v.Class), Reason: why, Bounded: true}
	}
	if v.Effect == Allow && (in.ConfirmAll || in.Unsaved != "") {
		v.Effect, v.Rule, v.Twice = Ask, "", in.Has(Irreversible)
		v.Reason = "This conversation confirms every call."
		if in.Unsaved != "" {
			v.Reason = "This would run unasked, but it cannot be undone. " + in.Unsaved
		}
	}
	return v
}

// An outcome is the decision on one finding.
type outcome struct {
	effect  Effect
	finding Finding
	rule    Rule // the remembered decision that settled it, if one did
}

func decideOne(in Input, f Finding) outcome {
	o := outcome{effect: f.Class.At(in.Level), finding: f}
	if f.Class.At(LevelFull) == Deny {
		return o
	}
	if i := slices.IndexFunc(in.Rules, func(r Rule) bool { return r.rejects(in, f) }); i >= 0 {
		return outcome{Deny, f, in.Rules[i]}
	}
	if o.effect != Ask {
		return o
	}
	if i := slices.IndexFunc(in.Rules, func(r Rule) bool { return r.allows(in, f) }); i >= 0 {
		return outcome{Allow, f, in.Rules[i]}
	}
	if f.Scratch && f.Class == Delete {
		o.effect = Allow
	}
	return o
}

// final holds for what is forbidden or was rejected, which is said before any bound.
func (o outcome) final() bool {
	return o.effect == Deny && (o.finding.Class.At(LevelFull) == Deny || o.rule.Effect == Deny && o.rule.Match != "")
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

func (o outcome) reason(level Level) string {
	f := o.finding
	what, why := text.Sentence(f.Text), classTable[f.Class.rank()].why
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
	case f.Class.At(LevelFull) == Deny:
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

// Alone reports whether the call's card must be decided by itself: neither
// "allow all" nor a raised level releases it.
func (in Input) Alone() bool { return in.Has(Irreversible, Bulk) }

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
