package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/sandbox"
)

var patternSigns = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// ignorePatterns returns the lines with which git ignores the paths, by the folder of each repository's state.
func ignorePatterns(paths []string) map[string]string {
	patterns := map[string]string{}
	for _, path := range paths {
		if repo, ok := gitdir.Find(filepath.Dir(path)); ok {
			patterns[repo.Common] += patternSigns.Replace(strings.TrimPrefix(path, repo.Top)) + "\n"
		}
	}
	return patterns
}

// keepSecretsOutOfGit has git ignore the masked secrets during the command, since
// `git add -A` and `git stash -u` stop at a file that they cannot read.
func (r *rights) keepSecretsOutOfGit() {
	if !r.runsGit() {
		return
	}
	for gitDir, patterns := range ignorePatterns(r.stillHidden()) {
		exclude := filepath.Join(gitDir, "info", "exclude")
		if !r.names(exclude) && !r.mayChange(exclude) && rooted.Resolve(exclude) == exclude && r.Rules.At(exclude).Access != sandbox.Hidden {
			r.Overlays[exclude] = rooted.SmallFile(exclude) + "\n" + patterns
		}
	}
}

// names reports whether one of the call's findings is about just that path.
func (c *call) names(path string) bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return f.Path() == path })
}

// keepSecretsOutOfCommits does the same on the tiers that can show no file with other content, where `git add -A` would
// commit a secret or stop at it. It extends the person's own list of files to ignore, unless `git clean` would go by that.
func (r *rights) keepSecretsOutOfCommits(person gitdir.Person, settings gitdir.Settings, vars map[string]string) error {
	runs := func(names string) bool {
		return slices.ContainsFunc(r.gitCommands(person), func(g gitCommand) bool { return g.Is(names) })
	}
	if r.tier == sandbox.Namespaces || r.git.cacheDir == "" || !runs("add stage") || runs("clean") {
		return nil
	}
	var secrets []string
	for _, found := range r.inWorkspace {
		secrets = append(secrets, found.secrets...)
	}
	patterns := ignorePatterns(slices.DeleteFunc(secrets, r.wasAllowed))
	if len(patterns) == 0 {
		return nil
	}
	var list string
	if file := rooted.Resolve(person.Excludes(settings, r.env.Scope.Dir)); r.Rules.At(file).Access != sandbox.Hidden {
		list = rooted.SmallFile(file) + "\n"
	}
	for _, gitDir := range sortedKeys(patterns) {
		list += patterns[gitDir]
	}
	file, err := keepByContent(r.git.cacheDir, "gitignore-", list)
	if err != nil {
		return fmt.Errorf("listing the secrets for git to ignore: %w", err)
	}
	r.Rules[file] = sandbox.Rule{Access: sandbox.Read}
	overrule(vars, "core.excludesFile", file)
	return nil
}

// wasAllowed reports whether the line itself names a secret, and so has put it before the gate.
func (c *call) wasAllowed(secret string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Class == policy.Secret && sandbox.Within(f.Path(), secret)
	})
}
