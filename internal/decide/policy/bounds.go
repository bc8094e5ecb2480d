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
	// NotAdmin is set unless the agent is an admin's.
	NotAdmin bool   `json:"confined,omitempty"`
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
	return containsAll(s.Workspaces, other.Workspaces) && containsAll(s.Environments, other.Environments) &&
		containsAll(s.Tools, other.Tools) && containsAll(s.Recipients, other.Recipients) && (s.Outside || !other.Outside)
}

// containsAll reports whether every item of some is in all.
func containsAll[T comparable](all, some []T) bool {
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
	if in.Bounds.NotAdmin && in.Unconfined {
		return "This machine has no working sandbox, so only an admin's agent may run commands."
	}
	return ""
}

func (in Input) modeRefuses() string {
	mode := in.Bounds.Mode
	if mode == "" {
		return ""
	}
	if !mode.Offers(in.Tool) {
		return fmt.Sprintf("The mode %s does not include the tool %s.", mode, in.Tool)
	}
	if mode.ReadOnly() && in.MayWrite {
		return fmt.Sprintf("The mode %s only permits reading, and no sandbox can hold this command to that.", mode)
	}
	return ""
}

func (in Input) grantRefuses() string {
	grant := in.Bounds.Grant
	if grant == nil {
		return ""
	}
	switch {
	case !slices.Contains(grant.Workspaces, in.Workspace):
		return "The grant does not name this workspace."
	case !slices.Contains(grant.Tools, in.Tool):
		return "The grant does not name the tool " + in.Tool + "."
	case in.Environment != "" && !slices.Contains(grant.Environments, in.Environment):
		return "The grant does not name the environment " + string(in.Environment) + "."
	}
	return ""
}

// refuses says why the bounds do not permit one finding, or is empty.
func (in Input) refuses(f Finding) string {
	b := in.Bounds
	if b.NotAdmin && f.Leaves() {
		return "Only an admin's agent may reach outside its workspace, or change the system."
	}
	if b.Mode != "" && b.Mode.ReadOnly() && !f.reads() {
		return fmt.Sprintf("The mode %s only permits reading; execute would permit more.", b.Mode)
	}
	if b.Grant == nil {
		return ""
	}

	inGrantedWorkspace := f.Workspace != "" && slices.Contains(b.Grant.Workspaces, f.Workspace)
	if f.Leaves() && !b.Grant.Outside && !inGrantedWorkspace {
		return "The grant permits nothing outside its workspaces."
	}
	// A tool with an environment publishes there, and grantRefuses has checked both the tool and the environment.
	if in.Environment == "" && f.sends() && !b.Grant.names(f) {
		return "The grant does not name the recipient " + strings.Join(f.Recipients(), " and ") + "."
	}
	return ""
}

// Leaves reports whether the finding reaches the machine beyond the workspace.
func (f Finding) Leaves() bool { return f.Outside || f.Class == Outside || f.Class == System }

// reads reports whether a mode that only permits reading permits the finding.
func (f Finding) reads() bool {
	if f.Action == Run {
		return f.Class == Routine || f.OnlyReads
	}
	return f.Action == Read || f.Action == List
}

// sends reports whether the finding has recipients: it publishes, or destroys something on another machine.
func (f Finding) sends() bool {
	destroysRemotely := f.Class == Irreversible && f.Action == Run && f.Remote()
	return f.Class == Publish || destroysRemotely
}

// names reports whether the scope names the finding's operation, or else every one of its recipients.
func (s Scope) names(f Finding) bool {
	if slices.ContainsFunc(s.Recipients, f.Is) {
		return true
	}
	return !f.Unknown && containsAll(s.Recipients, f.Recipients())
}
