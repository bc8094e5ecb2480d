// Package gitdir finds a git repository, and reads its settings. It never runs
// git, which outside the sandbox would obey what a command has written there.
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
		if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
			return Repository{dir, dotGit, dotGit}, true
		} else if err == nil {
			return linked(dir)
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
	dir := follow(top, strings.TrimPrefix(rooted.SmallFile(filepath.Join(top, ".git")), "gitdir:"))
	if back := rooted.SmallFile(filepath.Join(dir, "gitdir")); back != "" {
		common := filepath.Dir(filepath.Dir(dir))
		return Repository{top, dir, common}, follow(dir, back) == filepath.Join(top, ".git") &&
			filepath.Base(filepath.Dir(dir)) == "worktrees" && holdsObjects(common)
	}
	back := Settings{List: parse(rooted.SmallFile(filepath.Join(dir, "config")))}.Last("core.worktree")
	return Repository{top, dir, dir}, back != "" && follow(dir, back) == top && holdsObjects(dir)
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
