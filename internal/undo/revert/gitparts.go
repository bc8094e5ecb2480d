package revert

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/undo/snapshot"
)

// repositoryOf returns the git folder that a change is of, or lies in. A file named .git is an ordinary one.
func repositoryOf(v snapshot.Version, c snapshot.Change) string {
	const name = string(filepath.Separator) + ".git"
	if root, _ := v.RootOf(c.Path); root.Tree != "" {
		return root.Path
	}
	if at := strings.Index(c.Path, name+string(filepath.Separator)); at >= 0 {
		return c.Path[:at+len(name)]
	}
	if strings.HasSuffix(c.Path, name) && (c.From.Kind == snapshot.Folder || c.To.Kind == snapshot.Folder) {
		return c.Path
	}
	return ""
}

// A part is a kind of file in a git folder, its submodules' and work trees' included.
type part int

const (
	position part = iota // HEAD, refs, the index, their logs, and a merge or rebase under way: one unit
	object               // put back, and never deleted
	remote               // what git knows of other repositories: left alone
	settings             // merged like any file
	foreign              // the position of a work tree outside the workspace: left alone
)

var parts = []struct {
	pattern *regexp.Regexp
	part    part
}{
	{regexp.MustCompile(`^(modules/.+/)?(logs/)?refs/remotes(/|$)`), remote},
	{regexp.MustCompile(`^(modules/.+/|worktrees/[^/]+/)?(FETCH_HEAD|shallow)$`), remote},
	{regexp.MustCompile(`(^|/)refs/`), position},
	{regexp.MustCompile(`^(modules/.+/)?(lfs/)?objects(/|$)`), object},
	{regexp.MustCompile(`^(modules/.+/)?(config|description|hooks|info)(/|$)`), settings},
}

// inside returns a path's name within its git folder.
func inside(repository, path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path[len(repository):], string(filepath.Separator)))
}

func partOf(name string) part {
	for _, p := range parts {
		if p.pattern.MatchString(name) {
			return p.part
		}
	}
	return position
}

// A repository is a git folder, which the workspace may share with work trees outside it.
// People and other agents go on committing there, and undo has no part in that.
type repository struct {
	path string
	// The work trees outside, by the folders that hold their state: "." for the main one, or "worktrees/NAME".
	otherTrees map[string]bool
	// otherRefs are left to those. ownBranches are the refs that the workspace's trees have checked out.
	otherRefs, ownBranches map[string]bool
}

// treeOf returns the work tree that a name in a git folder belongs to, or "" if all of them share it.
func treeOf(name string) string {
	steps := strings.Split(strings.TrimPrefix(name, "logs/"), "/")
	switch {
	case steps[0] == "worktrees" && len(steps) > 1:
		return path.Join(steps[:2]...)
	case steps[0] == "refs" && len(steps) > 1 && slices.Contains([]string{"bisect", "rewritten", "worktree"}, steps[1]):
		return "."
	case slices.Contains([]string{"", "logs", "refs", "reftable", "worktrees", packedRefs}, steps[0]):
		return ""
	}
	return "."
}

func (repo repository) partOf(name string) part {
	kind := partOf(name)
	if kind == position && (repo.otherTrees[treeOf(name)] || repo.otherRefs[strings.TrimPrefix(name, "logs/")]) {
		return foreign
	}
	return kind
}

// newRepository tells the work trees apart. What was the workspace's in any of the versions counts as its own.
func newRepository(r *snapshot.Reader, gitDir string, versions []snapshot.Version) (repository, error) {
	repo := repository{
		path:        gitDir,
		otherTrees:  map[string]bool{},
		otherRefs:   map[string]bool{},
		ownBranches: map[string]bool{},
	}
	var own []workTree
	for _, v := range versions {
		trees, err := workTrees(r, v, gitDir)
		if err != nil {
			return repository{}, fmt.Errorf("finding the work trees: %w", err)
		}
		for _, t := range trees {
			if t.isOwn {
				own = append(own, t)
			} else {
				repo.otherTrees[t.name] = true
				repo.otherRefs[t.branch] = true
			}
		}
	}
	for _, t := range own {
		delete(repo.otherTrees, t.name)
		delete(repo.otherRefs, t.branch)
		repo.ownBranches[t.branch] = true
	}
	delete(repo.otherRefs, "")
	return repo, nil
}

// leaveSharedRefs decides who owns the refs that work trees share: the stash, the tags and the branches that
// are not checked out here. They are left to the other work trees, unless a step changed one while those trees
// were idle. It returns the refs that a step changed while they were not.
func (repo repository) leaveSharedRefs(states []gitState) (disputed []string) {
	refs := map[string]bool{}
	for _, s := range states {
		for name := range s.position {
			if strings.HasPrefix(name, "refs/") && treeOf(name) == "" && !repo.ownBranches[name] {
				refs[name] = true
			}
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		changed, isDisputed := false, false
		for step := range slices.Chunk(states[:len(states)-1], 2) {
			if step[0].position[ref] != step[1].position[ref] {
				changed = true
				isDisputed = isDisputed || step[0].others != step[1].others
			}
		}
		repo.otherRefs[ref] = !changed || isDisputed
		if isDisputed {
			disputed = append(disputed, strings.TrimPrefix(ref, "refs/"))
		}
	}
	return disputed
}

type workTree struct {
	name   string // as treeOf gives it
	branch string // the ref that it has checked out, if any
	isOwn  bool
}

func workTrees(r *snapshot.Reader, v snapshot.Version, gitDir string) ([]workTree, error) {
	folder, err := r.At(v, filepath.Join(gitDir, "worktrees"))
	if err != nil {
		return nil, err
	}
	linked, err := r.List(folder)
	if err != nil {
		return nil, err
	}
	root, isSaved := v.RootOf(gitDir)
	if !isSaved {
		return nil, nil
	}
	trees := []workTree{{name: ".", isOwn: true}}
	for _, c := range linked {
		dir := filepath.Join(gitDir, "worktrees", c.Name)
		dotGit, err := textAt(r, v, filepath.Join(dir, "gitdir"))
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(dir, dotGit)
		}
		top := filepath.Dir(dotGit)
		if top == root.Tree { // so the workspace does not use the main one
			trees[0].isOwn = false
		}
		trees = append(trees, workTree{name: "worktrees/" + c.Name, isOwn: top == root.Tree || inWorkspace(v, top)})
	}
	for i, t := range trees {
		trees[i].branch, err = checkedOut(r, v, filepath.Join(gitDir, t.name))
		if err != nil {
			return nil, err
		}
	}
	return trees, nil
}

func inWorkspace(v snapshot.Version, path string) bool {
	root, ok := v.RootOf(path)
	return ok && root.Tree == ""
}

// checkedOut returns a work tree's branch. A bare repository has a HEAD too, but no index.
func checkedOut(r *snapshot.Reader, v snapshot.Version, dir string) (string, error) {
	index, err := r.At(v, filepath.Join(dir, "index"))
	if err != nil {
		return "", err
	}
	if index.Kind == snapshot.Absent {
		return "", nil
	}
	head, err := textAt(r, v, filepath.Join(dir, "HEAD"))
	if err != nil {
		return "", err
	}
	if branch, ok := strings.CutPrefix(head, "ref: "); ok {
		return branch, nil
	}
	return "", nil
}

func textAt(r *snapshot.Reader, v snapshot.Version, path string) (string, error) {
	e, err := r.At(v, path)
	if err != nil {
		return "", err
	}
	content, err := r.Content(e)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", path, err)
	}
	return strings.TrimSpace(string(content)), nil
}
