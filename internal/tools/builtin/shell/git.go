package shell

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/gitcmd"
)

var gitWord = regexp.MustCompile(`(^|[^\w.-])(git|gh)\s`)

// These are the How of findings on what git does unseen. Remembering such a finding allows no other use of its path.
const (
	byGit             = "by git"
	besideProjectCode = "by git, beside project code"
)

// gitUse is what a line's git commands need beyond what its text shows.
type gitUse struct {
	findings []policy.Finding
	// runsCode is set if git itself may start project code: a hook, or a program that the repository's settings name.
	runsCode bool
	signing  signing
	// withholdsTokens is set if the line reads the repository's settings without their tokens.
	withholdsTokens bool
	// Of the findings, these open a repository outside the workspace.
	diskRemotes, installWrites []policy.Finding

	// forRemit is set for Remit's own questions, for which git ignores no more than it does for the person.
	forRemit bool
}

// findGitUse works out what the line's git commands need, and the findings that ask for it.
func (s *Shell) findGitUse(ctx context.Context, c *call) gitUse {
	person := c.person(c.cacheDir)
	commands := c.gitCommands(person)
	ask := s.lazyAsker(c.env)

	var use gitUse
	use.runsCode = gitcmd.StartProjectCode(person, commands)
	use.signing = c.planSigning(ctx, ask, person, commands, use.runsCode)
	use.findings = c.keyFindings(person)
	if use.signing.asks {
		use.findings = append(use.findings, signingFinding)
	}
	if c.tier == sandbox.None || c.unsandboxed() {
		return use
	}

	onlyGit := c.onlyGitWrites(use.runsCode)
	if c.tier.Masks() && !c.env.ReadOnly {
		use.findings = append(use.findings, c.guardedWrites(ctx, ask, commands, c.unrestricted() || onlyGit)...)
	}
	if c.unrestricted() {
		return use
	}

	how := besideProjectCode
	if onlyGit {
		how = byGit
	}
	use.diskRemotes = c.diskRemotes(person, commands, how)
	if !c.env.ReadOnly {
		use.installWrites = c.installWrites(person)
	}
	use.findings = slices.Concat(use.findings, use.diskRemotes, use.installWrites)

	runsCode := !c.report.Known || use.runsCode
	if c.tier == sandbox.Namespaces && runsCode {
		signIn := c.repositorySignIn()
		use.findings = append(use.findings, signIn...)
		use.withholdsTokens = len(signIn) == 0
	}
	return use
}

func (c *call) gitCommands(person gitdir.Person) []gitcmd.Command {
	return gitcmd.List(c.report.Git, c.env.Scope, person)
}

// runsHook reports whether git may start project code that the line does not show:
// a hook, or a program that the repository's settings name.
func (c *call) runsHook() bool {
	person := c.person("")
	return gitcmd.StartProjectCode(person, c.gitCommands(person))
}

func (c *call) runsGit() bool { return len(c.report.Git) > 0 }

// mayRunGit also holds for project code.
func (c *call) mayRunGit() bool { return c.runsGit() || !c.report.Known }

// onlyGitWrites reports whether the line runs git, and nothing that could misuse git's right to write the guarded files.
func (c *call) onlyGitWrites(gitRunsCode bool) bool {
	return c.fullyJudged() && c.runsGit() && !gitRunsCode
}

// openRepository keeps git working where its state lies outside the workspace. The
// whole work tree is readable then, or git would take the rest for deleted.
func (r *rights) openRepository(root string) {
	repo, ok := gitdir.Find(root)
	if !ok || sandbox.Within(r.home, repo.Top) || withinAny(repo.Dir, r.roots) {
		return
	}
	if repo.Top != root {
		r.raiseAccess(repo.Top, sandbox.Read)
		r.toScan = append(r.toScan, repo.Top)
	}
	access := sandbox.Read
	if r.runsGit() || len(r.git.installWrites) > 0 {
		access = sandbox.Write
	}
	r.raiseAccess(repo.Common, access)
}

// prepareGit gives git the person's settings without their secrets, and a way to sign.
func (r *rights) prepareGit(ctx context.Context) error {
	if !r.env.NotAdmin {
		person := r.person(r.cacheDir)
		settings := r.gitSettings(person)
		if err := r.openGitFiles(ctx, person, settings); err != nil {
			return err
		}
		r.hideSecretSettings(person, settings)
		if err := r.replaceSecretSettings(person, settings); err != nil {
			return fmt.Errorf("copying git's settings: %w", err)
		}
		r.hideSigningKeys(person, settings)
		r.readPasswordsOnly(person, settings)
	}
	r.hideRepositoryTokens()
	if err := r.startSigner(ctx); err != nil {
		return fmt.Errorf("preparing to sign: %w", err)
	}
	return nil
}

// overrideGitSetting gives git a setting that beats those in its files, and returns its number.
func (r *rights) overrideGitSetting(key, value string) string {
	count, _ := strconv.Atoi(r.vars["GIT_CONFIG_COUNT"]) // unset is none
	n := strconv.Itoa(count)
	r.vars["GIT_CONFIG_KEY_"+n] = key
	r.vars["GIT_CONFIG_VALUE_"+n] = value
	r.vars["GIT_CONFIG_COUNT"] = strconv.Itoa(count + 1)
	return n
}

// person describes whose settings git obeys, and where commands could have written some.
func (c *call) person(cacheDir string) gitdir.Person {
	p := gitdir.Person{Home: c.env.Scope.Home, Getenv: c.getenv, Workspace: c.realRoots(), Others: slices.Clone(c.env.Scope.Hidden)}
	if cacheDir != "" {
		p.Others = append(p.Others, rooted.Resolve(cacheDir))
	}
	return p
}

// gitSettings returns the settings that git obeys in the working folder.
func (c *call) gitSettings(person gitdir.Person) gitdir.Settings {
	return gitdir.At(rooted.Resolve(c.env.Scope.Dir)).Settings(person)
}

// getenv returns the workspace's variable, or else the inherited one. Someone who is no admin sets their workspace's own,
// so those do not count.
func (c *call) getenv(name string) string {
	for _, v := range c.env.Vars {
		if v.Name == name && !c.env.NotAdmin {
			return v.Value
		}
	}
	return c.env.Scope.Shell.Get(name)
}
