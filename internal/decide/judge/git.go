package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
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
		l.pushes[p] = p.destination(l.person())
	}
	return l.pushes[p]
}

// settingsCost is the work that reading a repository's settings counts as.
const settingsCost = 256 << 10

// A push goes from a folder to a remote.
type push struct{ dir, remote string }

func (p push) destination(person gitdir.Person) string {
	repo, ok := gitdir.Find(paths.Native(p.dir))
	if !ok {
		return ""
	}
	urls, known := repo.PushURLs(person, p.remote)
	if !known {
		return "to " + unknown
	}
	if to := strings.Join(urls, " and "); to != p.remote {
		return "to " + to
	}
	return ""
}

// person says whose settings git reads. Commands inherit the variables that move them.
func (j *Judge) person() gitdir.Person {
	p := gitdir.Person{Home: paths.Native(j.home), Getenv: j.inherited.Get}
	for _, root := range j.roots {
		p.Workspace = append(p.Workspace, paths.Native(root))
	}
	return p
}

// steersGit reports whether a clean path is one of the person's files that decide what git runs.
// Remit trusts those with the person's keys, so a write to one is never an ordinary one.
func (j *Judge) steersGit(name string) bool {
	if j.gitCode == nil {
		person := j.person()
		for _, path := range person.Code(gitdir.At(paths.Native(j.dir)).Settings(person)) {
			j.gitCode = append(j.gitCode, j.spellings(path)...)
		}
	}
	return slices.ContainsFunc(j.gitCode, func(code string) bool { return paths.Within(name, code) && !j.holdsHome(code) })
}

// A GitCall is one command of git, or of a forge's client, that a line runs on this machine.
type GitCall struct {
	// Name has the program and its subcommands: "git stash pop". For an alias it is "git", and the alias is the first operand.
	Name string
	// Dir is the folder that it runs in, or empty if that or its repository is only known at run time.
	Dir      string
	Flags    []GitFlag
	Operands []string
	// Dashes is how many operands come before --, or -1.
	Dashes int
	// Settings holds the key=value of each -c.
	Settings []string
	// Words are its arguments as they stand.
	Words []string
	// Vague is set if an operand is only known at run time.
	Vague bool
}

// A GitFlag is a flag, and its value if it has one.
type GitFlag struct{ Name, Value string }

// Is reports whether the call is one of the listed commands of git, or a subcommand of one.
func (g GitCall) Is(commands string) bool {
	words := strings.Fields(g.Name)
	return len(words) > 1 && words[0] == "git" && programs.Lists(commands, words[1])
}

// Has reports whether one of the listed flags is given.
func (g GitCall) Has(flags string) bool { return len(g.Values(flags)) > 0 }

// Values returns the value of each of the listed flags that is given.
func (g GitCall) Values(flags string) []string {
	var values []string
	for _, f := range g.Flags {
		if programs.Lists(flags, f.Name) {
			values = append(values, f.Value)
		}
	}
	return values
}

// noteGit records a call of git, so that the sandbox can give it what its words do not show.
func (l *line) noteGit(c *call) {
	program, _, _ := strings.Cut(c.name, " ")
	if l.away || !programs.Lists("git gh glab", program) || !l.spend(stepCost+partCost*len(c.args)) {
		return
	}
	g := GitCall{Name: c.name, Dashes: c.dashes}
	if !strings.Contains(l.cwd, unknown) && !c.has("--git-dir --config-env") && l.vars["GIT_DIR"] == nil {
		g.Dir = paths.Native(l.disk.Resolve(l.cwd, true))
	}
	for _, f := range c.flags {
		if f.role == programs.Setting {
			g.Settings = append(g.Settings, f.value.text)
		} else if f.role != programs.Folder {
			g.Flags = append(g.Flags, GitFlag{f.name, f.value.text})
		}
	}
	if c.dry {
		g.Flags = append(g.Flags, GitFlag{Name: "--dry-run"})
	}
	for _, w := range c.operands {
		g.Operands = append(g.Operands, w.text)
		g.Vague = g.Vague || !w.known()
	}
	for _, w := range c.args {
		g.Words = append(g.Words, w.text)
	}
	l.report.Git = append(l.report.Git, g)
}
