package judge

import (
	"net/netip"
	"path"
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
	c.hosts, c.talksAway = append(c.hosts, host), c.talksAway || !isLoopback(host)
}

func (l *line) useAddress(c *call, w word) {
	if file, ok := strings.CutPrefix(w.text, "file://"); ok {
		a := reading
		if c.Class == policy.Publish {
			a = writing
		}
		l.touch(a, w.with(strings.TrimPrefix(file, "localhost")))
	}
	c.talkTo(hostOf(w.text))
}

// useBody reads the file in @file, name=@file and name=<file.
func (l *line) useBody(w word) {
	if at := strings.IndexAny(w.text, "@<"); at == 0 && w.text[0] == '@' || at > 0 && w.text[at-1] == '=' {
		file, _, _ := strings.Cut(w.text[at+1:], ";")
		l.touch(reading, w.with(l.tilde(file)))
	}
}

// isRemote reports whether a path is host:path or a URL. One letter before a slash is a drive.
func isRemote(name string) bool {
	host, rest, ok := strings.Cut(name, ":")
	isDrive := len(host) == 1 && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, `\`))
	return ok && host != "" && !isDrive && !strings.Contains(host, "/")
}

func (l *line) useRemote(c *call, role programs.Role, w word) {
	if role == programs.Read || role == programs.Move {
		c.sources, c.Is = append(c.sources, w), c.Is|programs.Downloads
	}
	host := w.text
	if !strings.Contains(host, "://") {
		host = host[:strings.LastIndexByte(host, ':')]
	}
	switch {
	case c.dry || role == programs.List || role == programs.Read:
	case role == programs.Delete || role == programs.Mirror:
		l.operationOf(c, policy.Irreversible, "deletes files on another machine")
	case !isLoopback(hostOf(host)):
		l.operationOf(c, policy.Publish, "changes files on another machine")
	}
}

// download judges curl and wget, which may name a file after its URL.
func (l *line) download(c *call) stream {
	saves := c.has("-O --remote-name --remote-name-all")
	if c.name != "curl" {
		saves = !c.hasRole(programs.Output) && !c.has("--spider")
	}
	folder, ok := c.flag("--output-dir -P --directory-prefix")
	if !ok {
		folder.text = "."
	}
	for _, address := range c.operands {
		if !saves || c.dry || l.refused {
			break
		}
		name, _, _ := strings.Cut(address.text, "?")
		file := address.with(folder.text + "/" + path.Base(name))
		l.touch(overwriting, file)
		l.remember(file.text, unknownOutput(downloaded))
	}
	return l.apply(c)
}

// httpie judges http [METHOD] URL [ITEM…], whose items decide the method if it is left out.
func (l *line) httpie(c *call) stream {
	method, operands := "", c.operands
	if len(operands) > 1 && programs.Lists("GET HEAD OPTIONS POST PUT PATCH DELETE", strings.ToUpper(operands[0].text)) {
		method, operands = strings.ToUpper(operands[0].text), operands[1:]
	}
	sends := c.in.open && c.in.text != "" || c.has("--raw")
	for i, w := range operands {
		at := strings.IndexAny(w.text, ":=@")
		switch {
		case i == 0:
			l.useAddress(c, w)
		case at < 0 || strings.HasPrefix(w.text[at:], "==") || w.text[at] == ':' && !strings.HasPrefix(w.text[at:], ":="):
		case w.text[at] == '@':
			sends = true
			l.useBody(w.with(w.text[at:]))
		default:
			sends = true
			l.useBody(w)
		}
	}
	switch {
	case method == "DELETE":
		c.Class = policy.Irreversible
	case strings.HasPrefix(method, "P") || sends:
		c.Class = policy.Publish
	}
	return l.apply(c)
}

// tlsClient judges openssl s_client, which only looks at a server unless it has input to send.
func (l *line) tlsClient(c *call) stream {
	if strings.TrimSpace(c.in.text) != "" && strings.TrimSpace(c.in.text) != "Q" {
		c.Class, c.Does = policy.Publish, "sends data to another machine"
	}
	return l.apply(c)
}

// socat judges its two addresses: a peer, a program or a file.
func (l *line) socat(c *call) stream {
	for _, w := range c.operands {
		kind, rest, _ := strings.Cut(w.text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		kind = strings.ToLower(kind)
		switch {
		case kind == "exec" || kind == "system":
			l.childCode(Bash, w.with(rest), unknownOutput(computed))
		case programs.Lists("file open create gopen", kind):
			l.touch(writing, w.with(rest))
		case programs.Lists("tcp* udp* openssl* ssl* socks* proxy*", kind) && !strings.Contains(kind, "-l"):
			c.Class = policy.Publish
			l.useAddress(c, w.with(rest))
		}
	}
	return l.apply(c)
}
