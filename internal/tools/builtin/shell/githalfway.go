package shell

import (
	"path/filepath"
	"regexp"
	"slices"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// skippedFile matches how git reports a file that the sandbox kept it from replacing.
var skippedFile = regexp.MustCompile(
	`(?m)^(?:error|warning): (?:unable to unlink|could not write config file) .*: (?:Device or resource busy|Read-only file system)$`)

// watchForSkips returns what tells, once the command has ended, that git had to leave a file as it was. Git goes
// on then, and may exit with 0. It happens where no forecast could ask first, as when a script runs git.
//
// A script may discard git's message, and git may translate it. So the files themselves are watched too.
func (r *rights) watchForSkips() func(output string) string {
	files := r.protectedFiles()
	return func(output string) string {
		var skipped []string
		for _, f := range files {
			if f.wasSkipped(r.scanner) {
				skipped = append(skipped, f.path)
			}
		}
		what := r.list(skipped)
		if what == "" && r.mayRunGit() && skippedFile.MatchString(output) {
			what = "a protected file"
		}
		if what == "" {
			return ""
		}
		return "Git did only part of its work, as it could not change " + what + ". " +
			"Look at `git status`, and finish it with that file in `write_paths`."
	}
}

// A protectedFile is one that the line's project code cannot change, as it was before the command.
type protectedFile struct {
	path, content string
	indexed       string // the id of what git's index had for it
	repo          gitdir.Repository
	logSize       int64
}

func (r *rights) protectedFiles() []protectedFile {
	if !r.tier.Masks() || r.report.Known || slices.ContainsFunc(r.gitCommands(r.person("")), gitCommand.changesOnlyTheIndex) {
		return nil
	}
	var files []protectedFile
	for _, root := range r.roots {
		repo, isRepo := gitdir.Find(root)
		for _, name := range runLater {
			if path := filepath.Join(root, name); isRepo && exists(path) && r.Rules.At(path).Access == sandbox.Read {
				files = append(files, protectedFile{path, rooted.SmallFile(path), r.scanner.indexed(path), repo, repo.LogSize()})
			}
		}
	}
	return files
}

// wasSkipped reports whether git has checked out a commit with another version of the file, or with none, while the file stayed as it was.
func (f protectedFile) wasSkipped(s *scanner) bool {
	stayed := exists(f.path) && rooted.SmallFile(f.path) == f.content
	return stayed && s.indexed(f.path) != f.indexed && !s.committed(f.path) && f.repo.CheckedOutSince(f.logSize)
}

// changesOnlyTheIndex holds for a command that is meant to leave the index and a file apart.
func (g gitCommand) changesOnlyTheIndex() bool {
	return g.Is("reset restore apply") && !g.rewritesFiles() || g.Is("rm") && g.Has("--cached") || g.Is("update-index read-tree")
}
