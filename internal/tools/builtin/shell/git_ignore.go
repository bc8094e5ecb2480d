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
	"remit/internal/tools/builtin/shell/gitcmd"
)

// escapePattern spells a path as a pattern of git's that matches it.
var escapePattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace

// keepSecretsOutOfGit has git ignore the workspace's secrets during the command.
// Otherwise `git add -A` would stop at one that it cannot read, and commit one that it can.
func (r *rights) keepSecretsOutOfGit() error {
	if r.cacheDir == "" || r.git.forRemit || !r.mayRunGit() {
		return nil
	}
	r.gitIgnored = r.untrackedSecrets()
	byDir := func(a, b gitdir.Repository) int { return strings.Compare(a.Dir, b.Dir) }
	for _, repo := range slices.SortedFunc(maps.Keys(r.gitIgnored), byDir) {
		list, err := r.writeReadable("gitignore-", r.ignoreList(repo))
		if err != nil {
			return fmt.Errorf("listing the secrets for git to ignore: %w", err)
		}
		setting := gitdir.Settings{List: []gitdir.Setting{gitdir.ParseSetting("core.excludesFile=" + list)}}
		file, err := r.writeReadable("gitconfig-", setting.Text())
		if err != nil {
			return fmt.Errorf("naming that list to git: %w", err)
		}
		number := r.overrideGitSetting("includeIf.gitdir:"+escapePattern(repo.Dir)+".path", file)
		r.vars["REMIT_IGNORE_SETTINGS"] += " " + number // for git's wrapper
	}
	return nil
}

// untrackedSecrets returns, by repository, the secrets that git does not have and that the line does not add by name.
// Leave to read a secret is no leave to commit it.
func (r *rights) untrackedSecrets() map[gitdir.Repository][]string {
	byRepository := map[gitdir.Repository][]string{}
	for _, path := range sortedSet(slices.Concat(r.stillHidden(), secretsIn(r.inWorkspace))) {
		repo, ok := gitdir.Find(filepath.Dir(path))
		if ok && !r.isHidden(repo.Dir) && r.shell.scanner.Indexed(path) == "" && !r.addsByName(path) {
			byRepository[repo] = append(byRepository[repo], path)
		}
	}
	return byRepository
}

// addsByName reports whether a `git add` of the line names a secret, and so has put it before the gate.
func (c *call) addsByName(secret string) bool {
	adds := func(g judge.GitCall) bool { return gitcmd.AddsByName(g, secret) }
	return c.wasAllowed(secret) && slices.ContainsFunc(c.report.Git, adds)
}

// ignoreList returns the person's own list of files to ignore, as far as the command may read it, with a repository's secrets added.
func (r *rights) ignoreList(repo gitdir.Repository) string {
	var list strings.Builder
	person := r.person(r.cacheDir)
	if file := rooted.Resolve(person.Excludes(repo.Settings(person), repo.Top)); !r.isHidden(file) {
		list.WriteString(rooted.SmallFile(file) + "\n")
	}
	for _, path := range r.gitIgnored[repo] {
		list.WriteString(escapePattern(strings.TrimPrefix(path, repo.Top)) + "\n")
	}
	return list.String()
}

// leftOutOfGit tells a line that adds files which ones git passes over only because Remit takes them for secrets.
func (r *rights) leftOutOfGit(ctx context.Context) string {
	var secrets []string
	for _, ignored := range r.gitIgnored {
		secrets = append(secrets, ignored...)
	}
	slices.Sort(secrets)
	leftOut := r.shell.askWhatIsIgnored(ctx, r.call, r.addedByGit(secrets)).unlisted
	if len(leftOut) == 0 {
		return ""
	}
	return "Git was told to pass over " + r.listPaths(leftOut) + ", as such a name marks a secret. To commit one, name it in `git add`."
}

// addedByGit returns the files that a `git add` of the line would take in.
func (c *call) addedByGit(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(c.report.Git, func(g judge.GitCall) bool {
			return g.Is("add stage") && !g.Has("-u --update") && gitcmd.ReachesFile(g, file)
		})
	})
}

// notIgnored are the files that the person's lists do not have git ignore.
type notIgnored struct {
	unlisted []string
	excepted []string // a line such as !.env.development wants them in git, and beats Remit's list
}

// askWhatIsIgnored asks git which of the files it does not ignore. Where git cannot be asked, it finds none.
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
		// There is a line for each file: SOURCE:LINE:PATTERN, a tab and the file.
		lines := strings.Split(answer, "\n")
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

// exception matches the start of such a line if its pattern begins with "!".
var exception = regexp.MustCompile(`:\d+:!`)
