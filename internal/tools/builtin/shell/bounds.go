package shell

import (
	"maps"
	"slices"

	"remit/internal/lib/sandbox"
)

// trusted returns the variables that may open a toolchain's folder. A guest sets
// their workspace's own, and could point one at anything.
func (r *rights) trusted(vars map[string]string) map[string]string {
	if r.env.Guest {
		return r.inherited(passed)
	}
	return vars
}

// hideNeighbours hides the workspaces that are not the agent's, at every level, and keeps those of its own that lie in one.
func (r *rights) hideNeighbours() {
	own := slices.Concat(r.roots, r.env.Scope.Open)
	for _, folder := range r.env.Scope.Hidden {
		if isGone(folder) {
			continue
		}
		inner := slices.DeleteFunc(slices.Clone(own), func(path string) bool { return !sandbox.Within(path, folder) })
		for _, path := range inner {
			r.Rules[path] = r.Rules.At(path)
		}
		closed := func(path string) bool { return sandbox.Within(path, folder) && !withinAny(path, inner) }
		maps.DeleteFunc(r.Rules, func(path string, _ sandbox.Rule) bool { return closed(path) })
		r.Entries = slices.DeleteFunc(r.Entries, closed)
		if closed(folder) {
			r.Rules[folder] = hidden
		}
	}
}

// sealWorkspace leaves nothing writable but the devices and the toolchains' cache.
func (r *rights) sealWorkspace(cache string) {
	r.Entries = nil
	for path, rule := range r.Rules {
		if rule.Access == sandbox.Write && path != cache && (!sandbox.Within(path, "/dev") || withinAny(path, r.roots)) {
			r.Rules[path] = sandbox.Rule{Access: sandbox.Read}
		}
	}
}
