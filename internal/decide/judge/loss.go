package judge

import (
	"os"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
)

// namesItsWrites lists the programs, and gitNamesItsWrites the commands of git, that change no file of the workspace but
// those in their findings. The tables say less than that of the others: unzip and sqlite3 are well known, and may write anywhere.
const (
	namesItsWrites = "[ awk basename bash cat cd chmod cmp cp curl cut date diff dirname du echo env exit export false find grep head jq ls " +
		"mkdir mv printf pwd rg rm rmdir sed seq set sh sleep sort stat tail tar tee test touch tr true truncate uniq wc which xargs"
	gitNamesItsWrites = "add blame branch commit config diff fetch init log ls-files push remote restore rev-parse show stash status tag"
)

// writesUnforeseen reports whether the call may change files that its findings do not name.
func (c *call) writesUnforeseen() bool {
	words := strings.Fields(c.name)
	switch {
	case c.name == "git checkout" || c.name == "git switch": // a switch may overwrite an ignored file, but a new branch here is none
		return !c.has("-b -c") || len(c.operands) > 0
	case len(words) > 1 && words[0] == "git":
		return !programs.Lists(gitNamesItsWrites, words[1])
	case c.name == "cp": // these make links, or put a copy elsewhere than it seems
		return c.has("-l -s -T --link --symbolic-link --no-target-directory --parents")
	}
	return !programs.Lists(namesItsWrites, c.name)
}

// altered returns where the content lies now that an access to a real path would change or delete, or "" if it keeps all.
func (j *Judge) altered(a access, name string) string {
	keeps := !a.changes() || a.appends || a.inert
	if keeps && !a.prunes || j.disk.InPrivateTmp(name) || j.inTemp(name) {
		return ""
	}
	return j.disk.Origin(name)
}

// replacesOutside reports whether an access to a real path replaces the content of a file beyond undo's reach.
func (j *Judge) replacesOutside(a access, name string) bool {
	file := j.altered(a, name)
	if file == "" || !a.overwrites || a.partial || j.inside(name) || j.isScratch(file) {
		return false
	}
	info, err := os.Lstat(paths.Native(file))
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// isScratch reports whether a path lies in a folder for temporary files, and not in a home folder that happens to be there.
func (j *Judge) isScratch(name string) bool {
	within := func(folder string) bool { return paths.Within(name, folder) }
	scratch := []string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/folders", "/dev/shm"}
	return slices.ContainsFunc(scratch, within) && !slices.ContainsFunc(j.homes, within)
}
