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

// These bound the look at the dot folders, which every command waits for.
const (
	maxDotFolders = 400
	maxDotEntries = 300 // of one folder; one with more holds a program's data
	maxDotDepth   = 3   // ~/.config/nvim/lua
)

// dataFolders are dot folders in which people keep no settings of their own making.
var dataFolders = []string{".cache", ".git", ".npm", ".Trash"}

// visitDotFiles goes through the person's dot files, from the top down. It shows those
// that are links into a hidden folder, as stow makes them, and notes those that are secrets.
func (r *rights) visitDotFiles(cache string) {
	config := filepath.Join(r.home, ".config")
	queue := []string{r.home, config}
	for i := 0; i < len(queue) && i < maxDotFolders; i++ {
		dir, most := queue[i], maxDotEntries
		if dir == r.home || dir == config {
			most = -1
		}
		depth := strings.Count(strings.TrimPrefix(dir, r.home), string(filepath.Separator))
		for _, entry := range firstEntries(dir, most) {
			path := filepath.Join(dir, entry.Name())
			switch {
			case dir == r.home && (!strings.HasPrefix(entry.Name(), ".") || path == config):
			case paths.IsPrivateDotFile(entry.Name()) || entry.Name() == ".env" && !entry.IsDir():
				r.dotSecrets = append(r.dotSecrets, path)
			case entry.Type() == fs.ModeSymlink:
				r.showLinked(path, cache, sandbox.Within(dir, config))
			case !entry.IsDir() || slices.Contains(dataFolders, entry.Name()) || withinAny(path, r.roots) || r.env.Scope.IsSecret(path):
			case dir == r.home || sandbox.Within(dir, config) && depth < maxDotDepth || entry.Name() == "custom": // Oh My Zsh's
				queue = append(queue, path)
			}
		}
	}
}

// showLinkedPrograms shows the programs on PATH that are links into a hidden folder.
func (r *rights) showLinkedPrograms(cache, searchPath string) {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(filepath.SplitList(searchPath)))) {
		if !filepath.IsAbs(dir) || withinAny(dir, []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}) || withinAny(dir, r.roots) {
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
				r.showLinked(path, cache, false)
			}
		}
	}
}

// firstEntries returns none for a folder that cannot be read, as the command could not either.
func firstEntries(dir string, most int) []fs.DirEntry {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(most)
	return entries
}

// showLinked shows what a link of the person's leads to, if that is hidden only for lying among their other folders.
func (r *rights) showLinked(path, cache string, mayBeFolder bool) {
	links, ok := linksIn(path)
	if !ok || r.env.Guest {
		return
	}
	target := rooted.Resolve(path)
	agents := slices.Concat(r.roots, r.env.Scope.Open, r.env.Scope.Hidden)
	for _, name := range append(slices.Clip(links), path) {
		// Commands could point a link in a workspace or a cache anywhere.
		planted := withinAny(name, agents) || cache != "" && sandbox.Within(name, filepath.Dir(cache)) || r.inTemp(name)
		if planted || r.env.Scope.IsSecret(name) || paths.MayHoldTokens(filepath.ToSlash(name)) {
			return
		}
	}
	if r.env.Scope.IsSecret(target) || !withinAny(target, sortedKeys(r.private)) || isSocket(target) || isDir(target) && !mayBeFolder {
		return
	}
	for _, link := range links {
		if isPackage(link) && sandbox.Within(target, rooted.Resolve(link)) { // npm link: the program needs its whole package
			target = rooted.Resolve(link)
		}
	}
	// A setting that names a folder such as ~/Documents does not open it.
	if isDir(target) && r.private[target] && !slices.ContainsFunc(links, isPackage) || sandbox.Within(r.home, target) {
		return
	}
	if r.Rules.At(target).Access == sandbox.Hidden {
		r.Rules[target] = sandbox.Rule{Access: sandbox.Read}
		if isDir(target) {
			r.linked = append(r.linked, target)
		}
	}
	for _, link := range links {
		r.link(link, rooted.Resolve(link))
	}
}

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
		found, err := r.scanner.scan(ctx, r.env.Scope, dir)
		if err != nil {
			return err
		}
		closed := slices.Concat(found.secrets, found.locked, found.sockets, []string{filepath.Join(dir, ".git")})
		for _, link := range found.links {
			if target := rooted.Resolve(link); sandbox.Within(target, dir) {
				closed = append(closed, target)
			}
		}
		if found.partial {
			closed = []string{dir}
		}
		for _, path := range closed {
			if _, ruled := r.Rules[path]; (!ruled || path == dir) && !isGone(path) && !withinAny(path, r.roots) {
				r.Rules[path] = hidden
			}
		}
	}
	return nil
}
