package shell

import (
	"path/filepath"
	"regexp"
	"slices"

	"remit/internal/sandbox"
)

// skippedFile matches how git reports a file that the sandbox kept it from replacing.
var skippedFile = regexp.MustCompile(
	`(?m)^(?:error|warning): (?:unable to unlink|could not write config file) .*: (?:Device or resource busy|Read-only file system)$`)

// watchForSkips returns what tells, once the command has ended, that git had to leave a file as it was. Git goes
// on then, and may exit with 0. It happens where no forecast could ask first, as when a script runs git.
//
// A script may discard git's message, and git may translate it. So a protected file also
// counts as skipped if git's index has come to hold another version of it, or none.
func (r *rights) watchForSkips() func(output string) string {
	before := r.protectedVersions()
	return func(output string) string {
		var skipped []string
		for _, path := range sortedKeys(before) {
			if r.scanner.indexed(path) != before[path] && !r.scanner.committed(path) && exists(path) {
				skipped = append(skipped, path)
			}
		}
		what := r.list(skipped)
		if what == "" && (!r.report.Known || r.runsGit()) && skippedFile.MatchString(output) {
			what = "a protected file"
		}
		if what == "" {
			return ""
		}
		return "Git did only part of its work, as it could not change " + what + ". " +
			"Look at `git status`, and finish it with that file in `write_paths`."
	}
}

// protectedVersions returns what git's index has for each file that the line's project code cannot change.
func (r *rights) protectedVersions() map[string]string {
	versions := map[string]string{}
	if !r.tier.Masks() || r.report.Known || slices.ContainsFunc(r.gitCommands(r.person("")), gitCommand.changesOnlyTheIndex) {
		return versions
	}
	for _, root := range r.roots {
		for _, name := range runLater {
			if path := filepath.Join(root, name); exists(path) && r.Rules.At(path).Access == sandbox.Read {
				versions[path] = r.scanner.indexed(path)
			}
		}
	}
	return versions
}

// changesOnlyTheIndex holds for a command that is meant to leave the index and a file apart.
func (g gitCommand) changesOnlyTheIndex() bool {
	return g.Is("reset restore apply") && !g.rewritesFiles() || g.Is("rm") && g.Has("--cached") || g.Is("update-index read-tree")
}
