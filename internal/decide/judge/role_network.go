package judge

import (
	"net/netip"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// hostOf returns the host of a URL, of user@host:port, or of a bare name.
func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, `/?#\`); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inner, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(inner, "]")
	} else if strings.Count(address, ":") == 1 {
		address, _, _ = strings.Cut(address, ":")
	}
	return strings.ToLower(address)
}

// isLoopback reports whether a host is this machine. No host at all is: a socket, or :3000.
func isLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func (c *call) talkTo(host string) {
	c.hosts = append(c.hosts, host)
	if !isLoopback(host) {
		c.talksToRemote = true
	}
}

// useAddress notes the host that a call talks to. A file:// URL is a path too.
func (l *line) useAddress(c *call, w word) {
	if file, ok := strings.CutPrefix(w.text, "file://"); ok {
		a := reading
		if c.Class == policy.Publish {
			a = writing
		}
		l.recordAccess(a, w.withText(strings.TrimPrefix(file, "localhost")))
	}
	c.talkTo(hostOf(w.text))
}

// useBody reads the file in @file, name=@file and name=<file.
func (l *line) useBody(w word) {
	at := strings.IndexAny(w.text, "@<")
	afterName := at > 0 && w.text[at-1] == '='
	if !afterName && !strings.HasPrefix(w.text, "@") {
		return
	}
	file, _, _ := strings.Cut(w.text[at+1:], ";")
	l.recordAccess(reading, w.withText(l.tilde(file)))
}

// isRemote reports whether a path is host:path or a URL. One letter before a slash is a drive.
func isRemote(name string) bool {
	host, rest, ok := strings.Cut(name, ":")
	isDrive := len(host) == 1 && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, `\`))
	return ok && host != "" && !isDrive && !strings.Contains(host, "/")
}

// useRemote judges a path on another machine. Reading one is a download, and changing one is an operation.
func (l *line) useRemote(c *call, role programs.Role, w word) {
	if role == programs.Read || role == programs.Move {
		c.sources = append(c.sources, w)
		c.Is |= programs.Downloads
	}
	if c.dry || role == programs.List || role == programs.Read {
		return
	}
	host := w.text
	if !strings.Contains(host, "://") {
		host = host[:strings.LastIndexByte(host, ':')]
	}
	switch {
	case role == programs.Delete || role == programs.Mirror:
		l.recordCall(c, policy.Irreversible, "deletes files on another machine")
	case !isLoopback(hostOf(host)):
		l.recordCall(c, policy.Publish, "changes files on another machine")
	}
}
