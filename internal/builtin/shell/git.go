package shell

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/sandbox"
)

var gitWord = regexp.MustCompile(`(^|[^\w.-])(git|gh)\s`)

// gitUse is what a line's git commands need beyond what its text shows.
type gitUse struct {
	findings []policy.Finding
}

func (s *Shell) findGitUse(_ context.Context, _ *call) gitUse { return gitUse{} }

// openRepository keeps git working where its state lies outside the workspace. The
// whole work tree is readable then, or git would take the rest for deleted.
func (r *rights) openRepository(root string) {
	repo, ok := gitdir.Find(root)
	if !ok || sandbox.Within(r.home, repo.Top) || withinAny(repo.Dir, r.roots) {
		return
	}
	if repo.Top != root {
		r.raise(repo.Top, sandbox.Read)
		r.toScan = append(r.toScan, repo.Top)
	}
	access := sandbox.Read
	if gitWord.MatchString(r.Command) {
		access = sandbox.Write
	}
	r.raise(repo.Common, access)
}

// hooksOf lists the hooks that each of git's commands may run.
var hooksOf = map[string]string{
	"push": "pre-push",
	"commit merge pull rebase cherry-pick revert am": "pre-commit prepare-commit-msg commit-msg post-commit post-rewrite",
	"merge pull":                      "pre-merge-commit post-merge",
	"checkout switch rebase worktree": "post-checkout pre-rebase",
}

// runsHook reports whether git may run a hook, which is project code that the line does not show.
func (c *call) runsHook() bool {
	repo, ok := gitdir.Find(rooted.Resolve(c.env.Scope.Dir))
	if !ok || !gitWord.MatchString(c.Command) {
		return false
	}
	hooks := repo.Hooks()
	words := strings.FieldsFunc(c.Command, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) })
	for commands, names := range hooksOf {
		if slices.ContainsFunc(strings.Fields(commands), func(command string) bool { return slices.Contains(words, command) }) &&
			slices.ContainsFunc(strings.Fields(names), func(name string) bool { return exists(filepath.Join(hooks, name)) }) {
			return true
		}
	}
	return false
}

// runLater are the scripts at a workspace's top that other programs run unasked,
// and outside the sandbox.
var runLater = []string{
	".envrc", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
	".codex/config.toml", ".codex/hooks.json", ".cursor/hooks.json", ".cursor/mcp.json", ".gemini/settings.json",
}

// guardScripts makes those, and git's hooks and settings, read-only unless the
// call was allowed to change them. Git has to write its settings and tracked
// files, and may where the judge saw the whole line.
func (r *rights) guardScripts() {
	for _, root := range r.roots {
		var paths []string
		repo, isRepo := gitdir.Find(root)
		if isRepo {
			paths = append(paths, filepath.Join(repo.Common, "hooks"))
		}
		if !r.transparent() || !gitWord.MatchString(r.Command) {
			for _, name := range runLater {
				paths = append(paths, filepath.Join(root, name))
			}
			if isRepo {
				paths = append(paths, filepath.Join(repo.Common, "config"))
			}
			if isRepo && repo.Dir != filepath.Join(repo.Top, ".git") {
				paths = append(paths, filepath.Join(repo.Top, ".git"))
			}
		}
		for _, path := range paths {
			if _, err := os.Lstat(path); err == nil && r.Rules.At(path).Access == sandbox.Write && !r.mayChange(path) {
				r.Rules[path] = guarded
				r.guarded = append(r.guarded, path)
			}
		}
	}
}

// mayChange reports whether a finding that is more than routine writes or deletes the path.
func (c *call) mayChange(path string) bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool {
		return (f.Action == policy.Write || f.Action == policy.Remove) && !f.Unknown && f.Class.At(policy.LevelAuto) != policy.Allow &&
			(sandbox.Within(path, f.Path()) || sandbox.Within(f.Path(), path))
	})
}

// prepareGit is the last step of a limited command's rights. It may add to the command's variables.
func (r *rights) prepareGit(_ context.Context, _ map[string]string) error {
	r.keepSecretsOutOfGit()
	return nil
}

var patternSigns = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// keepSecretsOutOfGit has git ignore the masked secrets during the command, since
// `git add -A` and `git stash -u` stop at a file that they cannot read.
func (r *rights) keepSecretsOutOfGit() {
	if !gitWord.MatchString(r.Command) {
		return
	}
	patterns := map[string][]string{}
	for _, path := range r.stillHidden() {
		if repo, ok := gitdir.Find(filepath.Dir(path)); ok {
			exclude := filepath.Join(repo.Common, "info", "exclude")
			patterns[exclude] = append(patterns[exclude], patternSigns.Replace(strings.TrimPrefix(path, repo.Top)))
		}
	}
	for exclude, lines := range patterns {
		named := slices.ContainsFunc(r.findings(), func(f policy.Finding) bool { return f.Path() == exclude })
		if !named && !r.mayChange(exclude) && rooted.Resolve(exclude) == exclude && r.Rules.At(exclude).Access != sandbox.Hidden {
			r.Overlays[exclude] = rooted.SmallFile(exclude) + "\n" + strings.Join(lines, "\n") + "\n"
		}
	}
}
