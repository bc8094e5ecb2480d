package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// A Report is what a command line would do.
type Report struct {
	Findings []policy.Finding
	// Needs is what the line's programs use to sign in and to reach their services.
	Needs Needs
	// Known is set when the line runs no unknown program and no project code.
	// Only such a line gets its Needs without asking.
	Known bool
	// Unforeseen is set when it may change files that its findings do not name.
	Unforeseen bool
	// OnlyInstalls is set when all the project code that the line runs is that of package managers' installs.
	OnlyInstalls bool
	// Privileged is set when the line must raise privileges, which no sandbox permits.
	Privileged bool
	// Hosts are those off this machine that the line names to talk to.
	Hosts []string
	// Git lists the line's git commands, in order.
	Git []GitCall
}

// Needs names credentials, sockets and variables.
type Needs struct {
	Paths []string // absolute; they may not exist
	Env   []string // names; a trailing * stands for any ending
	// Managers are the package managers, whose settings say what else they sign in with.
	Managers []ManagerCall
}

// noteForSandbox fills in the parts of the report that are no findings: what the call needs, and how well it is known.
func (l *line) noteForSandbox(c *call, program string) {
	l.noteNeeds(c.Needs)
	l.noteIndirectEffects(c)
	l.noteGit(c)
	if !l.onOtherMachine && c.writesUnforeseen() {
		l.report.Unforeseen = true
	}
	if c.is(programs.RunsCode) {
		l.noteUnknownCode()
		l.noteManager(program, c)
	}
}

// noteUnknownCode notes that the line runs code which the judge cannot read, so that its report is not Known.
// That alone is no finding.
func (l *line) noteUnknownCode() {
	if !l.onOtherMachine {
		l.unknownRuns++
	}
}

// noteNeeds adds what a program signs in with to the report.
func (l *line) noteNeeds(n *programs.Needs) {
	if n == nil || l.onOtherMachine {
		return
	}
	needs := &l.report.Needs
	for name := range strings.FieldsSeq(n.Paths) {
		name = paths.Native(l.homePath(name))
		if !strings.Contains(name, unknown) && !slices.Contains(needs.Paths, name) {
			needs.Paths = append(needs.Paths, name)
		}
	}
	for name := range strings.FieldsSeq(n.Env) {
		if !slices.Contains(needs.Env, name) {
			needs.Env = append(needs.Env, name)
		}
	}
}

// noteIndirectEffects notes that a call opens files which its words do not name, or changes where later commands go.
func (l *line) noteIndirectEffects(c *call) {
	conditions := c.rows[0].OpensUnnamed()
	// A program without flags, such as find, has them among its operands.
	isListed := func(w word) bool { return programs.Lists(conditions, w.text) }
	if c.meets(conditions) || (c.is(programs.NoFlags) && slices.ContainsFunc(c.args, isListed)) {
		l.noteUnknownCode()
	}
	l.noteTargetChange(c.name, c.operands)
}

// maxWordsToRepoint is the most operands that programs.ChangesTargets needs to see.
const maxWordsToRepoint = 3

// noteTargetChange notes a command that changes where later commands go, such as git remote set-url.
func (l *line) noteTargetChange(name string, operands []word) {
	for _, w := range atMost(operands, maxWordsToRepoint) {
		name += " " + w.text[:min(len(w.text), 32)]
	}
	if programs.ChangesTargets(name) {
		l.changesTargets = true
	}
}

// markOperationsUnknown keeps every remembered allow from the operations of a line that changes a remote, a
// context or the like. It marks those before the change too, since a loop or a background job can run them after it.
func (l *line) markOperationsUnknown() {
	for i, f := range l.report.Findings {
		if f.Action == policy.Run {
			l.report.Findings[i].Unknown = true
		}
	}
}

// namesItsWrites lists the programs, and gitNamesItsWrites the commands of git, whose findings name every file of
// the workspace that they change. Having a row is not enough: unzip and sqlite3 have one, and may write anywhere.
const (
	namesItsWrites = `[ awk basename bash cat cd chmod cmp cp curl cut date diff dirname du echo env exit export false
		find grep head jq ls mkdir mv printf pwd rg rm rmdir sed seq set sh sleep sort stat tail tar tee test touch tr
		true truncate uniq wc which xargs`
	gitNamesItsWrites = "add blame branch commit config diff fetch init log ls-files push remote restore rev-parse show stash status tag"
)

// writesUnforeseen reports whether the call may change files that its findings do not name.
func (c *call) writesUnforeseen() bool {
	words := strings.Fields(c.name)
	switch {
	case c.name == "git checkout" || c.name == "git switch":
		// Switching may overwrite an ignored file. Starting a new branch at the current commit does not.
		return !c.hasFlag("-b -c") || len(c.operands) > 0
	case len(words) > 1 && words[0] == "git":
		return !programs.Lists(gitNamesItsWrites, words[1])
	case c.name == "cp": // these make links, or put a copy elsewhere than it seems
		return c.hasFlag("-l -s -T --link --symbolic-link --no-target-directory --parents")
	}
	return !programs.Lists(namesItsWrites, c.name)
}
