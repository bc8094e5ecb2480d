package shell

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

var patternSigns = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// keepSecretsOutOfGit has git ignore the workspace's secrets during the command.
// Otherwise `git add -A` would stop at one that it cannot read, and commit one that it can.
func (r *rights) keepSecretsOutOfGit(vars map[string]string) error {
	if r.git.cacheDir == "" || r.git.forRemit || !r.mayRunGit() {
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

// untrackedSecrets returns, by repository, the secrets that git does not have and that the line does not add by name.
// A call that may read one may not commit it for that.
func (r *rights) untrackedSecrets() map[gitdir.Repository][]string {
	secrets := slices.Concat(r.stillHidden(), secretsIn(r.inWorkspace))
	slices.Sort(secrets)
	byRepository := map[gitdir.Repository][]string{}
	for _, path := range slices.Compact(secrets) {
		repo, ok := gitdir.Find(filepath.Dir(path))
		if ok && r.Rules.At(repo.Dir).Access != sandbox.Hidden && r.scanner.indexed(path) == "" && !r.addsByName(path) {
			byRepository[repo] = append(byRepository[repo], path)
		}
	}
	return byRepository
}

// addsByName reports whether a `git add` of the line names a secret, and so has put it before the gate.
func (c *call) addsByName(secret string) bool {
	return c.wasAllowed(secret) && slices.ContainsFunc(c.report.Git, func(g judge.GitCall) bool {
		return g.Is("add stage") && slices.ContainsFunc(g.Operands, func(operand string) bool {
			path := pathOf(g, operand)
			return rooted.Within(path, secret) || matchesPattern(path, secret)
		})
	})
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

// leftOutOfGit tells a line that adds files which ones git passes over only because Remit takes them for secrets.
func (s *Shell) leftOutOfGit(ctx context.Context, c *call) string {
	var secrets []string
	for _, ignored := range c.git.ignored {
		secrets = append(secrets, ignored...)
	}
	slices.Sort(secrets)
	leftOut := s.askWhatIsIgnored(ctx, c, c.addedByGit(secrets)).unlisted
	if len(leftOut) == 0 {
		return ""
	}
	return fmt.Sprintf("Git was told to pass over %s, as such a name marks a secret. To commit one, name it in `git add`.", c.list(leftOut))
}

// addedByGit returns the files that a `git add` of the line would take in.
func (c *call) addedByGit(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(c.report.Git, func(g judge.GitCall) bool {
			return g.Is("add stage") && !g.Has("-u --update") && reachesFile(g, file)
		})
	})
}

// notIgnored are the files that the person's lists do not have git ignore.
type notIgnored struct {
	unlisted []string
	excepted []string // a line such as !.env.development wants them in git, and beats Remit's list
}

// askWhatIsIgnored finds none where git cannot be asked.
func (s *Shell) askWhatIsIgnored(ctx context.Context, c *call, files []string) notIgnored {
	var found notIgnored
	if len(files) == 0 {
		return found
	}
	git, err := s.newGitAsker(ctx, c.env)
	if err != nil {
		return found
	}
	byTop := map[string][]string{}
	for _, file := range files[:min(len(files), maxSecretFiles)] {
		top := gitdir.At(filepath.Dir(file)).Top
		byTop[top] = append(byTop[top], file)
	}
	for _, top := range sortedKeys(byTop) {
		question := []string{"check-ignore", "--verbose", "--non-matching", "--no-index", "--"}
		answer, _ := git.ask(ctx, top, append(question, byTop[top]...)...) // it also fails if it ignores none of them
		lines := strings.Split(answer, "\n")                               // one for each file, as SOURCE:LINE:PATTERN, a tab and the file
		for i, file := range byTop[top][:min(len(byTop[top]), len(lines))] {
			switch rule, _, _ := strings.Cut(lines[i], "\t"); {
			case rule == "::":
				found.unlisted = append(found.unlisted, file)
			case exception.MatchString(rule):
				found.excepted = append(found.excepted, file)
			}
		}
	}
	return found
}

var exception = regexp.MustCompile(`:\d+:!`)
