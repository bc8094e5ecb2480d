package shell

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
)

// addSecretsForGit names, as `paths` would, each secret that the line's git would read and cannot be told to ignore: one that it
// tracks and that has changed, or one that .gitignore makes an exception for. Without a card, git would stop there or commit it.
func (s *Shell) addSecretsForGit(ctx context.Context, c *call) error {
	readers := slices.DeleteFunc(slices.Clone(c.report.Git), func(g judge.GitCall) bool { return !readsChanges(g) })
	if len(readers) == 0 || c.wide() || c.unsandboxed() {
		return nil
	}
	inWorkspace, err := s.scanWorkspace(ctx, c)
	if err != nil {
		return err
	}
	var untracked []string
	for _, path := range secretsIn(inWorkspace) {
		switch {
		case s.scanner.indexed(path) == "":
			untracked = append(untracked, path)
		case s.scanner.committed(path):
		case slices.ContainsFunc(readers, func(g judge.GitCall) bool { return stashes(g) && reachesFile(g, path) }):
			c.nameSecret(policy.Write, path, "has git stash the changes in %s, a secret that it tracks")
		case slices.ContainsFunc(readers, func(g judge.GitCall) bool { return reachesFile(g, path) }):
			c.nameSecret(policy.Read, path, "has git read the changes in %s, a secret that it tracks")
		}
	}
	for _, path := range s.askWhatIsIgnored(ctx, c, c.addedByGit(untracked)).excepted {
		c.nameSecret(policy.Read, path, "has git add %s, a secret")
	}
	return nil
}

// nameSecret adds a path to `paths` or `write_paths`. A remembered allow of reading the file
// would cover that, so git's use of it is a finding of its own.
func (c *call) nameSecret(action policy.Action, path, format string) {
	if c.wasAllowed(path) {
		return
	}
	f := judge.New(c.env.Scope).Path(action, path)
	f.How = byGit
	c.gitReads = append(c.gitReads, policy.Finding{
		Class: policy.Secret, Action: policy.Run, Target: "give git " + path, Text: fmt.Sprintf(format, c.short(path)),
	})
	if action == policy.Write {
		c.WritePaths, c.named = append(c.WritePaths, path), append(c.named, f)
	} else {
		c.Paths, c.named = slices.Insert(c.Paths, 0, path), slices.Insert(c.named, 0, f)
	}
}

func stashes(g judge.GitCall) bool { return g.Is("stash") || g.Has("--autostash") }

// readsChanges reports whether a command reads the changed files of the work tree.
func readsChanges(g judge.GitCall) bool {
	switch {
	case g.Is("diff"):
		isRange := func(operand string) bool { return strings.Contains(operand, "..") && !strings.Contains(operand, "../") }
		return !g.Has("--cached --staged --no-index") && !slices.ContainsFunc(g.Operands, isRange)
	case g.Is("commit"):
		return g.Has("-a --all")
	case g.Is("stash"):
		return g.Name == "git stash" && (len(g.Operands) == 0 || g.Dashes == 0 || g.Operands[0] == "push" || g.Operands[0] == "save")
	}
	return g.Is("add stage") || g.Has("--autostash")
}

// reachesFile reports whether a command's paths take in a file. One with no paths takes in its whole repository.
func reachesFile(g judge.GitCall, file string) bool {
	if g.Dir == "" {
		return true
	}
	repo, ok := gitdir.Find(filepath.Dir(file))
	if !ok || gitdir.At(g.Dir) != repo {
		return false
	}
	hasPaths, matched := false, false
	for _, operand := range g.Operands {
		pattern := excluding.ReplaceAllString(operand, "")
		path := pathOf(g, pattern)
		matches := rooted.Within(file, path) || matchesPattern(path, file)
		if pattern != operand && matches {
			return false
		}
		if pattern == operand && !g.Has("--autostash") { // whose operands are commits
			hasPaths = hasPaths || exists(path) || strings.ContainsAny(operand, "*?") && !strings.HasPrefix(operand, ":")
			matched = matched || matches
		}
	}
	return matched || !hasPaths
}

// excluding matches the start of a path that git is to leave out.
var excluding = regexp.MustCompile(`^:(?:[!^]|\(exclude\))`)

func pathOf(g judge.GitCall, operand string) string {
	if filepath.IsAbs(operand) {
		return rooted.Resolve(operand)
	}
	return rooted.Resolve(filepath.Join(g.Dir, operand))
}

// matchesPattern matches as git does: a star also stands for slashes.
func matchesPattern(pattern, file string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matches, _ := filepath.Match(flat.Replace(pattern), flat.Replace(file)) // a broken pattern matches nothing
	return matches
}
