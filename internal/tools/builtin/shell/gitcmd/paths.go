package gitcmd

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
)

// Stashes reports whether a command puts the uncommitted changes in a stash.
func Stashes(g judge.GitCall) bool { return g.Is("stash") || g.Has("--autostash") }

// ReadsChanges reports whether a command reads the changed files of the work tree.
func ReadsChanges(g judge.GitCall) bool {
	switch {
	case g.Is("diff"):
		isRange := func(operand string) bool { return strings.Contains(operand, "..") && !strings.Contains(operand, "../") }
		return !g.Has("--cached --staged --no-index") && !slices.ContainsFunc(g.Operands, isRange)
	case g.Is("commit"):
		return g.Has("-a --all")
	case g.Is("stash"):
		pushes := len(g.Operands) == 0 || g.Dashes == 0 || g.Operands[0] == "push" || g.Operands[0] == "save"
		return g.Name == "git stash" && pushes
	}
	return g.Is("add stage") || g.Has("--autostash")
}

// exclusion matches the start of a path that git is to leave out.
var exclusion = regexp.MustCompile(`^:(?:[!^]|\(exclude\))`)

// ReachesFile reports whether a command's paths include a file. One with no paths includes its whole repository.
func ReachesFile(g judge.GitCall, file string) bool {
	if g.Dir == "" {
		return true
	}
	repo, ok := gitdir.Find(filepath.Dir(file))
	if !ok || gitdir.At(g.Dir) != repo {
		return false
	}
	hasPaths, matched := false, false
	for _, operand := range g.Operands {
		pattern := exclusion.ReplaceAllString(operand, "")
		excludes := pattern != operand
		path := pathOf(g, pattern)
		matches := rooted.Within(file, path) || matchesPattern(path, file)
		if excludes && matches {
			return false
		}
		if excludes || g.Has("--autostash") { // whose operands are commits
			continue
		}
		isPattern := strings.ContainsAny(operand, "*?") && !strings.HasPrefix(operand, ":")
		hasPaths = hasPaths || exists(path) || isPattern
		matched = matched || matches
	}
	return matched || !hasPaths
}

// AddsByName reports whether a command is a `git add` that names a path, something in it, or a pattern for it.
func AddsByName(g judge.GitCall, path string) bool {
	return g.Is("add stage") && slices.ContainsFunc(g.Operands, func(operand string) bool {
		named := pathOf(g, operand)
		return rooted.Within(named, path) || matchesPattern(named, path)
	})
}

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

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
