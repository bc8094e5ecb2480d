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

func (r Rule) allows(in Input, f Finding) bool {
	if r.Effect != Allow || !f.canBeAllowed() || r.Tool == in.Tool && r.ToolDigest != in.ToolDigest {
		return false
	}
	if r.Match == AnyCall {
		return r.Tool == in.Tool
	}
	if r.Class != f.Class || !r.coversHow(f) || r.Action != f.Action && (r.Action != Read || f.Action != List) {
		return false
	}
	return f.Path() == r.Target || r.Match == Under && within(f.Action, f.Path(), r.Target)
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

// rejects reaches further than allows, so that no respelling escapes it: it
// ignores the class and How, covers what lies inside the target, and covers an act on
// a wider target, which includes the rejected one.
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
	// "git push" may be "git push origin main", and deleting or moving a folder takes what it holds.
	takesAll := f.Action == Remove || f.Moves || f.Prunes && r.Action == Remove || f.Action == Run && f.Class == r.Class
	for _, target := range []string{f.Target, f.Path()} {
		if target == r.Target || within(f.Action, target, r.Target) || takesAll && within(f.Action, r.Target, target) {
			return true
		}
	}
	return false
}

// amountsTo reports whether the finding does what an action would. A move
// counts as every action, since no rule knows the path under its new name.
func (f Finding) amountsTo(a Action) bool {
	return f.Action == a || f.Action == Read && a == List || f.Prunes && a == Remove || f.Moves && a != Run
}

// within reports whether inner lies strictly under outer.
func within(a Action, inner, outer string) bool {
	separator := string(filepath.Separator)
	if a == Run {
		separator = " "
	}
	return outer != "" && strings.HasPrefix(inner, strings.TrimSuffix(outer, separator)+separator)
}
