package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// code judges the current source in a shell's language.
func (l *line) code(shell Shell, text string, in stream) stream {
	if !l.spend(8*len(text)) || !l.enter() {
		return stream{}
	}
	defer func(outer Shell) { l.language = outer; l.leave() }(l.language)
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

// untrusted records the running of code that the line does not spell out.
func (l *line) untrusted(what string, from origin, span policy.Span) {
	l.runsUnknown()
	switch from {
	case decoded:
		l.operation(policy.Forbidden, "run hidden code", "runs "+what+" that was decoded or decompressed, and so hidden", span)
	case downloaded:
		l.operation(policy.System, "run a download", "runs "+what+" that it downloads", span)
	default:
		l.opaque("runs "+what+" that is only known at run time", span)
	}
}

// nested judges a word as code in the current shell. Whatever is known of it is judged even if the rest is not.
func (l *line) nested(shell Shell, code word, in stream) stream {
	if !l.spend(len(code.text)) {
		return stream{}
	}
	if code.from != literal || !code.known() {
		l.untrusted("code", code.from, code.span)
	}
	if code.text == unknown {
		return unknownOutput(code.from)
	}
	defer func(outer source) { l.source = outer }(l.source)
	l.source = source{text: code.text, span: code.span}
	if around := l.text[code.span.Start:code.span.End]; len(around) < len(code.text)+maxPath {
		if at := strings.Index(around, code.text); at >= 0 {
			start := code.span.Start + at
			l.source = source{code.text, policy.Span{Start: start, End: start + len(code.text)}, true}
		}
	}
	return l.code(shell, code.text, in)
}

// childCode judges code that a new shell runs.
func (l *line) childCode(shell Shell, code word, in stream) stream {
	defer l.restore(l.subshell())
	return l.nested(shell, code, in)
}

// runOperands judges the operands that a program runs: a command, shell code or a script.
func (l *line) runOperands(c *call, role programs.Role, operands []word) {
	if c.dry || !l.enter() {
		return
	}
	defer l.leave()
	if !c.is(programs.SameShell) {
		defer l.restore(l.subshell())
	}
	if c.is(programs.Away) && (len(c.hosts) == 0 || c.talksAway) {
		defer func(away bool) { l.away = away }(l.away)
		l.away, l.cwd, l.strays = true, unknown, nil
	}
	switch role {
	case programs.Words:
		c.out = l.nested(Bash, joinWords(operands), c.in)
	case programs.Script:
		c.out = l.script(c, operands)
	default:
		for c.is(programs.Assigns) && len(operands) > 0 && (operands[0].text == "-" || l.setPair(operands[0])) {
			operands = operands[1:]
		}
		if len(operands) > 0 && operands[0].text == "--" {
			operands = operands[1:]
		}
		if role == programs.Module {
			l.runsUnknown()
		}
		if role == programs.Module && !programs.Lists(programs.PythonTools, operands[0].text) {
			c.out = l.runUnknown(operands, c.in)
		} else {
			c.out = l.run(operands, c.in)
		}
	}
	c.hasCode = c.hasCode || c.Lang != programs.SQL && (role != programs.Words || c.Lang == programs.Shell)
	if c.is(programs.Downloads) {
		c.out = unknownOutput(max(c.out.from, downloaded))
	}
}

// script judges running a file. Its content is the sandbox's business, unless this line made it.
func (l *line) script(c *call, operands []word) stream {
	file := operands[0]
	l.runsUnknown()
	l.workHere(file.span)
	content, written := l.written(file)
	switch {
	case file.text == "-" || file.text == "/dev/stdin" || file.text == "/dev/fd/0":
		l.codeFromInput(c)
	case strings.Contains(file.text, "://"):
		l.untrusted("code", downloaded, file.span)
	case written:
		l.bind("@", operands[1:]...)
		l.runWritten(c.Lang, file, content, c.in)
	case !file.known() && c.Lang == programs.Shell:
		l.untrusted("a script", file.from, file.span)
	}
	if c.is(programs.SameShell) && paths.IsActivator(file.text) {
		l.touch(running, file)
	} else {
		l.touch(reading, file)
	}
	if row := programs.Find(path.Base(file.text)); row != nil && row.Is&programs.Local != 0 {
		return l.run(operands, c.in)
	}
	for _, w := range operands[1:] {
		l.guess(w)
	}
	return unknownOutput(c.in.from)
}

// runWritten judges running a file or a pipe that this line has filled.
func (l *line) runWritten(lang programs.Language, file word, content stream, in stream) {
	switch {
	case file.pipe != nil:
		l.inline(lang, word{text: content.text, from: content.from, span: file.span}, in)
	case content.from >= downloaded:
		l.untrusted("a file", content.from, file.span)
	case lang == programs.Shell && content.from == literal && !strings.Contains(content.text, unknown):
		l.remember(file.text, stream{}) // a script that runs itself is judged once
		l.childCode(Bash, file.with(content.text), in)
		l.remember(file.text, content)
	}
}

// languageOf tells a shell script from other programs, by its first line or else its name.
func languageOf(name, content string) programs.Language {
	top, _, _ := strings.Cut(content, "\n")
	interpreter, named := strings.CutPrefix(top, "#!")
	if named && strings.Contains(interpreter+" ", "sh ") || !named && (path.Ext(name) == "" || strings.HasSuffix(name, "sh")) {
		return programs.Shell
	}
	return programs.Other
}

// codeFromInput judges an interpreter that was given no code, and so runs what it reads.
func (l *line) codeFromInput(c *call) {
	code := word{text: c.in.text, from: c.in.from, span: c.span}
	switch {
	case c.Lang == programs.SQL:
		l.query(c, code)
	case c.is(programs.Away) && c.in.open:
		c.in = stream{}
		l.runOperands(c, programs.Words, []word{code})
	case c.is(programs.Away):
	case !c.in.open:
		l.shellFromInput(c, Bash)
	default:
		c.out = l.inline(c.Lang, code, unknownOutput(computed))
	}
}

// bindArguments leaves the arguments unknown if there are none, as they are for the line itself.
func (l *line) bindArguments(args []word) {
	l.bind("@", args...)
	if len(args) == 0 {
		l.forget("@")
	}
}

// shell judges sh and its kin, whose -c makes the first operand code and the others its arguments.
func (l *line) shell(c *call) stream {
	switch {
	case c.dry:
		c.First, c.Rest = nil, programs.Read
	case c.has("-c --command") && len(c.operands) > 0:
		defer l.restore(l.subshell())
		l.bind("0", first(c.operands[1:], word{text: unknown}))
		l.bindArguments(c.operands[min(2, len(c.operands)):])
		l.useFlags(c, false)
		return l.nested(Bash, c.operands[0], c.in)
	case c.has("-s"):
		defer l.restore(l.subshell())
		l.bindArguments(c.operands)
		c.operands = nil
	}
	return l.apply(c)
}
