package shell

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/paths"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// These bound the search of the dot folders, which every command waits for.
const (
	maxDotFolders = 400
	maxDotEntries = 300 // of one folder; one with more holds a program's data
	maxDotDepth   = 3   // ~/.config/nvim/lua
)

// dataFolders are dot folders in which people keep no settings of their own making.
var dataFolders = []string{".cache", ".git", ".npm", ".Trash"}

// visitDotFiles goes through the person's dot files, from the top down. It shows those
// that are links into a hidden folder, as stow makes them, and notes those that are secrets.
func (r *rights) visitDotFiles() {
	config := filepath.Join(r.home, ".config")
	queue := []string{r.home, config}
	for i := 0; i < len(queue) && i < maxDotFolders; i++ {
		dir, most := queue[i], maxDotEntries
		if dir == r.home || dir == config {
			most = -1
		}
		for _, entry := range firstEntries(dir, most) {
			name := entry.Name()
			path := filepath.Join(dir, name)
			switch {
			case dir == r.home && !strings.HasPrefix(name, "."), path == config:
			case paths.IsPrivateDotFile(name), name == ".env" && !entry.IsDir():
				r.dotSecrets = append(r.dotSecrets, path)
			case entry.Type() == fs.ModeSymlink:
				r.showLinked(path, sandbox.Within(dir, config))
			case entry.IsDir() && r.holdsDotFiles(path):
				queue = append(queue, path)
			}
		}
	}
}

// holdsDotFiles reports whether visitDotFiles should go into a folder that it has met.
func (r *rights) holdsDotFiles(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if slices.Contains(dataFolders, name) || withinAny(path, r.roots) || r.env.Scope.IsSecret(path) {
		return false
	}
	depth := strings.Count(strings.TrimPrefix(dir, r.home), string(filepath.Separator))
	inConfig := sandbox.Within(dir, filepath.Join(r.home, ".config")) && depth < maxDotDepth
	return dir == r.home || inConfig || name == "custom" // Oh My Zsh's
}

// showLinkedPrograms shows the programs on PATH that are links into a hidden folder.
func (r *rights) showLinkedPrograms() {
	systemFolders := []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}
	for _, dir := range sortedSet(filepath.SplitList(r.vars["PATH"])) {
		if !filepath.IsAbs(dir) || withinAny(dir, systemFolders) || withinAny(dir, r.roots) {
			continue
		}
		for _, entry := range firstEntries(dir, -1) {
			if entry.Type() != fs.ModeSymlink {
				continue
			}
			// Most lead to a neighbour, or to a package outside the home folder, and are not worth following.
			path := filepath.Join(dir, entry.Name())
			to, _ := os.Readlink(path)
			fromHome := sandbox.Within(dir, r.home) && filepath.Base(to) != to
			if fromHome || withinAny(to, []string{r.home, r.env.Scope.Home}) || strings.Contains(to, "node_modules") {
				r.showLinked(path, false)
			}
		}
	}
}

// showLinked shows what a link of the person's leads to, if that is hidden only for lying among their other folders.
func (r *rights) showLinked(path string, mayBeFolder bool) {
	links, ok := linksIn(path)
	if !ok || r.env.NotAdmin || r.mustNotFollow(path) || slices.ContainsFunc(links, r.mustNotFollow) {
		return
	}
	target := rooted.Resolve(path)
	if r.env.Scope.IsSecret(target) || !withinAny(target, sortedKeys(r.private)) || isSocket(target) {
		return
	}
	if isDir(target) && !mayBeFolder {
		return
	}
	for _, link := range links {
		if isPackage(link) && sandbox.Within(target, rooted.Resolve(link)) { // npm link: the program needs its whole package
			target = rooted.Resolve(link)
		}
	}
	// A setting that names a folder such as ~/Documents does not open it.
	isTopFolder := isDir(target) && r.private[target] && !slices.ContainsFunc(links, isPackage)
	if isTopFolder || sandbox.Within(r.home, target) {
		return
	}
	if r.isHidden(target) {
		r.Rules[target] = readable
		if isDir(target) {
			r.linked = append(r.linked, target)
		}
	}
	for _, link := range links {
		r.link(link, rooted.Resolve(link))
	}
}

// mustNotFollow holds for a link that may lead to a token, and for one that a command
// could have made: in a workspace, a cache or the temp folder, it could point anywhere.
func (r *rights) mustNotFollow(link string) bool {
	inWorkspace := withinAny(link, slices.Concat(r.roots, r.env.Scope.Open, r.env.Scope.Hidden))
	inCaches := r.cache != "" && sandbox.Within(link, filepath.Dir(r.cache))
	if inWorkspace || inCaches || r.inTemp(link) {
		return true
	}
	return r.env.Scope.IsSecret(link) || paths.MayHoldTokens(filepath.ToSlash(link))
}

// isPackage reports whether a path is that of an installed npm package.
func isPackage(path string) bool {
	dir := filepath.Dir(path)
	if strings.HasPrefix(filepath.Base(dir), "@") {
		dir = filepath.Dir(dir)
	}
	return filepath.Base(dir) == "node_modules"
}

// linksIn returns the symlinks through which a path leads, or false if it leads nowhere.
func linksIn(path string) (links []string, ok bool) {
	route, ok := gitdir.Person{}.Route(path)
	return sortedKeys(route.Links), ok && exists(route.Target)
}

// hideLinkedSecrets hides the secrets in the folders that links have opened, and the history
// that would show them. Such a folder is closed again if it is too large to search.
func (r *rights) hideLinkedSecrets(ctx context.Context) error {
	for _, dir := range r.linked {
		found, err := r.shell.scan(ctx, r.call, dir)
		if err != nil {
			return err
		}
		closed := slices.Concat(found.Secrets, found.Locked, found.Sockets, []string{filepath.Join(dir, ".git")})
		for _, link := range found.Links {
			if target := rooted.Resolve(link); sandbox.Within(target, dir) {
				closed = append(closed, target)
			}
		}
		if found.Partial {
			closed = []string{dir}
		}
		for _, path := range closed {
			_, ruled := r.Rules[path]
			keepsRule := ruled && path != dir
			if !keepsRule && !isGone(path) && !withinAny(path, r.roots) {
				r.Rules[path] = hidden
			}
		}
	}
	return nil
}
