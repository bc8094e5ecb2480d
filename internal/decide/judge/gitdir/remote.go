package gitdir

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// An Address is where a remote lies. At most one of its fields is set.
type Address struct {
	Path string // on this machine, as it is spelled
	Host string // over HTTP, with its port
	SSH  bool
}

// ParseAddress reads the forms that git-clone(1) lists.
func ParseAddress(address string) Address {
	scheme, rest, isURL := strings.Cut(address, "://")
	before, _, hasColon := strings.Cut(address, ":")
	// host:path, where one letter before the colon is a drive.
	likeScp := !isURL && hasColon && len(before) > 1 && !strings.Contains(before, "/")
	switch {
	case strings.Contains(scheme, "::"): // a remote helper's own
		return Address{}
	case likeScp, isURL && strings.Contains(scheme, "ssh"):
		return Address{SSH: true}
	case !isURL:
		return Address{Path: address}
	case scheme == "file":
		path, _ := url.PathUnescape(rest) // empty if it is malformed
		return Address{Path: path}
	case scheme == "http" || scheme == "https":
		return Address{Host: HostOf(address)}
	}
	return Address{}
}

// HostOf returns the host and port of a URL, or nothing.
func HostOf(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	host, _ := url.PathUnescape(authority[strings.LastIndexByte(authority, '@')+1:]) // git's store writes a colon as %3a
	return strings.ToLower(host)
}

// FetchURL returns where a fetch from a remote goes. The remote is a name, an address, or empty for the current branch's.
func (r Repository) FetchURL(s Settings, remote string) string {
	branch, _ := r.Head()
	remote = cmp.Or(remote, s.Last("branch."+branch+".remote"), "origin")
	if urls := s.All("remote." + remote + ".url"); len(urls) > 0 {
		remote = urls[0]
	}
	return s.rewrite(remote, []string{"insteadof"})
}

// Remotes returns the addresses of all remotes and submodules, as FetchURL takes them.
func (s Settings) Remotes() []string {
	var urls []string
	for _, setting := range s.List {
		if setting.Reach == Applies && setting.isOneOf("remote.url submodule.url") {
			urls = append(urls, setting.Value)
		}
	}
	return urls
}

// For returns the settings with which git may sign in at an address.
func (s Settings) For(a Address) Settings {
	s.List = slices.DeleteFunc(slices.Clone(s.List), func(setting Setting) bool { return !setting.signsInAt(a) })
	return s
}

func (s Setting) signsInAt(a Address) bool {
	if a.SSH {
		return s.Key() == "core.sshcommand"
	}
	if a.Host == "" || s.Reach == Elsewhere || !s.isOneOf("http.* credential.* url.*") {
		return false
	}
	host := HostOf(s.Sub)
	if host == "" {
		return s.Section != "url" // it is for every host
	}
	return host == a.Host || strings.Contains(host, "*")
}

// Helpers returns the credential helpers in the order in which git asks them. An empty one drops those before it.
func (s Settings) Helpers() []Setting {
	return slices.DeleteFunc(slices.Clone(s.List), func(setting Setting) bool {
		return setting.Reach == Elsewhere || !setting.isOneOf("credential.helper")
	})
}
