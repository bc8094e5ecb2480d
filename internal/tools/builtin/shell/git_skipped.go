package shell

import (
	"regexp"
	"slices"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/gitcmd"
	"remit/internal/tools/builtin/shell/scan"
)

// skippedFile matches how git reports a file that the sandbox kept it from replacing.
var skippedFile = regexp.MustCompile(
	`(?m)^(?:error|warning): (?:unable to unlink|could not write config file) .*: (?:Device or resource busy|Read-only file system)$`)

// skippedByGit tells the model, once the command has ended, if git had to leave a protected file as it was.
// Git goes on then, and may exit with 0. It happens where no forecast could ask first, as when a script runs git.
//
// A script may discard git's message, and git may translate it. So the files themselves are compared too.
func (r *rights) skippedByGit(before []protectedFile, output string) string {
	var skipped []string
	for _, f := range before {
		if f.wasSkipped(&r.shell.scanner) {
			skipped = append(skipped, f.path)
		}
	}
	what := r.listPaths(skipped)
	if what == "" && r.mayRunGit() && skippedFile.MatchString(output) {
		what = "a protected file"
	}
	if what == "" {
		return ""
	}
	return "Git did only part of its work, as it could not change " + what + ". " +
		"Look at `git status`, and finish it with that file in `write_paths`."
}

// A protectedFile is one that the line's project code cannot change, as it was before the command.
type protectedFile struct {
	path, content string
	indexed       string // the id of what git's index had for it
	repo          gitdir.Repository
	logSize       int64
}

func (r *rights) protectedFiles() []protectedFile {
	if !r.tier.Masks() || r.report.Known || slices.ContainsFunc(r.gitCommands(r.person("")), gitcmd.Command.ChangesOnlyTheIndex) {
		return nil
	}
	var files []protectedFile
	for _, root := range r.roots {
		repo, isRepo := gitdir.Find(root)
		if !isRepo {
			continue
		}
		for _, path := range joinEach(root, autorunFiles...) {
			if exists(path) && r.Rules.At(path).Access == sandbox.Read {
				files = append(files, protectedFile{
					path: path, content: rooted.SmallFile(path), indexed: r.shell.scanner.Indexed(path),
					repo: repo, logSize: repo.LogSize(),
				})
			}
		}
	}
	return files
}

// wasSkipped reports whether git has checked out a commit with another version
// of the file, or with none, while the file stayed as it was.
func (f protectedFile) wasSkipped(s *scan.Scanner) bool {
	stayed := exists(f.path) && rooted.SmallFile(f.path) == f.content
	return stayed && s.Indexed(f.path) != f.indexed && !s.Committed(f.path) && f.repo.CheckedOutSince(f.logSize)
}
