package gitdir

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/rooted"
)

// maxURLs bounds the addresses that are worked out for one push.
const maxURLs = 16

// signIn matches what may be a token or a password in a URL.
var signIn = regexp.MustCompile(`(?i)^(https?://)[^/]*@|^([\w+]+://)[^/]*:[^/]*@`)

// PushURLs returns where a push to a remote goes, without passwords. The remote is a
// name, an address, or empty for the current branch's. It returns false if it cannot tell.
func (r Repository) PushURLs(home, remote string) (urls []string, known bool) {
	own := []string{filepath.Join(r.Common, "config"), filepath.Join(r.Dir, "config.worktree")}
	if slices.ContainsFunc(own, func(file string) bool { return rooted.Resolve(file) != file }) {
		return nil, false // a link could lead to settings that are not this agent's to see
	}
	c := read(filepath.Join(home, ".config", "git", "config"), filepath.Join(home, ".gitconfig"), own[0], own[1])
	branch := strings.TrimPrefix(strings.TrimSpace(rooted.SmallFile(filepath.Join(r.Dir, "HEAD"))), "ref: refs/heads/")
	remote = cmp.Or(remote, c.last("branch", branch, "pushremote"), c.last("remote", "", "pushdefault"), c.last("branch", branch, "remote"), "origin")

	rewrites := []string{"insteadof"}
	if urls = c.all("remote", remote, "pushurl"); urls == nil {
		urls, rewrites = c.all("remote", remote, "url"), []string{"pushinsteadof", "insteadof"}
	}
	if len(urls) > maxURLs {
		return nil, false
	}
	if urls == nil {
		urls = []string{remote}
	}
	for i, url := range urls {
		urls[i] = signIn.ReplaceAllString(c.rewrite(url, rewrites), "$1$2")
	}
	return urls, true
}

// rewrite applies the longest prefix that matches, under the first of the names that has one.
func (c config) rewrite(url string, names []string) string {
	for _, name := range names {
		best := -1
		for i, s := range c {
			if s.section == "url" && s.name == name && strings.HasPrefix(url, s.value) && (best < 0 || len(s.value) > len(c[best].value)) {
				best = i
			}
		}
		if best >= 0 {
			return c[best].sub + url[len(c[best].value):]
		}
	}
	return url
}
