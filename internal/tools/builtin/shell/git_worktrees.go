package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// keepWorkTrees puts a stand-in where a hidden work tree has its .git. Git takes a work tree without
// one for deleted, and prune and gc then drop its index and its HEAD. The other tiers hide no names.
//
// The stand-in is a folder that is no repository. With the real file, git would
// work in the hidden folder, and take all of its files for deleted.
func (r *rights) keepWorkTrees() {
	if r.tier != sandbox.Namespaces {
		return
	}
	if r.Links == nil {
		r.Links = map[string]string{}
	}
	person := r.person("")
	for _, gitDir := range r.reachableGitDirs() {
		for _, tree := range gitdir.WorkTrees(gitDir) {
			route, _ := person.Route(tree.DotGit) // whoever wrote the path, a stand-in shows no content
			if filepath.Base(route.Target) != ".git" || isGone(route.Target) || r.inTemp(route.Target) {
				continue
			}
			for link, text := range route.Links {
				r.link(link, text)
			}
			if r.isHidden(route.Target) {
				r.Links[filepath.Join(route.Target, "hidden-by-remit")] = os.DevNull // which makes the folders above it
			}
		}
	}
}

// describeWorkTrees tells git's wrapper which work trees there are now, and reports whether there is any repository to watch.
func (r *rights) describeWorkTrees() bool {
	gitDirs := slices.DeleteFunc(r.reachableGitDirs(), func(dir string) bool { return !gitdir.IsGitDir(dir) })
	if r.tier != sandbox.Namespaces || len(gitDirs) == 0 || r.env.Scope.Temp.Dir == "" {
		return false
	}
	var known []string
	for _, gitDir := range gitDirs {
		for _, tree := range gitdir.WorkTrees(gitDir) {
			known = append(known, tree.Text)
		}
	}
	r.vars["REMIT_GIT_FOLDERS"] = strings.Join(gitDirs, "\n")
	r.vars["REMIT_WORK_TREES"] = strings.Join(known, "\n")
	r.vars["REMIT_ADDED_WORK_TREES"] = filepath.Join(r.env.Scope.Temp.Dir, ".added-work-trees")
	if r.env.Scope.Temp.AtTmp {
		r.vars["REMIT_REAL_TMP"] = r.env.Scope.Temp.Dir
	}
	return true
}

// reachableGitDirs returns the git folders that the command may work in, also where a script runs git.
func (r *rights) reachableGitDirs() []string {
	folders := append(slices.Clone(r.roots), rooted.Resolve(r.env.Scope.Dir))
	for _, g := range r.report.Git {
		folders = append(folders, g.Dir)
	}
	gitDirs := slices.Clone(r.gitDirs)
	for _, folder := range folders {
		if filepath.IsAbs(folder) {
			gitDirs = append(gitDirs, gitdir.At(folder).Common)
		}
	}
	return slices.DeleteFunc(sortedSet(gitDirs), r.isHidden)
}
