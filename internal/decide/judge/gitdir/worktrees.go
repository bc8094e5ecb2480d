package gitdir

import (
	"os"
	"path/filepath"
	"strings"

	"remit/internal/lib/rooted"
)

// A WorkTree is a repository's record of a linked work tree. A command can write it.
type WorkTree struct {
	Text   string // the path as it is written there
	DotGit string // where git therefore expects its .git file
}

// WorkTrees returns the linked work trees of a git folder and of its submodules.
func WorkTrees(gitDir string) []WorkTree {
	var trees []WorkTree
	for _, repository := range withSubmodules(gitDir) {
		for _, dir := range foldersIn(filepath.Join(repository, "worktrees")) {
			tree := WorkTree{Text: strings.TrimRight(rooted.SmallFile(filepath.Join(dir, "gitdir")), "\r\n")}
			if tree.Text == "" {
				continue
			}
			tree.DotGit = filepath.Clean(tree.Text)
			if !filepath.IsAbs(tree.Text) {
				tree.DotGit = filepath.Join(dir, tree.Text)
			}
			trees = append(trees, tree)
		}
	}
	return trees
}

// SettingsFiles returns the files of settings of a git folder and of its submodules.
func SettingsFiles(gitDir string) []string {
	var files []string
	for _, repository := range withSubmodules(gitDir) {
		files = append(files, filepath.Join(repository, "config"))
	}
	return files
}

// withSubmodules returns a git folder and those of its submodules, however deep.
func withSubmodules(gitDir string) []string {
	dirs := []string{gitDir}
	for modules := foldersIn(filepath.Join(gitDir, "modules")); len(modules) > 0; modules = modules[1:] {
		if IsGitDir(modules[0]) {
			dirs = append(dirs, withSubmodules(modules[0])...)
		} else { // a submodule's name may hold slashes
			modules = append(modules, foldersIn(modules[0])...)
		}
	}
	return dirs
}

// IsGitDir reports whether a folder holds a repository's state.
func IsGitDir(dir string) bool { return holdsObjects(dir) && isFile(filepath.Join(dir, "HEAD")) }

// foldersIn lists the folders in a folder. It follows no link, so that a walk always ends.
func foldersIn(dir string) []string {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, git cannot either
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}
