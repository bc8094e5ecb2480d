package judge

import (
	"slices"

	"remit/internal/decide/judge/paths"
)

// alteredContent returns the content that an access to a real path would change or delete, as the path at which that
// content lies before the line runs. It returns "" if nothing is lost, or only something in the temp folder.
func (j *Judge) alteredContent(a access, name string) string {
	keepsContent := !a.changes() || a.appends || a.noContent
	if keepsContent && !a.prunes {
		return ""
	}
	if j.inTemp(name) {
		return ""
	}
	return j.disk.Origin(name)
}

// replacesOutside reports whether an access to a real path replaces the content of a file beyond undo's reach.
func (j *Judge) replacesOutside(a access, name string) bool {
	file := j.alteredContent(a, name)
	if file == "" || !a.overwrites || a.partial || j.inside(name) || j.inSystemTemp(file) {
		return false
	}
	info, err := j.disk.Lstat(file)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// inSystemTemp reports whether a path lies in a folder for temporary files, and not in a home folder that happens
// to be there.
func (j *Judge) inSystemTemp(name string) bool {
	within := func(folder string) bool { return paths.Within(name, folder) }
	scratch := []string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/folders", "/dev/shm"}
	return slices.ContainsFunc(scratch, within) && !slices.ContainsFunc(j.homes, within)
}
