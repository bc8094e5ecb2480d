package undo

import (
	"path/filepath"
	"slices"

	"remit/internal/account/workspace"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
)

// A source is a folder that snapshots hold.
type source struct {
	path string
	// For a repository outside the workspace: the workspace's work tree, and the work trees that may lie in the repository's folder.
	tree    string
	exclude []string
}

// sourcesOf returns a workspace's folders that lie in no other, and then their repositories that lie in none
// of them. A linked work tree, a submodule and a subfolder keep their commits, their index and their stash there.
func sourcesOf(folders []string) (sources []source) {
	folders = workspace.Outermost(folders)
	for _, folder := range folders {
		sources = append(sources, source{path: folder})
	}
	for _, folder := range folders {
		repository, found := gitdir.Find(folder)
		isSaved := slices.ContainsFunc(sources, func(s source) bool { return rooted.Within(repository.Common, s.path) })
		if !found || isSaved || !gitdir.IsGitDir(repository.Common) {
			continue
		}
		outside := source{path: repository.Common, tree: repository.Top}
		for _, tree := range gitdir.WorkTrees(repository.Common) {
			outside.exclude = append(outside.exclude, filepath.Dir(tree.DotGit))
		}
		sources = append(sources, outside)
	}
	return sources
}
