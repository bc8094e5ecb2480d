package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// checkout judges git checkout and git restore. Restoring a named file is an
// edit; restoring a folder or a pattern discards work that nobody has named.
func (l *line) checkout(c *call) stream {
	c.Here = programs.Touch
	restores := strings.HasSuffix(c.name, "restore")
	if restores && c.meets("-S --staged") && !c.meets("-W --worktree") {
		return l.applyRow(c)
	}
	for i, w := range c.operands {
		isPath := restores || (c.beforeDashes >= 0 && i >= c.beforeDashes) // otherwise it may be a branch
		name := l.abs(w.text)
		switch {
		case !w.known() && !isPath:
			continue
		case namesManyFiles(w.text) || l.disk.IsFolder(name):
			c.Class, c.Does = policy.Delete, "discards uncommitted changes"
		case isPath || l.disk.Exists(name):
			l.useInRole(c, programs.Write, w)
		}
	}
	return l.applyRow(c)
}

// namesManyFiles reports whether a pathspec is spelled as a pattern or as a folder.
func namesManyFiles(pathspec string) bool {
	return pathspec == "." || strings.ContainsAny(pathspec, "*?") ||
		strings.HasPrefix(pathspec, ":") || strings.HasSuffix(pathspec, "/")
}

// gitClean names where git clean deletes, so that a rejection of deleting there holds.
func (l *line) gitClean(c *call) stream {
	if c.dry {
		return l.applyRow(c)
	}
	for _, w := range c.operands {
		switch {
		case strings.HasPrefix(w.text, ":") || !w.known(): // it may start from the repository's top
			l.recordAccess(pruning, w.withText(firstOr(l.roots, ".")))
			w.text = "."
		case strings.ContainsAny(w.text, `*?[\`):
			w.text = path.Dir(w.text[:strings.IndexAny(w.text, `*?[\`)])
		}
		l.recordAccess(pruning, w)
	}
	if len(c.operands) == 0 || c.hasFlag("--icase-pathspecs") {
		l.recordAccess(pruning, c.here())
	}
	c.Here = programs.None
	return l.applyRow(c)
}

// gitConfig judges git config. A setting that names a program is a script; the others are plain edits.
func (l *line) gitConfig(c *call) stream {
	operands := c.operands
	verb := firstOr(operands, word{}).text
	if programs.Lists("set unset edit get list rename-section remove-section", verb) {
		operands = operands[1:]
	}
	sets := len(operands) > 1 && verb != "get" && !c.hasFlag("--get*")
	removes := c.hasFlag("--unset* --remove-section --rename-section") || programs.Lists("unset *-section", verb)
	edits := c.hasFlag("-e --edit") || verb == "edit"
	if !sets && !removes && !edits {
		file, _ := c.flagValue("-f --file")
		l.recordAccess(reading, file)
		return unknownOutput(computed)
	}

	l.recordAccess(touching, l.gitConfigFile(c))
	key := firstOr(operands, word{})
	if !programs.Matches("user.*", key.text) {
		l.changesTargets = true
	}
	setsCode := len(operands) > 1 && (programs.HoldsCode(key.text) || !key.known())
	if edits || setsCode {
		l.recordCall(c, policy.Script, "sets something that git runs later")
	}
	return stream{}
}

// gitConfigFile returns the file that git config changes.
func (l *line) gitConfigFile(c *call) word {
	if file, ok := c.flagValue("-f --file"); ok {
		return file
	}
	switch {
	case c.hasFlag("--global"):
		return word{text: l.home + "/.gitconfig", span: c.span}
	case c.hasFlag("--system"):
		return word{text: "/etc/gitconfig", span: c.span}
	}
	return word{text: ".git/config", span: c.span}
}
