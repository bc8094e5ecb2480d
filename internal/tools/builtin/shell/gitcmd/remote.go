package gitcmd

import (
	"path/filepath"

	"remit/internal/decide/judge/gitdir"
)

// Remotes returns the addresses that a command talks to, as far as they are known before it runs.
func (g Command) Remotes(person gitdir.Person) []gitdir.Address {
	var urls []string
	switch {
	case g.Is("push"):
		urls, _ = g.Repo.PushURLs(person, g.operand(0)) // none, if it cannot tell
	case g.Is("fetch pull") && g.Has("--all --multiple"),
		g.Is("remote") && g.does("show update prune"),
		g.Is("submodule") && g.operand(0) == "update":
		for _, remote := range g.Config.Remotes() {
			urls = append(urls, g.Repo.FetchURL(g.Config, remote))
		}
	case g.Is("fetch pull ls-remote clone"):
		urls = []string{g.Repo.FetchURL(g.Config, g.operand(0))}
	}
	var addresses []gitdir.Address
	for _, url := range urls {
		addresses = append(addresses, gitdir.ParseAddress(url))
	}
	return addresses
}

// GitDirAt returns the git folder that a remote's path stands for, or nothing if there is none.
func (g Command) GitDirAt(path string) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.Repo.Top, path)
	}
	path = filepath.Clean(path)
	for _, dir := range []string{filepath.Join(path, ".git"), path, path + ".git"} {
		if gitdir.IsGitDir(dir) {
			return dir
		}
	}
	return ""
}
