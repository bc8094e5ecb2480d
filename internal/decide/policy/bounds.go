package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/lib/text"
)

// Bounds are what the role, the mode, the grant and the budget permit. No level
// and no remembered decision reaches past them. The zero value bounds nothing.
type Bounds struct {
	// Barred says, as a sentence, why the call cannot run whatever it does.
	Barred string `json:"barred,omitempty"`
	// Confined is set unless the agent is an admin's.
	Confined bool   `json:"confined,omitempty"`
	Mode     Mode   `json:"mode,omitempty"`
	Grant    *Scope `json:"grant,omitempty"`
}

// A Scope is what a grant permits. An empty list means nothing.
type Scope struct {
	Workspaces   []string      `json:"workspaces"`
	Environments []Environment `json:"environments"`
	Tools        []string      `json:"tools"`
	// Recipients are where things may be published: hosts, git remotes, e-mail
	// addresses, and the first words of operations, such as "npm publish".
	Recipients []string `json:"recipients"`
	// Outside permits paths outside the named workspaces, and changes to the system.
	Outside bool `json:"outside"`
}

// Covers reports whether s permits all that other does. A nil scope is no grant, and so the widest.
func (s *Scope) Covers(other *Scope) bool {
	if s == nil || other == nil {
		return s == nil
	}
	return holds(s.Workspaces, other.Workspaces) && holds(s.Environments, other.Environments) &&
		holds(s.Tools, other.Tools) && holds(s.Recipients, other.Recipients) && (s.Outside || !other.Outside)
}

func holds[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// refusal says why the bounds do not permit the call, or is empty. The finding is the one at fault, if one is.
func (in Input) refusal() (Finding, string) {
	if why := cmp.Or(in.Bounds.Barred, in.roleRefuses(), in.modeRefuses(), in.grantRefuses()); why != "" {
		return Finding{}, why
	}
	for _, f := range in.Findings {
		if why := in.refuses(f); why != "" {
			return f, text.Sentence(f.Text) + " " + why
		}
	}
	return Finding{}, ""
}

func (in Input) roleRefuses() string {
	if in.Bounds.Confined && in.Unconfined {
		return "This machine has no working sandbox, so only an admin's agent may run commands."
	}
	return ""
}

func (in Input) modeRefuses() string {
	switch m := in.Bounds.Mode; {
	case m == "":
	case !m.Offers(in.Tool):
		return fmt.Sprintf("The mode %s does not include the tool %s.", m, in.Tool)
	case m.ReadOnly() && in.MayWrite:
		return fmt.Sprintf("The mode %s only permits reading, and no sandbox can hold this command to that.", m)
	}
	return ""
}

func (in Input) grantRefuses() string {
	switch g := in.Bounds.Grant; {
	case g == nil:
	case !slices.Contains(g.Workspaces, in.Workspace):
		return "The grant does not name this workspace."
	case !slices.Contains(g.Tools, in.Tool):
		return "The grant does not name the tool " + in.Tool + "."
	case in.Environment != "" && !slices.Contains(g.Environments, in.Environment):
		return "The grant does not name the environment " + string(in.Environment) + "."
	}
	return ""
}

func (in Input) refuses(f Finding) string {
	b := in.Bounds
	switch {
	case b.Confined && f.Leaves():
		return "Only an admin's agent may reach outside its workspace, or change the system."
	case b.Mode != "" && b.Mode.ReadOnly() && !f.reads():
		return fmt.Sprintf("The mode %s only permits reading; execute would permit more.", b.Mode)
	case b.Grant == nil:
	case !b.Grant.Outside && f.Leaves() && (f.Workspace == "" || !slices.Contains(b.Grant.Workspaces, f.Workspace)):
		return "The grant permits nothing outside its workspaces."
	// A tool with an environment publishes there, and the grant names both.
	case in.Environment == "" && (f.Class == Publish || f.Class == Irreversible && f.Action == Run && f.Remote()) && !b.Grant.names(f):
		return "The grant does not name the recipient " + strings.Join(f.Recipients(), " and ") + "."
	}
	return ""
}

// Leaves reports whether the finding reaches the machine beyond the workspace.
func (f Finding) Leaves() bool { return f.Outside || f.Class == Outside || f.Class == System }

func (f Finding) reads() bool {
	return f.Action == Read || f.Action == List || f.Action == Run && (f.Class == Routine || f.OnlyReads)
}

func (s Scope) names(f Finding) bool {
	return slices.ContainsFunc(s.Recipients, f.Is) || !f.Unknown && holds(s.Recipients, f.Recipients())
}
