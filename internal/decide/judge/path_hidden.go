package judge

import (
	"slices"

	"remit/internal/decide/judge/paths"
)

// Hides reports whether a real path lies in a workspace that is not the agent's, or in another conversation's temp folder.
func (s Scope) Hides(native string) bool {
	return hiddenIn(native, s.Hidden, slices.Concat(s.Roots, s.Open)) != "" ||
		inOthersTemp(paths.FromNative(native), paths.FromNative(s.Temp.Dir))
}

// hiddenFolder returns the hidden folder that the access reaches, or takes away with a folder above it.
func (j *Judge) hiddenFolder(a access, name string) string {
	if len(j.hidden) == 0 {
		return ""
	}
	if a.removesAll() && !j.holdsHome(name) {
		for _, folder := range j.hidden {
			if paths.WithinFold(folder, name) && j.disk.Exists(folder) {
				return folder
			}
		}
	}
	return hiddenIn(name, j.hidden, slices.Concat(j.roots, j.open))
}

// hiddenIn returns a hidden folder that holds the path, unless an open one lies nearer to it.
func hiddenIn(name string, hidden, open []string) string {
	for _, folder := range hidden {
		isNearer := func(o string) bool { return paths.Within(name, o) && paths.Within(o, folder) }
		if paths.WithinFold(name, folder) && !slices.ContainsFunc(open, isNearer) {
			return folder
		}
	}
	return ""
}
