package shell

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// maxStateFiles bounds the files that GitState names, and maxShortLine each name and subject.
const maxStateFiles, maxShortLine = 20, 120

// GitState describes the repository of the working folder to the model, in a few
// lines. It is empty if there is no repository or no git. Where git cannot run in a
// sandbox, or does not answer in time, it names only the branch and an unfinished operation.
func (s *Shell) GitState(ctx context.Context, env tool.Env) string {
	if env.Scope.Dir == "" {
		return ""
	}
	dir := rooted.Resolve(env.Scope.Dir)
	repo, ok := gitdir.Find(dir)
	if !ok || !mayDescribe(env, repo) {
		return ""
	}
	if _, err := exec.LookPath("git"); err != nil {
		return ""
	}
	var lines []string
	if branch, commit := repo.Head(); branch != "" {
		lines = append(lines, "Branch: "+shortLine(branch))
	} else if commit != "" {
		lines = append(lines, "Branch: none, detached at "+commit[:12])
	}
	if operation := repo.Unfinished(); operation != "" {
		lines = append(lines, "In progress: "+operation)
	}
	return strings.Join(append(lines, s.askForState(ctx, env, dir)...), "\n")
}

// mayDescribe reports whether the agent's commands could see the repository too.
func mayDescribe(env tool.Env, repo gitdir.Repository) bool {
	for _, root := range env.Scope.Roots {
		if sandbox.Within(repo.Dir, rooted.Resolve(root)) {
			return true
		}
	}
	return !env.Confined && !sandbox.Within(rooted.Resolve(env.Scope.Home), repo.Top) && !withinAny(repo.Dir, env.Scope.Hidden)
}

// askForState returns the lines that only git can tell. If git fails, the model does without them.
func (s *Shell) askForState(ctx context.Context, env tool.Env, dir string) []string {
	ctx, cancel := context.WithTimeout(ctx, gitAnswerTime)
	defer cancel()
	git, err := s.newGitAsker(ctx, env)
	if err != nil {
		return nil
	}
	var lines []string
	status, err := git.ask(ctx, dir, "status", "--porcelain", "-z", "--branch", "--no-renames", "--ignore-submodules=dirty",
		"--untracked-files=normal")
	if err == nil {
		lines = describeStatus(status)
	}
	log, err := git.ask(ctx, dir, "log", "-3", "-z", "--no-show-signature", "--no-color", "--format=%h %s")
	if err != nil || log == "" {
		return lines
	}
	lines = append(lines, "Last commits:")
	for commit := range strings.SplitSeq(strings.TrimSuffix(log, "\x00"), "\x00") {
		lines = append(lines, "  "+shortLine(commit))
	}
	return lines
}

// describeStatus reads "## main...origin/main [ahead 1]", and then "XY path" for each file.
func describeStatus(status string) []string {
	entries := strings.Split(strings.TrimSuffix(status, "\x00"), "\x00")
	var lines []string
	if _, upstream, tracks := strings.Cut(entries[0], "..."); tracks {
		name, distance, _ := strings.Cut(upstream, " ")
		if distance == "" {
			distance = "up to date"
		}
		lines = append(lines, fmt.Sprintf("Upstream: %s (%s)", shortLine(name), shortLine(strings.Trim(distance, "[]"))))
	}
	files := entries[1:]
	if len(files) == 0 {
		return append(lines, "No uncommitted changes.")
	}
	lines = append(lines, "Uncommitted changes, as in git status --short:")
	for _, file := range files[:min(len(files), maxStateFiles)] {
		const codeLength = len("XY ")
		if len(file) > codeLength {
			lines = append(lines, "  "+text.Line(file[:codeLength])+shortLine(file[codeLength:]))
		}
	}
	if len(files) > maxStateFiles {
		lines = append(lines, fmt.Sprintf("  and %d more", len(files)-maxStateFiles))
	}
	return lines
}

// shortLine keeps a name on one short line, since whoever wrote to the repository chose it.
func shortLine(s string) string { return text.Shorten(text.Line(text.Storable(s)), maxShortLine) }
