// Package gitcmd answers questions about the git commands of a command line: whether they may start
// project code (hooks.go), sign (sign.go), talk to a remote (remote.go), read a file (paths.go), write the
// repository's settings (config.go) or replace a file of the work tree (forecast.go).
//
// It changes nothing and starts no process. Where only git knows the answer, it uses the caller's Asker.
// Start reading at List.
package gitcmd

import (
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
	"remit/internal/lib/rooted"
)

const (
	maxRepositories = 16 // whose settings are read for one line
	maxAliases      = 16 // that are expanded for one line
)

// A Command is one of a line's git commands, with the settings that it would obey.
// A Command without a name stands for project code, which may run any git command.
type Command struct {
	judge.GitCall
	Repo   gitdir.Repository
	Config gitdir.Settings
}

// List returns a line's git commands in order. An alias is followed by the commands that it stands for.
func List(calls []judge.GitCall, scope judge.Scope, person gitdir.Person) []Command {
	var commands []Command
	known := map[gitdir.Repository]gitdir.Settings{}
	aliases := 0
	for len(calls) > 0 {
		g := Command{GitCall: calls[0]}
		calls = calls[1:]

		dir := g.Dir
		if dir == "" {
			dir = rooted.Resolve(scope.Dir)
		}
		g.Repo = gitdir.At(dir)
		settings, read := known[g.Repo]
		if !read && len(known) < maxRepositories {
			settings, read = g.Repo.Settings(person), true
			known[g.Repo] = settings
		}
		g.Config = gitdir.Settings{List: slices.Clip(settings.List), Partial: settings.Partial || !read || g.Dir == ""}
		for _, pair := range g.Settings {
			g.Config.List = append(g.Config.List, gitdir.ParseSetting(pair))
		}

		if line := g.aliasLine(); line != "" && aliases < maxAliases {
			aliasScope := scope
			aliasScope.Dir = dir
			calls = append(judge.New(aliasScope).Command(judge.Bash, line).Git, calls...)
			aliases++
		}
		commands = append(commands, g)
	}
	return commands
}

// aliasLine returns the command line that an alias stands for, or nothing if the command is no alias.
func (g Command) aliasLine() string {
	if g.Name != "git" || len(g.Operands) == 0 {
		return ""
	}
	alias := g.Config.Last("alias." + strings.ToLower(g.Operands[0]))
	if alias == "" {
		return ""
	}
	line, isShell := strings.CutPrefix(alias, "!")
	if !isShell {
		line = "git " + alias
	}
	words := []string{line}
	for _, word := range g.Words[slices.Index(g.Words, g.Operands[0])+1:] {
		words = append(words, Quote(word))
	}
	return strings.Join(words, " ")
}

// Quote spells a word for sh.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// does reports whether the command, or one of its subcommands, has one of the listed names.
func (g Command) does(names string) bool {
	return slices.ContainsFunc(strings.Fields(g.Name)[1:], func(word string) bool { return programs.Lists(names, word) })
}

// operand returns the operand at an index, or nothing.
func (g Command) operand(i int) string {
	if i < len(g.Operands) {
		return g.Operands[i]
	}
	return ""
}
