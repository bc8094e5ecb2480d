package judge

import (
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
)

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
	if l.onOtherMachine || !programs.Lists("git gh glab", program) || !l.spend(stepCost+partCost*len(c.args)) {
		return
	}
	g := GitCall{Name: c.name, Dashes: c.beforeDashes}
	if !strings.Contains(l.cwd, unknown) && !c.hasFlag("--git-dir --config-env") && l.vars["GIT_DIR"] == nil {
		g.Dir = paths.Native(l.disk.Resolve(l.cwd, true))
	}
	for _, f := range c.flags {
		if f.role == programs.Setting {
			g.Settings = append(g.Settings, f.value.text)
		} else if f.role != programs.Folder {
			g.Flags = append(g.Flags, GitFlag{Name: f.name, Value: f.value.text})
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
