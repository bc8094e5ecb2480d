package judge

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/judge/paths"
	"remit/internal/policy"
)

// DefaultMaxSaved is the size of the largest file that undo saves, unless the organisation sets another.
const DefaultMaxSaved = 100 << 20

// maxLookedAt bounds the search for a large file in one folder.
const maxLookedAt = 200_000

const tooLarge = ", which is too large for undo to save"

// loses returns a note if the access to a real path destroys content that undo does not cover.
func (j *Judge) loses(a access, name string) string {
	keeps := !a.changes() || a.appends || a.partial || a.inert
	if keeps && !a.prunes || j.disk.InPrivateTmp(name) || j.inTemp(name) {
		return ""
	}
	origin := j.disk.Origin(name)
	info, err := os.Lstat(paths.Native(origin))
	switch {
	case err != nil:
	case !j.inside(name):
		if a.overwrites && info.Mode().IsRegular() && info.Size() > 0 && !j.isScratch(origin) {
			return ", outside the workspace, where undo does not reach"
		}
	case j.isUnsaved(info):
		return tooLarge
	case info.IsDir() && (a.action == policy.Remove || a.prunes):
		large := j.unsavedIn(origin)
		if a.prunes {
			large = slices.DeleteFunc(large, func(name string) bool { return strings.Contains("/"+name, "/.git/") })
		}
		if len(large) > 0 {
			return " with " + large[0] + tooLarge
		}
	}
	return ""
}

func (j *Judge) isUnsaved(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() > j.maxSaved
}

// isScratch reports whether a path lies in a folder for temporary files, and not in a home folder that happens to be there.
func (j *Judge) isScratch(name string) bool {
	within := func(folder string) bool { return paths.Within(name, folder) }
	scratch := []string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/folders", "/dev/shm"}
	return slices.ContainsFunc(scratch, within) && !slices.ContainsFunc(j.homes, within)
}

// unsavedIn returns the files in a real folder that are too large to be saved, named from it.
func (j *Judge) unsavedIn(folder string) (large []string) {
	looked := 0
	top := paths.Native(folder)
	_ = filepath.WalkDir(top, func(name string, d fs.DirEntry, err error) error { // what cannot be listed cannot be changed
		if looked++; looked > maxLookedAt {
			return fs.SkipAll
		}
		if err != nil || !d.Type().IsRegular() {
			return nil //nolint:nilerr // as above
		}
		if info, err := d.Info(); err == nil && j.isUnsaved(info) {
			large = append(large, filepath.ToSlash(name[len(top)+1:]))
		}
		return nil
	})
	return large
}

// copyOver judges the large files that a folder's copy would overwrite in another.
func (l *line) copyOver(from, to word) {
	if !from.known() || !to.known() || !l.disk.IsFolder(l.abs(from.text)) || !l.disk.IsFolder(l.abs(to.text)) {
		return
	}
	target := l.disk.Resolve(l.abs(to.text), true)
	if !l.inside(target) {
		return
	}
	for _, name := range l.unsavedIn(target) {
		if l.disk.Exists(path.Join(l.abs(from.text), name)) {
			l.touch(overwriting, to.with(to.text+"/"+name))
		}
	}
}
