package shell

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/judge"
	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
)

// addChangedSecrets names, as `paths` would, each secret that git tracks, that has changed since, and that the line's git
// would read. Git cannot be told to ignore such a file. Without a card it would stop there or, where nothing hides it, commit it.
func (s *Shell) addChangedSecrets(ctx context.Context, c *call) error {
	readers := slices.DeleteFunc(slices.Clone(c.report.Git), func(g judge.GitCall) bool { return !readsChanges(g) })
	if len(readers) == 0 || c.wide() || c.unsandboxed() {
		return nil
	}
	inWorkspace, err := s.scanWorkspace(ctx, c)
	if err != nil {
		return err
	}
	for _, path := range secretsIn(inWorkspace) {
		reaches := func(g judge.GitCall) bool { return reachesFile(g, path) }
		if s.scanner.indexed(path) == "" || s.scanner.committed(path) || !slices.ContainsFunc(readers, reaches) || c.names(path) {
			continue
		}
		c.nameChangedSecret(path, slices.ContainsFunc(readers, func(g judge.GitCall) bool { return g.Is("stash") }))
	}
	return nil
}

func (c *call) nameChangedSecret(path string, stashes bool) {
	j, what := judge.New(c.env.Scope), " the changes in "+c.short(path)+", a secret that it tracks"
	if stashes {
		f := j.Path(policy.Write, path)
		f.Text = "has git stash" + what
		c.WritePaths, c.named = append(c.WritePaths, path), append(c.named, f)
		return
	}
	f := j.Path(policy.Read, path)
	f.Text = "has git read" + what
	c.Paths, c.named = slices.Insert(c.Paths, 0, path), slices.Insert(c.named, 0, f)
}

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
	return g.Is("add stage")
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
	hasPaths := false
	for _, operand := range g.Operands {
		path := rooted.Resolve(operand)
		if !filepath.IsAbs(operand) {
			path = rooted.Resolve(filepath.Join(g.Dir, operand))
		}
		if rooted.Within(file, path) {
			return true
		}
		hasPaths = hasPaths || exists(path)
	}
	return !hasPaths
}
