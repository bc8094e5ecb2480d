package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// hideOtherWorkspaces hides the workspaces that are not the agent's. Those of its own that lie inside one stay open.
func (r *rights) hideOtherWorkspaces() {
	own := slices.Concat(r.roots, r.env.Scope.Open)
	for _, folder := range r.env.Scope.Hidden {
		if isGone(folder) {
			continue
		}
		inner := slices.DeleteFunc(slices.Clone(own), func(path string) bool { return !sandbox.Within(path, folder) })
		for _, path := range inner {
			r.Rules[path] = r.Rules.At(path)
		}
		closed := func(path string) bool { return sandbox.Within(path, folder) && !withinAny(path, inner) }
		maps.DeleteFunc(r.Rules, func(path string, _ sandbox.Rule) bool { return closed(path) })
		r.Entries = slices.DeleteFunc(r.Entries, closed)
		if closed(folder) {
			r.Rules[folder] = hidden
		}
	}
}

// makeReadOnly leaves nothing writable but the devices and the toolchains' cache.
func (r *rights) makeReadOnly() {
	r.Entries = nil
	for path, rule := range r.Rules {
		isDevice := sandbox.Within(path, "/dev") && !withinAny(path, r.roots)
		if rule.Access == sandbox.Write && path != r.cache && !isDevice {
			r.Rules[path] = readable
		}
	}
}

// protectRemit hides Remit's data, and makes its program and its hooks read-only. No finding can open these.
func (r *rights) protectRemit() {
	for _, path := range r.remitsFiles() {
		path = rooted.Resolve(path)
		if r.Rules.At(path).Access == sandbox.Write {
			r.Rules[path] = sandbox.Rule{Access: sandbox.Read, Soft: withinAny(path, r.roots)}
		}
	}
	if r.data != "" {
		r.Rules.Cover(r.data, hidden)
		r.Entries = slices.DeleteFunc(r.Entries, r.isRemits)
	}
}

// remitsFiles returns Remit's program and the settings whose hooks call it.
func (r *rights) remitsFiles() []string {
	files := append([]string{r.env.Scope.Exe}, joinEach(r.home, paths.HookFiles...)...)
	for _, root := range r.roots {
		files = append(files, joinEach(root, autorunFiles...)...)
	}
	return slices.DeleteFunc(files, func(path string) bool {
		return !exists(path) || r.paths.Path(policy.Write, path).Class != policy.Forbidden
	})
}

// isRemits reports whether a path lies in Remit's data folder.
func (r *rights) isRemits(path string) bool { return r.data != "" && sandbox.Within(path, r.data) }

// autorunFiles are the files at a workspace's top that other programs run unasked, and outside the sandbox.
var autorunFiles = []string{
	".envrc", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
	".codex/config.toml", ".codex/hooks.json", ".cursor/hooks.json", ".cursor/mcp.json", ".gemini/settings.json",
}

// guardScripts makes those files, and git's hooks and settings, read-only unless the call was allowed to change them.
func (r *rights) guardScripts() {
	for _, root := range r.roots {
		for _, path := range r.scriptsIn(root) {
			if _, err := os.Lstat(path); err != nil {
				continue
			}
			if r.Rules.At(path).Access == sandbox.Write && !r.mayChange(path) {
				r.Rules[path] = guarded
				r.guarded = append(r.guarded, path)
			}
		}
	}
}

// scriptsIn returns the paths to guard in one of the workspace's folders. Git has to write its settings
// and its tracked files, so if the line runs no project code, only the hooks are guarded.
func (r *rights) scriptsIn(root string) []string {
	var paths []string
	repo, isRepo := gitdir.Find(root)
	if isRepo {
		paths = append(paths, filepath.Join(repo.Common, "hooks"))
	}
	if r.onlyGitWrites(r.git.runsCode) {
		return paths
	}
	paths = append(paths, joinEach(root, autorunFiles...)...)
	if !isRepo {
		return paths
	}
	paths = append(paths, filepath.Join(repo.Common, "config"))
	if dotGit := filepath.Join(repo.Top, ".git"); repo.Dir != dotGit { // a file that says where the repository is
		paths = append(paths, dotGit)
	}
	return paths
}
