package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// accessOfRole says what each role that names a path does to it.
var accessOfRole = [...]access{
	programs.List:   listing,
	programs.Read:   reading,
	programs.Write:  writing,
	programs.Output: overwriting,
	programs.Touch:  touching,
	programs.Delete: deleting,
	programs.Move:   moving,
	programs.Into:   writing,
	programs.Mirror: writing,
}

// useInRole judges one operand, or one flag's value, in its role.
func (l *line) useInRole(c *call, role programs.Role, w word) {
	if l.refused {
		return
	}
	if role.IsPath() {
		l.usePath(c, role, w)
		return
	}
	switch role {
	case programs.Guess:
		l.readIfPath(w)
	case programs.Disk:
		l.useDisk(c, w)
	case programs.Mount:
		l.useMount(c, w)
	case programs.Body:
		l.useBody(w)
	case programs.Address:
		l.useAddress(c, w)
	case programs.Query:
		l.judgeQuery(c, w)
	case programs.Queries:
		l.recordAccess(reading, w)
		l.judgeQuery(c, w.withText(l.contentOf(w).text))
	case programs.Database:
		l.useDatabase(c, w)
	case programs.Process:
		l.signal(c, w)
	case programs.Pattern:
		l.signalMatching(c, w)
	case programs.Setting:
		l.useSetting(w)
	case programs.Code:
		c.hasCode = c.hasCode || c.Lang == programs.Shell
		l.judgeRunOperands(c, programs.Words, []word{w})
	case programs.Inline:
		c.hasCode = true
		c.out = l.judgeInline(c.Lang, w, c.in)
	}
}

// useDatabase notes the host in a database's URL, or in "host=… dbname=…". A plain name has none.
func (l *line) useDatabase(c *call, w word) {
	if _, rest, named := strings.Cut(w.text, "host="); named {
		host, _, _ := strings.Cut(rest, " ")
		c.talkTo(host)
	} else if strings.Contains(w.text, "://") {
		l.useAddress(c, w)
	}
}

// usePath judges an argument whose role names a path, and notes what later commands would find there.
func (l *line) usePath(c *call, role programs.Role, w word) {
	if c.is(programs.Remote) && isRemote(w.text) {
		l.useRemote(c, role, w)
		return
	}
	if c.is(programs.InContainer) && isRemote(w.text) {
		return
	}
	a := accessOfRole[role]
	if c.is(programs.ReadsOnly) {
		a = reading
	}
	if c.dry && a.changes() {
		l.recordAccess(listing, w)
		return
	}
	switch role {
	case programs.Into, programs.Mirror:
		l.copyInto(c, role, w)
		return
	case programs.Read, programs.Move:
		c.sources = append(c.sources, w)
	case programs.Output:
		if c.name == "tee" {
			a = l.teeAccess(c, w)
		}
		if l.spend(len(c.sources)*pathCost + len(c.in.text)) {
			l.noteContent(w.text, l.outputOf(c))
		}
	case programs.Write:
		a.appends = c.name == "touch"
	case programs.Touch:
		if c.name == "mkdir" {
			l.noteContent(w.text, stream{})
		}
	}
	l.recordAccess(a, w)
}

// teeAccess returns how tee writes a file: it appends with -a, and otherwise replaces it as a redirect does.
func (l *line) teeAccess(c *call, w word) access {
	if c.hasFlag("-a --append") {
		return appending
	}
	l.disk.Overwrite(path.Clean(l.abs(w.text)))
	return overwriting
}

// useDisk judges the target of mkfs, fdisk and their kin. A device is forbidden, and so is a target that is not known.
func (l *line) useDisk(c *call, w word) {
	if c.dry {
		return
	}
	name := l.abs(w.text)
	if w.known() && !paths.Within(l.disk.Resolve(name, true), "/dev") && !paths.Within(path.Clean(name), "/dev") {
		if l.isPlainlyPath(w.text) || strings.Contains(w.text, ".") {
			l.recordAccess(writing, w) // an image
		}
		return
	}
	l.recordCall(c, policy.Forbidden, "formats, overwrites or repartitions a disk")
}

// useMount judges -v host:container[:ro] and --mount type=bind,source=host. A named volume is no path.
func (l *line) useMount(c *call, w word) {
	host, options, bound := strings.Cut(w.text, ":")
	if strings.Contains(w.text, "=") {
		for option := range strings.SplitSeq(w.text, ",") {
			if key, value, _ := strings.Cut(option, "="); key == "source" || key == "src" {
				host, options = value, w.text
				bound = true
			}
		}
	}
	host = l.tilde(host)
	isPath := strings.HasPrefix(host, ".") || strings.Contains(host, "/")
	if !bound || !isPath {
		return
	}
	switch {
	case path.Base(host) == "docker.sock":
		l.recordCall(c, policy.System, "gives a container control of this machine's containers")
	case strings.HasSuffix(options, ":ro") || strings.Contains(options, ",ro") || strings.Contains(options, "readonly"):
		l.recordAccess(reading, w.withText(host))
	default:
		l.recordAccess(touching, w.withText(host))
	}
}

// useSetting judges key=value, as in git -c and ssh -o.
func (l *line) useSetting(w word) {
	end := strings.IndexAny(w.text, "= ")
	if end < 0 || !programs.HoldsCode(w.text[:end]) {
		return
	}
	l.noteUnknownCode()
	code := w.text[end+1:]
	if alias := strings.HasPrefix(strings.ToLower(w.text), "alias."); alias && !strings.HasPrefix(code, "!") {
		code = "git " + code
	}
	if !strings.HasSuffix(strings.ToLower(w.text[:end]), "path") {
		l.judgeInNewShell(Bash, w.withText(strings.TrimPrefix(code, "!")), unknownOutput(computed))
	}
}
