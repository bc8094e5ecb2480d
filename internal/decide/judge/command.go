package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// judgeCommand judges one simple command whose words are expanded, and returns what it prints.
// Every command of every shell comes through here.
func (l *line) judgeCommand(args []word, in stream) stream {
	if len(args) == 0 || !l.spend(stepCost+partCost*len(args)) {
		return stream{}
	}
	row, name := l.findProgram(args[0], in)
	if l.language == PowerShell && callsWebRequest(args) {
		row = programs.FindCmdlet("invoke-webrequest")
	}
	if row == nil {
		return l.judgeUnknownProgram(args, in)
	}

	c := newCall(row, programs.Usual(name), args, in)
	if c.help {
		return unknownOutput(computed)
	}
	if c.hasRole(programs.Folder) {
		defer l.leaveSubshell(l.enterSubshell())
		l.enterFolders(c)
	}
	if c.hasUnknownSubcommand() {
		l.recordOpaque("runs a subcommand of "+c.name+" that is only known at run time", c.span)
	}
	l.noteForSandbox(c, name)

	if c.Rule != "" {
		return rules[c.Rule](l, c)
	}
	return l.applyRow(c)
}

// hasUnknownSubcommand holds for git "$X". A program that runs the project's code could do anything anyway.
func (c *call) hasUnknownSubcommand() bool {
	awaitsSubcommand := len(c.Sub) > 0 && len(c.rows) == 1
	return awaitsSubcommand && !c.rows[0].Has(programs.RunsCode) && firstOr(c.operands, word{}).text == unknown
}

// judgeUnknownProgram judges a program without a row. Running it is routine, since the sandbox bounds it,
// and it counts as reading each argument that is plainly a path.
func (l *line) judgeUnknownProgram(args []word, in stream) stream {
	l.noteUnknownCode()
	l.recordWorkingFolder(args[0].span)
	l.noteTargetChange(path.Base(args[0].text), args[1:])
	from := in.from
	for _, arg := range args[1:] {
		l.readIfPath(arg)
		from = max(from, arg.from)
	}
	return unknownOutput(from)
}

// recordWorkingFolder records that code runs in a folder outside the workspace, and so may read it.
func (l *line) recordWorkingFolder(span policy.Span) {
	if l.cwd != l.dir && !strings.Contains(l.cwd, unknown) && !l.inside(l.cwd) {
		l.recordAccess(reading, word{text: ".", span: span})
	}
}

// enterFolders follows flags such as git -C.
func (l *line) enterFolders(c *call) {
	for _, f := range c.flags {
		if f.role == programs.Folder && f.value.text != "" {
			l.recordAccess(listing, f.value)
			l.cwd, l.fallbackDirs = enterFolder(l.cwd, l.toSlashes(f.value.text)), nil
		}
	}
}

// applyRow judges a call by its row: each argument in its role, then what the program does besides.
// Destinations come after the operands, once it is known what goes there.
func (l *line) applyRow(c *call) stream {
	l.useAddresses(c)
	l.useInputFlags(c)
	l.useOperands(c)
	l.useDestinationFlags(c)

	if c.Here != programs.None && !c.hasPath {
		l.useInRole(c, c.Here, c.here())
	}
	for name := range strings.FieldsSeq(c.Writes) {
		l.useInRole(c, programs.Write, word{text: l.homePath(name), span: c.span})
	}
	if c.Lang != "" && !c.hasCode && !c.dry && !c.is(programs.NoInput) {
		l.codeFromInput(c)
	}
	if c.is(programs.RunsCode) {
		l.recordWorkingFolder(c.span)
	}
	l.recordEffect(c)
	return l.outputOf(c)
}

// useAddresses comes first, because what a query or a command is depends on where it goes.
func (l *line) useAddresses(c *call) {
	for i, operand := range c.operands {
		if role := c.roleAt(i, len(c.operands)); isAddress(role) {
			l.useInRole(c, role, operand)
		}
	}
	for _, f := range c.flags {
		if isAddress(f.role) {
			l.useInRole(c, f.role, f.value)
		}
	}
}

func isAddress(role programs.Role) bool { return role == programs.Address || role == programs.Database }

func isDestination(role programs.Role) bool { return role == programs.Into || role == programs.Output }

// useInputFlags judges the values of all flags but addresses and destinations.
func (l *line) useInputFlags(c *call) {
	guesses := c.Rest == programs.Guess || c.is(programs.RunsCode)
	for _, f := range c.flags {
		if isAddress(f.role) || isDestination(f.role) {
			continue
		}
		if f.role != programs.None {
			l.useInRole(c, f.role, f.value)
		} else if guesses && f.value.text != "" {
			l.readIfPath(f.value)
		}
	}
}

func (l *line) useDestinationFlags(c *call) {
	for _, f := range c.flags {
		if isDestination(f.role) {
			l.useInRole(c, f.role, f.value)
		}
	}
}

func (l *line) useOperands(c *call) {
	for i, operand := range c.operands {
		role := c.roleAt(i, len(c.operands))
		if role == programs.Script && c.hasCode {
			role = c.Rest // after python -c, the first operand is no script
		}
		if role.TakesTheRest() {
			l.judgeRunOperands(c, role, c.operands[i:])
			return
		}
		if !isAddress(role) {
			l.useInRole(c, role, operand)
		}
		if role.IsPath() {
			c.hasPath = true
		}
	}
}
