package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// download judges curl and wget, which may name a file after its URL.
func (l *line) download(c *call) stream {
	saves := c.hasFlag("-O --remote-name --remote-name-all")
	if c.name != "curl" {
		saves = !c.hasRole(programs.Output) && !c.hasFlag("--spider")
	}
	folder, ok := c.flagValue("--output-dir -P --directory-prefix")
	if !ok {
		folder.text = "."
	}
	for _, address := range c.operands {
		if !saves || c.dry || l.refused {
			break
		}
		name, _, _ := strings.Cut(address.text, "?")
		file := address.withText(folder.text + "/" + path.Base(name))
		l.recordAccess(overwriting, file)
		l.noteContent(file.text, unknownOutput(downloaded))
	}
	return l.applyRow(c)
}

// httpie judges http [METHOD] URL [ITEM…], whose items decide the method if it is left out.
func (l *line) httpie(c *call) stream {
	method, operands := "", c.operands
	if len(operands) > 1 && programs.Lists("GET HEAD OPTIONS POST PUT PATCH DELETE", strings.ToUpper(operands[0].text)) {
		method, operands = strings.ToUpper(operands[0].text), operands[1:]
	}
	sends := c.hasFlag("--raw") || (c.in.open && c.in.text != "")
	for i, w := range operands {
		if i == 0 {
			l.useAddress(c, w)
		} else if body, ok := httpieBody(w); ok {
			sends = true
			l.useBody(body)
		}
	}
	switch {
	case method == "DELETE":
		c.Class = policy.Irreversible
	case strings.HasPrefix(method, "P") || sends:
		c.Class = policy.Publish
	}
	return l.applyRow(c)
}

// httpieBody reports whether an item goes into the request's body, and returns the part of it that may name a file.
func httpieBody(item word) (word, bool) {
	at := strings.IndexAny(item.text, ":=@")
	if at < 0 {
		return word{}, false
	}
	rest := item.text[at:]
	isParameter := strings.HasPrefix(rest, "==")
	isHeader := rest[0] == ':' && !strings.HasPrefix(rest, ":=")
	switch {
	case isParameter || isHeader:
		return word{}, false
	case rest[0] == '@':
		return item.withText(rest), true
	}
	return item, true
}

// tlsClient judges openssl s_client, which only looks at a server unless it has input to send.
func (l *line) tlsClient(c *call) stream {
	if input := strings.TrimSpace(c.in.text); input != "" && input != "Q" {
		c.Class, c.Does = policy.Publish, "sends data to another machine"
	}
	return l.applyRow(c)
}

// socat judges its two addresses: a peer, a program or a file.
func (l *line) socat(c *call) stream {
	for _, w := range c.operands {
		kind, rest, _ := strings.Cut(w.text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		kind = strings.ToLower(kind)
		switch {
		case kind == "exec" || kind == "system":
			l.judgeInNewShell(Bash, w.withText(rest), unknownOutput(computed))
		case programs.Lists("file open create gopen", kind):
			l.recordAccess(writing, w.withText(rest))
		case programs.Lists("tcp* udp* openssl* ssl* socks* proxy*", kind) && !strings.Contains(kind, "-l"):
			c.Class = policy.Publish
			l.useAddress(c, w.withText(rest))
		}
	}
	return l.applyRow(c)
}
