package gitdir

import (
	"cmp"
	"regexp"
	"strings"
)

// maxURLs bounds the addresses that are worked out for one push.
const maxURLs = 16

// signIn matches what may be a token or a password in a URL.
var signIn = regexp.MustCompile(`(?i)^(https?://)[^/]*@|^([\w+]+://)[^/]*:[^/]*@`)

// PushURLs returns where a push to a remote goes, without passwords. The remote is a
// name, an address, or empty for the current branch's. It returns false if it cannot tell.
func (r Repository) PushURLs(p Person, remote string) (urls []string, known bool) {
	s := r.Settings(p)
	if s.Partial {
		return nil, false
	}
	branch, _ := r.Head()
	branch = "branch." + branch
	remote = cmp.Or(remote, s.Last(branch+".pushremote"), s.Last("remote.pushdefault"), s.Last(branch+".remote"), "origin")

	urls = s.All("remote." + remote + ".pushurl")
	rewrites := []string{"insteadof"}
	if urls == nil {
		urls = s.All("remote." + remote + ".url")
		rewrites = []string{"pushinsteadof", "insteadof"}
	}
	if len(urls) > maxURLs {
		return nil, false
	}
	if urls == nil {
		urls = []string{remote}
	}
	for i, url := range urls {
		urls[i] = signIn.ReplaceAllString(s.rewrite(url, rewrites), "$1$2")
	}
	return urls, true
}

// rewrite applies the longest prefix that matches, under the first of the names that has one.
func (s Settings) rewrite(url string, names []string) string {
	for _, name := range names {
		var best *Setting
		for _, setting := range s.List {
			matches := setting.Reach == Applies && setting.Section == "url" && setting.Name == name && strings.HasPrefix(url, setting.Value)
			if matches && (best == nil || len(setting.Value) > len(best.Value)) {
				best = &setting
			}
		}
		if best != nil {
			return best.Sub + url[len(best.Value):]
		}
	}
	return url
}
