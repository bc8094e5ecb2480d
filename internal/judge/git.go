package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/judge/gitdir"
	"remit/internal/judge/paths"
	"remit/internal/judge/programs"
	"remit/internal/policy"
)

// checkout judges git checkout and git restore. Restoring a named file is an
// edit; restoring a folder or a pattern discards work that nobody has named.
func (l *line) checkout(c *call) stream {
	c.Here = programs.Touch
	restores := strings.HasSuffix(c.name, "restore")
	if restores && c.holds("-S --staged") && !c.holds("-W --worktree") {
		return l.apply(c)
	}
	for i, w := range c.operands {
		named := restores || c.dashes >= 0 && i >= c.dashes
		switch name := l.abs(w.text); {
		case !w.known() && !named:
		case strings.ContainsAny(w.text, "*?") || strings.HasPrefix(w.text, ":") || strings.HasSuffix(w.text, "/") || w.text == "." || l.disk.IsFolder(name):
			c.Class, c.Does = policy.Delete, "discards uncommitted changes"
		case named || l.disk.Exists(name):
			l.use(c, programs.Write, w)
		}
	}
	return l.apply(c)
}

// gitClean names where git clean deletes, so that a rejection of deleting there holds.
func (l *line) gitClean(c *call) stream {
	if c.dry {
		return l.apply(c)
	}
	for _, w := range c.operands {
		switch {
		case strings.HasPrefix(w.text, ":") || !w.known(): // it may start from the repository's top
			l.touch(pruning, w.with(first(l.roots, ".")))
			w.text = "."
		case strings.ContainsAny(w.text, `*?[\`):
			w.text = path.Dir(w.text[:strings.IndexAny(w.text, `*?[\`)])
		}
		l.touch(pruning, w)
	}
	if len(c.operands) == 0 || c.has("--icase-pathspecs") {
		l.touch(pruning, word{text: ".", span: c.span})
	}
	c.Here = 0
	return l.apply(c)
}

// gitConfig judges git config. A setting that names a program is a script; the others are plain edits.
func (l *line) gitConfig(c *call) stream {
	operands := c.operands
	verb := first(operands, word{}).text
	if programs.Lists("set unset edit get list rename-section remove-section", verb) {
		operands = operands[1:]
	}
	changes := len(operands) > 1 && verb != "get" && !c.has("--get*") ||
		c.has("--unset* --remove-section --rename-section") || programs.Lists("unset *-section", verb)
	edits := c.has("-e --edit") || verb == "edit"
	file, named := c.flag("-f --file")
	switch {
	case !changes && !edits:
		l.touch(reading, file)
		return unknownOutput(computed)
	case named:
	case c.has("--global"):
		file = word{text: l.home + "/.gitconfig", span: c.span}
	case c.has("--system"):
		file = word{text: "/etc/gitconfig", span: c.span}
	default:
		file = word{text: ".git/config", span: c.span}
	}
	l.touch(touching, file)
	l.repointed = l.repointed || !programs.Matches("user.*", first(operands, word{}).text)
	if edits || len(operands) > 1 && (programs.HoldsCode(operands[0].text) || !operands[0].known()) {
		l.operationOf(c, policy.Script, "sets something that git runs later")
	}
	return stream{}
}

// pushesTo names where a git push goes, if its words do not say: "to git@example.com:shop.git". An allow is bound to
// that, so no earlier call can point it elsewhere. It is empty where the line brings settings of its own.
func (l *line) pushesTo(c *call) string {
	if c.name != "git push" || l.away || l.repointed || strings.Contains(l.cwd, unknown) || c.has("--git-dir -c --config-env") ||
		slices.ContainsFunc(l.settings(c), func(pair string) bool { return programs.Lists("GIT_DIR=* GIT_CONFIG*", pair) }) {
		return ""
	}
	named, _ := c.flag("--repo")
	p := push{l.disk.Resolve(l.cwd, true), first(c.operands, named).text}
	if _, seen := l.pushes[p]; !seen && l.inside(p.dir) && l.spend(settingsCost) {
		if l.pushes == nil {
			l.pushes = map[push]string{}
		}
		l.pushes[p] = p.destination(l.home)
	}
	return l.pushes[p]
}

// settingsCost is the work that reading a repository's settings counts as.
const settingsCost = 256 << 10

// A push goes from a folder to a remote.
type push struct{ dir, remote string }

func (p push) destination(home string) string {
	repo, ok := gitdir.Find(paths.Native(p.dir))
	if !ok {
		return ""
	}
	urls, known := repo.PushURLs(paths.Native(home), p.remote)
	if !known {
		return "to " + unknown
	}
	if to := strings.Join(urls, " and "); to != p.remote {
		return "to " + to
	}
	return ""
}
