package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

var accesses = [...]access{
	programs.List: listing, programs.Read: reading, programs.Write: writing, programs.Output: overwriting,
	programs.Touch: touching, programs.Delete: deleting, programs.Move: moving, programs.Into: writing, programs.Mirror: writing,
}

// use judges one operand, or one flag's value, in its role.
func (l *line) use(c *call, role programs.Role, w word) {
	if l.refused {
		return
	}
	if role >= programs.List && role <= programs.Mirror {
		l.usePath(c, role, w)
		return
	}
	switch role {
	case programs.Guess:
		l.guess(w)
	case programs.Disk:
		l.useDisk(c, w)
	case programs.Mount:
		l.useMount(c, w)
	case programs.Body:
		l.useBody(w)
	case programs.Address:
		l.useAddress(c, w)
	case programs.Query:
		l.query(c, w)
	case programs.Queries:
		l.touch(reading, w)
		l.query(c, w.with(l.content(w).text))
	case programs.Database:
		if _, host, named := strings.Cut(w.text, "host="); named {
			host, _, _ = strings.Cut(host, " ")
			c.talkTo(host)
		} else if strings.Contains(w.text, "://") {
			l.useAddress(c, w)
		}
	case programs.Process:
		l.signal(c, w)
	case programs.Pattern:
		l.signalMatching(c, w)
	case programs.Setting:
		l.useSetting(w)
	case programs.Code:
		c.hasCode = c.hasCode || c.Lang == programs.Shell
		l.runOperands(c, programs.Words, []word{w})
	case programs.Inline:
		c.hasCode = true
		c.out = l.inline(c.Lang, w, c.in)
	}
}

func (l *line) usePath(c *call, role programs.Role, w word) {
	if c.is(programs.Remote) && isRemote(w.text) {
		l.useRemote(c, role, w)
		return
	}
	if c.is(programs.InContainer) && isRemote(w.text) {
		return
	}
	a := accesses[role]
	if c.is(programs.ReadsOnly) {
		a = reading
	}
	if c.dry && a.changes() {
		l.touch(listing, w)
		return
	}
	switch role {
	case programs.Into, programs.Mirror:
		l.copyInto(c, role, w)
		return
	case programs.Read, programs.Move:
		c.sources = append(c.sources, w)
	case programs.Output:
		if c.name == "tee" && c.has("-a --append") {
			a = appending
		} else if c.name == "tee" {
			l.disk.Overwrite(path.Clean(l.abs(w.text)))
		}
		if l.spend(len(c.sources)*pathCost + len(c.in.text)) {
			l.remember(w.text, l.prints(c))
		}
	case programs.Write:
		a.appends = c.name == "touch"
	case programs.Touch:
		if c.name == "mkdir" {
			l.remember(w.text, stream{})
		}
	}
	l.touch(a, w)
}

// copyInto judges the destination of a copy or a move: a file, or a folder that gets one for each source.
func (l *line) copyInto(c *call, role programs.Role, to word) {
	if to.text == "/dev/null" && c.Rest == programs.Move {
		for _, source := range c.sources {
			l.touch(deleting, source)
		}
		return
	}
	if c.Rest == programs.Move {
		l.moveToTemp(c.sources, to)
	}
	if role == programs.Mirror {
		// All that the destination holds goes, unless the source has it too.
		emptied := to.with(to.text + "/" + unknown)
		if source := first(c.sources, word{}).text; strings.HasSuffix(source, "/") || path.Base(source) == "." || c.name != "rsync" {
			emptied.empties = to.text
		}
		l.touch(deleting, emptied)
	}
	folder := strings.HasSuffix(l.slashed(to.text), "/") || len(c.sources) > 1 || c.Last == 0 && c.First == nil && !c.is(programs.Cmdlet) || to.known() && l.disk.IsFolder(l.abs(to.text))
	if !folder || len(c.sources) == 0 {
		l.copyFile(c, overwriting, first(c.sources, word{}), to)
		return
	}
	for _, source := range c.sources {
		if !l.spend(len(to.text)) {
			return
		}
		name := l.slashed(source.text)
		name = path.Base(name[strings.LastIndexByte(name, ':')+1:])
		if name == ".." || strings.HasSuffix(source.text, "/") && c.name == "rsync" {
			name = "."
		}
		file := to.with(to.text + "/" + name)
		a := overwriting
		a.duplicates = l.isPlainFolder(to) && !l.disk.Exists(l.abs(file.text))
		l.copyFile(c, a, source, file)
	}
}

// isPlainFolder reports whether no program looks for secrets or start-up files in a folder.
func (l *line) isPlainFolder(w word) bool {
	folder := l.disk.Resolve(l.abs(w.text), true)
	return !paths.IsSecret(folder) && !slices.Contains(l.homes, folder) && !strings.HasPrefix(path.Base(folder), ".")
}

func (l *line) copyFile(c *call, a access, from, to word) {
	if c.has("--no-clobber --ignore-existing") || c.has("-n") && programs.Lists("cp gcp mv gmv", c.name) {
		a.overwrites, a.appends = false, true
	}
	l.touch(a, to)
	if c.Rest == programs.Move && from.known() && to.known() && !a.appends {
		l.disk.PlanMove(l.disk.Resolve(l.abs(from.text), false), l.disk.Resolve(l.abs(to.text), false))
	}
	if c.is(programs.Remote) && isRemote(from.text) {
		l.remember(to.text, unknownOutput(downloaded))
	} else if content, ok := l.written(from); ok {
		l.remember(to.text, content)
	}
}

func (l *line) useDisk(c *call, w word) {
	if c.dry {
		return
	}
	name := l.abs(w.text)
	if w.known() && !paths.Within(l.disk.Resolve(name, true), "/dev") && !paths.Within(path.Clean(name), "/dev") {
		if l.plainlyPath(w.text) || strings.Contains(w.text, ".") {
			l.touch(writing, w) // an image
		}
		return
	}
	l.operationOf(c, policy.Forbidden, "formats, overwrites or repartitions a disk")
}

// useMount judges -v host:container[:ro] and --mount type=bind,source=host. A named volume is no path.
func (l *line) useMount(c *call, w word) {
	host, options, bound := strings.Cut(w.text, ":")
	if strings.Contains(w.text, "=") {
		for option := range strings.SplitSeq(w.text, ",") {
			if key, value, _ := strings.Cut(option, "="); key == "source" || key == "src" {
				host, options, bound = value, w.text, true
			}
		}
	}
	host = l.tilde(host)
	if !bound || !strings.HasPrefix(host, ".") && !strings.Contains(host, "/") {
		return
	}
	switch {
	case path.Base(host) == "docker.sock":
		l.operationOf(c, policy.System, "gives a container control of this machine's containers")
	case strings.HasSuffix(options, ":ro") || strings.Contains(options, ",ro") || strings.Contains(options, "readonly"):
		l.touch(reading, w.with(host))
	default:
		l.touch(touching, w.with(host))
	}
}

// useSetting judges key=value, as in git -c and ssh -o.
func (l *line) useSetting(w word) {
	end := strings.IndexAny(w.text, "= ")
	if end < 0 || !programs.HoldsCode(w.text[:end]) {
		return
	}
	l.runsUnknown()
	code := w.text[end+1:]
	if alias := strings.HasPrefix(strings.ToLower(w.text), "alias."); alias && !strings.HasPrefix(code, "!") {
		code = "git " + code
	}
	if !strings.HasSuffix(strings.ToLower(w.text[:end]), "path") {
		l.childCode(Bash, w.with(strings.TrimPrefix(code, "!")), unknownOutput(computed))
	}
}
