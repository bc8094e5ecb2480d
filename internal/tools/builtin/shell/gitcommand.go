package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
	"remit/internal/lib/rooted"
)

// maxRepositories bounds the settings that are read for one line, and maxAliases the aliases that are looked into.
const maxRepositories, maxAliases = 16, 16

// A gitCommand is one of a line's git commands, with the settings that it would obey.
type gitCommand struct {
	judge.GitCall
	repo     gitdir.Repository
	settings gitdir.Settings
}

// gitCommands returns the line's git commands in order, with what each alias stands for in its place.
func (c *call) gitCommands(person gitdir.Person) []gitCommand {
	var commands []gitCommand
	known := map[gitdir.Repository]gitdir.Settings{}
	calls, aliases := slices.Clone(c.report.Git), 0
	for len(calls) > 0 {
		g := gitCommand{GitCall: calls[0]}
		calls = calls[1:]
		dir := g.Dir
		if dir == "" {
			dir = rooted.Resolve(c.env.Scope.Dir)
		}
		g.repo = gitdir.At(dir)
		settings, read := known[g.repo]
		if !read && len(known) < maxRepositories {
			settings, read = g.repo.Settings(person), true
			known[g.repo] = settings
		}
		g.settings = gitdir.Settings{List: slices.Clip(settings.List), Partial: settings.Partial || !read || g.Dir == ""}
		for _, pair := range g.Settings {
			g.settings.List = append(g.settings.List, gitdir.ParseSetting(pair))
		}
		if line := g.aliasLine(); line != "" && aliases < maxAliases {
			scope := c.env.Scope
			scope.Dir = dir
			calls = append(judge.New(scope).Command(judge.Bash, line).Git, calls...)
			aliases++
		}
		commands = append(commands, g)
	}
	return commands
}

// aliasLine returns the command line that an alias stands for, or nothing if the command is no alias.
func (g gitCommand) aliasLine() string {
	if g.Name != "git" || len(g.Operands) == 0 {
		return ""
	}
	alias := g.settings.Last("alias." + strings.ToLower(g.Operands[0]))
	if alias == "" {
		return ""
	}
	line, isShell := strings.CutPrefix(alias, "!")
	if !isShell {
		line = "git " + alias
	}
	words := []string{line}
	for _, word := range g.Words[slices.Index(g.Words, g.Operands[0])+1:] {
		words = append(words, quoteWord(word))
	}
	return strings.Join(words, " ")
}

// quoteWord spells a word for sh.
func quoteWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// does reports whether the command, or one of its subcommands, has one of the listed names.
func (g gitCommand) does(names string) bool {
	return slices.ContainsFunc(strings.Fields(g.Name)[1:], func(word string) bool { return programs.Lists(names, word) })
}

// operand returns the operand at an index, or nothing.
func (g gitCommand) operand(i int) string {
	if i < len(g.Operands) {
		return g.Operands[i]
	}
	return ""
}

// hooksOf lists the hooks that git's commands may run, by githooks(5).
var hooksOf = []struct{ commands, hooks string }{
	{"*", "reference-transaction post-index-change"},
	{"push", "pre-push"},
	{"commit merge pull rebase cherry-pick revert am", "pre-commit prepare-commit-msg commit-msg post-commit post-rewrite pre-auto-gc"},
	{"merge pull", "pre-merge-commit post-merge"},
	{"checkout co switch restore rebase pull worktree clone bisect", "post-checkout"},
	{"rebase pull", "pre-rebase"},
	{"am rebase", "applypatch-msg pre-applypatch post-applypatch"},
}

// runsHook reports whether git may start project code that the line does not show:
// a hook, or a program that the repository's settings name.
func (c *call) runsHook() bool {
	person := c.person("")
	return startsProjectCode(person, c.gitCommands(person))
}

func startsProjectCode(person gitdir.Person, commands []gitCommand) bool {
	return anyHook(person, commands) || slices.ContainsFunc(commands, gitCommand.runsRepositoryProgram)
}

func anyHook(person gitdir.Person, commands []gitCommand) bool {
	var templates []string // the hooks that a new repository starts with
	for _, g := range commands {
		if g.Is("init clone") && g.Has("--template") {
			return true
		}
		if template := g.settings.Last("init.templatedir"); g.Is("init clone") && template != "" {
			templates = append(templates, filepath.Join(person.Expand(template), "hooks"))
		}
		if slices.ContainsFunc(slices.Concat(g.repo.Hooks(person, g.settings), templates), g.runsHookIn) {
			return true
		}
	}
	return false
}

func (g gitCommand) runsHookIn(folder string) bool {
	for _, row := range hooksOf {
		inFolder := func(hook string) bool { return exists(filepath.Join(folder, hook)) }
		if g.does(row.commands) && slices.ContainsFunc(strings.Fields(row.hooks), inFolder) {
			return true
		}
	}
	return false
}

const (
	// idleKeys name code that never runs unseen: the judge takes an alias or a tool for project code,
	// variables overrule the pager and the editor, and the rest is looked into by itself.
	idleKeys = "include* alias.* pager.* core.pager core.editor core.hookspath difftool.* mergetool.* gpg.program gpg.openpgp.program " +
		"gpg.ssh.program gpg.x509.program"
	// remoteKeys name code that runs only when git talks to a remote.
	remoteKeys = "credential.* core.sshcommand core.askpass core.gitproxy remote.*"
)

// runsRepositoryProgram reports whether the command may run a program on the word of a file that commands can write.
func (g gitCommand) runsRepositoryProgram() bool {
	talks := g.does("fetch pull push clone ls-remote submodule remote lfs") || !strings.HasPrefix(g.Name, "git")
	return g.settings.Partial || slices.ContainsFunc(g.settings.List, func(s gitdir.Setting) bool {
		key := s.Key()
		switch {
		case s.Own || s.Reach == gitdir.Elsewhere || gitdir.IsOff(s.Value) || s.Value == "true":
			return false
		case programs.Lists(idleKeys, key) || !talks && programs.Lists(remoteKeys, key):
			return false
		}
		return programs.HoldsCode(key) || strings.HasPrefix(s.Value, "!")
	})
}

// person describes whose settings git obeys, and where commands could have written some.
func (c *call) person(cacheDir string) gitdir.Person {
	p := gitdir.Person{Home: c.env.Scope.Home, Getenv: c.getenv, Workspace: c.realRoots(), Others: slices.Clone(c.env.Scope.Hidden)}
	if cacheDir != "" {
		p.Others = append(p.Others, rooted.Resolve(cacheDir))
	}
	return p
}

// gitSettings returns the settings that git obeys in the working folder.
func (c *call) gitSettings(person gitdir.Person) gitdir.Settings {
	return gitdir.At(rooted.Resolve(c.env.Scope.Dir)).Settings(person)
}

// getenv returns the workspace's variable, or else the inherited one. A guest sets their workspace's own, so those do not count.
func (c *call) getenv(name string) string {
	for _, v := range c.env.Vars {
		if v.Name == name && !c.env.Guest {
			return v.Value
		}
	}
	return c.env.Scope.Shell.Get(name)
}
