package gitcmd

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
)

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

// StartProjectCode reports whether the commands may start code that the line does not show:
// a hook, or a program that the repository's settings name.
func StartProjectCode(person gitdir.Person, commands []Command) bool {
	return anyHook(person, commands) || slices.ContainsFunc(commands, Command.runsRepositoryProgram)
}

func anyHook(person gitdir.Person, commands []Command) bool {
	var templates []string // the hooks that a new repository starts with
	for _, g := range commands {
		if g.Is("init clone") && g.Has("--template") {
			return true
		}
		if template := g.Config.Last("init.templatedir"); g.Is("init clone") && template != "" {
			templates = append(templates, filepath.Join(person.Expand(template), "hooks"))
		}
		if slices.ContainsFunc(slices.Concat(g.Repo.Hooks(person, g.Config), templates), g.runsHookIn) {
			return true
		}
	}
	return false
}

func (g Command) runsHookIn(folder string) bool {
	for _, row := range hooksOf {
		inFolder := func(hook string) bool { return exists(filepath.Join(folder, hook)) }
		if g.does(row.commands) && slices.ContainsFunc(strings.Fields(row.hooks), inFolder) {
			return true
		}
	}
	return false
}

const (
	// harmlessKeys name code that never runs unseen: the judge takes an alias or a tool for project code,
	// variables overrule the pager and the editor, and the others have checks of their own.
	harmlessKeys = "include* alias.* pager.* core.pager core.editor core.hookspath " +
		"difftool.* mergetool.* gpg.program gpg.openpgp.program " +
		"gpg.ssh.program gpg.x509.program"
	// remoteKeys name code that runs only when git talks to a remote.
	remoteKeys = "credential.* core.sshcommand core.askpass core.gitproxy remote.*"
)

// runsRepositoryProgram reports whether the command may run a program that is named in a file
// which commands can write.
func (g Command) runsRepositoryProgram() bool {
	talks := g.does("fetch pull push clone ls-remote submodule remote lfs") || !strings.HasPrefix(g.Name, "git")
	return g.Config.Partial || slices.ContainsFunc(g.Config.List, func(s gitdir.Setting) bool {
		key := s.Key()
		switch {
		case s.Own || s.Reach == gitdir.Elsewhere || gitdir.IsOff(s.Value) || s.Value == "true":
			return false
		case programs.Lists(harmlessKeys, key), !talks && programs.Lists(remoteKeys, key):
			return false
		}
		return programs.HoldsCode(key) || strings.HasPrefix(s.Value, "!")
	})
}
