package judge

import (
	"path"
	"slices"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
)

// classify gives a clean path its class, and a note that says why. The first case that holds decides.
func (j *Judge) classify(a access, name string) (policy.Class, string) {
	switch {
	case a.removesAll() && j.holdsHome(name):
		return policy.Forbidden, " and all that it holds"
	case j.isRemit(a, name):
		return policy.Forbidden, ", which Remit itself depends on"
	case a.changesContent() && paths.IsDisk(name):
		return policy.Forbidden, ", a disk"
	case j.inside(name):
		return j.classifyInside(a, name)
	}
	return j.classifyOutside(a, name)
}

// classifyInside is for a path in the workspace or in the conversation's temp folder.
func (j *Judge) classifyInside(a access, name string) (policy.Class, string) {
	class, note := classifyName(a, name, true)
	switch {
	case class == policy.Secret:
		return class, note
	case j.isDisposable(a, name):
		return policy.Routine, ""
	case class == policy.Script:
		return class, note
	case a.action == policy.Remove:
		return policy.Delete, ""
	}
	return policy.Routine, ""
}

// classifyOutside is for every other path. None of them is routine.
func (j *Judge) classifyOutside(a access, name string) (policy.Class, string) {
	class, note := classifyName(a, name, false)
	isWholeRoot := name == "/" && !a.partial
	switch {
	case class == policy.System:
		return class, note
	case a.changes() && (isWholeRoot || paths.IsSystem(name)):
		return policy.System, ", in a system folder"
	case a.action == policy.Remove:
		return policy.Irreversible, ", outside the workspace"
	case class == policy.Secret || class == policy.Script:
		return class, note
	case a.addsContent() && j.controlsGit(name):
		return policy.Script, ", which decides what git runs"
	}
	return policy.Outside, ", outside the workspace"
}

// classifyName finds secrets and scripts by their names. It returns System, Secret, Script or Routine.
func classifyName(a access, name string, inside bool) (policy.Class, string) {
	secret := touchesSecret(a, name, inside)
	switch {
	case secret && !inside && a.changes() && !a.duplicates:
		return policy.System, ", a secret outside the workspace"
	case secret:
		return policy.Secret, ", a secret"
	case a.addsContent() && paths.IsScript(name):
		return policy.Script, ", which is run later"
	}
	return policy.Routine, ""
}

// touchesSecret reports whether an access counts as one to a secret. In the workspace, listing a secret does not.
// Outside it, a package manager's settings count too, except for a listing.
func touchesSecret(a access, name string, inside bool) bool {
	lists := a.action == policy.List
	if inside {
		return !lists && paths.IsSecret(name)
	}
	if paths.IsSecret(name) {
		return true
	}
	return !lists && paths.MayHoldTokens(name)
}

// inside reports whether a clean path lies in the workspace, or in the conversation's temp folder.
func (j *Judge) inside(name string) bool {
	return slices.ContainsFunc(j.roots, func(root string) bool { return paths.Within(name, root) }) || j.inTemp(name)
}

// holdsHome reports whether a clean path is the home folder, a folder above it, or a whole drive.
func (j *Judge) holdsHome(name string) bool {
	if paths.IsTop(name) {
		return true
	}
	// /Users/dana and /C:/dana count as dana's home too, wherever the real one is.
	parent := path.Dir(name)
	besideHomes := parent != "/" && paths.IsTop(parent)
	for _, home := range j.homes {
		if paths.WithinFold(home, name) {
			return true
		}
		if besideHomes && path.Base(name) == path.Base(home) {
			return true
		}
	}
	return false
}
