package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/inline"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// inline judges a word as code in a language.
func (l *line) inline(lang programs.Language, code word, in stream) stream {
	if lang == programs.Shell {
		return l.childCode(Bash, code, in)
	}
	l.runsUnknown()
	// A value filled into a program does not make it another program, unless the program starts with it.
	if strings.HasPrefix(strings.TrimSpace(code.text), unknown) || code.from == decoded && code.known() {
		l.untrusted("code", code.from, code.span)
	}
	if !l.spend(16 * len(code.text)) {
		return stream{}
	}
	l.acts(lang, inline.Program(string(lang), code.text), code, in)
	if inline.Decodes(code.text) {
		return unknownOutput(decoded)
	}
	return unknownOutput(in.from)
}

// acts records what package inline found in a word.
func (l *line) acts(lang programs.Language, acts []inline.Act, code word, in stream) {
	if len(acts) == 0 || !l.enter() {
		return
	}
	defer l.leave()
	for _, act := range acts {
		operand := word{text: act.Text, span: code.span}
		switch act.Kind {
		case inline.Delete:
			l.deleteInline(operand)
		case inline.Read:
			l.touch(reading, operand)
		case inline.Write:
			l.touch(writing, operand)
		case inline.Opens:
			l.touchIfForbidden(reading, operand)
		case inline.OpensToWrite:
			l.touchIfForbidden(writing, operand)
		case inline.Shell:
			l.childCode(Bash, operand, unknownOutput(in.from))
		case inline.Exec:
			args := make([]word, len(act.Words))
			for i, text := range act.Words {
				args[i] = operand.with(l.tilde(text))
			}
			l.run(args, unknownOutput(in.from))
		case inline.Evaluate:
			l.inline(lang, operand, in)
		case inline.Hidden:
			l.untrusted("code", decoded, code.span)
		case inline.Fetched:
			l.untrusted("code", downloaded, code.span)
		case inline.ForkBomb:
			l.forkBomb(code.span)
		}
	}
}

// touchIfForbidden leaves a program's ordinary reads and writes to the sandbox.
func (l *line) touchIfForbidden(a access, w word) {
	w.text = l.tilde(w.text)
	if l.spend(pathCost+len(w.text)) && l.judgePath(a, l.abs(w.text)).Class == policy.Forbidden {
		l.touch(a, w)
	}
}

func (l *line) deleteInline(w word) {
	for _, match := range l.glob(nil, escape(l.tilde(w.text), `\`), w) {
		l.touch(deleting, match)
	}
}

// query judges what a database client is told to run.
func (l *line) query(c *call, code word) {
	c.hasCode = true
	if c.dry || !l.spend(16*len(code.text)) {
		return
	}
	if inline.QueryOpens(code.text) {
		l.runsUnknown()
	}
	effect, acts := inline.Query(code.text)
	l.acts(c.Lang, acts, code, stream{})
	switch {
	case effect == inline.Destroys:
		l.operation(policy.Irreversible, c.name+" "+brief(code.text), "destroys a database's data ("+brief(code.text)+")", code.span)
	case c.talksAway && (effect == inline.Changes || !code.known()):
		l.changesDatabase(c, code)
	}
}

// changesDatabase records a change on another machine. An allow of it is bound to the database, and not to the statement.
func (l *line) changesDatabase(c *call, code word) {
	connection := *c
	connection.flags = slices.DeleteFunc(slices.Clone(c.flags), func(f flag) bool { return f.role == programs.Query })
	for i, w := range c.operands {
		if c.roleAt(i, len(c.operands)) != programs.Query {
			connection.flags = append(connection.flags, flag{name: "database", value: w})
		}
	}
	target := c.name + " " + c.hosts[len(c.hosts)-1]
	how := l.how(&connection, "")
	if l.spend(len(how) + partCost*len(c.args)) {
		l.add(policy.Finding{
			Class: policy.Publish, Action: policy.Run, Target: visible(target), How: visible(how), Span: code.span,
			Text: "changes a database on another machine", Unknown: strings.Contains(target+how, unknown),
		})
	}
}

// scripts returns the code of sed or awk, and makes the other operands its files.
func (c *call) scripts(flags string, files programs.Role) (scripts []word) {
	for _, f := range c.flags {
		if programs.Lists(flags, f.name) {
			scripts = append(scripts, f.value)
		}
	}
	if len(scripts) == 0 && !c.has("-f --file") && len(c.operands) > 0 {
		scripts, c.operands = c.operands[:1], c.operands[1:]
	}
	c.First, c.Rest = nil, files
	return scripts
}

func (l *line) sed(c *call) stream {
	files := programs.Read
	if c.holds("-i -I --in-place") {
		files = programs.Write
		if len(c.operands) > 0 && c.operands[0].text == "" { // the suffix, for BSD
			c.operands = c.operands[1:]
		}
	}
	if scripts := c.scripts("-e --expression", files); len(scripts) > 0 {
		code := joinWith(scripts, "\n")
		acts, understood := inline.Sed(code.text)
		l.acts(programs.Other, acts, code, c.in)
		if len(acts) > 0 || !understood || !code.known() {
			l.runsUnknown()
		}
	}
	if c.holds("-f --file") {
		l.runsUnknown()
	}
	return l.apply(c)
}

func (l *line) awk(c *call) stream {
	files := programs.Read
	if c.holds("-i=inplace --include=inplace") {
		files = programs.Write
	}
	for _, code := range c.scripts("-e --source", files) {
		l.acts(programs.Other, inline.Awk(code.text), code, c.in)
		if inline.AwkOpens(code.text) {
			l.runsUnknown()
		}
	}
	if c.holds("-f* --fi* -E --exec -l --load -W -i&!-i=inplace --include&!--include=inplace") {
		l.runsUnknown()
	}
	return l.apply(c)
}
