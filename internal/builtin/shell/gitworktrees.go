package shell

import (
	"os"
	"path/filepath"
	"slices"

	"remit/internal/judge/gitdir"
	"remit/internal/rooted"
	"remit/internal/sandbox"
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
		for _, dotGit := range gitdir.WorkTrees(gitDir) {
			route, _ := person.Route(dotGit) // whoever wrote the path, a stand-in shows no content
			if filepath.Base(route.Target) != ".git" || isGone(route.Target) || r.inTemp(route.Target) {
				continue
			}
			for link, text := range route.Links {
				r.link(link, text)
			}
			if r.Rules.At(route.Target).Access == sandbox.Hidden {
				r.Links[filepath.Join(route.Target, "hidden-by-remit")] = os.DevNull // which makes the folders above it
			}
		}
	}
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
	slices.Sort(gitDirs)
	return slices.DeleteFunc(slices.Compact(gitDirs), func(dir string) bool { return r.Rules.At(dir).Access == sandbox.Hidden })
}
