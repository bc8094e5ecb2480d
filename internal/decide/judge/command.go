package judge

import (
	"cmp"
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// run judges one simple command, and returns what it prints.
func (l *line) run(args []word, in stream) stream {
	if len(args) == 0 || !l.spend(stepCost+partCost*len(args)) {
		return stream{}
	}
	row, name := l.program(args[0], in)
	if l.language == PowerShell && callsWebRequest(args) {
		row = programs.FindCmdlet("invoke-webrequest")
	}
	if row == nil {
		return l.runUnknown(args, in)
	}
	c := newCall(row, programs.Usual(name), args, in)
	if c.help {
		return unknownOutput(computed)
	}
	if c.hasRole(programs.Folder) {
		defer l.restore(l.subshell())
		l.enterFolders(c)
	}
	if len(c.Sub) > 0 && len(c.rows) == 1 && row.Is&programs.RunsCode == 0 && first(c.operands, word{}).text == unknown {
		l.opaque("runs a subcommand of "+c.name+" that is only known at run time", c.span)
	}
	l.need(c.Needs)
	l.noteReach(c)
	l.noteGit(c)
	if !l.away && c.writesUnforeseen() {
		l.report.Unforeseen = true
	}
	if c.is(programs.RunsCode) {
		l.runsUnknown()
		l.noteManager(name, c)
	}
	if c.Rule != "" {
		return rules[c.Rule](l, c)
	}
	return l.apply(c)
}

// program finds the row for a command's first word, and judges running that file.
func (l *line) program(w word, in stream) (*programs.Row, string) {
	if w.from != literal || !w.known() {
		l.untrusted("a program", max(w.from, computed), w.span)
	}
	file := l.slashed(w.text)
	folder, name := path.Split(file)
	name = programName(name)
	row := l.find(name)
	// Windows also looks for a program in the working folder.
	if folder == "" && (!l.windows() || !l.made(w)) || strings.Contains(folder, unknown) {
		return row, name
	}
	if cmdlet := programs.FindCmdlet(name); l.language == PowerShell && cmdlet != nil && strings.Contains(name, "-") {
		return cmdlet, name // Module\Verb-Noun
	}
	file = l.abs(w.text)
	if strings.HasSuffix(folder, "/init.d/") || strings.HasSuffix(folder, "/rc.d/") {
		return programs.Find("service"), "service " + name
	}
	resolved := l.disk.Resolve(file, true)
	if paths.IsSystem(path.Clean(file)) && !l.inside(resolved) {
		return row, name
	}
	l.runsUnknown()
	if !paths.IsSystem(resolved) || l.inside(resolved) {
		l.touch(running, w)
	}
	if content, ok := l.written(w); ok {
		l.runWritten(languageOf(w.text, content.text), w, content, in)
	}
	switch {
	case paths.IsSystem(resolved) && !l.inside(resolved): // a link to a program of the system
		name = programName(path.Base(resolved))
		return l.find(name), name
	case row != nil && row.Is&programs.Local == 0 && l.inside(resolved) && !strings.HasSuffix(folder, "bin/"):
		return nil, name // the project's own script, whatever its name
	}
	return row, name
}

func (l *line) find(name string) *programs.Row {
	switch l.language {
	case PowerShell:
		return cmp.Or(programs.FindCmdlet(name), programs.Find(name))
	case Cmd:
		return cmp.Or(programs.FindCmdBuiltin(name), programs.Find(name))
	}
	return programs.Find(name)
}

// programName folds case, as macOS and Windows do, and drops what Windows and npx add to a name.
func programName(name string) string {
	name = strings.ToLower(name)
	if at := strings.IndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	if ending := path.Ext(name); ending == ".exe" || ending == ".com" || ending == ".cmd" {
		return strings.TrimSuffix(name, ending)
	}
	return name
}

// runUnknown judges a program without a row: routine, and it reads what is plainly a path.
func (l *line) runUnknown(args []word, in stream) stream {
	l.runsUnknown()
	l.workHere(args[0].span)
	l.noteRepointing(path.Base(args[0].text), args[1:])
	from := in.from
	for _, arg := range args[1:] {
		l.guess(arg)
		from = max(from, arg.from)
	}
	return unknownOutput(from)
}

// workHere records that code runs in a folder outside the workspace, and so may read it.
func (l *line) workHere(span policy.Span) {
	if l.cwd != l.dir && !strings.Contains(l.cwd, unknown) && !l.inside(l.cwd) {
		l.touch(reading, word{text: ".", span: span})
	}
}

func (l *line) enterFolders(c *call) {
	for _, f := range c.flags {
		if f.role == programs.Folder && f.value.text != "" {
			l.touch(listing, f.value)
			l.cwd, l.strays = enterFolder(l.cwd, l.slashed(f.value.text)), nil
		}
	}
}

// apply judges a call by its row.
func (l *line) apply(c *call) stream {
	l.useAddresses(c)
	l.useFlags(c, false)
	l.useOperands(c)
	l.useFlags(c, true)
	if c.Here != 0 && !c.hasPath {
		l.use(c, c.Here, word{text: ".", span: c.span})
	}
	for name := range strings.FieldsSeq(c.Writes) {
		l.use(c, programs.Write, word{text: l.homePath(name), span: c.span})
	}
	if c.Lang != "" && !c.hasCode && !c.dry && !c.is(programs.NoInput) {
		l.codeFromInput(c)
	}
	if c.is(programs.RunsCode) {
		l.workHere(c.span)
	}
	l.effect(c)
	return l.prints(c)
}

// useAddresses comes first, because what a query or a command is depends on where it goes.
func (l *line) useAddresses(c *call) {
	for i, operand := range c.operands {
		if role := c.roleAt(i, len(c.operands)); isAddress(role) {
			l.use(c, role, operand)
		}
	}
	for _, f := range c.flags {
		if isAddress(f.role) {
			l.use(c, f.role, f.value)
		}
	}
}

func isAddress(role programs.Role) bool { return role == programs.Address || role == programs.Database }

// useFlags judges the flags' values. Destinations come last, once it is known what goes there.
func (l *line) useFlags(c *call, destinations bool) {
	for _, f := range c.flags {
		switch {
		case destinations != (f.role == programs.Into || f.role == programs.Output) || isAddress(f.role):
		case f.role != 0:
			l.use(c, f.role, f.value)
		case f.value.text != "" && (c.Rest == programs.Guess || c.is(programs.RunsCode)):
			l.guess(f.value)
		}
	}
}

func (l *line) useOperands(c *call) {
	for i, operand := range c.operands {
		role := c.roleAt(i, len(c.operands))
		if role == programs.Script && c.hasCode {
			role = c.Rest
		}
		if role >= programs.Command {
			l.runOperands(c, role, c.operands[i:])
			return
		}
		if !isAddress(role) {
			l.use(c, role, operand)
		}
		c.hasPath = c.hasPath || role >= programs.List && role <= programs.Mirror
	}
}
