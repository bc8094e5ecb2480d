package gitdir

import (
	"os"
	"path/filepath"
	"strings"

	"remit/internal/rooted"
)

// WorkTrees returns where a git folder and its submodules expect the .git files of their linked work trees.
// A command can write what these paths come from.
func WorkTrees(gitDir string) []string {
	var files []string
	for _, dir := range foldersIn(filepath.Join(gitDir, "worktrees")) {
		file := strings.TrimRight(rooted.SmallFile(filepath.Join(dir, "gitdir")), "\r\n")
		if file == "" {
			continue
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		files = append(files, filepath.Clean(file))
	}
	for modules := foldersIn(filepath.Join(gitDir, "modules")); len(modules) > 0; modules = modules[1:] {
		if IsGitDir(modules[0]) {
			files = append(files, WorkTrees(modules[0])...)
		} else { // a submodule's name may hold slashes
			modules = append(modules, foldersIn(modules[0])...)
		}
	}
	return files
}

// IsGitDir reports whether a folder holds a repository's state.
func IsGitDir(dir string) bool { return holdsObjects(dir) && isFile(filepath.Join(dir, "HEAD")) }

// foldersIn follows no link, so that a walk always ends.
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
