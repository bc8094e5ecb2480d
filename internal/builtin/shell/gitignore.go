package shell

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/judge"
	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/sandbox"
)

var patternSigns = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// keepSecretsOutOfGit has git ignore the workspace's secrets during the command.
// Otherwise `git add -A` would stop at one that it cannot read, and commit one that it can.
func (r *rights) keepSecretsOutOfGit(vars map[string]string) error {
	if r.git.cacheDir == "" || r.git.forRemit || r.report.Known && !r.runsGit() {
		return nil
	}
	r.git.ignored = r.untrackedSecrets()
	for _, repo := range slices.SortedFunc(maps.Keys(r.git.ignored), func(a, b gitdir.Repository) int { return strings.Compare(a.Dir, b.Dir) }) {
		list, err := r.keepReadable("gitignore-", r.ignoreList(repo))
		if err != nil {
			return fmt.Errorf("listing the secrets for git to ignore: %w", err)
		}
		setting := gitdir.Settings{List: []gitdir.Setting{gitdir.ParseSetting("core.excludesFile=" + list)}}
		file, err := r.keepReadable("gitconfig-", setting.Text())
		if err != nil {
			return fmt.Errorf("naming that list to git: %w", err)
		}
		number := overrule(vars, "includeIf.gitdir:"+patternSigns.Replace(repo.Dir)+".path", file)
		vars["REMIT_IGNORE_SETTINGS"] += " " + number // for git's wrapper
	}
	return nil
}

// untrackedSecrets returns, by repository, the secrets that the call was not allowed and that git does not have.
func (r *rights) untrackedSecrets() map[gitdir.Repository][]string {
	secrets := r.stillHidden()
	if !r.tier.Masks() && !r.wide() {
		secrets = append(secrets, slices.DeleteFunc(secretsIn(r.inWorkspace), r.wasAllowed)...)
	}
	slices.Sort(secrets)
	byRepository := map[gitdir.Repository][]string{}
	for _, path := range slices.Compact(secrets) {
		repo, ok := gitdir.Find(filepath.Dir(path))
		if ok && r.Rules.At(repo.Dir).Access != sandbox.Hidden && r.scanner.indexed(path) == "" {
			byRepository[repo] = append(byRepository[repo], path)
		}
	}
	return byRepository
}

// ignoreList returns the person's own list of files to ignore, as far as the command may read it, with a repository's secrets added.
func (r *rights) ignoreList(repo gitdir.Repository) string {
	var list strings.Builder
	person := r.person(r.git.cacheDir)
	if file := rooted.Resolve(person.Excludes(repo.Settings(person), repo.Top)); r.Rules.At(file).Access != sandbox.Hidden {
		list.WriteString(rooted.SmallFile(file) + "\n")
	}
	for _, path := range r.git.ignored[repo] {
		list.WriteString(patternSigns.Replace(strings.TrimPrefix(path, repo.Top)) + "\n")
	}
	return list.String()
}

// keepReadable returns a file with that content, which the command can read.
func (r *rights) keepReadable(prefix, content string) (string, error) {
	file, err := keepByContent(r.git.cacheDir, prefix, content)
	if err == nil && r.Rules.At(file).Access == sandbox.Hidden {
		r.Rules[file] = sandbox.Rule{Access: sandbox.Read}
	}
	return file, err
}

// names reports whether one of the call's findings is about just that path.
func (c *call) names(path string) bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return f.Path() == path })
}

// wasAllowed reports whether the line itself names a secret, and so has put it before the gate.
func (c *call) wasAllowed(secret string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Class == policy.Secret && sandbox.Within(f.Path(), secret)
	})
}

// leftOutOfGit tells a line that adds or lists files which ones git passes over only because Remit takes them for secrets.
func (s *Shell) leftOutOfGit(ctx context.Context, c *call) string {
	if len(c.git.ignored) == 0 || !slices.ContainsFunc(c.report.Git, func(g judge.GitCall) bool { return g.Is("add stage status") }) {
		return ""
	}
	git, err := s.newGitAsker(ctx, c.env)
	if err != nil {
		return "" // the line's own git will not fare better
	}
	var leftOut []string
	for repo, secrets := range c.git.ignored {
		question := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--"}
		names, _ := git.ask(ctx, repo.Top, append(question, secrets[:min(len(secrets), maxSecretFiles)]...)...) // as above
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
			leftOut = append(leftOut, filepath.Join(repo.Top, name))
		}
	}
	if len(leftOut) == 0 {
		return ""
	}
	slices.Sort(leftOut)
	return fmt.Sprintf("Git was told to pass over %s, as such a name marks a secret. To commit one, name it in `git add`; the user is asked.", c.list(leftOut))
}
