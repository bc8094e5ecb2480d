// Package gitdir finds a git repository, and reads its settings. It never runs
// git, which outside the sandbox would obey what a command has written there.
//
// Start at [Find] and [Repository.Settings]. Each [Setting] says whether it is the person's own: the agent's
// commands can write the repository's files, so only the person's settings may hand git a key or a program.
package gitdir

import (
	"os"
	"path/filepath"
	"strings"

	"remit/internal/lib/rooted"
)

// A Repository is where git keeps a work tree's state.
type Repository struct {
	Top    string // the work tree
	Dir    string // holds its index
	Common string // holds its objects, hooks and settings
}

// Find returns the repository that a real folder lies in.
func Find(dir string) (Repository, bool) {
	for {
		dotGit := filepath.Join(dir, ".git")
		if info, err := os.Lstat(dotGit); err == nil {
			if !info.IsDir() {
				return linked(dir)
			}
			return Repository{Top: dir, Dir: dotGit, Common: dotGit}, true
		}
		if filepath.Dir(dir) == dir {
			return Repository{}, false
		}
		dir = filepath.Dir(dir)
	}
}

// linked follows the .git file of a linked work tree or a submodule.
// A command can write that file, so it counts only if the repository points back.
func linked(top string) (Repository, bool) {
	dotGit := filepath.Join(top, ".git")
	dir := follow(top, strings.TrimPrefix(rooted.SmallFile(dotGit), "gitdir:"))

	// A linked work tree's folder is COMMON/worktrees/NAME, and points back in its file gitdir.
	if back := rooted.SmallFile(filepath.Join(dir, "gitdir")); back != "" {
		worktrees := filepath.Dir(dir)
		common := filepath.Dir(worktrees)
		genuine := follow(dir, back) == dotGit && filepath.Base(worktrees) == "worktrees" && holdsObjects(common)
		return Repository{Top: top, Dir: dir, Common: common}, genuine
	}

	// A submodule's folder points back in its settings.
	settings := Settings{List: parse(rooted.SmallFile(filepath.Join(dir, "config")))}
	back := settings.Last("core.worktree")
	genuine := back != "" && follow(dir, back) == top && holdsObjects(dir)
	return Repository{Top: top, Dir: dir, Common: dir}, genuine
}

func holdsObjects(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, "objects"))
	return err == nil && info.IsDir()
}

// follow resolves a path that a file in dir holds.
func follow(dir, path string) string {
	path = strings.TrimSpace(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return rooted.Resolve(filepath.Clean(path))
}
