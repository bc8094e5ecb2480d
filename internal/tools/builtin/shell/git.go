package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/sandbox"
)

var gitWord = regexp.MustCompile(`(^|[^\w.-])(git|gh)\s`)

// These are the How of what git does unseen, so that remembering it allows no other use of the path.
const byGit, besideProjectCode = "by git", "by git, beside project code"

// gitUse is what a line's git commands need beyond what its text shows.
type gitUse struct {
	findings []policy.Finding
	cacheDir string // holds every workspace's cache
	// runsCode is set if git itself may start project code: a hook, or a program that the repository's settings name.
	runsCode bool
	signing  signing
	// withholdsTokens is set if the line reads the repository's settings without their tokens.
	withholdsTokens bool
	// Of the findings, these open a repository outside the workspace.
	diskRemotes, installWrites []policy.Finding

	// forRemit is set for Remit's own questions, for which git ignores no more than it does for the person.
	forRemit bool

	// While the command runs:
	ignored      map[gitdir.Repository][]string // the secrets that git is told to ignore
	signer       *signer
	settingsCopy string // the file that git reads in place of the person's settings, if there is one
}

func (s *Shell) findGitUse(ctx context.Context, c *call) gitUse {
	use := gitUse{cacheDir: s.config.CacheDir}
	person := c.person(use.cacheDir)
	commands := c.gitCommands(person)
	forecast := &forecast{shell: s, call: c, commands: commands}
	use.runsCode = startsProjectCode(person, commands)
	use.signing = forecast.planSigning(ctx, person, use.runsCode)
	use.findings = c.keyFindings(person)
	if use.signing.asks {
		use.findings = append(use.findings, signingFinding)
	}
	if s.config.Tier.Masks() && !c.unsandboxed() && !c.env.ReadOnly {
		use.findings = append(use.findings, forecast.guardedWrites(ctx, c.wide() || c.onlyGitWrites(use.runsCode))...)
	}
	if s.config.Tier == sandbox.None || c.unsandboxed() || c.wide() {
		return use
	}
	how := besideProjectCode
	if c.onlyGitWrites(use.runsCode) {
		how = byGit
	}
	use.diskRemotes = c.diskRemotes(person, commands, how)
	if !c.env.ReadOnly {
		use.installWrites = c.installWrites(person, s.config.Tier)
	}
	use.findings = slices.Concat(use.findings, use.diskRemotes, use.installWrites)
	if s.config.Tier == sandbox.Namespaces && (!c.report.Known || use.runsCode) {
		signIn := c.repositorySignIn()
		use.findings, use.withholdsTokens = append(use.findings, signIn...), len(signIn) == 0
	}
	return use
}

func (c *call) runsGit() bool { return len(c.report.Git) > 0 }

// mayRunGit also holds for project code.
func (c *call) mayRunGit() bool { return c.runsGit() || !c.report.Known }

// onlyGitWrites reports whether the line runs git, and nothing that could misuse git's right to write the guarded files.
func (c *call) onlyGitWrites(gitRunsCode bool) bool {
	return c.transparent() && c.runsGit() && !gitRunsCode
}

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
	if r.runsGit() || len(r.git.installWrites) > 0 {
		access = sandbox.Write
	}
	r.raise(repo.Common, access)
}

// runLater are the scripts at a workspace's top that other programs run unasked,
// and outside the sandbox.
var runLater = []string{
	".envrc", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
	".codex/config.toml", ".codex/hooks.json", ".cursor/hooks.json", ".cursor/mcp.json", ".gemini/settings.json",
}

// guardScripts makes those, and git's hooks and settings, read-only unless the
// call was allowed to change them. Git has to write its settings and tracked
// files, and may where the judge saw the whole line. Any other line has asked for what it changes.
func (r *rights) guardScripts() {
	for _, root := range r.roots {
		var paths []string
		repo, isRepo := gitdir.Find(root)
		if isRepo {
			paths = append(paths, filepath.Join(repo.Common, "hooks"))
		}
		if !r.onlyGitWrites(r.git.runsCode) {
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
func (r *rights) prepareGit(ctx context.Context, vars map[string]string) error {
	if !r.env.Guest {
		person := r.person(r.git.cacheDir)
		settings := r.gitSettings(person)
		if err := r.openGitFiles(ctx, person, settings); err != nil {
			return err
		}
		r.hideSecretSettings(person, settings)
		if err := r.replaceSecretSettings(person, settings, vars); err != nil {
			return fmt.Errorf("copying git's settings: %w", err)
		}
		r.hideSigningKeys(person, settings)
		r.readPasswordsOnly(person, settings, vars)
	}
	r.hideRepositoryTokens()
	return r.startSigner(ctx, vars)
}
