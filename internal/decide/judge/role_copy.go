package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
)

// copyInto judges the destination of a copy or a move: a file, or a folder that gets one for each source.
func (l *line) copyInto(c *call, role programs.Role, to word) {
	if to.text == "/dev/null" && c.Rest == programs.Move {
		for _, source := range c.sources {
			l.recordAccess(deleting, source)
		}
		return
	}
	if c.Rest == programs.Move {
		l.recordMoveToTemp(c.sources, to)
	}
	if role == programs.Mirror {
		l.emptyMirror(c, to)
	}
	if !l.copiesIntoFolder(c, to) || len(c.sources) == 0 {
		l.copyFile(c, overwriting, firstOr(c.sources, word{}), to)
		return
	}

	for _, source := range c.sources {
		if !l.spend(len(to.text)) {
			return
		}
		file := to.withText(to.text + "/" + l.nameOfCopy(c, source))
		a := overwriting
		a.duplicates = l.isPlainFolder(to) && !l.disk.Exists(l.abs(file.text))
		l.copyFile(c, a, source, file)
	}
}

// emptyMirror records that a mirror deletes all that its destination holds, unless the source has it too.
func (l *line) emptyMirror(c *call, to word) {
	content := to.withText(to.text + "/" + unknown)
	// For a source without a slash at its end, rsync mirrors into a subfolder of the destination.
	source := firstOr(c.sources, word{}).text
	if c.name != "rsync" || strings.HasSuffix(source, "/") || path.Base(source) == "." {
		content.wholeFolder = to.text
	}
	l.recordAccess(deleting, content)
}

// copiesIntoFolder reports whether a destination is a folder that gets the copies, and not the copy itself.
func (l *line) copiesIntoFolder(c *call, to word) bool {
	if strings.HasSuffix(l.toSlashes(to.text), "/") || len(c.sources) > 1 {
		return true
	}
	if c.Last == programs.None && c.First == nil && !c.is(programs.Cmdlet) {
		return true // a flag names it, as in cp -t
	}
	return to.known() && l.disk.IsFolder(l.abs(to.text))
}

// nameOfCopy returns the name that a source gets in the destination, or "." if only its content is copied.
func (l *line) nameOfCopy(c *call, source word) string {
	if c.name == "rsync" && strings.HasSuffix(source.text, "/") {
		return "."
	}
	name := l.toSlashes(source.text)
	name = path.Base(name[strings.LastIndexByte(name, ':')+1:])
	if name == ".." {
		return "."
	}
	return name
}

// isPlainFolder reports whether no program looks for secrets or start-up files in a folder.
func (l *line) isPlainFolder(w word) bool {
	folder := l.disk.Resolve(l.abs(w.text), true)
	return !paths.IsSecret(folder) && !slices.Contains(l.homes, folder) && !strings.HasPrefix(path.Base(folder), ".")
}

// copyFile judges the write of one copy or move, and notes what the new file holds.
func (l *line) copyFile(c *call, a access, from, to word) {
	hasDashN := c.hasFlag("-n") && programs.Lists("cp gcp mv gmv", c.name)
	if hasDashN || c.hasFlag("--no-clobber --ignore-existing") {
		a.overwrites, a.appends = false, true
	}
	l.recordAccess(a, to)
	if c.Rest == programs.Move && from.known() && to.known() && !a.appends {
		l.disk.PlanMove(l.disk.Resolve(l.abs(from.text), false), l.disk.Resolve(l.abs(to.text), false))
	}
	if c.is(programs.Remote) && isRemote(from.text) {
		l.noteContent(to.text, unknownOutput(downloaded))
	} else if content, ok := l.writtenContent(from); ok {
		l.noteContent(to.text, content)
	}
}

// recordMoveToTemp records that a move takes work out of the workspace, to where it can be deleted unasked.
func (l *line) recordMoveToTemp(sources []word, to word) {
	if l.temp == "" || !l.inTemp(l.disk.Resolve(l.abs(to.text), true)) {
		return
	}
	for _, source := range sources {
		if !l.inTemp(l.disk.Resolve(l.abs(source.text), false)) {
			l.recordAccess(deleting, source)
		}
	}
}
