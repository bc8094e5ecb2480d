package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Match says how far a rule reaches from its target.
type Match string

// The matches, from the narrowest.
const (
	Exact   Match = "exact" // this target
	Under   Match = "under" // paths under this folder, or operations that start with these words
	AnyCall Match = "tool"  // whatever this tool does
)

// A Rule is a remembered decision.
type Rule struct {
	ID     string `json:"id,omitempty"`
	Effect Effect `json:"effect"` // Allow or Deny
	Match  Match  `json:"match"`
	Class  Class  `json:"class,omitempty"`
	Action Action `json:"action,omitempty"`
	Target string `json:"target,omitempty"`
	// How is, in an allow, the How of the findings that it covers.
	How string `json:"how,omitempty"`
	// Tool and ToolDigest name the tool that the rule was made for. An allow
	// lapses when that tool's definition changes.
	Tool       string `json:"tool,omitempty"`
	ToolDigest string `json:"tool_digest,omitempty"`
	// Words describes what the rule covers: "deleting under build/".
	Words string `json:"words"`
}

// canBeAllowed reports whether a rule may ever allow the finding.
func (f Finding) canBeAllowed() bool {
	return !f.Unknown && !slices.Contains([]Class{Opaque, Irreversible, Bulk, System, Forbidden}, f.Class)
}

// allows reports whether the rule is an allow that covers the finding.
func (r Rule) allows(in Input, f Finding) bool {
	if r.Effect != Allow || !f.canBeAllowed() {
		return false
	}
	if r.Tool == in.Tool && r.ToolDigest != in.ToolDigest {
		return false // the tool has changed since the person allowed it
	}
	if r.Match == AnyCall {
		return r.Tool == in.Tool
	}
	return r.Class == f.Class && r.coversAction(f) && r.coversHow(f) && r.coversTarget(f)
}

func (r Rule) coversAction(f Finding) bool {
	if r.Action == Read && f.Action == List {
		return true // who may read a path may list it
	}
	return r.Action == f.Action
}

func (r Rule) coversTarget(f Finding) bool {
	if f.Path() == r.Target {
		return true
	}
	return r.Match == Under && within(f.Action, f.Path(), r.Target)
}

func (r Rule) coversHow(f Finding) bool {
	switch {
	case r.How == f.How:
		return true
	case f.Action == Run:
		return false
	case r.How == "": // who may use a path freely may do so in any one way
		return true
	case r.How == WithCommands: // who may print a secret may hand it to any command
		return f.How != ""
	}
	return f.How == ByPrograms && strings.HasPrefix(r.How, With)
}

// rejects reports whether the rule is a rejection that covers the finding. It reaches further than allows, so that
// no other spelling of the act escapes it: it ignores the class and How, it covers what lies inside the target,
// and it covers an act on a wider target that includes the rejected one.
func (r Rule) rejects(in Input, f Finding) bool {
	if r.Effect != Deny {
		return false
	}
	if r.Match == AnyCall {
		return r.Tool == in.Tool
	}
	if !f.amountsTo(r.Action) {
		return false
	}
	for _, target := range []string{f.Target, f.Path()} {
		if target == r.Target || within(f.Action, target, r.Target) {
			return true
		}
		if f.takesAllUnder(r) && within(f.Action, r.Target, target) {
			return true
		}
	}
	return false
}

// takesAllUnder reports whether the finding may do what the rule rejects to everything under the finding's target.
// Deleting or moving a folder takes what it holds, and "git push" may be "git push origin main".
func (f Finding) takesAllUnder(r Rule) bool {
	switch {
	case f.Action == Remove, f.Moves:
		return true
	case f.Prunes && r.Action == Remove:
		return true
	}
	return f.Action == Run && f.Class == r.Class
}

// amountsTo reports whether the finding does what an action would.
func (f Finding) amountsTo(a Action) bool {
	switch {
	case f.Action == a:
		return true
	case f.Action == Read && a == List:
		return true
	case f.Prunes && a == Remove:
		return true
	}
	// A move counts as every action on a path, since no rule knows the path under its new name.
	return f.Moves && a != Run
}

// within reports whether inner lies strictly under outer.
func within(a Action, inner, outer string) bool {
	separator := string(filepath.Separator)
	if a == Run {
		separator = " "
	}
	return outer != "" && strings.HasPrefix(inner, strings.TrimSuffix(outer, separator)+separator)
}
