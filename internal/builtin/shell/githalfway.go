package shell

import (
	"regexp"

	"remit/internal/tool"
)

// skippedFile matches how git reports a file that the sandbox kept it from replacing.
var skippedFile = regexp.MustCompile(
	`(?m)^(?:error|warning): (?:unable to unlink|could not write config file) .*: (?:Device or resource busy|Read-only file system)$`)

// failIfGitSkipped fails a call in which git had to leave a file as it was, since git goes on and may
// exit with 0. That happens where no forecast could ask first, as when a script runs git.
func (c *call) failIfGitSkipped(result tool.Result) tool.Result {
	if c.report.Known && !c.runsGit() || !skippedFile.MatchString(result.Text) {
		return result
	}
	result.Failed = true
	result.Text = paragraphs(result.Text, "Git did only part of its work, as it could not change a protected file. "+
		"Look at `git status`, and finish it with that file in `write_paths`.")
	return result
}
