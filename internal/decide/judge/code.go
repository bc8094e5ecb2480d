package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// judgeCode judges code in a shell's language, and returns what it prints. The caller has set l.source to it.
func (l *line) judgeCode(shell Shell, text string, in stream) stream {
	if !l.spend(shellByteCost*len(text)) || !l.enter() {
		return stream{}
	}
	defer l.leave()
	outer := l.language
	defer func() { l.language = outer }()
	l.language = shell

	switch shell {
	case Bash:
		return l.bash(text, in)
	case PowerShell:
		return l.powerShell(text, in)
	case Cmd:
		return l.cmd(text, in)
	}
	l.refuse("is written for an unknown shell")
	return stream{}
}

// recordUntrusted records the running of code that the line does not spell out.
func (l *line) recordUntrusted(what string, from origin, span policy.Span) {
	l.noteUnknownCode()
	switch from {
	case decoded:
		l.recordOperation(policy.Forbidden, "run hidden code", "runs "+what+" that was decoded or decompressed, and so hidden", span)
	case downloaded:
		l.recordOperation(policy.System, "run a download", "runs "+what+" that it downloads", span)
	default:
		l.recordOpaque("runs "+what+" that is only known at run time", span)
	}
}

// judgeNested judges a word as code in the current shell. Whatever is known of it is judged even if the rest is not.
func (l *line) judgeNested(shell Shell, code word, in stream) stream {
	if !l.spend(len(code.text)) {
		return stream{}
	}
	if code.from != literal || !code.known() {
		l.recordUntrusted("code", code.from, code.span)
	}
	if code.text == unknown {
		return unknownOutput(code.from)
	}
	outer := l.source
	defer func() { l.source = outer }()
	l.source = l.sourceOf(code)
	return l.judgeCode(shell, code.text, in)
}

// sourceOf finds nested code in the line, so that a finding can point at its own part of that code.
func (l *line) sourceOf(code word) source {
	around := l.text[code.span.Start:code.span.End]
	if len(around) < len(code.text)+maxPath { // a longer search would be too much work
		if at := strings.Index(around, code.text); at >= 0 {
			start := code.span.Start + at
			return source{text: code.text, span: policy.Span{Start: start, End: start + len(code.text)}, verbatim: true}
		}
	}
	return source{text: code.text, span: code.span}
}

// judgeInNewShell judges code that a new shell runs.
func (l *line) judgeInNewShell(shell Shell, code word, in stream) stream {
	defer l.leaveSubshell(l.enterSubshell())
	return l.judgeNested(shell, code, in)
}

// judgeRunOperands judges the operands that a program runs: a command, shell code or a script.
func (l *line) judgeRunOperands(c *call, role programs.Role, operands []word) {
	if c.dry || !l.enter() {
		return
	}
	defer l.leave()
	if !c.is(programs.SameShell) {
		defer l.leaveSubshell(l.enterSubshell())
	}
	if c.is(programs.RunsElsewhere) && (len(c.hosts) == 0 || c.talksToRemote) {
		outer := l.onOtherMachine
		defer func() { l.onOtherMachine = outer }()
		l.onOtherMachine = true
		l.cwd, l.fallbackDirs = unknown, nil
	}

	switch role {
	case programs.Words:
		c.out = l.judgeNested(Bash, joinWords(operands), c.in)
	case programs.Script:
		c.out = l.judgeScript(c, operands)
	default:
		c.out = l.wrappedCommand(c, role, operands)
	}

	// A database client still reads its input, and so does a program that only hands some words to a shell.
	stillReadsCode := c.Lang == programs.SQL || (role == programs.Words && c.Lang != programs.Shell)
	if !stillReadsCode {
		c.hasCode = true
	}
	if c.is(programs.Downloads) {
		c.out = unknownOutput(max(c.out.from, downloaded))
	}
}

// wrappedCommand judges the command after a wrapper such as env, sudo or python -m.
func (l *line) wrappedCommand(c *call, role programs.Role, args []word) stream {
	for c.is(programs.Assigns) && len(args) > 0 {
		if args[0].text != "-" && !l.assignPair(args[0]) {
			break
		}
		args = args[1:]
	}
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	}
	if role == programs.Module {
		l.noteUnknownCode()
		if len(args) > 0 && !programs.Lists(programs.PythonTools, args[0].text) {
			return l.judgeUnknownProgram(args, c.in)
		}
	}
	return l.judgeCommand(args, c.in)
}

// judgeScript judges running a file. The judge knows what the file holds only if this line wrote it. Otherwise
// the sandbox bounds what it does.
func (l *line) judgeScript(c *call, operands []word) stream {
	file := operands[0]
	l.noteUnknownCode()
	l.recordWorkingFolder(file.span)
	content, written := l.writtenContent(file)
	switch {
	case file.text == "-" || file.text == "/dev/stdin" || file.text == "/dev/fd/0":
		l.codeFromInput(c)
	case strings.Contains(file.text, "://"):
		l.recordUntrusted("code", downloaded, file.span)
	case written:
		l.bind("@", operands[1:]...)
		l.judgeWrittenFile(c.Lang, file, content, c.in)
	case !file.known() && c.Lang == programs.Shell:
		l.recordUntrusted("a script", file.from, file.span)
	}
	if c.is(programs.SameShell) && paths.IsActivator(file.text) {
		l.recordAccess(running, file)
	} else {
		l.recordAccess(reading, file)
	}
	if row := programs.Find(path.Base(file.text)); row != nil && row.Has(programs.Local) {
		return l.judgeCommand(operands, c.in)
	}
	for _, w := range operands[1:] {
		l.readIfPath(w)
	}
	return unknownOutput(c.in.from)
}

// judgeWrittenFile judges running a file or a pipe that this line has filled.
func (l *line) judgeWrittenFile(lang programs.Language, file word, content stream, in stream) {
	switch {
	case file.pipe != nil:
		l.judgeInline(lang, word{text: content.text, from: content.from, span: file.span}, in)
	case content.from >= downloaded:
		l.recordUntrusted("a file", content.from, file.span)
	case lang == programs.Shell && content.from == literal && !strings.Contains(content.text, unknown):
		l.noteContent(file.text, stream{}) // a script that runs itself is judged once
		l.judgeInNewShell(Bash, file.withText(content.text), in)
		l.noteContent(file.text, content)
	}
}

// languageOf tells a shell script from other programs, by its first line or else its name.
func languageOf(name, content string) programs.Language {
	top, _, _ := strings.Cut(content, "\n")
	isShell := path.Ext(name) == "" || strings.HasSuffix(name, "sh")
	if interpreter, named := strings.CutPrefix(top, "#!"); named {
		isShell = strings.Contains(interpreter+" ", "sh ")
	}
	if isShell {
		return programs.Shell
	}
	return programs.Other
}

// codeFromInput judges an interpreter that was given no code, and so runs what it reads.
func (l *line) codeFromInput(c *call) {
	code := word{text: c.in.text, from: c.in.from, span: c.span}
	switch {
	case c.Lang == programs.SQL:
		l.judgeQuery(c, code)
	case c.is(programs.RunsElsewhere) && c.in.open:
		c.in = stream{}
		l.judgeRunOperands(c, programs.Words, []word{code})
	case c.is(programs.RunsElsewhere): // a login with no input runs nothing
	case !c.in.open:
		l.shellFromInput(c, Bash)
	default:
		c.out = l.judgeInline(c.Lang, code, unknownOutput(computed))
	}
}
